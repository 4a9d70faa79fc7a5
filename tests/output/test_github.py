import sys

import pytest

from tests.support import config, override, skip

ACTIONS = {"GITHUB_ACTIONS": "true"}


@pytest.fixture
def faulty(repo):
    repo.names("Conv.A", "Conv.B", path="sub/tests.txt")
    entries = override("Conv.A"), override("Conv.*", atol=0.2), override("Conv.B", atol=0.3)
    repo.write("sub/E.toml", config(*entries, skip("Conv.A", archs=["gfx110X"])))
    return repo


@pytest.mark.parametrize("arguments", [[], ["--verbose"]])
def test_annotations_name_files_from_the_root(faulty, snapshot, arguments):
    assert faulty.run("check", "--format=github", *arguments, cwd="sub").whole == snapshot


def test_they_are_the_default_under_actions(faulty):
    assert faulty.run("check", env=ACTIONS) == faulty.run("check", "--format=github")
    assert faulty.run("check", "--format=text", env=ACTIONS) == faulty.run("check")
    assert faulty.run("check", "--fix", "--diff", env=ACTIONS) == faulty.run("check", "--fix", "--diff")


def test_it_says_when_github_will_not_show_them_all(project):
    project.names("Conv.A")
    project.write("E.toml", config(skip(*(f"Dead{index}.*" for index in range(11)))))
    out = project.run("check", "--format=github").out
    assert out.count("::warning ") == 11 and "annotates only 10" in out


@pytest.mark.skipif(sys.platform == "win32", reason="Windows allows no such file name")
def test_users_text_cannot_end_a_command_or_start_one(project, snapshot):
    project.write(
        "a,b:c%0A\n::error::.toml", config(skip("A.*", platforms=["%0A\n::error::x\x1b[2J ##[group]"]))
    )
    assert project.run("check", "--format=github").whole == snapshot
