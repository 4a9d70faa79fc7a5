"""In a commit or an index of many folders, a search reads few of them, and still finds every config."""

import os

import pytest

from tests.support import Project, config, override


@pytest.fixture
def large(repo):
    """Whichever end a walk starts from, it meets a hundred folders before those in `m`."""
    for number in range(100):
        repo.write(f"a/{number}/file.txt", "")
        repo.write(f"z/{number}/file.txt", "")
    return repo


def changed(repo, *arguments):
    return sorted({change["config"] for change in repo.changes(*arguments)})


@pytest.mark.parametrize("folder", [".", "m"])
def test_committed_and_staged_configs_are_found(large, folder):
    large.write("m/old/deep/E.toml", config(override("A.*")))
    large.write("m/generated/CMakeCache.txt", "")
    for number in range(100):
        large.write(f"m/{number}/file.txt", "")
    large.commit()
    for place in ("old/deep", "new/deep", "7/deep", "generated"):
        large.write(f"m/{place}/E.toml", config(override("A.*", atol=0.5)))
    large.git("add", "--all")
    expected = ["m/7/deep/E.toml", "m/new/deep/E.toml", "m/old/deep/E.toml"]
    assert changed(large, "--staged", "--", folder) == expected
    large.commit()
    assert changed(large, "HEAD~..HEAD", "--", folder) == expected


def test_no_file_is_lost_between_two_pieces_of_a_long_listing(large):
    paths = [f"m/{'long' * 50}{number}/{'name' * 50}.toml" for number in range(400)]
    large.commit()
    for path in paths:
        large.write(path, config(override("A.*")))
    large.commit()
    assert changed(large, "HEAD~..HEAD") == sorted(paths)


def test_the_wider_search_shares_the_listing(large):
    large.write("m/deep/RUN.FILTER", "-A.b\n")
    large.commit()
    large.write("m/deep/RUN.FILTER", "-A.b\n-A.c\n")
    large.commit()
    assert changed(large, "HEAD~..HEAD") == ["m/deep/RUN.FILTER"]


def test_a_config_is_found_before_the_first_commit(large):
    large.write("m/deep/E.toml", config(override("A.*")))
    large.git("add", "--all")
    assert changed(large, "--staged") == ["m/deep/E.toml"]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_configs_behind_links_and_in_submodules_are_found(large):
    large.commit()
    large.write(".hidden/deep/E.toml", config(override("A.*")))
    large.write("top/m/module/deep/E.toml", config(override("B.*")))
    for folder in ("a", "z"):
        (large.root / folder).rename(large.root / "top" / folder)
    (large.root / "top/m/link").symlink_to("../../.hidden")
    module = Project(large.root / "top/m/module")
    module.git("init", "--quiet")
    module.commit()
    large.git("add", "--all")
    expected = ["top/m/link/deep/E.toml", "top/m/module/deep/E.toml"]
    assert changed(large, "--staged", "--", "top") == expected
    large.commit()
    assert changed(large, "HEAD~..HEAD", "--", "top") == expected


def test_a_folder_whose_mode_an_old_tool_padded_with_a_zero_is_searched(repo):
    def tree(mode, name, object_id):
        repo.write("raw", f"{mode} {name}\0".encode() + bytes.fromhex(object_id))
        return repo.git("hash-object", "-w", "--literally", "-t", "tree", "raw").strip()

    commits = []
    for atol in (0.1, 0.5):
        repo.write("text", config(override("A.*", atol=atol)))
        folder = tree("100644", "E.toml", repo.git("hash-object", "-w", "text").strip())
        commits.append(repo.git("commit-tree", "-m", "Change", tree("040000", "configs", folder)).strip())
    assert changed(repo, "..".join(commits)) == ["configs/E.toml"]
