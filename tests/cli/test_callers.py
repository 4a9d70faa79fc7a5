"""What shells and editors need: commands that can be pasted, streams that may be closed, and plain lines."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from tests.support import ROOT, config, override, skip

ODD = "my configs/Bob's (new) $engine.toml"


def paste(project, text, **options):
    """Run the last tollint command that a text suggests."""
    return project.run(*shlex.split(re.findall(r"`tollint ([^`]*)`", text)[-1]), **options)


def test_the_suggested_fix_keeps_the_paths_and_the_sources(project, snapshot):
    broken = config(skip("A.*", "A.x"), skip("B.*", arch=["gfx90a"]))
    project.write(ODD, broken)
    project.write("OTHER.toml", broken)
    project.names("A.x", "B.x", path="all tests.txt")
    out = project.run("check", ODD, "--tests", "all tests.txt", "--ignore", "no-effect").out
    assert out.splitlines()[-1] == snapshot
    assert paste(project, out).status == 0
    assert project.read(ODD) == config(skip("A.*"), skip("B.*", archs=["gfx90a"]))
    assert project.read("OTHER.toml") == broken


@pytest.mark.parametrize("command", [["check", "--since", "HEAD"], ["hook"]], ids=["since", "hook"])
def test_the_suggested_fix_leaves_older_findings_alone(repo, command):
    repo.names("A.x", "B.x")
    repo.write("E.toml", config(skip("A.*", "A.x")))
    repo.commit()
    repo.write("E.toml", config(skip("A.*", "A.x"), skip("B.*", "B.x")))
    repo.git("add", "E.toml")
    assert paste(repo, repo.run(*command).out).status == 0
    assert repo.read("E.toml") == config(skip("A.*", "A.x"), skip("B.*"))


@pytest.mark.parametrize(("path", "cwd"), [(ODD, "."), (ODD, "my configs"), ("-E.toml", ".")])
def test_the_command_for_a_broken_file_works_where_it_was_printed(repo, path, cwd):
    repo.write(path, config())
    repo.commit()
    repo.write(path, config("filters = ["))
    assert "error[invalid-toml]" in paste(repo, repo.run("diff", cwd=cwd).err, cwd=cwd).out


def test_the_command_that_fetches_a_branch_is_quoted(repo):
    repo.write("E.toml", config())
    repo.commit()
    repo.git("remote", "add", "origin", str(repo.root))
    assert "`git fetch origin 'fix(a):refs/remotes/origin/fix(a)'`" in repo.run("diff", "origin/fix(a)").err


@pytest.mark.skipif(os.name != "posix", reason="needs a POSIX shell")
@pytest.mark.parametrize("closed", [">&-", "2>&-", ">&- 2>&- <&-"])
def test_a_closed_stream_does_not_change_the_status(repo, closed):
    def status(arguments):
        line = f"{shlex.quote(sys.executable)} -m tollint {arguments} {closed}"
        done = subprocess.run(line, shell=True, capture_output=True, text=True)
        assert "Traceback" not in done.stdout + done.stderr
        return done.returncode

    repo.write("E.toml", config(override("A.*", rtol=1)))
    repo.commit()
    assert list(map(status, ["diff --fail-on weakened", "check --format json", "check nowhere"])) == [0, 1, 2]


@pytest.fixture
def edited(project):
    project.names("A.x", "A.y", path="config/tests.txt")
    project.write("config/E.toml", config(override("A.*"), override("A.x", rtol=1), skip("B.*", "C.*")))
    return project


def test_the_concise_format(edited, snapshot):
    assert edited.run("check", "--format", "concise").whole == snapshot


def test_the_manuals_problem_matcher_reads_every_finding(edited):
    [task] = json.loads((ROOT / "examples/vscode-tasks.json").read_text("utf-8"))["tasks"]
    pattern = task["problemMatcher"]["pattern"]
    lines = edited.run(*task["command"].split()[1:], "--verbose").out.splitlines()
    groups = [pattern[key] for key in ("file", "line", "column", "code")]
    assert [re.match(pattern["regexp"], line).group(*groups) for line in lines] == [
        tuple(str(finding[key]) for key in ("path", "line", "column", "check"))
        for finding in edited.findings()
    ]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("config/E.toml", config(skip("A.*", "Gone.*"))),
        ("config/NEW.toml", config(skip("A.*", "Gone.*"))),
        ("config/tiers.yaml", "test_categories: {quick: {test_patterns: [A.x]}}"),
        ("new/folder/E.toml", ""),
    ],
    ids=range(4),
)
def test_standard_input_is_linted_as_the_file_would_be(edited, repo, path, text):
    unsaved = edited.run("check", "--stdin-filename", path, stdin=text.encode())
    edited.write(path, text)
    assert unsaved.status == 1 and unsaved == edited.run("check", path)


@pytest.mark.parametrize("more", [["--fix"], ["config"], ["--since", "HEAD"], ["--tests", "-"]])
def test_what_cannot_go_with_standard_input(edited, more):
    run = edited.run("check", "--stdin-filename", "config/E.toml", *more)
    assert run.status == 2 and "--stdin-filename cannot be used" in run.err
