"""Says how the outputs of some tests are compared now, and how they were."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from tollint.diff.model import Change, Effect, names_in
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.edits.subjects import Subject
from tollint.output.markup import Markup
from tollint.resolve.arithmetic import zero_passes_up_to
from tollint.resolve.dtypes import count_dtypes
from tollint.wording import count, listed, number, rounded

KINDS = ("loosened", "mixed", "overridden", "restored", "tightened")
_KIND_WORDS = {"mixed": "partly loosened", "overridden": "changed", "restored": "changed"}


def tolerances(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield a sentence on the new tolerance without its full stop, and then details on the old ones."""
    before, after = effects[0].change.grades[:2]
    by_values = group_by(effects, lambda effect: effect.change.grades[:2])
    if after and after.source == "override":
        now = f"{who.do('get')} {_new_values(effects)}"
    elif before and before.source == "default":
        now = f"{who.do('get')} another default tolerance"
    else:
        go = "go" if who.is_plural else "goes"
        now = f"{who.do('lose')} {who.their} override and {go} back to the default"
    yield f"{now}, {_extent(effects[0].change, who, is_uniform=len(by_values) == 1)}"

    if len(by_values) > markup.most + 1:
        for same in group_by(effects, lambda effect: (effect.change.kind, effect.change.grades.dtype)):
            yield f"{_tests_by_dtype(same, markup)}{_range(same)}."
    elif len(by_values) > 1 or before:
        for same in by_values:
            facts = [_old_values(same[0].change, with_factor=len(by_values) > 1), *_warnings(same[0].change)]
            yield f"{_tests_by_dtype(same, markup)}{'; '.join(facts)}."
    if after and after.tolerance and math.isinf(zero_passes_up_to(after.tolerance)):
        yield "With an rtol of 1 or more, an output of all zeros passes."


def _new_values(effects: Sequence[Effect]) -> str:
    """Word the values that are new. One that stays is left out, so that nobody applies the factor to it."""
    moved = {}
    for effect in effects:
        before, after = effect.change.grades[:2]
        if not (after and after.tolerance):
            continue
        for key, value in after.tolerance._asdict().items():
            if not (before and before.tolerance) or getattr(before.tolerance, key) != value:
                moved[key] = value
    return " and ".join(f"{key} {number(value)}" for key, value in sorted(moved.items()))


def _extent(worst: Change, who: Subject, *, is_uniform: bool) -> str:
    """Say how far a tolerance moved, as in `up to 6 times their default`."""
    if worst.factor is None:
        return "which tollint does not know" if worst.kind == "restored" else "in place of an unknown default"
    if math.isinf(worst.factor):
        return "up from zero"
    times = phrases.times(worst.factor)
    if worst.kind == "tightened":
        return times if is_uniform or not worst.factor else f"up to {times}"
    if not (is_uniform and worst.kind == "loosened"):
        times = f"up to {times}"
    sources = [grade and grade.source for grade in worst.grades[:2]]
    return (
        f"{times} {who.their} default" if sources == ["default", "override"] else f"{times} as much as before"
    )


def over_default(effects: Sequence[Effect], who: Subject) -> str:
    """Say how the override of some new tests compares with their default."""
    factors = [effect.change.factor for effect in effects if effect.change.factor is not None]
    if not factors:
        return "in place of an unknown default"
    if math.isinf(max(factors)):
        return "up from zero"
    return f"{'up to ' if len(effects) > 1 else ''}{phrases.times(max(factors))} {who.their} default"


def _old_values(change: Change, *, with_factor: bool) -> str:
    """Word where a tolerance came from, as in `loosened from atol 0.02, rtol 0.02, 6 times`."""
    before, after = change.grades[:2]
    words = f"{_KIND_WORDS.get(change.kind, change.kind)} from {phrases.grade(before)}"
    if not (after and after.source == "override"):
        words += f" to {phrases.grade(after)}"
    if with_factor and change.factor is not None:
        words += f", {_ratio(change.factor)}"
    return words


def _range(effects: Sequence[Effect]) -> str:
    """Sum up changes from several former values, as in `loosened, up to 4,100 times`."""
    worst = effects[0].change
    kind = _KIND_WORDS.get(worst.kind, worst.kind)
    if worst.factor is None:
        return kind
    is_spread = len({effect.change.factor for effect in effects}) > 1 and 0 < worst.factor < math.inf
    return f"{kind}, {'up to ' if is_spread else ''}{_ratio(worst.factor)}"


def _ratio(factor: float) -> str:
    """Word a factor without its direction, for a sentence that has told that already."""
    return phrases.times(1 / factor if 0 < factor < 1 else factor)


def _warnings(change: Change) -> Iterator[str]:
    """Say what a reviewer would not see from the values alone."""
    if change.crossover is not None and change.tolerances:
        old, new = change.tolerances
        below, above = ("looser", "tighter") if new.atol > old.atol else ("tighter", "looser")
        yield f"{below} below |ref| {rounded(change.crossover)}, {above} above"
    if change.looks_swapped:
        yield "atol and rtol look swapped"
    if linux_only := change.grades.linux_only:
        yield f"{count(linux_only, 'test')} on Linux only, since Windows reads the filter otherwise"


def _tests_by_dtype(effects: Sequence[Effect], markup: Markup) -> str:
    """Start a detail with its tests: `20 tests (half): `, or `5 tests (3 half, 2 float): `."""
    if not effects[0].change.tests:
        return "They are "
    dtypes: Counter[str | None] = Counter()
    for same in group_by(effects, lambda effect: effect.change.grades.dtype):
        dtype, names = same[0].change.grades.dtype, names_in(same)
        dtypes.update({dtype: len(names)} if dtype else count_dtypes(names))
    total = len(names_in(effects))
    tests = count(total, "test")
    if not any(dtypes):
        return f"{tests}: "
    sizes = {markup.text(dtype or "of unknown dtype"): size for dtype, size in dtypes.items()}
    if len(sizes) == 1 or dtypes.total() > total:  # a test can have outputs of several dtypes
        return f"{tests} ({listed(sizes)}): "
    return f"{tests} ({', '.join(f'{size:,} {dtype}' for dtype, size in sizes.items())}): "


def validators(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield a sentence on the new validator without its full stop, and then a detail for each former one."""
    tensors = markup.some(tensor for effect in effects for tensor in effect.change.grades.tensors)
    after = effects[0].change.grades.after
    yield f"{who.do('now compare')} {tensors} by {markup.text(str(after and after.validator))}"
    for same in group_by(effects, lambda effect: effect.change.grades.before):
        change = same[0].change
        old, new = (markup.text(phrases.validator(grade)) for grade in change.grades[:2])
        factor = "" if change.factor is None else f", {phrases.times(change.factor)}"
        yield f"{_tests_by_dtype(same, markup)}changed from {old} to {new}{factor}."
