"""Says how the outputs of some tests are compared now, and how they were."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from tollint.grouping import group_by
from tollint.output import phrases
from tollint.diff.edits import Effect, names_of
from tollint.output.edits.subjects import Subject
from tollint.output.markup import Markup
from tollint.resolve.arithmetic import zero_passes_up_to
from tollint.resolve.dtypes import count_dtypes
from tollint.wording import count, listed, number

KINDS = ("loosened", "mixed", "overridden", "restored", "tightened")
_KIND_WORDS = {"mixed": "partly loosened", "overridden": "changed", "restored": "changed"}


def tolerances(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield a sentence without its full stop, and then a detail for each dtype or former value."""
    worst, ways = effects[0].change, group_by(effects, lambda one: (one.change.before, one.change.after))
    if worst.after and worst.after.source == "override":
        now = f"{who.do('get')} {_new_values(effects)}"
    elif worst.before and worst.before.source == "default":
        now = f"{who.do('get')} another default tolerance"
    else:
        back = "go back" if who.is_plural else "goes back"
        now = f"{who.do('lose')} {who.their} override and {back} to the default"
    yield f"{now}, {_extent(effects, who, is_uniform=len(ways) == 1)}"
    if len(ways) > markup.most + 1:
        for same in group_by(effects, lambda one: (one.change.kind, one.change.dtype)):
            yield f"{_whom(same, markup)}{_range(same)}."
    elif ways[1:] or worst.before:
        for same in ways:
            facts = [_values(same[0], with_factor=len(ways) > 1), *phrases.warnings(same[0].change)]
            yield f"{_whom(same, markup)}{'; '.join(facts)}."
    if worst.after and worst.after.tolerance and math.isinf(zero_passes_up_to(worst.after.tolerance)):
        yield "With an rtol of 1 or more, an output of all zeros passes."


def _new_values(effects: Sequence[Effect]) -> str:
    """Leave out a value that stays as it was, so that nobody applies the factor to it."""
    sides = [(effect.change.before, effect.change.after) for effect in effects]
    moved = {
        key: value
        for before, after in sides
        for key, value in (after.tolerance._asdict() if after and after.tolerance else {}).items()
        if not (before and before.tolerance) or getattr(before.tolerance, key) != value
    }
    return " and ".join(f"{key} {number(value)}" for key, value in sorted(moved.items()))


def _extent(effects: Sequence[Effect], who: Subject, *, is_uniform: bool) -> str:
    worst = effects[0].change
    if worst.factor is None:
        return "which tollint does not know" if worst.kind == "restored" else "in place of an unknown default"
    if math.isinf(worst.factor):
        return "up from zero"
    if worst.kind == "tightened":
        return f"{'' if is_uniform or not worst.factor else 'up to '}{phrases.times(worst.factor)}"
    sources = [grade and grade.source for grade in (worst.before, worst.after)]
    is_default = sources == ["default", "override"]
    former = f"{who.their} default" if is_default else "as much as before"
    return (
        f"{'' if is_uniform and worst.kind == 'loosened' else 'up to '}{phrases.times(worst.factor)} {former}"
    )


def over_default(effects: Sequence[Effect], who: Subject) -> str:
    """Say how the override of some new tests compares with their default."""
    factors = {effect.change.factor for effect in effects if effect.change.before}
    known = [factor for factor in factors if factor is not None]
    if not known:
        return "in place of an unknown default"
    if math.isinf(max(known)):
        return "up from zero"
    return f"{'up to ' if len(effects) > 1 else ''}{phrases.times(max(known))} {who.their} default"


def _values(effect: Effect, *, with_factor: bool) -> str:
    change = effect.change
    moved = f"from {phrases.grade(change.before)}"
    if not (change.after and change.after.source == "override"):
        moved += f" to {phrases.grade(change.after)}"
    factor = f", {phrases.times(change.factor)}" if with_factor and change.factor is not None else ""
    return f"{_KIND_WORDS.get(change.kind, change.kind)} {moved}{factor.removesuffix(' tighter')}"


def _range(effects: Sequence[Effect]) -> str:
    """Sum up changes from several former values: `loosened, up to 4,100 times`."""
    worst = effects[0].change
    bound = "up to " if len({effect.change.factor for effect in effects}) > 1 else ""
    extent = (
        ""
        if worst.factor is None
        else f", {bound if 0 < worst.factor < math.inf else ''}{phrases.times(worst.factor)}"
    )
    return f"{_KIND_WORDS.get(worst.kind, worst.kind)}{extent.removesuffix(' tighter')}"


def _whom(effects: Sequence[Effect], markup: Markup) -> str:
    """Start a detail with its tests: `20 tests (half): `, or `5 tests (3 half, 2 float): `."""
    if not effects[0].change.tests:
        return "They are "
    dtypes: Counter[str | None] = Counter()
    for same in group_by(effects, lambda effect: effect.change.dtype):
        dtype, names = same[0].change.dtype, names_of(same)
        dtypes.update({dtype: len(names)} if dtype else count_dtypes(names))
    size = len(names_of(effects))
    words = {markup.text(dtype or "of unknown dtype"): part for dtype, part in dtypes.items()}
    if not any(dtypes):
        return f"{count(size, 'test')}: "
    if len(words) == 1 or dtypes.total() > size:  # a test can have outputs of several dtypes
        return f"{count(size, 'test')} ({listed(words)}): "
    return f"{count(size, 'test')} ({', '.join(f'{part:,} {word}' for word, part in words.items())}): "


def validators(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield a sentence without its full stop, and then a detail for each former validator."""
    tensors = markup.some(tensor for effect in effects for tensor in effect.change.tensors)
    ways, after = group_by(effects, lambda effect: effect.change.before), effects[0].change.after
    now = markup.text(str(after and after.validator))
    yield f"{who.do('now compare')} {tensors} by {now}"
    for same in ways:
        change = same[0].change
        factor = "" if change.factor is None else f", {phrases.times(change.factor)}"
        values = (markup.text(phrases.validator(grade)) for grade in (change.before, change.after))
        yield f"{_whom(same, markup)}changed from {' to '.join(values)}{factor}."
