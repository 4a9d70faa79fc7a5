"""One comment per pull request and id."""

import pytest

from tests.github.server import BOT, COMMENTS, NUMBER, REPOSITORY, TOKEN, Fault
from tests.support import config, skip

MARKER = "<!-- tollint:default -->"


def test_it_posts_what_diff_renders(pull, github, snapshot):
    run = pull.comment()
    assert github.bodies[0] + "\n" + run.whole == snapshot
    rendered = pull.repo.run("diff", "--format", "markdown", "HEAD^1..HEAD").out
    assert github.bodies == [f"{MARKER}\n{rendered}".strip()]


def test_a_new_push_edits_the_comment_in_place(pull, github):
    pull.comment()
    pull.push(atol=0.3)
    assert "updated" in pull.comment().err
    assert github.writes == ["POST", "PATCH"]
    assert ["3 times" in body for body in github.bodies] == [True]


def test_an_equal_comment_is_left_alone(pull, github):
    pull.comment()
    github.comments[0]["body"] = github.bodies[0].replace("\n", "\r\n")
    assert "up to date" in pull.comment().err
    assert github.writes == ["POST"]


def test_nothing_to_say_makes_no_comment(pull, github):
    pull.push(atol=0.1)
    assert pull.comment().status == 0
    assert github.writes == []


def test_a_withdrawn_change_updates_the_comment_once(pull, github):
    pull.comment()
    for _ in range(2):
        pull.push(atol=0.1)
        pull.comment()
    assert github.writes == ["POST", "PATCH"]
    assert "No effective change" in github.bodies[0] and "loosened" not in github.bodies[0]


def test_the_comment_is_found_on_any_page(pull, github):
    for index in range(330):
        github.add_comment(f"{MARKER}\nold" if index == 250 else "looks good", BOT)
    pull.comment()
    assert github.writes == ["PATCH"]
    assert "loosened" in github.bodies[250]


def test_nobody_elses_comment_is_touched(pull, github):
    others = [
        (f"{MARKER}\ncopied", "reviewer"),
        (f"{MARKER}\nfrom a deleted account", None),
        (f"{MARKER}\ncopied", "other-app[bot]"),
        (f"Another job quotes\n{MARKER}\n", BOT),
        ("<!-- tollint:default2 -->\nanother id", BOT),
        (None, BOT),
    ]
    for body, login in others:
        github.add_comment(body, login)
    pull.comment()
    assert github.writes == ["POST"]
    assert github.bodies[:-1] == [body for body, _ in others]


def test_each_id_has_its_own_comment(pull, github):
    for name in ("linux", "windows", "linux"):
        pull.comment("--id", name)
    assert [body.split()[1] for body in github.bodies] == ["tollint:linux", "tollint:windows"]


def test_a_users_token_edits_only_that_users_comment(pull, github):
    github.login = "Maintainer"
    github.add_comment(f"{MARKER}\nthe bot's", BOT)
    github.add_comment(f"{MARKER}\nold", "Maintainer")
    pull.comment()
    assert ["loosened" in body for body in github.bodies] == [False, True]


def test_an_apps_token_is_told_to_give_its_author(pull, github):
    github.login = "checker[bot]"
    assert "--author 'checker[bot]'" in pull.comment().err
    assert "up to date" in pull.comment("--author", "checker[bot]").err


def test_a_comment_deleted_meanwhile_is_posted_again(pull, github):
    github.add_comment(f"{MARKER}\nold", BOT)
    github.faults = [Fault("PATCH", 404)]
    assert pull.comment().status == 0
    assert github.writes == ["PATCH", "POST"]


def test_flags_stand_in_for_a_job(pull, github, monkeypatch):
    for name in ("GITHUB_EVENT_PATH", "GITHUB_REPOSITORY", "GITHUB_SERVER_URL"):
        monkeypatch.delenv(name)
    assert pull.comment("main...topic", "--repo", REPOSITORY, "--pr", NUMBER).status == 0
    assert github.requests[-1][:2] == ("POST", COMMENTS)
    server = github.url.removesuffix("/api/v3")
    assert f"({server}/{REPOSITORY}/blob/{pull.head}/E.toml#L4)" in github.bodies[0]


