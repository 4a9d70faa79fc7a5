"""Removes the skips, or the parts of them, that a run of the config from `probe` shows to be needless."""

from collections.abc import Sequence

from pyroaring import BitMap

from tollint.harness import PLATFORMS
from tollint.rules.model import Skip
from tollint.rules.targets import Target, platforms_of
from tollint.tuning.bounds import is_within
from tollint.tuning.config import gradings_by_row
from tollint.tuning.decisions import KeepReason, Plan, RuleEdit
from tollint.tuning.outcomes import Outcomes
from tollint.wording import listed, quoted

_GRAVEST_FIRST = ("needed", "no-evidence", "no-log")


def tighten_skip(skip: Skip, outcomes: Outcomes, plan: Plan) -> None:
    """Remove the filters, archs and platforms of a skip on which its tests passed."""
    targets = [target for target in outcomes.targets(skip) if skip.applies(target.device, target.platform)]
    if not targets:
        plan.keep(skip, KeepReason("no-evidence", "it applies on no target in use"))
        return
    untried = _untried_values(skip, targets)
    held: set[Target] = set()
    reasons = {}
    for written in skip.filters:
        by_target = {target: _reason_to_keep(written.text, target, outcomes) for target in targets}
        held.update(target for target, reason in by_target.items() if reason)
        own = [*filter(None, by_target.values()), *untried.values()]
        if own:
            reasons[written] = min(own, key=lambda reason: _GRAVEST_FIRST.index(reason.kind))

    plan.remove_all_but(reasons, skip)
    for written, reason in reasons.items():
        plan.keep(skip, reason, [written])
    if not reasons:
        return
    # A skip holds on each pair of an arch and a platform, so an untried platform keeps all archs, and so on.
    scope = []
    if untried.keys().isdisjoint(PLATFORMS):
        scope += _narrow_archs(skip, held, targets, outcomes, plan)
    # Where archs are paired with platforms, an arch that is gone says nothing of the others' platforms.
    lost_paired_archs = bool(scope and outcomes.config.settings.targets)
    if lost_paired_archs:
        targets = [target for target in targets if any(target.arch == other.arch for other in held)]
    if untried.keys() <= set(PLATFORMS):
        scope += _narrow_platforms(skip, held, targets, outcomes, plan)
    if scope:
        plan.edits.append(RuleEdit(skip, "narrowed", " on ".join(scope)))


def _untried_values(skip: Skip, targets: Sequence[Target]) -> dict[str, KeepReason]:
    """Return the values of a skip's `archs` and `platforms` that cover no target in use or in a log."""
    values = [text for text, _ in skip.archs if not any(text in target.device for target in targets)]
    values += [text for text, _ in skip.platforms if text in PLATFORMS and text not in platforms_of(targets)]
    return {
        value: KeepReason("no-evidence", f"no trial ran on {quoted(value)}; run one there")
        for value in values
    }


def _reason_to_keep(text: str, target: Target, outcomes: Outcomes) -> KeepReason | None:
    """Return why a filter must go on skipping on a target, or None if it need not.

    It does not rely on an earlier skip for the same tests, since that may be removed too.
    """
    rows, results = outcomes.matching(text, target.platform), outcomes.on(target)
    if failed := rows & results.failed:
        return KeepReason("needed", outcomes.failure(failed, target))
    if suspects := rows & results.suspects:
        why = f"the program died after {outcomes.some(suspects)} had passed"
        return KeepReason("needed", f"{why}; if another test did that, give only logs without it")
    if lack := outcomes.lack_of_evidence(text, rows, target, excused=BitMap()):
        return lack
    passed = rows & results.compared
    if not passed:
        return KeepReason("no-evidence", "it matches no test that ran")
    if strict := BitMap(row for row in passed if _is_stricter_than_tried(row, target, outcomes)):
        why = f"{outcomes.some(strict)} would run at a stricter tolerance than in the trial"
        return KeepReason("no-evidence", why)
    return None


def _is_stricter_than_tried(row: int, target: Target, outcomes: Outcomes) -> bool:
    override = gradings_by_row(outcomes.config.evaluation, target.platform)[row].override
    if override is None:
        return False
    tried = outcomes.tried_at(row, target.platform)
    return not all(value and is_within(value, override.tolerance) for value in tried)


def _narrow_archs(
    skip: Skip, held: set[Target], targets: Sequence[Target], outcomes: Outcomes, plan: Plan
) -> list[str]:
    """Cut a skip's archs down to those that still need it. If that changes them, say what is left."""
    before = [text for text, _ in skip.archs] or [""]
    after = [_narrowed(value, held, targets, outcomes) for value in before]
    if after == [[value] for value in before]:
        return []
    if not skip.archs:
        plan.editor.set_strings(skip, "archs", after[0])
    for written, values in zip(skip.archs, after, strict=False):
        if values != [written.text]:
            plan.editor.replace_item(written, values)
    return [listed(value for values in after for value in values)]


def _narrowed(value: str, held: set[Target], targets: Sequence[Target], outcomes: Outcomes) -> list[str]:
    """Return what is left of one value of `archs`.

    A family is spelt out only where that does not turn every arch that tollint knows into a list.
    """
    members = [target for target in targets if value in target.device]
    needy = [target for target in members if target in held]
    kept_archs = list(dict.fromkeys(target.arch for target in needy))
    is_listable = outcomes.config.settings.archs or all(map(outcomes.has_log, needy))
    if set(kept_archs) == {target.arch for target in members} or not is_listable:
        return [value]
    return [arch if value in arch or ":" not in value else value for arch in kept_archs]


def _narrow_platforms(
    skip: Skip, held: set[Target], targets: Sequence[Target], outcomes: Outcomes, plan: Plan
) -> list[str]:
    """Cut a skip down to one platform if the other does not need it. If so, say which is left."""
    needy = {target.platform for target in held}
    logged = {target.platform for target in held if outcomes.has_log(target)}
    tried = set(platforms_of(targets))
    untried = {text for text, _ in skip.platforms if text in PLATFORMS} - tried
    kept = needy | untried
    if logged != needy or needy == tried or len(kept) != 1:
        return []
    [platform] = kept
    if not skip.platforms:
        plan.editor.set_strings(skip, "platforms", [platform])
    for written in skip.platforms:
        if written.text != platform:
            plan.editor.replace_item(written, [])
    return [platform.title()]
