"""Finding the base in a `pull_request` job, and the pull request in a `workflow_run` job."""

import re

import pytest

from tests.github.server import NUMBER
from tests.support import config, skip

FORK = {"full_name": "contributor/engines"}


def clone(pull, branch, depth):
    folder = pull.repo.root.parent / "clone"
    pull.repo.git("config", "uploadpack.allowAnySHA1InWant", "true")
    pull.repo.git("clone", "--quiet", f"--depth={depth}", "--branch", branch, pull.repo.root.as_uri(), folder)
    return folder


@pytest.mark.parametrize("branch", ["merge", "topic", "main"])
def test_what_the_base_has_gained_is_not_blamed_on_the_pull_request(pull, branch):
    pull.repo.git("switch", "--quiet", "main")
    pull.repo.write("Other.toml", config(skip("Norm.*", "Gone.*")))
    pull.repo.commit()
    pull.push(atol=0.3)
    pull.repo.git("switch", "--quiet", branch)
    assert pull.comment("--dry-run").out.splitlines()[1] == "**2 tests loosened by 3 times.**"


def test_two_commits_of_history_suffice(pull):
    assert "6 times" in pull.comment("--dry-run", cwd=clone(pull, "merge", depth=2)).out


@pytest.mark.parametrize("branch", ["merge", "topic", "main"])
def test_a_shallow_clone_is_given_the_command_that_mends_it(pull, github, branch):
    folder = clone(pull, branch, depth=1)
    run = pull.comment(cwd=folder)
    assert (run.status, github.requests) == (2, [])
    pull.repo.git(*re.search("run `git (.*?)`", run.err)[1].split(), cwd=folder)
    assert pull.comment(cwd=folder).status == 0
    assert "6 times" in github.bodies[0]


def test_an_event_must_name_commits(pull, event):
    event(pull_request={"number": NUMBER, "base": {"sha": "--output=x"}, "head": {"sha": pull.head}})
    run = pull.comment()
    assert run.status == 2 and "not commit ids" in run.err


@pytest.fixture
def after_run(project, github, event):
    """Posts a fork's artifact from a job that has no checkout."""
    event(
        workflow_run={
            "head_sha": "a" * 40,
            "head_branch": "topic",
            "head_repository": FORK,
            "pull_requests": [],
        }
    )
    project.write("body.md", "**2 tests loosened.**\n")
    github.pulls = [
        {"number": NUMBER, "head": {"label": "contributor:topic", "sha": "a" * 40, "repo": FORK}},
        {
            "number": 8,
            "head": {"label": "acme:topic", "sha": "b" * 40, "repo": {"full_name": "acme/engines"}},
        },
        {"number": 9, "head": {"label": "acme:same", "sha": "a" * 40, "repo": {"full_name": "acme/engines"}}},
    ]
    return lambda *arguments: project.run("comment", "--body-file", "body.md", *arguments)


@pytest.mark.parametrize("arguments", [[], ["--pr", NUMBER]])
def test_a_workflow_run_posts_to_the_pull_request_that_it_tested(after_run, github, arguments):
    assert after_run(*arguments).status == 0
    assert github.bodies == ["<!-- tollint:default -->\n**2 tests loosened.**"]


@pytest.mark.parametrize("number", [8, 9])
def test_an_uploaded_number_cannot_reach_another_pull_request(after_run, github, number):
    run = after_run("--pr", number)
    assert (run.status, github.writes) == (2, [])
    assert f"pull request {number} is not" in run.err


def test_a_run_that_a_push_has_overtaken_posts_nothing(after_run, github):
    github.pulls[0]["head"]["sha"] = "c" * 40
    assert (after_run().status, github.writes) == (0, [])


def test_two_pull_requests_of_one_branch_are_not_guessed_between(after_run, github):
    github.pulls.append(github.pulls[0] | {"number": 10})
    run = after_run()
    assert (run.status, github.writes) == (2, [])
    assert "7 and 10" in run.err


@pytest.mark.parametrize("in_pull_request", [True, False])
def test_an_event_with_only_a_number_and_a_base(pull, github, event, in_pull_request):
    number, base = {"number": NUMBER}, {"base": {"sha": pull.base}}
    event(pull_request=base | number) if in_pull_request else event(pull_request=base, **number)
    assert pull.comment("--fail-on", "loosened").status == 1
    assert len(github.comments) == 1


@pytest.fixture
def queued(pull, event):
    """A merge queue has rebased two commits, of which the first loosens two tests six times."""
    pull.repo.git("switch", "--quiet", "topic")
    event(action="checks_requested", merge_group={"base_sha": pull.base, "head_sha": pull.repo.commit()})
    return pull


def test_a_merge_queue_is_gated_and_gets_no_comment(queued, github, tmp_path):
    env = {"GITHUB_TOKEN": "", "GITHUB_STEP_SUMMARY": str(tmp_path / "summary")}
    assert queued.comment("--max-factor", "7", env=env).status == 0
    assert queued.comment("--max-factor", "5", env=env).status == 1
    assert github.requests == []
    assert "6 times" in (tmp_path / "summary").read_text()


def test_a_merge_queue_needs_only_its_base_fetched(queued):
    folder = clone(queued, "topic", depth=2)
    run = queued.comment(cwd=folder)
    assert run.status == 2
    queued.repo.git(*re.search("run `git (.*?)`", run.err)[1].split(), cwd=folder)
    assert queued.comment("--max-factor", "5", cwd=folder).status == 1
