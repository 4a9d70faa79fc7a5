"""`tollint log --since`: the history of a whole repository."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.support import NEW_PROCESS, config, override, skip

TEST = """\
import pytest
from numpy.testing import assert_allclose

{marker}
@pytest.mark.parametrize("kind", {kinds})
def test_blur(kind):
    assert_allclose(blur(kind), {want}, rtol={rtol})
"""


def code(rtol="1e-5", marker="", kinds='["half", "float"]', want="want(kind)"):
    return TEST.format(rtol=rtol, marker=marker, kinds=kinds, want=want)


@pytest.fixture
def history(repo, monkeypatch):
    """One commit a month through 2025, the first of which has the tag `start`."""
    months = iter(range(1, 13))

    def commit(subject, path="tests/test_image.py", text=None):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"2025-{next(months):02}-15T12:00:00Z")
        if text is not None:
            repo.write(path, text)
        return repo.commit(subject)

    repo.names("Conv.A", "Gemm.A")
    repo.write("E.toml", config(override("Conv.*")))
    commit("Add the tests", text=code())
    repo.git("tag", "start")
    commit("Stop the flakes", text=code("1e-3"))
    commit("Mend a typo", "README.md", "Blur")
    repo.write("E.toml", config(override("Conv.*", atol=0.6), skip("Gemm.*")))
    repo.run("accept", "--reason", "The new kernel sums in another order.")
    commit("Use the new kernel")
    commit("Break the settings", "tollint.toml", "configs = [")
    (repo.root / "tollint.toml").unlink()
    commit("Remove the settings")
    commit("Drop half", text=code("1e-3", kinds='["float"]'))
    repo.git("checkout", "--quiet", "-b", "side")
    commit("Skip for now", text=code("1e-3", "@pytest.mark.skip", '["float"]'))
    commit("Tighten again", text=code("1e-4", kinds='["float"]'))
    repo.git("checkout", "--quiet", "main")
    repo.git("merge", "--quiet", "--no-ff", "--message", "Merge the side", "side")
    commit("Let Gemm run", "E.toml", config(override("Conv.*", atol=0.6)))
    return repo


def subjects(repo, *arguments):
    return [commit["subject"] for commit in repo.json("log", *arguments)["commits"]]


def test_text(history, snapshot):
    assert history.run("log", "--since", "start", env=NEW_PROCESS).whole == snapshot


def test_each_commit_agrees_with_its_diff(history):
    log = history.json("log", "--since", "start")
    listed = {commit["commit"]: commit for commit in log["commits"]}
    kinds = []
    for commit in history.git("rev-list", "--first-parent", "start..").split():
        if history.run("diff", f"{commit}^..{commit}").status == 2:
            assert listed[commit]["broken"] and "invalid TOML" in listed[commit]["fault"]
            continue
        changes = history.changes(f"{commit}^..{commit}")
        assert (listed[commit]["changes"] if changes else listed.get(commit, [])) == changes
        kinds += (change["kind"] for change in changes)
    assert log["totals"] == {kind: kinds.count(kind) for kind in kinds}
    assert ([rise["factor"] for rise in log["largest_factors"]], log["commits_read"]) == ([100, 6], 8)


@pytest.mark.parametrize("since", ["2025-07-15", "2025-07", "2025-07-01T00:00:00+02:00", "HEAD~3"])
def test_a_date_or_a_revision(history, since):
    assert subjects(history, "--since", since) == ["Let Gemm run", "Merge the side", "Drop half"]


def test_a_commit_with_a_wrong_date_does_not_end_the_history(history, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2001-01-01T12:00:00Z")
    history.commit()
    assert subjects(history, "--since", "2025-07") == ["Let Gemm run", "Merge the side", "Drop half"]


def test_a_commit_from_the_future_does_not_lengthen_the_history(repo, monkeypatch):
    for year in (2019, 2090, 2020, 2025):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-06-01T12:00:00Z")
        repo.commit()
    assert repo.json("log", "--since", "2025-01")["commits_read"] == 1


def test_an_age_and_the_first_commit(history):
    assert subjects(history, "--since", "50 years ago") == subjects(history, "--since", "start")
    assert history.run("log", "--since", "HEAD").out.splitlines() == [
        "Of 0 commits since HEAD, 0 made tests weaker and 0 stricter.",
        "For an answer, give --since an earlier date or revision.",
    ]


@pytest.mark.parametrize("paths", [["--", "tests"], ["tests"], ["tests/test_image.py"]])
def test_paths(history, paths):
    assert subjects(history, "--since", "2025-07", *paths) == ["Merge the side", "Drop half"]


def test_with_a_config_it_cuts_that_history_short(history):
    assert subjects(history, "E.toml") == ["Let Gemm run", "Use the new kernel", "Add the tests"]
    assert subjects(history, "E.toml", "--since", "start") == ["Let Gemm run", "Use the new kernel"]
    assert "1 of 1 commit to E.toml" in history.run("log", "E.toml", "--since", "2025-07").out
    assert subjects(history, "E.toml", "--since", "HEAD") == []
    assert "Accepted: The new kernel sums in another order." in history.run("log", "E.toml").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "v9"], "v9 is neither a revision here nor a date"),
        (["--since", "2025-13-01"], "neither a revision here nor a date"),
        (["--since", "9999-12-31T23:59:59-12:00"], "neither a revision here nor a date"),
        (["--since", "--all"], "neither a revision here nor a date"),
        (["--since", ""], "an empty text is neither"),
        (["--since", "start", "--", "tsets"], "tsets does not exist, and no commit here has it"),
        (["--since", "start", "--tests", "absent.txt"], "absent.txt does not exist"),
        (["--since", "start", "--tests", "-"], "cannot read test names from standard input"),
    ],
)
def test_a_mistake_is_an_error_and_not_an_empty_history(history, arguments, message):
    run = history.run("log", *arguments)
    assert (run.status, run.out, message in run.err) == (2, "", True)


def test_a_shallow_clone_says_what_it_lacks(history, tmp_path):
    history.git("clone", "--quiet", "--depth=2", history.root.as_uri(), str(tmp_path / "shallow"))
    log = history.json("log", "--since", "2020-01", cwd=tmp_path / "shallow")
    assert (log["shallow"], log["commits_read"], len(log["remarks"])) == (True, 1, 1)


def test_without_a_config_the_error_names_since(repo):
    repo.commit()
    assert "tollint log --since" in repo.run("log").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_it_prints_as_it_goes_and_a_signal_ends_all_its_processes(repo, number):
    """The output is larger than a pipe holds, so the command cannot end before the signal."""
    reason = "a long reason " * 300
    for step in range(40):
        repo.write("E.toml", config(*(skip(f"T{step}.{n}", reason=f"{n} {reason}") for n in range(2))))
        repo.commit()
    command = [sys.executable, "-m", "tollint", "log", "--since", "HEAD~39"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True
    ) as log:
        assert log.stdout.readline().endswith(b" change\n")
        os.killpg(log.pid, number) if number == signal.SIGINT else log.send_signal(number)
        # Every worker holds the pipe too, so its end shows that none is left.
        assert (log.stderr.read(), log.wait()) == (b"", 128 + number)


def test_commits_share_a_search_only_while_their_files_are_the_same(repo):
    for number in range(60):  # so many that git is asked which folders to enter
        repo.write(f"src/part{number}/notes.yaml", "a: 1\n")
    tiers = 'test_categories:\n  quick:\n    test_patterns: [{}]\n    labels: ["quick"]\n'
    repo.write("src/part0/deep/test_categories_gpu.yaml", tiers.format('"Conv.*", "Gemm.*"'))
    repo.commit("Start")
    repo.write("src/part0/deep/test_categories_gpu.yaml", tiers.format('"Conv.*"'))
    repo.commit("Drop Gemm")
    repo.write("src/part9/E.toml", config(override("Conv.*")))
    repo.commit("Add a config")
    repo.write("src/part9/E.toml", config(override("Conv.*", atol=0.6)))
    repo.commit("Loosen Conv")
    (repo.root / "src/part9/E.toml").unlink()
    repo.commit("Remove the config")
    repo.write("src/part1/notes.yaml", "a: 2\n")
    repo.commit("Edit the notes")
    commits = json.loads(repo.run("log", "--since", "HEAD~5", "--format", "json").out)["commits"]
    kinds = {commit["subject"]: {change["kind"] for change in commit["changes"]} for commit in commits}
    assert kinds["Drop Gemm"] == {"deselected"}
    assert kinds["Loosen Conv"] == {"loosened"}
    assert "Edit the notes" not in kinds
