"""What the hook does. `tests/test_installation.py` runs it through pre-commit itself."""

import subprocess
import sys

import pytest

from tests.support import config, override, skip, sweep


@pytest.fixture
def messy(repo):
    """Someone has left a dead filter in one config, and broken another."""
    repo.write("tollint.toml", 'configs = ["configs"]\nbundles = ["bundles"]')
    repo.write("configs/E.toml", config(skip("quick_Conv.a", "quick_Gone.*")))
    repo.write("configs/Broken.toml", "[meta]\nversion = 2\n")
    sweep(repo, "bundles/quick/Conv", "a")
    sweep(repo, "bundles/quick/Gemm", "a")
    repo.commit()
    return repo


def hook(repo, *flags, **options):
    repo.git("add", "--all")
    return repo.run("hook", *flags, **options)


def test_an_unrelated_change_passes_in_silence(messy):
    messy.write("README.md", "text")
    assert hook(messy) == hook(messy, "--diff") == (0, "", "")


def test_only_new_findings_fail(messy, snapshot):
    messy.write("configs/E.toml", config(override("quick_Gemm.*"), skip("quick_Conv.a", "quick_Gone.*")))
    assert hook(messy).status == 0
    messy.write("configs/E.toml", config(skip("quick_Conv.a", "quick_Gone.*", "quick_Gem.*")))
    assert hook(messy).whole == snapshot


def test_deleting_tests_counts(messy):
    messy.git("rm", "-rq", "bundles/quick/Conv")
    run = hook(messy)
    assert (
        run.status == 1 and '"quick_Conv.a" matches no test' in run.out and 'Gone.*" matches' not in run.out
    )


def test_it_judges_what_is_staged(messy):
    messy.write("configs/New.toml", config(skip("quick_Lost.*")))
    messy.git("add", "--all")
    messy.write("configs/New.toml", config())
    assert messy.run("hook").status == 1


def test_a_change_of_settings_that_kills_filters(messy):
    messy.names("Other.x")
    messy.write("tollint.toml", 'configs = ["configs"]\ntests = ["tests.txt"]')
    assert hook(messy).out.count("[dead-filter]") == 1


def test_broken_settings_block_only_those_who_need_them(messy):
    messy.write("tollint.toml", "bundle = []")
    assert hook(messy).status == 2
    assert hook(messy, "--diff").status == 0
    messy.commit()
    messy.write("lib/Cargo.toml", "[package]")
    assert hook(messy).status == 0
    messy.write("configs/E.toml", config())
    assert hook(messy).status == 2


def test_with_no_change_everything_is_checked(messy):
    assert "Found 1 error and 1 warning in 2 files." in messy.run("hook").out


def test_a_range_of_commits(messy):
    start = messy.commit()
    messy.write("README.md", "text")
    middle = messy.commit()
    messy.write("configs/New.toml", config(skip("quick_Lost.*")))
    end = messy.commit()
    runs = [
        messy.run("hook", env={"PRE_COMMIT_FROM_REF": start, "PRE_COMMIT_TO_REF": ref})
        for ref in (middle, end)
    ]
    assert [run.status for run in runs] == [0, 1]


def test_a_merge_does_not_answer_for_the_other_branch(messy):
    messy.git("checkout", "-qb", "side")
    messy.write("configs/New.toml", config(skip("quick_Lost.*")))
    messy.commit()
    messy.git("checkout", "-q", "main")
    subprocess.run(["git", "merge", "--no-ff", "--no-commit", "side"], capture_output=True, check=True)
    assert messy.run("hook").status == 0


def test_without_settings_it_takes_the_tracked_configs(repo):
    repo.write("Cargo.toml", "[package]\n")
    assert hook(repo) == hook(repo, "--diff") == (0, "", "")
    repo.write("deep/E.toml", config(skip("A.*")))
    repo.names("A.x", path="deep/tests.txt")
    assert hook(repo).status == 0
    repo.commit()
    repo.write("Untracked.toml", "[meta]\nversion = 2\n")
    assert repo.run("hook").status == 0
    repo.names("B.x", path="deep/tests.txt")
    repo.git("add", "deep")
    assert "dead-filter" in repo.run("hook").out


@pytest.mark.parametrize("content", ["", "[Meta]\nversion = 1\n"])
def test_a_config_that_is_emptied_is_still_a_config(messy, content):
    messy.write("configs/E.toml", content)
    assert hook(messy).status == messy.run("check", "--since", "HEAD").status == 1
    assert messy.run("diff").status == 2


def test_a_name_source_that_someone_else_broke(messy):
    messy.write("bundles/quick/Gemm/sweep.json", "{")
    assert hook(messy).status == 2
    messy.commit()
    messy.write("configs/New.toml", config(skip("quick_Conv.*")))
    run = hook(messy)
    assert run.status == 0 and "broken already" in run.err
    messy.write("configs/New.toml", config(skip("quick_Conv.*", arch=["gfx90a"])))
    assert hook(messy).status == 1


def test_removing_what_the_settings_name_is_mentioned(messy):
    messy.git("rm", "-rq", "configs")
    run = hook(messy)
    assert run.status == 0 and "the settings name configs" in run.err


def test_amending_only_the_message_passes(messy):
    python = sys.executable.replace("\\", "/")
    messy.write(".git/hooks/pre-commit", f'#!/bin/sh\nexec "{python}" -m tollint hook\n').chmod(0o755)
    messy.git("commit", "--quiet", "--amend", "--message", "better words")
    assert messy.git("log", "-1", "--format=%s") == "better words"


def test_the_hook_for_all_files_does_not_depend_on_what_is_staged(messy):
    import yaml

    from tests.support import ROOT

    [entry] = (
        one["entry"]
        for one in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
        if one["id"] == "tollint-all"
    )
    messy.write("README.md", "text")
    messy.git("add", "--all")
    assert "Found 1 error and 1 warning in 2 files." in messy.run(*entry.split()[1:]).out
