"""Describes the checks from their own text: for `tollint checks`, and as `docs/checks.md`."""

from collections.abc import Collection

from tollint.formats import FORMATS
from tollint.lint.context import Check
from tollint.output.documents import Json
from tollint.wording import listed

_NAMES = {"unused": "not needed", "helpful": "let it find more", "needed": "needed"}

_INTRODUCTION = """\
# Checks

<!-- Written by `tollint checks --format markdown` from the modules in tollint/checks/. -->

[Settings](settings.md) tells how to choose checks, change their levels and ignore a single finding.

| Check | Level | Test names | Fires when |
|---|---|---|---|
"""


def table(checks: Collection[Check]) -> str:
    width = max(len(check.name) for check in checks)
    return "".join(f"{check.name:<{width}}  {check.severity:<7}  {check.summary}\n" for check in checks)


def section(check: Check) -> str:
    files = listed(f"{form.noun}s" for form in FORMATS if check.is_for(form))
    facts = f"Level: {check.severity}. Files: {files}. Test names: {_NAMES[check.names]}."
    return f"## {check.name}\n\n{check.summary}\n\n{check.explanation.strip()}\n\n{facts}\n"


def manual(checks: Collection[Check]) -> str:
    rows = (f"| [`{c.name}`](#{c.name}) | {c.severity} | {_NAMES[c.names]} | {c.summary} |\n" for c in checks)
    return "\n".join([_INTRODUCTION + "".join(rows), *map(section, checks)])


def document(checks: Collection[Check]) -> Json:
    fields = ("name", "severity", "summary", "explanation", "names")
    return {"checks": [{field: getattr(check, field).strip() for field in fields} for check in checks]}
