import os
import subprocess
import sys

import pytest

from tests.support import config, override, skip

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX file modes, links and limits")


def entry(filters):
    return config(f'\n[[test_skips]]\nfilters = {filters}\nreason = "r"\n')


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('["A.*", "A.*"]', '["A.*"]'),
        ('["A.x", "A.*"]', '["A.*"]'),
        ('["A.*", "A.x", "A.y", "A.*"]', '["A.*"]'),
        ("[ 'A.*' , 'A.x' , 'B.*' ]", "[ 'A.*' , 'B.*' ]"),
        ('[\n  "A.*",\n  "A.x",\n]', '[\n  "A.*",\n]'),
        ('[\n  "A.*",\n  "A.x"\n]', '[\n  "A.*",\n]'),
        ('[\n  "A.*", "A.x",\n  "B.*",\n]', '[\n  "A.*",\n  "B.*",\n]'),
        ('[\n  "A.x", # why\n  "A.*",\n]', '[\n  # why\n  "A.*",\n]'),
        ('[\n  "A.*", # a,\n  "A.x" # b\n]', '[\n  "A.*", # a,\n  # b\n]'),
        ('[\n  "A.x" # why\n  , "A.*"\n]', '[\n  # why\n  "A.*"\n]'),
    ],
    ids=range(10),
)
def test_a_redundant_filter_goes_and_every_other_byte_stays(project, before, after):
    def saved(text):
        return "\ufeff" + entry(text).replace("\n", "\r\n").replace("[meta]", "# größe\r\n[meta]")

    project.write("E.toml", saved(before))
    for _ in range(2):
        assert project.run("check", "E.toml", "--fix").status == 0
        assert project.read("E.toml") == saved(after)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (skip("A.*", arch=["gfx90a"]), skip("A.*", archs=["gfx90a"])),
        (skip("A.*", arch="gfx120X"), skip("A.*", archs=["gfx120"])),
        (skip("A.*:B.*", platforms=["Windows"]), skip("A.*", "B.*", platforms=["windows"])),
        (override("A.*", atol="0.5"), override("A.*", atol=0.5)),
        (skip("A.*").replace("[[test_skips]]", "[test_skips]"), skip("A.*")),
        ((skip("A.*") + skip("B.*")).replace("test_skips", "test_skip"), skip("A.*") + skip("B.*")),
        ("\n# tollint: ignore[unknown-key]" + skip("A.*"), skip("A.*")),
        ("\n# tollint: ignore[unknown-key] see the plan" + skip("A.*"), "\n# see the plan" + skip("A.*")),
    ],
    ids=range(8),
)
def test_unsafe_fixes_need_their_flag(project, before, after):
    project.write("E.toml", config(before))
    assert project.run("check", "E.toml", "--fix").status == 1
    assert project.read("E.toml") == config(before)
    for _ in range(2):
        assert project.run("check", "E.toml", "--fix", "--unsafe-fixes").status == 0
        assert project.read("E.toml") == config(after)


def test_unsafe_fixes_show_what_they_do_to_tests(project, snapshot):
    project.names("A.x", "B.x")
    project.write("tollint.toml", 'archs = ["gfx90a", "gfx942"]')
    project.write("E.toml", config(skip("A.*", arch=["gfx90a"])))
    assert project.run("check", "--fix", "--unsafe-fixes", "--diff").whole == snapshot
    assert project.run("check", "--fix", "--unsafe-fixes").whole == snapshot


def test_two_fixes_that_clash_leave_the_file_valid(project):
    project.write("E.toml", config(skip("A.*", arch=["gfx90a"], Archs=["gfx942"])))
    assert project.checks("E.toml", "--fix", "--unsafe-fixes") == ["ignored-setting"]


def test_the_preview_is_a_patch_and_writes_nothing(repo):
    repo.write("E.toml", entry('["A.*", "A.x"]').rstrip())
    repo.commit()
    repo.write("../fix.patch", repo.run("check", "--fix", "--diff").out)
    assert repo.git("status", "--porcelain") == ""
    repo.git("apply", "../fix.patch")
    assert repo.read("E.toml") == entry('["A.*"]').rstrip()


def test_with_since_old_findings_are_not_fixed(repo):
    repo.write("E.toml", config(skip("A.*", "A.x")))
    repo.commit()
    repo.write("E.toml", config(skip("A.*", "A.x"), skip("B.*", "B.x")))
    assert repo.run("check", "--since", "HEAD", "--fix").status == 0
    assert repo.read("E.toml") == config(skip("A.*", "A.x"), skip("B.*"))


@posix_only
def test_a_link_and_a_mode_are_kept(project):
    target = project.write("real/E.toml", entry('["A.*", "A.*"]'))
    target.chmod(0o640)
    os.symlink("real/E.toml", "link.toml")
    project.run("check", "link.toml", "--fix")
    assert os.path.islink("link.toml") and target.stat().st_mode & 0o777 == 0o640
    assert project.read("real/E.toml") == entry('["A.*"]')


@posix_only
def test_a_full_disk_loses_nothing(project):
    import resource

    project.write("E.toml", entry('["A.*", "A.*"]'))
    done = subprocess.run(
        [sys.executable, "-B", "-m", "tollint", "check", "--fix"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10, 10)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2 and done.stderr.startswith("error: cannot write E.toml")
    assert project.read("E.toml") == entry('["A.*", "A.*"]') and os.listdir() == ["E.toml"]
