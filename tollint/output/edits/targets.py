"""Says on which targets tests change, in a skip's own words where there is one."""

from collections.abc import Collection, Sequence

from tollint.diff.model import Effect
from tollint.output.markup import Markup
from tollint.rules.model import Skip
from tollint.rules.targets import Target, are_tagged, best_known, broadest, describe, platforms_of
from tollint.wording import listed


def where(effects: Sequence[Effect], markup: Markup) -> str:
    file, change = effects[0].file, effects[0].change
    skip, chosen = effects[0].rule, {target for effect in effects for target in effect.change.targets}
    if are_tagged(file.targets):
        if isinstance(skip, Skip):
            chosen = {target for target in chosen if skip.applies(target.device, target.platform)}
        names, is_exact = broadest(chosen, file.targets)
        words = markup.some(filter(None, names)) or "every target"
        is_partial = change.kind == "unskipped" and not is_exact
        return f"{words}, except where another line still holds" if is_partial else words
    if not isinstance(skip, Skip):
        return _spelled_out(chosen, file.targets, markup)
    reach = [target for target in file.targets if skip.applies(target.device, target.platform)]
    chosen.intersection_update(reach)
    families = {
        text: list({target.arch: None for target in reach if target in chosen and text in target.device})
        for text, _ in skip.archs
    }
    families = {text: archs for text, archs in families.items() if archs}
    platforms = platforms_of(chosen)
    only = f" on {platforms[0].title()}" if len(platforms) < len(platforms_of(file.targets)) else ""
    words = listed(map(markup.code, families), most=4 * markup.most) or (
        "every arch" if only else "every target"
    )
    if members := [arch for archs in families.values() if archs[1:] for arch in archs]:
        words += f" (including {markup.text(listed(best_known(members)))})"
    words += only
    named = (
        target
        for target in reach
        if target.platform in platforms and (not families or any(text in target.device for text in families))
    )
    if chosen.issuperset(named):
        return words
    if len({target.arch for target in chosen}) <= markup.most:
        return _spelled_out(chosen, file.targets, markup)
    return f"{words}, except where a skip {'still holds' if change.kind == 'unskipped' else 'held already'}"


def _spelled_out(chosen: Collection[Target], considered: Sequence[Target], markup: Markup) -> str:
    """List targets by arch alone, since a support claim has no device and may name any arch."""
    some, every = ([one._replace(device="") for one in targets] for targets in (chosen, considered))
    return markup.text(describe(some, list(dict.fromkeys([*every, *sorted(some)])), most=2 * markup.most))
