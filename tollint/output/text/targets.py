"""Short names for sets of targets, of which there are some eighty."""

from collections.abc import Collection, Iterable, Sequence
from itertools import product

from tollint.harness import ARCHS, Platform, arch_of
from tollint.rules.model import Skip
from tollint.rules.targets import Target, are_tagged, best_known, describe, platforms_of
from tollint.wording import listed, quoted


def skip_archs(skip: Skip, every: Sequence[Target], platforms: Collection[Platform]) -> str:
    """Give a skip's own strings: `"gfx9" on Linux, which includes gfx942 and gfx950`."""
    texts = list(dict.fromkeys(text for text, _ in skip.archs))
    own = listed((text if text in ARCHS else quoted(text) for text in texts), most=50) or "every arch"
    if len(platforms) == 1 < len(platforms_of(every)):
        own += f" on {min(platforms).title()}"
    examples: list[str] = []
    for text in (text for text in texts if text not in ARCHS):
        members = list(dict.fromkeys(target.arch for target in every if text in target.device))
        examples += best_known(members)
    if examples := [arch for arch in dict.fromkeys(examples) if arch not in texts]:
        return f"{own}, which {'includes' if len(texts) == 1 else 'include'} {listed(examples)}"
    return own


def briefly(some: Iterable[Target], every: Sequence[Target], named_before: Collection[Target] = ()) -> str:
    """Name targets by family where that is shorter: `gfx11*`, `other gfx9* but gfx950`."""
    if are_tagged(every):
        return describe(some, every)
    chosen, parts = set(some), []
    left = set(chosen)
    families = dict.fromkeys(["", *(_family(one, cut) for cut in (2, 1) for one in every)])
    for family, platform in product(families, [None, *platforms_of(every)]):
        whole = {
            one
            for one in every
            if family in ("", _family(one, 2), _family(one, 1)) and platform in (None, one.platform)
        }
        rest = whole.difference(named_before)
        exceptions = _archs(rest - chosen)
        if exceptions <= 1 and _archs(rest & left) > 2 + 2 * exceptions:
            name = f"{family}*" if family else "archs" if platform else "targets"
            which = "other " if rest != whole else "" if family else "all "
            where = f" on {platform.title()}" if platform else ""
            but = f" but {describe(rest - chosen, every)}" if rest - chosen else ""
            parts.append(which + name + where + but)
            left -= rest
    if left:
        parts.append(describe(left, every))
    return min(describe(chosen, every), "; ".join(parts), key=len)


def _archs(targets: Iterable[Target]) -> int:
    return len({target.arch for target in targets})


def _family(target: Target, cut: int) -> str:
    """Drop an arch's last characters, which tell the members of a family apart."""
    return arch_of(target.arch)[:-cut]
