"""Words for grades, factors and values, which the outputs for people share."""

import json
import math

from tollint.resolve.arithmetic import zero_passes_up_to
from tollint.resolve.fate import Fate
from tollint.resolve.grading import EXACT, Grade
from tollint.rules.model import Tolerance
from tollint.wording import number, rounded


def times(factor: float, least_digits: int = 2) -> str:
    """Word a factor: `6 times`, `1.04 times tighter` or `from zero`."""
    if factor in (0, math.inf):
        return "from zero" if factor else "to zero"
    if factor < 1:
        return f"{times(1 / factor, least_digits)} tighter"
    # The nudge makes 1.19 / 0.2, which is 5.9499..., round as the 5.95 that it stands for.
    values = (float(f"{factor * (1 + 1e-9):.{digits}g}") for digits in range(least_digits, 10))
    value = next((value for value in values if value != 1), 1)
    return f"{value:,.0f} times" if 1000 <= value < 1e16 else f"{number(value)} times"


def grade(value: Grade | None) -> str:
    """Word a grade: `atol 0.2, rtol 0.2 (default)` or `rms 0.001`."""
    if value is None:
        return "the default (unknown)"
    if not value.takes_tolerance:
        return "compared exactly" if value.validator == EXACT else str(value.validator)
    validator = f"{value.validator}, " if value.validator.name != "allclose" else ""
    if value.tolerance is None:
        return f"{validator}the default (unknown)"
    return f"{validator}{value.tolerance}{_default_mark(value)}"


def _default_mark(value: Grade) -> str:
    return " (default)" if value.source == "default" else ""


def validator(value: Grade | None) -> str:
    """Name a validator, with the tolerance that goes with it if that is known."""
    if value is None:
        return ""
    known = value.tolerance and f" ({value.tolerance})"
    return f"{value.validator}{known or ''}"


def zero_output(tolerance: Tolerance, before: Tolerance | None = None) -> str:
    """Say for which reference values an output of all zeros would pass."""
    limit = zero_passes_up_to(tolerance)
    if math.isinf(limit):
        now = "at any |ref|"
    else:
        now = f"up to |ref| {rounded(limit, 2)}" if limit else "only where ref is 0"
    if before is None:
        return f"a zero output passes {now}"
    former = zero_passes_up_to(before)
    return f"a zero output passes {now} (was {'any |ref|' if math.isinf(former) else rounded(former, 2)})"


def why_uncompared(fate: Fate) -> str:
    return fate.facts.uncompared or "its graph has no output that is not virtual"


def difference(key: str, old: object, new: object) -> str:
    """Word the change of a key: `extra_args was ["-a"] and is now absent`."""
    was, now = (
        "absent" if value is None else json.dumps(value, default=str, skipkeys=True, ensure_ascii=False)
        for value in (old, new)
    )
    return f"{key} was {was} and is now {now}"
