"""`resolve` as a line for each test, or as CSV."""

import csv
import io
from collections.abc import Iterator
from functools import cache

from tollint.commands.resolve import Resolved, Treatment
from tollint.output import phrases
from tollint.output.text.page import inert, visible
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grading
from tollint.wording import listed, number

_COLUMNS = "test tensor dtype validator atol rtol rms_threshold source override_line skip_reason skip_line"


def text(resolved: Resolved) -> Iterator[str]:
    width = min(80, max(len(name) for name, _ in resolved.tests)) if resolved.tests else 0
    described = cache(lambda fate: visible(_describe(fate)))
    return (inert(f"{visible(name):<{width}}  {described(fate)}\n") for name, fate in resolved.fates.items())


def _describe(fate: Fate) -> str:
    if fate.cause == "skipped" and fate.skip:
        return f"skipped (line {fate.skip.line}): {fate.skip.reason}"
    if fate.unloadable:
        return f"does not run: {fate.why_not}"
    graded = grades(fate.grading) if fate.is_compared else f"not compared: {phrases.why_uncompared(fate)}"
    return f"does not run: {fate.why_not}; if it ran, {graded}" if fate.why_not else graded


def grades(grading: Grading) -> str:
    """Say in one line how the outputs are compared, and which lines decide that."""
    line = f" (line {grading.override.line})" if grading.override else ""
    if grading.outputs:
        tensors: dict[str, list[str]] = {}
        for output in grading.outputs:
            grade = grading.grade(output)
            rule = grading.validator_rule(output.tensor) if not grade.takes_tolerance else grading.override
            tensors.setdefault(phrases.grade(grade) + (f" (line {rule.line})" if rule else ""), []).append(
                output.tensor
            )
        return "; ".join(f"{listed(names)}: {grade}" for grade, names in tensors.items())
    validators = (
        f"{listed(text for text, _ in rule.tensors)}: {rule} (line {rule.line})"
        for rule in grading.validators
    )
    return "; ".join([phrases.grade(grading.grade()) + line, *validators])


def as_csv(resolved: Resolved) -> Iterator[str]:
    """Write a row for each output, or for each test whose outputs are unknown."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    rows = cache(lambda treatment: list(_rows(treatment)))
    for name, treatment in resolved.tests:
        writer.writerows([_cell(name), *row] for row in rows(treatment))
        if buffer.tell() > 1 << 16:
            yield buffer.getvalue()
            buffer.seek(buffer.truncate(0))
    yield buffer.getvalue()


def _rows(treatment: Treatment) -> Iterator[list[object]]:
    grading, skip = treatment
    for output in grading.outputs or [None]:
        validator, tolerance, source = grading.grade(output)
        yield [
            _cell(output.tensor) if output else "",
            _cell(output.dtype or "") if output else "",
            validator.name if output or not grading.validators else "",
            *(map(number, tolerance) if tolerance else ("", "")),
            number(validator.rms_threshold) if validator.rms_threshold else "",
            source,
            grading.override.line if grading.override else "",
            *((_cell(skip.reason), skip.line) if skip else ("", "")),
        ]


def _cell(text: str) -> str:
    """A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first."""
    shown = "\n".join(map(visible, text.split("\n")))
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
