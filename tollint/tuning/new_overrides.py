"""Groups failed tests into overrides by the tolerance that they need, and writes those into the config."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.formats.hipdnn.editor import Editor
from tollint.grouping import group_by
from tollint.rules.model import Override, Tolerance
from tollint.tuning.bounds import bound, rounded_up
from tollint.tuning.config import TunedConfig
from tollint.tuning.filters import exact_filter, filters_for_only
from tollint.tuning.needs import Need
from tollint.tuning.results.model import Runs
from tollint.wording import count, listed, number, rounded

_MOST_SHARED = 2
"""How many times its own atol a test may get by sharing a rule."""


class ProposedOverride(NamedTuple):
    needs: Sequence[Need]
    """The loosest comes last."""
    filters: Sequence[str]
    raises: Override | None
    """The override to raise, which keeps its comments. Without one, a new override is added."""

    @property
    def tolerance(self) -> Tolerance:
        return self.needs[-1].tolerance

    @property
    def tests(self) -> list[str]:
        return sorted(need.test.name for need in self.needs)


def overrides_for(
    needs: Sequence[Need], config: TunedConfig, every: Sequence[Runs]
) -> list[ProposedOverride]:
    """Return new overrides for some failed tests. Tests that need similar tolerances share one."""
    needs = sorted(needs, key=lambda need: (need.tolerance.rtol, need.tolerance.atol))
    own_rules = _own_rules(config, BitMap(config.row_of[need.test.name] for need in needs))
    groups: list[tuple[list[Need], Override | None]] = []
    for some in group_by(needs, lambda need: own_rules.get(need.test.name)):
        first, *others = _sharing(some)
        groups.append((first, own_rules.get(first[0].test.name)))
        groups += ((group, None) for group in others)
    filters = filters_for_only([[need.test.name for need in group] for group, _ in groups], config, every)
    return [
        ProposedOverride(group, texts, rule) for (group, rule), texts in zip(groups, filters, strict=True)
    ]


def _sharing(needs: Sequence[Need]) -> list[list[Need]]:
    """Divide the tolerances that tests need, the strictest first, into groups that can share a rule."""
    groups: list[list[Need]] = []
    for need in needs:
        if groups and _can_share(groups[-1][0], need):
            groups[-1].append(need)
        else:
            groups.append([need])
    return groups


def _can_share(strictest: Need, other: Need) -> bool:
    return (
        other.ceiling == strictest.ceiling
        and other.tolerance.rtol == strictest.tolerance.rtol
        and other.tolerance.atol <= _MOST_SHARED * strictest.tolerance.atol
    )


def _own_rules(config: TunedConfig, needy: BitMap) -> dict[str, Override]:
    """Map tests that need a looser tolerance, the rows `needy`, to the override that wins them now.

    An override counts only if it can match no other test, so that it can be raised in place.
    """
    evaluation = config.evaluation
    own_rules = {}
    for rule in config.file.rules.overrides:
        takes_others = any(evaluation.matches(rule, dialect) - needy for dialect in evaluation.dialects)
        if takes_others or any(config.is_open(text) for text, _ in rule.filters):
            continue
        won = needy.intersection(*(evaluation.overrides(platform)[rule] for platform in evaluation.platforms))
        own_rules.update(dict.fromkeys(evaluation.table.named(won), rule))
    return own_rules


def text_with(config: TunedConfig, overrides: Sequence[ProposedOverride], headroom: float) -> str:
    """Return the config's text with the overrides. A name that moves to a new override leaves its old one."""
    editor = Editor(config.file.rules.source)
    moved: set[str] = set()
    for proposed in overrides:
        comment = " ".join(_grounds(proposed, headroom))
        if rule := proposed.raises:
            editor.set_tolerance(rule, rule.tolerance, proposed.tolerance)
            editor.comment(rule, f"Raised from {rule}. {comment}")
        else:
            editor.add_override(comment, proposed.filters, proposed.tolerance)
            moved.update(map(exact_filter, proposed.tests))
    for rule in config.file.rules.overrides:
        outranked = [written for written in rule.filters if written.text in moved and "?" not in written.text]
        if len(outranked) < len(rule.filters):
            for written in outranked:
                editor.replace_item(written, [])
    return editor.text()


def _grounds(proposed: ProposedOverride, headroom: float) -> Iterator[str]:
    """Yield the sentences that tell a reader of the config what an override's values rest on."""
    needs, (atol, rtol) = proposed.needs, proposed.tolerance
    worst = max(needs, key=lambda need: need.bound)
    test = worst.test
    mismatch = max(test.mismatches, key=lambda mismatch: bound([mismatch], rtol))
    ref, diff = max(mismatch.errors.elements, key=lambda element: element.diff - rtol * element.ref)
    targets = sorted({runs.setup.target for need in needs for runs in need.test.seen_in} - {""})
    who = "This test" if len(needs) == 1 else f"The worst of these {len(needs):,} tests, {test.name},"
    where = f" on {listed(targets)}" if targets else ""
    yield f"{who} failed in {test.failures:,} of {count(test.runs, 'run')}{where}."
    yield f"At {mismatch.at}, {mismatch.tensor} was off by {rounded(diff)} where |ref| is {rounded(ref)}."
    yield f"An atol of {number(rounded_up(worst.bound, 3))} would have passed."
    if atol < worst.bound * headroom and atol == worst.ceiling.atol:
        yield f"The ceiling leaves a headroom of only {rounded(atol / worst.bound, 2)}."
    else:
        yield f"The headroom is {number(headroom)}."
    if forced := sorted({need.test.cause for need in needs} - {"narrow"}):
        yield f"The errors are {listed(forced)}, which points to a defect, so this rule was forced."
