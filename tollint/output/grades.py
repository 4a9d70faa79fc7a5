"""Shows a tolerance or a grade: as JSON fields, and as a table of rounding steps.

A rounding step is the gap between neighbouring values of a dtype.
"""

from collections.abc import Iterable

from tollint.harness import FLOAT_FORMATS
from tollint.output.json_writer import Json, present
from tollint.output.page import Page
from tollint.resolve.arithmetic import MAGNITUDES, allowed_steps
from tollint.resolve.grading import Grade
from tollint.rules.model import Tolerance
from tollint.wording import number, rounded


def tolerance_fields(tolerance: Tolerance | None) -> Json:
    return tolerance._asdict() if tolerance else {"atol": None, "rtol": None}


def grade_fields(grade: Grade) -> Json:
    name, threshold = grade.validator
    return {
        "validator": name,
        **tolerance_fields(grade.tolerance),
        **present(rms_threshold=threshold, always_fails=grade.always_fails),
    }


def add_steps(page: Page, tolerance: Tolerance, dtypes: Iterable[str | None], indent: int) -> None:
    """Add a table with a row for each dtype whose steps are known. If there is none, add nothing."""
    rows = [
        [f"  in {dtype}", *map(_figure, allowed_steps(tolerance, dtype).values())]
        for dtype in dict.fromkeys(dtypes)
        if dtype and dtype in FLOAT_FORMATS
    ]
    if rows:
        page.table([["rounding steps allowed at |ref|", *map(number, MAGNITUDES)], *rows], indent=indent)


def _figure(steps: float) -> str:
    return f"{steps:,.0f}" if 100 <= steps < 1e10 else rounded(steps, 2)
