"""Words for grades and changes, which the formats for people share."""

import json
import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from tollint.diff.model import KINDS, Change, Diff, Dormant, FileDiff, Kind
from tollint.harness import FLOAT_FORMATS
from tollint.resolve.arithmetic import allowed_steps, ratios, zero_passes_up_to
from tollint.resolve.fate import Fate
from tollint.resolve.grading import EXACT, Grade
from tollint.rules.model import Tolerance
from tollint.rules.targets import describe
from tollint.wording import count, listed, number, rounded

_VERBS: dict[Kind, str] = {
    "uncompared": "no longer compared",
    "unclaimed": "no longer claimed",
    "mixed": "partly loosened",
    "skipped": "newly skipped",
    "deselected": "out of a tier",
    "overridden": "newly overridden",
    "validator": "with another validator",
    "restored": "back at an unknown default",
    "added": "added under a rule",
    "removed": "removed from under a rule",
    "unskipped": "no longer skipped",
    "selected": "newly in a tier",
}


def times(factor: float) -> str:
    """`6 times`, `1.04 times`, `from zero`."""
    if factor in (0, math.inf):
        return "from zero" if factor else "to zero"
    # The nudge makes 1.19 / 0.2, which is 5.9499..., round as the 5.95 that it stands for.
    values = (float(f"{factor * (1 + 1e-9):.{digits}g}") for digits in range(2, 10))
    value = next((value for value in values if value != 1), 1)
    return f"{value:,.0f} times" if 1000 <= value < 1e9 else f"{number(value)} times"


def grade(value: Grade | None) -> str:
    """`atol 0.2, rtol 0.2 (default)`, `rms 0.001`."""
    if value is None:
        return "the default (unknown)"
    if not value.takes_tolerance:
        return "compared exactly" if value.validator == EXACT else str(value.validator)
    validator = f"{value.validator}, " if value.validator.name != "allclose" else ""
    if value.tolerance is None:
        return f"{validator}the default (unknown)"
    return f"{validator}{value.tolerance}{' (default)' * (value.source == 'default')}"


def validator(value: Grade | None) -> str:
    """With the tolerance that goes with it, if that is known."""
    if value is None:
        return ""
    known = value.tolerance and f" ({value.tolerance})"
    return f"{value.validator}{known or ''}"


def value_changes(change: Change) -> Iterator[tuple[str, str]]:
    """For atol and for rtol: `0.2 (default) to 1.19, 6 times`."""
    if not (change.before and change.after and change.tolerances):
        return
    marks = [" (default)" * (side.source == "default") for side in (change.before, change.after)]
    for key, old, new, ratio in zip(
        Tolerance._fields, *change.tolerances, ratios(*change.tolerances), strict=True
    ):
        moved = f"{number(old)}{marks[0]} to {number(new)}{marks[1]}"
        if ratio == 1:
            yield key, f"{number(new)}, as before"
        else:
            yield key, f"{moved}, {times(ratio)}" if old and new else moved


def zero_output(tolerance: Tolerance, before: Tolerance | None = None) -> str:
    def reach(value: Tolerance) -> str:
        limit = zero_passes_up_to(value)
        return "any |ref|" if math.isinf(limit) else rounded(limit, 2)

    limit = zero_passes_up_to(tolerance)
    now = (
        "at any |ref|"
        if math.isinf(limit)
        else f"up to |ref| {reach(tolerance)}"
        if limit
        else "only where ref is 0"
    )
    return f"a zero output passes {now}" + (f" (was {reach(before)})" if before else "")


def steps(tolerance: Tolerance, dtype: str | None) -> str | None:
    """The allowed error in rounding steps. None if the dtype's steps are unknown."""
    if dtype is None or dtype not in FLOAT_FORMATS:
        return None
    allowed = allowed_steps(tolerance, dtype)
    figures = listed(
        f"{value:,.0f}" if 100 <= value < 1e7 else rounded(value, 2) for value in allowed.values()
    )
    return f"allows {figures} {dtype} rounding steps at |ref| {listed(map(number, allowed))}"


