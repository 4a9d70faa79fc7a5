"""Takes back the skips, or the parts of them, that a trial shows to be needless."""

from collections.abc import Iterator, Sequence

from tollint.formats.hipdnn.editor import Editor
from tollint.rules.model import Skip
from tollint.rules.targets import Target, platforms_of
from tollint.tuning.outcomes import Outcomes
from tollint.tuning.verdicts import Cutback, Hold, Left, keep_only
from tollint.wording import listed


def tighten_skip(skip: Skip, outcomes: Outcomes, editor: Editor) -> Iterator[Cutback | Left]:
    targets = [target for target in outcomes.targets(skip) if skip.applies(target.device, target.platform)]
    if not targets:
        texts = [text for text, _ in skip.filters]
        yield Left(skip, texts, Hold("no-evidence", "it applies on no target in use"))
        return
    holds = {
        written: {target: hold for target in targets if (hold := _hold(written.text, target, outcomes))}
        for written in skip.filters
    }
    yield from keep_only([written for written in holds if holds[written]], skip, editor)
    if not any(holds.values()):
        return
    held = [target for target in targets if any(target in some for some in holds.values())]
    logged = {target.platform for target in held if outcomes.has_log(target)}
    scope = [*_narrow_archs(skip, held, targets, outcomes, editor)]
    if logged == set(platforms_of(held)) != set(platforms_of(targets)):
        scope += _narrow_platforms(skip, held[0].platform, editor)
    if scope:
        yield Cutback(skip, "narrowed", " on ".join(scope))
    for (text, _), some in holds.items():
        if some:
            order = ("needed", "no-evidence", "no-log")
            yield Left(skip, [text], min(some.values(), key=lambda hold: order.index(hold.kind)))


def _hold(text: str, target: Target, outcomes: Outcomes) -> Hold | None:
    """Tell why a filter must go on skipping on a target. An earlier skip that covers it may go as well."""
    rows = outcomes.matching(text, target.platform)
    if failed := rows & outcomes.failed(target):
        return Hold("needed", outcomes.failure(failed, target))
    if gap := outcomes.gap(text, rows, target):
        return gap
    if not rows & outcomes.passed(target):
        return Hold("no-evidence", "it matches no test that ran")
    if strict := rows & outcomes.runnable(target) & outcomes.below_trial(target.platform):
        return Hold(
            "no-evidence", f"{outcomes.some(strict)} would run at a stricter tolerance than the trial's"
        )
    return None


def _narrow_archs(
    skip: Skip, held: Sequence[Target], targets: Sequence[Target], outcomes: Outcomes, editor: Editor
) -> Iterator[str]:
    """Yield the archs that are left, if they are fewer.

    A family is spelt out only where that does not turn every arch that tollint knows into a list.
    """

    def narrowed(value: str) -> list[str]:
        members, kept = ({one.arch: None for one in some if value in one.device} for some in (targets, held))
        is_listable = outcomes.evidence.settings.archs or not any(
            value in target.device for target in held if not outcomes.has_log(target)
        )
        if kept == members or not is_listable:
            return [value]
        return [arch if value in arch or ":" not in value else value for arch in kept]

    before = [text for text, _ in skip.archs] or [""]
    after = list(map(narrowed, before))
    if after == [[value] for value in before]:
        return
    if not skip.archs:
        editor.set_strings(skip, "archs", after[0])
    for written, values in zip(skip.archs, after, strict=False):
        if values != [written.text]:
            editor.replace_item(written, values)
    yield listed(value for values in after for value in values)


def _narrow_platforms(skip: Skip, platform: str, editor: Editor) -> Iterator[str]:
    if not skip.platforms:
        editor.set_strings(skip, "platforms", [platform])
    for written in skip.platforms:
        if written.text != platform:
            editor.replace_item(written, [])
    yield platform.title()
