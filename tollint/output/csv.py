"""`resolve` as CSV."""

import csv
import io
from collections.abc import Iterator
from functools import cache

from tollint.commands.resolve.work import Resolved, Treatment
from tollint.output.page import visible
from tollint.wording import number

_COLUMNS = "test tensor dtype validator atol rtol rms_threshold source override_line skip_reason skip_line"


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
    """Put an apostrophe before a cell that starts like a formula, or a spreadsheet would run it."""
    shown = "\n".join(map(visible, text.split("\n")))
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