def warnings(change: Change) -> Iterator[str]:
    """What a reviewer would not see from the values alone."""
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
    """`extra_args was ["-a"] and is now absent`."""
    was, now = (
        "absent" if value is None else json.dumps(value, default=str, skipkeys=True, ensure_ascii=False)
        for value in (old, new)
    )
    return f"{key} was {was} and is now {now}"


def scope_of(diff: Diff) -> str:
    """Say what was compared, so that nobody reads more into an all-clear."""
    files = listed(count(number, noun) for noun, number in diff.compared.items() if noun != "test")
    if "test" not in diff.compared:
        return f"Compared {files} by filter, with Linux globs and without test names."
    return f"Compared {files} on {count(diff.compared['test'], 'test')}."


UNJUDGED = "tollint does not judge what tests compute or assert, and that changed in"


def size(change: Change) -> str:
    if change.tests:
        return count(len(change.tests), "renamed test" if change.renamed else "test")
    return count(len(change.filters), "filter") if change.filters else "1 file"


def file_status(file: FileDiff, old_path: str) -> str:
    """Follows the file's path. `old_path` is as the format shows it."""
    if file.status == "renamed":
        return f" (was {old_path})"
    if file.status == "unchanged" and file.changes:
        return " (only its tests changed)"
    return f" ({file.status})" if file.status in ("added", "deleted") else ""


def dormancy(edit: Dormant) -> str:
    """Goes between an edit's kind and its filters."""
    return "(only tests that the sources may lack)" if edit.unverified else "(only future tests, none today)"


def dtype_counts(change: Change) -> str:
    """`3 half, 2 bfloat16`. Empty if no dtype is known."""
    if not any(change.dtypes):
        return ""
    return ", ".join(f"{number:,} {dtype or 'unknown'}" for dtype, number in change.dtypes.items())


def verdict(diff: Diff) -> str:
    """`3 tests loosened, up to 6 times; 108 newly skipped on gfx90a`."""
    by_kind: dict[tuple[Kind, bool], list[tuple[FileDiff, Change]]] = defaultdict(list)
    for file in diff.files:
        for change in file.changes:
            if not change.hypothetical:
                by_kind[change.kind, bool(change.tests)].append((file, change))
    clauses, said_tests = [], False
    for kind, has_tests in sorted(by_kind, key=lambda key: KINDS.index(key[0])):
        found = by_kind[kind, has_tests]
        total = _total(found)
        noun = "test" if has_tests else "filter" if any(change.filters for _, change in found) else "file"
        subject = f"{total:,}" if said_tests and has_tests else count(total, noun)
        said_tests = has_tests
        clauses.append(f"{subject} {_VERBS.get(kind, kind)}{_extent(kind, found)}")
    if clauses:
        return "; ".join(clauses)
    if diff.changes:
        return "Only names that match two unrelated filters would change"
    return "No known test changes" if any(file.dormant for file in diff.files) else "No effective change"


def _total(found: Sequence[tuple[FileDiff, Change]]) -> int:
    """A test counts once in a file, in however many groups it stands."""
    per_file: dict[str, list[Sequence[str]]] = defaultdict(list)
    for file, change in found:
        per_file[file.path].append(change.tests or change.filters or [file.path])
    return sum(len(lists[0]) if len(lists) == 1 else len(set().union(*lists)) for lists in per_file.values())


def _extent(kind: Kind, found: Sequence[tuple[FileDiff, Change]]) -> str:
    if kind in ("loosened", "mixed"):
        factors = {change.factor or 1 for _, change in found}
        most = max(factors)
        return f", {('some ' if math.isinf(most) else 'up to ') * (len(factors) > 1)}{times(most)}"
    if kind in ("skipped", "unskipped"):
        every = list(dict.fromkeys(target for file, _ in found for target in file.targets))
        where = describe((target for _, change in found for target in change.targets), every, most=3)
        return (
            f" on {where}"
            if len({tuple(change.targets) for _, change in found}) == 1
            else f" (on up to {where})"
        )
    return ""
