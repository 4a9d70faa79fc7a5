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
    """Return the JSON fields `atol` and `rtol`, which are null if the tolerance is unknown."""
    return tolerance._asdict() if tolerance else {"atol": None, "rtol": None}


def grade_fields(grade: Grade) -> Json:
    """Return the JSON fields of a grade: its validator, and its tolerance or threshold."""
    name, threshold = grade.validator
    return {
        "validator": name,
        **tolerance_fields(grade.tolerance),
        **present(rms_threshold=threshold, always_fails=grade.always_fails),
    }


def add_steps(page: Page, tolerance: Tolerance, dtypes: Iterable[str | None], indent: int) -> None:
    """Add a table of how many rounding steps a tolerance allows, for each dtype whose steps are known."""
    rows = []
    for dtype in dict.fromkeys(dtypes):
        if dtype and dtype in FLOAT_FORMATS:
            rows.append([f"  in {dtype}", *map(_figure, allowed_steps(tolerance, dtype).values())])
    if rows:
        page.table([["rounding steps allowed at |ref|", *map(number, MAGNITUDES)], *rows], indent=indent)


def _figure(steps: float) -> str:
    """Write a number of steps: in whole steps from 100 up, and otherwise to two digits."""
    return f"{steps:,.0f}" if 100 <= steps < 1e10 else rounded(steps, 2)
