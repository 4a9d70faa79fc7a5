"""Ignore comments, and choosing checks."""

import pytest

from tests.support import ROOT, config, override, skip
from tollint import schema
from tollint.checks import CHECKS

IGNORE = "# tollint: ignore[dead-filter] built on request"
ENTRY = '[[test_skips]]\nfilters = [\n  "Gone.*",\n  "Lost.*",\n]\nreason = "r"\n'


def dead(project, text):
    project.names("A.x")
    project.write("E.toml", config(text))
    return [finding.get("filter", finding["check"]) for finding in project.findings("E.toml")]


@pytest.mark.parametrize(
    ("text", "left"),
    [
        (f"\n{IGNORE}\n# more prose\n{ENTRY}", []),
        (f"\n{IGNORE}\n\n{ENTRY}", []),
        (ENTRY.replace("]]\n", f"]] {IGNORE}\n"), []),
        (ENTRY.replace("reason", f"{IGNORE}\nreason"), []),
        (f"{ENTRY}{IGNORE}\n{skip('Away.*')}", ["Away.*"]),
        (f"{ENTRY}{IGNORE}{skip('Away.*')}", ["Gone.*", "Lost.*"]),
        (ENTRY.replace('"Gone.*",', f'"Gone.*", {IGNORE}'), ["Lost.*"]),
        (skip("Gone.*", "Lost.*").replace('"]', f'"] {IGNORE}'), []),
        (skip("Gone.*", reason=IGNORE), ["Gone.*"]),
        (f"\n{IGNORE}\n{ENTRY}".replace("\n", "\r\n"), []),
    ],
    ids=range(10),
)
def test_what_an_ignore_comment_covers(project, text, left):
    assert dead(project, text) == left


@pytest.mark.parametrize("position", [0, 1])
def test_either_entry_can_excuse_a_shadowing(project, position):
    entries = [override("A.*"), override("A.*", atol=1)]
    entries[position] = "\n# tollint: ignore[shadowed-rule] generated" + entries[position]
    project.write("E.toml", config(*entries))
    assert project.findings("E.toml") == []


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        (IGNORE, "no dead-filter finding here"),
        ("# tollint: ignore", "names no check"),
        ("# tollint: ignore[dead-filters]", "did you mean `dead-filter`?"),
    ],
)
def test_an_ignore_that_silences_nothing(project, comment, message):
    project.names("A.x")
    project.write("E.toml", config(f"\n{comment}", skip("A.*")))
    [finding] = project.findings("E.toml")
    assert (finding["check"], finding["line"]) == ("unused-ignore", 4) and message in finding["message"]


def test_an_ignore_is_left_alone_when_its_check_cannot_decide(project):
    project.write("E.toml", config(f"\n{IGNORE}", skip("B.*")))
    project.write("run.log", "[ RUN      ] A.x\n[       OK ] A.x (0 ms)\n")
    project.names("B.x", path="all.txt")
    assert project.checks("E.toml") == []
    assert project.checks("E.toml", "--tests", "run.log") == ["unverified-filter"]
    assert project.checks("E.toml", "--tests", "all.txt", "--ignore", "dead-filter") == []


def test_choosing_checks_and_levels(project):
    project.names("A.x")
    project.write("E.toml", config(override("A.*", "B.*", rtol=1)))
    both = ["vacuous-tolerance", "dead-filter"]
    assert project.checks("--select", "dead-filter") == both[1:]
    assert project.checks("--ignore", "dead-filter,no-effect") == both[:1]
    assert project.run("check", "--fail-on", "error").status == 0
    project.write("tollint.toml", 'ignore = ["vacuous-tolerance"]\nseverity = { dead-filter = "error" }')
    assert [(finding["check"], finding["severity"]) for finding in project.findings()] == [
        ("dead-filter", "error")
    ]
    assert project.checks("--select", ",".join(both)) == both
    assert [project.run("check", "--fail-on", level).status for level in ("error", "never")] == [1, 0]


def test_an_unknown_check_is_an_error(project):
    project.write("E.toml", config())
    for arguments in (["check", "--select", "dead-filters"], ["checks", "dead-filters"]):
        run = project.run(*arguments)
        assert run.status == 2 and "did you mean `dead-filter`?" in run.err


def test_the_checks_describe_themselves(project, snapshot):
    assert project.run("checks").whole == snapshot
    assert project.run("checks", "dtype-bleed").whole == snapshot
    assert [check["name"] for check in project.json("checks")["checks"]] == list(CHECKS)


def test_the_manual_and_the_settings_schema_know_every_check(project):
    assert project.run("checks", "--format", "markdown").out == (ROOT / "docs/checks.md").read_text("utf-8")
    assert set(schema.load("settings")["$defs"]["check"]["enum"]) == set(CHECKS)


def test_an_ignore_above_one_of_several_inline_entries(project):
    project.names("A.x")
    entries = "".join(f'{{filters = ["{text}"], reason = "r"}},\n' for text in ("Gone.*", "Lost.*"))
    project.write("E.toml", f"test_skips = [\n{IGNORE}\n{entries}]\n" + config())
    assert [finding["filter"] for finding in project.findings()] == ["Lost.*"]