def test_a_dry_run_needs_no_token_and_asks_no_server(pull, github):
    printed = pull.comment("--dry-run", env={"GITHUB_TOKEN": ""}).out
    assert github.requests == []
    pull.comment()
    assert github.bodies == [printed.strip()]


@pytest.mark.parametrize("render", [("comment", "--dry-run"), ("diff", "--format=markdown", "HEAD^1..HEAD")])
def test_a_saved_body_acts_as_a_fresh_one(pull, github, tmp_path, render):
    def post_saved():
        (tmp_path / "body.md").write_text(pull.repo.run(*render).out)
        return pull.comment("--body-file", "body.md", cwd=tmp_path).err

    assert "posted" in post_saved()
    assert "up to date" in pull.comment().err
    github.comments.clear()
    pull.push(atol=0.1)
    assert "nothing to report" in post_saved()


def test_a_saved_body_cannot_take_another_ids_comment(pull, github):
    github.add_comment("<!-- tollint:other -->\ntheirs", BOT)
    pull.repo.write("body.md", "<!-- tollint:other -->\nmine")
    pull.comment("--body-file", "body.md")
    assert github.bodies == ["<!-- tollint:other -->\ntheirs", f"{MARKER}\nmine"]


def test_the_gate_fails_after_posting(pull, github):
    run = pull.comment("--max-factor", "2")
    assert (run.status, github.writes) == (1, ["POST"])
    assert "E.toml:4: 2 tests loosened 6 times, which exceeds --max-factor 2" in run.err
    assert pull.comment("--fail-on", "weakened").status == 1
    assert pull.comment("--fail-on", "skipped", "--max-factor", "6").status == 0


def test_a_token_in_the_checkout_is_not_posted(pull, github):
    pull.repo.write("E.toml", config(skip("Conv.*", reason=f"see {TOKEN}")))
    assert "***" in pull.comment("main", "--dry-run").out
    pull.comment("main")
    assert TOKEN not in github.bodies[0]


@pytest.mark.parametrize(
    ("arguments", "env", "complaint"),
    [
        ([], {"GITHUB_TOKEN": ""}, "GITHUB_TOKEN is not set"),
        ([], {"GITHUB_TOKEN": f"{TOKEN}\nX: y"}, "no token has"),
        ([], {"GITHUB_REPOSITORY": ""}, "give --repo"),
        ([], {"GITHUB_API_URL": "127.0.0.1"}, "not a usable address"),
        ([], {"GITHUB_API_URL": "http://127.0.0.1:port"}, "not a usable address"),
        ([], {"GITHUB_EVENT_PATH": "absent.json"}, "cannot read the event"),
        ([], {"GITHUB_EVENT_PATH": "E.toml"}, "cannot read the event"),
        ([], {"GITHUB_EVENT_PATH": "push.json"}, "give REVS"),
        (["main"], {"GITHUB_EVENT_PATH": "push.json"}, "give --pr"),
        (["--repo", "acme/.."], {}, "OWNER/NAME"),
        (["--pr", "0"], {}, "--pr"),
        (["--id", "a --> b"], {}, "cannot be an --id"),
        (["--timeout", "nan"], {}, "seconds"),
        (["--body-file", "absent.md"], {}, "absent.md"),
        (["--body-file", "empty.md"], {}, "is empty"),
        (["--body-file", "binary.md"], {}, "not UTF-8"),
        (["--body-file", "long.md"], {}, "65,536"),
        (["--body-file", "E.toml", "--fail-on", "weakened"], {}, "compares nothing"),
    ],
)
def test_bad_input_is_refused_before_any_request(pull, github, arguments, env, complaint):
    for path, content in {
        "push.json": "{}",
        "empty.md": "\n",
        "binary.md": b"\xff",
        "long.md": "x" * 65_530,
    }.items():
        pull.repo.write(path, content)
    run = pull.comment(*arguments, env=env)
    assert (run.status, github.requests) == (2, [])
    assert complaint in run.err


def test_a_copy_that_landed_late_is_removed_by_the_next_run(pull, github):
    pull.comment()
    [first] = github.comments
    github.comments.append(first | {"id": first["id"] + 1000})
    pull.comment()
    assert github.comments == [first]
