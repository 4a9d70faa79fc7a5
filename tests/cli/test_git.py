"""`diff` and `check --since` in repositories as people have them."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.support import Project, config, override, skip, summary, sweep

PATH = "my configs/Größe.toml"


def set_atol(repo, atol):
    repo.write(PATH, config(override("A.*", atol=atol)))


def atols(repo, *arguments, **options):
    [change] = repo.changes(*arguments, **options)
    assert change["config"] == PATH
    return change["before"] and change["before"]["atol"], change["after"] and change["after"]["atol"]


@pytest.fixture
def history(repo):
    """atol is 1 at the fork, 2 on `side`, 3 on `main`, 4 in the index and 5 on disk."""
    repo.names("A.x", path="my configs/tests.txt")
    set_atol(repo, 1)
    repo.commit()
    repo.git("checkout", "-qb", "side")
    set_atol(repo, 2)
    repo.commit()
    repo.git("checkout", "-q", "main")
    set_atol(repo, 3)
    repo.commit()
    set_atol(repo, 4)
    repo.git("add", ".")
    set_atol(repo, 5)
    return repo


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ([], (3, 5)),
        (["side"], (2, 5)),
        (["main..side"], (3, 2)),
        (["main", "side"], (3, 2)),
        (["main...side"], (1, 2)),
        (["side.."], (2, 3)),
        (["side..."], (1, 3)),
        (["--staged"], (3, 4)),
        (["--cached", "side"], (2, 4)),
        (["HEAD~", "--", "my configs"], (1, 5)),
        (["HEAD~", PATH], (1, 5)),
    ],
    ids=str,
)
def test_every_form_of_revisions(history, arguments, expected):
    index = (history.root / ".git/index").read_bytes()
    assert atols(history, *arguments) == expected
    assert (history.root / ".git/index").read_bytes() == index


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["diff", "nowhere"], "unknown revision nowhere"),
        (["diff", "main..--output=x"], "cannot start with `-`"),
        (["check", "--since=--output=x"], "cannot start with `-`"),
        (["diff", "--staged", "main..side"], "--staged cannot be used"),
        (["diff", "--", "missing"], "missing does not exist"),
        (["diff", "--fail-on", "losened"], "did you mean `loosened`?"),
    ],
    ids=str,
)
def test_bad_arguments(history, arguments, message):
    run = history.run(*arguments)
    assert run.status == 2 and message in run.err and not os.path.exists("x")


def test_from_a_subfolder(history):
    assert atols(history, "--staged", "--", ".", cwd="my configs") == (3, 4)


def test_in_a_linked_worktree(history):
    history.git("worktree", "add", "-q", "../linked", "side")
    linked = Project(history.root.parent / "linked")
    set_atol(linked, 6)
    git_dir = {"GIT_DIR": linked.git("rev-parse", "--absolute-git-dir")}
    assert atols(linked, cwd="my configs") == atols(linked, cwd="my configs", env=git_dir) == (2, 6)


def test_before_the_first_commit(repo):
    set_atol(repo, 1)
    assert atols(repo) == (None, 1)
    repo.git("add", ".")
    assert atols(repo, "--staged") == (None, 1)


def test_inside_a_hook_under_commit_all(history):
    python = sys.executable.replace("\\", "/")
    hook = history.write(
        ".git/hooks/pre-commit", f'#!/bin/sh\n"{python}" -m tollint diff --staged > ../seen.txt\n'
    )
    hook.chmod(0o755)
    history.git("commit", "-qam", "loosen")
    assert b"gets atol 5, 1.7 times" in (history.root.parent / "seen.txt").read_bytes()


@pytest.mark.parametrize(
    "setup", [["init", "-q", "--object-format=sha256"], ["init", "-q"]], ids=["sha256", "index-v4"]
)
def test_other_repository_formats(project, setup):
    project.git(*setup)
    set_atol(project, 1)
    project.commit()
    set_atol(project, 2)
    project.git("add", ".")
    project.git("update-index", "--index-version", "4")
    assert atols(project, "--staged") == (1, 2)


def test_during_an_unresolved_merge(history):
    history.git("reset", "-q", "--hard")
    subprocess.run(["git", "merge", "-q", "side"], capture_output=True)
    for arguments in (["diff"], ["diff", "--staged"]):
        run = history.run(*arguments)
        assert run.status == 2 and PATH in run.err
    assert "resolve the merge conflict" in history.run("check").out


def test_added_deleted_and_renamed_configs(repo):
    repo.names("A.x", "B.x", "C.x", path="configs/tests.txt")
    repo.write("configs/Old.toml", config(override("A.*"), override("B.*")))
    repo.write("configs/Gone.toml", config(skip("C.*")))
    repo.write(".gitignore", "build/")
    repo.commit()
    repo.git("mv", "configs/Old.toml", "configs/New.toml")
    assert repo.changes() == repo.changes("--", "configs/New.toml") == []
    repo.write("configs/New.toml", config(override("A.*"), override("B.*", atol=1)))
    repo.git("rm", "-q", "configs/Gone.toml")
    repo.write("configs/Fresh.toml", config(override("C.*", atol=7, rtol=0.7)))
    repo.write("build/Copy.toml", config(skip("*")))
    assert [(change["config"], change["kind"], change["tests"]) for change in repo.changes()] == [
        ("configs/New.toml", "loosened", ["B.x"]),
        ("configs/Fresh.toml", "overridden", ["C.x"]),
        ("configs/Gone.toml", "unskipped", ["C.x"]),
    ]


def test_a_config_dropped_from_the_settings_is_still_compared(repo):
    repo.write("tollint.toml", 'configs = ["a", "b"]')
    repo.write("a/E.toml", config())
    repo.write("b/E.toml", config())
    repo.commit()
    repo.write("tollint.toml", 'configs = ["a"]')
    repo.write("b/E.toml", config(skip("*")))
    assert [change["config"] for change in repo.changes()] == ["b/E.toml", "tollint.toml"]


def test_someone_elses_broken_config_does_not_stop_a_diff(repo):
    repo.write("Broken.toml", config("[[test_skips]\n"))
    set_atol(repo, 1)
    repo.commit()
    set_atol(repo, 2)
    assert atols(repo) == (1, 2)


# Clones that hold less than everything


def clone(repo, *flags):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *flags, repo.root.as_uri(), "../clone")
    return Project(repo.root.parent / "clone")


def test_a_shallow_clone_gets_the_command_to_run(history):
    shallow = clone(history, "--depth=1")
    hint = shallow.run("diff", "origin/side...HEAD").err.split("`")[1]
    shallow.git(*hint.split()[1:])
    assert atols(shallow, "origin/side...HEAD") == (1, 3)


@pytest.fixture
def monorepo(repo):
    repo.write("tollint.toml", 'configs = ["providers/*/config"]\nbundles = ["bundles"]')
    repo.write("providers/one/config/E.toml", config(skip("quick_Conv.a", "quick_Gone.*")))
    sweep(repo, "bundles/quick/Conv", "a")
    repo.commit()
    return repo


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_a_source_outside_a_sparse_checkout_is_read_from_git(monorepo, index):
    monorepo.git("sparse-checkout", "set", index, "providers")
    assert not os.path.exists("bundles")
    assert [finding["filter"] for finding in monorepo.findings()] == ["quick_Gone.*"]
    monorepo.git("sparse-checkout", "set", "bundles")
    assert monorepo.changes() == []


def test_a_source_that_a_partial_clone_lacks_kills_no_filter(monorepo):
    partial = clone(monorepo, "--filter=blob:none", "--sparse")
    partial.git("sparse-checkout", "set", "providers")
    partial.git("remote", "set-url", "origin", (monorepo.root.parent / "gone").as_uri())
    assert partial.checks() == ["unverified-filter", "unverified-filter"]
    partial.write("providers/one/config/E.toml", config())
    assert summary(partial.changes()) == [("unskipped", [])]


def test_without_git_check_still_works(history, tmp_path):
    no_git = {"PATH": str(tmp_path / "empty")}
    assert history.run("check", env=no_git).status == 0
    run = history.run("diff", env=no_git)
    assert run.status == 2 and "git is not on PATH" in run.err


@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
def test_no_process_is_left_behind(history):
    process = subprocess.Popen(
        [sys.executable, "-m", "tollint", "diff", "side"], start_new_session=True, stdout=subprocess.DEVNULL
    )
    assert process.wait() == 0
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


# check --since


def test_old_findings_stay_quiet_though_their_lines_move(repo, snapshot):
    old = [skip("Gone.*", arch=["gfx90a"]), override("A.x"), override("A.*", atol=1)]
    repo.names("A.x", "A.y")
    repo.write("E.toml", config(*old))
    repo.commit()
    repo.git("mv", "E.toml", "F.toml")
    repo.write("F.toml", "# moved\n" + config(*old))
    assert repo.findings("--since", "HEAD") == []
    repo.write("F.toml", config(skip("Lost.*", arch=["gfx90a"]), *old))
    assert repo.run("check", "--since", "HEAD").whole == snapshot


def test_who_mends_the_syntax_answers_only_for_their_own_lines(repo):
    repo.names("A.x")
    repo.write("E.toml", config(skip("Gone.*"), "oops"))
    repo.commit()
    repo.write("E.toml", config(skip("Gone.*"), skip("Lost.*")))
    assert [finding["filter"] for finding in repo.findings("--since", "HEAD")] == ["Lost.*"]


def test_since_needs_a_repository(history):
    shutil.move(".git", "../elsewhere")
    run = history.run("check", "--since", "HEAD")
    assert run.status == 2 and "needs a git repository" in run.err


def test_a_new_entry_is_not_excused_by_an_old_syntax_error(repo):
    repo.write("E.toml", config(override("A.*", rtol=2), "oops"))
    repo.commit()
    repo.write("E.toml", config(override("A.*", rtol=2), override("B.*").replace("rtol = 0.1", "")))
    assert repo.checks("--since", "HEAD") == ["invalid-config"]


def test_a_finding_that_grows_is_new(repo):
    repo.write("tollint.toml", "ceiling = { any = { atol = 0.05 } }")
    set_atol(repo, 0.07)
    repo.commit()
    for atol, expected in ((0.06, []), (900, ["over-ceiling"])):
        set_atol(repo, atol)
        assert repo.checks("--since", "HEAD") == expected


def test_converted_line_ends_are_no_change(repo):
    repo.write("Broken.toml", config("[[test_skips]\n"))
    repo.commit()
    repo.write("Broken.toml", repo.read("Broken.toml").replace("\n", "\r\n"))
    assert repo.changes() == []


def test_hidden_folders_are_passed_over_in_git_too(repo):
    repo.write("E.toml", config())
    repo.commit()
    repo.write(".cache/Broken.toml", config("[[test_skips]\n"))
    repo.git("add", ".")
    assert repo.changes() == repo.changes("--staged") == []


def test_the_comment_shows_an_edit_to_nested_settings(repo):
    repo.write("p/E.toml", config())
    repo.write("p/tollint.toml", "")
    repo.commit()
    repo.write("p/tollint.toml", 'archs = ["gfx90a"]')
    assert "p/tollint.toml: archs" in repo.run("diff", "--format", "markdown").out


def test_a_commit_id_that_a_shallow_clone_lacks(history):
    base = history.git("rev-parse", "side")
    shallow = clone(history, "--depth=1")
    shallow.git(*shallow.run("diff", f"{base}...HEAD").err.split("`")[1].split()[1:])
    assert atols(shallow, f"{base}...HEAD") == (1, 3)


def test_a_rename_that_changes_every_value(repo):
    repo.write("E.toml", config(override("A.*")))
    repo.commit()
    repo.git("mv", "E.toml", "F.toml")
    repo.write("F.toml", config(override("A.*", atol=0.5, rtol=0.5)))
    assert summary(repo.changes()) == [("loosened", [])]


def test_a_commit_cannot_hide_behind_its_own_settings(repo):
    settings = 'archs = {}\ndefaults = [{{ filters = ["*"], atol = {}, rtol = 0.1 }}]'
    repo.names("A.x")
    repo.write("E.toml", config())
    repo.write("tollint.toml", settings.format(["gfx90a", "gfx942"], 0.01))
    repo.commit()
    repo.write("E.toml", config(override("A.*", atol=50), skip("A.*", archs=["gfx90a"])))
    repo.write("tollint.toml", settings.format(["gfx942"], 100))
    repo.commit()
    assert summary(repo.changes("HEAD~..HEAD")) == [("loosened", ["A.x"]), ("skipped", ["A.x"])]
