"""Words for grades and changes, which the formats for people share."""

import json
import math
from collections.abc import Iterator

from tollint.diff.model import Change, Diff, FileDiff
from tollint.resolve.arithmetic import ratios, zero_passes_up_to
from tollint.resolve.fate import Fate
from tollint.resolve.grading import EXACT, Grade
from tollint.rules.model import Tolerance
from tollint.wording import count, listed, number, phrase, rounded


def times(factor: float) -> str:
    """Word a factor: `6 times`, `1.04 times tighter` or `from zero`."""
    if factor in (0, math.inf):
        return "from zero" if factor else "to zero"
    if factor < 1:
        return f"{times(1 / factor)} tighter"
    # The nudge makes 1.19 / 0.2, which is 5.9499..., round as the 5.95 that it stands for.
    values = (float(f"{factor * (1 + 1e-9):.{digits}g}") for digits in range(2, 10))
    value = next((value for value in values if value != 1), 1)
    return f"{value:,.0f} times" if 1000 <= value < 1e9 else f"{number(value)} times"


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


def value_changes(change: Change) -> Iterator[tuple[str, str]]:
    """Say how atol and rtol each change: `0.2 (default) to 1.19, 6 times`."""
    if not (change.before and change.after and change.tolerances):
        return
    marks = _default_mark(change.before), _default_mark(change.after)
    for key, old, new, ratio in zip(
        Tolerance._fields, *change.tolerances, ratios(*change.tolerances), strict=True
    ):
        moved = f"{number(old)}{marks[0]} to {number(new)}{marks[1]}"
        if ratio == 1:
            yield key, f"{number(new)}, as before"
        else:
            yield key, f"{moved}, {times(ratio)}" if old and new else moved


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


def warnings(change: Change) -> Iterator[str]:
    """Say what a reviewer would not see from the values alone."""
    if change.crossover is not None and change.tolerances:
        small = "looser" if change.tolerances[1].atol > change.tolerances[0].atol else "tighter"
        large = "tighter" if small == "looser" else "looser"
        yield f"{small} below |ref| {rounded(change.crossover)}, {large} above"
    if change.looks_swapped:
        yield "atol and rtol look swapped"
    if change.linux_only:
        yield f"{count(change.linux_only, 'test')} on Linux only, since Windows reads the filter otherwise"


def why_uncompared(fate: Fate) -> str:
    return fate.facts.uncompared or "its graph has no output that is not virtual"


def difference(key: str, old: object, new: object) -> str:
    """Word the change of a key: `extra_args was ["-a"] and is now absent`."""
    was, now = (
        "absent" if value is None else json.dumps(value, default=str, skipkeys=True, ensure_ascii=False)
        for value in (old, new)
    )
    return f"{key} was {was} and is now {now}"


def scope_of(diff: Diff) -> str:
    """Say what was compared, so that nobody reads more into an all-clear."""
    files = listed(count(number, noun) for noun, number in diff.compared.items() if noun != "test")
    if not files:
        return "The change touches no file that tollint checks, and none of their tests."
    rest = f" The change does not bear on {count(diff.untouched, 'other file')}." if diff.untouched else ""
    if "test" not in diff.compared:
        return f"Compared {files} by filter, with Linux globs and without test names.{rest}"
    return f"Compared {files} on {count(diff.compared['test'], 'test')}.{rest}"


def unjudged(files: str) -> str:
    return f"The code or inputs of tests changed in {files}. tollint does not judge those."


def file_notes(file: FileDiff) -> Iterator[str]:
    yield from file.remarks
    if hypothetical := sum(change.hypothetical for change in file.changes):
        changes = count(hypothetical, "hypothetical change")
        yield phrase(
            "{} would need a test that matches two unrelated filters; `--format json` lists them", changes
        )
