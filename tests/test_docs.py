"""Runs the docs' examples on the example project. `--snapshot-update` writes their output into the docs."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from examples.demo import prepare
from tests.support import NEW_PROCESS, ROOT, Project
from tollint.cli import COMMANDS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SESSION = re.compile(r"(?<=^```console\n).*?(?=^```$)", re.MULTILINE | re.DOTALL)
ON_TEST_CODE = "<!-- in examples/kernels -->\n```console\n"
"""A session that starts like this runs in the example that has only test code."""
COMMENT = re.compile(
    r"(?<=^<!-- tollint diff --format markdown --max-factor 10 -->\n)(?:>.*\n)*", re.MULTILINE
)


def pages_with(pattern):
    return [pytest.param(page, id=page.name) for page in PAGES if re.search(pattern, page.read_text("utf-8"))]


def replayed(project, session):
    shown = ""
    for command in re.findall(r"^\$ (.*)", session, re.MULTILINE):
        program, *arguments = shlex.split(command)
        if program == "git":
            shown += f"$ {command}\n{project.git(*arguments)}".rstrip() + "\n"
        else:
            run = project.run(*arguments, env=NEW_PROCESS)
            assert program == "tollint" and run.status < 2, run.err
            shown += f"$ {command}\n{run.out}{run.err}"
    return shown


@pytest.mark.parametrize("page", pages_with(SESSION))
def test_each_example_prints_what_the_page_shows(project, page, request, tmp_path):
    kernels = Project(tmp_path.resolve() / "kernels")
    prepare(project.root)
    prepare(kernels.root, "kernels")

    def output_of(session):
        is_on_test_code = session.string.endswith(ON_TEST_CODE, 0, session.start())
        return replayed(kernels if is_on_test_code else project, session[0])

    written = page.read_text("utf-8")
    body = kernels.run("diff", "--format", "markdown", "--max-factor", "10").out
    comment = body.partition("\n\n<details><summary>The names")[0].splitlines()
    actual = COMMENT.sub(lambda _: "".join(f"> {line}".rstrip() + "\n" for line in comment), written)
    actual = SESSION.sub(output_of, actual)
    if request.config.getoption("--snapshot-update"):
        page.write_text(written := actual, "utf-8", newline="\n")
    assert written == actual


def test_the_edit_in_the_readme_is_part_of_the_example():
    [edit] = re.findall(r"^```diff\n(.*?)^```$", PAGES[0].read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert edit in (ROOT / "examples/kernels.patch").read_text("utf-8")


def test_the_example_settings_are_valid(project):
    prepare(project.root)
    examples = re.findall(
        r"^```toml\n(.*?)^```$", (ROOT / "docs/rule-files.md").read_text("utf-8"), re.MULTILINE | re.DOTALL
    )
    project.write("tollint.toml", examples[1])
    assert project.checks() == ["dead-filter", "ignored-setting"]
    project.write("config/ENGINE.toml", f"[meta]\nversion = 1\n{examples[0]}")
    assert project.checks() == []


def test_the_manual_is_short():
    pages = [page for page in PAGES if page.parent.name == "docs" and page.name != "checks.md"]
    assert len(pages) <= 12
    assert sum(len(page.read_text("utf-8").split()) for page in pages) <= 14_000


def test_the_revision_in_the_examples_is_a_branch_that_exists():
    """No release has a tag, so an example that named one could not be installed."""
    text = "".join(path.read_text("utf-8") for path in [*PAGES, *(ROOT / "examples/workflows").iterdir()])
    assert set(re.findall(r"(?:OWNER/tollint@|rev: )(\S+)", text)) == {"main"}


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md", *(ROOT / "benchmarks").glob("*.md")], ids=lambda page: page.name
)
def test_links_lead_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text("utf-8"))
    ):
        file = page.parent / target if target else page
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings
            ]


def test_every_command_and_flag_is_in_the_manual(project):
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    for command in COMMANDS:
        assert f"tollint {command}" in (ROOT / "docs/reference.md").read_text("utf-8")
        flags = set(re.findall(r"--[a-z][a-z-]+", project.run(command, "--help").out)) - {"--help"}
        assert {flag for flag in flags if flag not in manual} == set()


def test_the_demo():
    done = subprocess.run([sys.executable, ROOT / "examples/demo.py"], capture_output=True, text=True)
    assert done.returncode == 0
    for shown in ("loosened: rtol in", "error[ignored-setting]", "**This pull request is blocked**"):
        assert shown in done.stdout


def test_the_harness_would_load_the_example_bundles(project):
    prepare(project.root)
    cases = [
        case
        for file in project.root.glob("bundles/**/sweep.json")
        for case in json.loads(file.read_text())["cases"]
    ]
    assert cases and all(
        case["metadata"]["format_version"] and case["values"].keys() == {"tensors"} for case in cases
    )
    assert "unloadable-test" not in project.checks()
