"""`tollint checks` describes the checks from their own text. It also writes `docs/checks.md`."""

from collections.abc import Collection, Iterable, Iterator
from textwrap import dedent

import click

from tollint.checks import CHECKS, check_named
from tollint.commands import options
from tollint.formats import FORMATS
from tollint.lint.context import Check, Example
from tollint.output import console
from tollint.output.json_writer import Json, dump
from tollint.wording import listed


@click.command("checks")
@click.argument("name", required=False)
@options.formats("markdown")
def command(name: str | None, form: str) -> None:
    """List the checks, or explain the check NAME with a bad and a good example."""
    checks = [check_named(name)] if name else list(CHECKS.values())
    if form == "json":
        console.emit(dump(_checks_fields(checks)))
    elif name:
        console.emit([_section(checks[0])])
    elif form == "markdown":
        console.emit([_manual(checks)])
    else:
        console.emit([_table(checks)])


def _checks_fields(checks: Iterable[Check]) -> Json:
    """Return the JSON fields that describe some checks."""
    fields = ("name", "severity", "summary", "explanation", "names")
    return {"checks": [{field: getattr(check, field).strip() for field in fields} for check in checks]}


_NAMES = {"unused": "not needed", "helpful": "optional", "needed": "needed"}

_INTRODUCTION = """\
# Checks

<!-- Written by `tollint checks --format markdown` from the modules in tollint/checks/. -->

[This page](rule-files.md) tells how to choose checks, change their levels and ignore a single finding.

The *harness* is the test program that reads a config. A *filter* is a glob for test names. An *entry* is
one override or skip. Some checks need [test names](name-sources.md), and some find more with them.
The examples of configs leave out the first two lines, `[meta]` and `version = 1`.

| Check | Level | Test names | What it reports |
|---|---|---|---|
"""


def _table(checks: Collection[Check]) -> str:
    """Return a line for each check, with its name, level and summary."""
    width = max(len(check.name) for check in checks)
    return "".join(f"{check.name:<{width}}  {check.severity:<7}  {check.summary}\n" for check in checks)


def _section(check: Check) -> str:
    """Return one check's explanation and example, in Markdown."""
    files = listed(f"{form.noun}s" for form in FORMATS if check.is_for(form))
    facts = f"Level: {check.severity}. Files: {files}. Test names: {_NAMES[check.names]}."
    example = "\n\n".join(_paragraphs(check.example))
    return f"## {check.name}\n\n{check.summary}\n\n{check.explanation.strip()}\n\n{example}\n\n{facts}\n"


def _paragraphs(example: Example) -> Iterator[str]:
    """Yield the paragraphs that show an example's tests and files, the bad one and the good one."""

    def block(title: str, path: str, text: str) -> str:
        return f"{title}:\n\n```{path.rpartition('.')[2]}\n{dedent(text).strip()}\n```"

    if example.tests:
        names = listed(f"`{name}`" for name in example.tests)
        yield f"In this example, the {'tests are' if example.tests[1:] else 'only test is'} {names}."
    for path, text in example.beside.items():
        yield block(f"Given this `{path}`", path, text)
    yield block(f"Bad, in `{example.path}`" if example.beside else "Bad", example.path, example.bad)
    yield block("Good", example.path, example.good)


def _manual(checks: Collection[Check]) -> str:
    """Return the manual's page of checks, in Markdown."""
    overview = _INTRODUCTION
    for check in checks:
        link = f"[`{check.name}`](#{check.name})"
        overview += f"| {link} | {check.severity} | {_NAMES[check.names]} | {check.summary} |\n"
    return "\n".join([overview, *map(_section, checks)])
