"""Puts a set of targets into words, since there are some eighty and no one reads such a list.

`describe` names any set, and the other functions build on it. `briefly` tries families of archs as well, and
`where` prefers the words of the skip that is the cause.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import product

from tollint.harness import Platform, arch_of
from tollint.output.markup import PLAIN, Markup
from tollint.rules.model import Skip
from tollint.rules.targets import ANY_ARCH, Target, are_tagged, platforms_of
from tollint.wording import listed

_WELL_KNOWN = ("gfx942", "gfx950", "gfx1030", "gfx1100", "gfx1151", "gfx1200", "gfx1201")


def describe(
    chosen: Iterable[Target], considered: Sequence[Target], most: int = 100, *, every: str = "every"
) -> str:
    """Name some of the considered targets: `every target`, `gfx90a and gfx942`, `every arch on Windows`.

    After a `not`, give "any" for `every`.
    """
    chosen = set(chosen)
    if are_tagged(considered):
        return _describe_tagged(chosen, considered, most, every)
    if len(chosen) == len(considered) > 2:
        return "every target"
    archs = _archs_of(considered)
    archs_by_platforms: dict[tuple[Platform, ...], list[str]] = {}
    for arch in archs:
        platforms = tuple(sorted(target.platform for target in chosen if target.arch == arch))
        if platforms:
            archs_by_platforms.setdefault(platforms, []).append(arch)
    parts = []
    for platforms, group in archs_by_platforms.items():
        parts.append(_name_archs(group, archs, most, every) + _only_on(platforms, considered))
    return "; ".join(parts)


def briefly(
    chosen: Iterable[Target],
    considered: Sequence[Target],
    named_before: Collection[Target] = (),
    *,
    every: str = "every",
) -> str:
    """Name targets as `describe` does, or by family if shorter: `gfx11*`, `other gfx9* but gfx950`."""
    chosen = set(chosen)
    plainly = describe(chosen, considered, every=every)
    if are_tagged(considered):
        return plainly
    parts = []
    unnamed = set(chosen)
    families = dict.fromkeys(["", *(_family(target, cut) for cut in (2, 1) for target in considered)])
    for family, platform in product(families, [None, *platforms_of(considered)]):
        whole = {target for target in considered if _belongs(target, family, platform)}
        rest = whole.difference(named_before)
        exceptions = rest - chosen
        excepted_archs = len(_archs_of(exceptions))
        if excepted_archs > 1 or len(_archs_of(rest & unnamed)) <= 2 + 2 * excepted_archs:
            continue
        words = _name_family(family, platform, every, is_whole=rest == whole)
        if exceptions:
            words += f" but {describe(exceptions, considered, every=every)}"
        parts.append(words)
        unnamed -= rest
    if unnamed:
        parts.append(describe(unnamed, considered, every=every))
    return min(plainly, "; ".join(parts), key=len)


def where(
    chosen: Iterable[Target],
    considered: Sequence[Target],
    skip: Skip | None,
    markup: Markup,
    *,
    is_unskipped: bool = False,
) -> str:
    """Name the targets on which tests change, in the words of the skip that is the cause, if there is one.

    `is_unskipped` says that the skip no longer holds there, as against holding anew.
    """
    chosen = set(chosen)
    if skip:
        chosen = {target for target in chosen if skip.applies(target.device, target.platform)}
    if are_tagged(considered):
        broadest = _broadest(chosen, considered)
        words = markup.some(target.arch for target in broadest if target.arch) or "every target"
        if is_unskipped and _stands_for_others(broadest, chosen, considered):
            words += ", except where another line still holds"
        return words
    if skip is None:
        return _by_arch_alone(chosen, considered, markup)

    archs = _archs_by_value(skip, [target for target in considered if target in chosen])
    platforms = platforms_of(chosen)
    words = _skip_words(archs, _only_on(platforms, considered), markup)
    named = set()
    for target in considered:
        has_arch = not archs or any(value in target.device for value in archs)
        if has_arch and target.platform in platforms and skip.applies(target.device, target.platform):
            named.add(target)
    if named <= chosen:
        return words
    if len(_archs_of(chosen)) <= markup.most:
        return _by_arch_alone(chosen, considered, markup)
    return f"{words}, except where a skip {'still holds' if is_unskipped else 'held already'}"


def skip_archs(skip: Skip, considered: Sequence[Target], platforms: Collection[Platform]) -> str:
    """Name all of a skip's own `archs` for plain text: `"gfx9" (including gfx942 and gfx950) on Linux`."""
    archs: dict[str, list[str]] = {written.text: [] for written in skip.archs}
    archs |= _archs_by_value(skip, considered)
    if not archs and not platforms:
        return "every arch"
    return _skip_words(archs, _only_on(platforms, considered), PLAIN._replace(most=len(archs)))


# Archs and platforms


def _archs_of(targets: Iterable[Target]) -> list[str]:
    return list(dict.fromkeys(target.arch for target in targets))


def _name_archs(group: Sequence[str], archs: Sequence[str], most: int, every: str) -> str:
    """Name a group of archs, or else the few other archs that it lacks."""
    others = [arch for arch in archs if arch not in group]
    if group == [ANY_ARCH] or (not others and len(group) > 1):
        return f"{every} arch"
    if others and len(group) > 3 * len(others):
        return f"{every} arch but {listed(others, most)}"
    return listed(group, most)


def _only_on(platforms: Collection[Platform], considered: Sequence[Target]) -> str:
    """Return ` on Linux` or ` on Windows` for just one of the considered platforms, and else nothing."""
    if len(platforms) == 1 < len(platforms_of(considered)):
        return f" on {min(platforms).title()}"
    return ""


def _by_arch_alone(chosen: Collection[Target], considered: Sequence[Target], markup: Markup) -> str:
    """Describe targets without their devices, since a support claim has none and may name any arch."""
    some = [target._replace(device="") for target in chosen]
    every = [target._replace(device="") for target in considered]
    return markup.text(describe(some, list(dict.fromkeys([*every, *sorted(some)])), most=2 * markup.most))


# Families of archs


def _family(target: Target, cut: int) -> str:
    """Return a target's arch without its last characters, which tell the members of a family apart."""
    return arch_of(target.arch)[:-cut]


def _belongs(target: Target, family: str, platform: Platform | None) -> bool:
    """Tell whether a target is of a family and on a platform. An empty family or platform stands for all."""
    return family in ("", _family(target, 2), _family(target, 1)) and platform in (None, target.platform)


def _name_family(family: str, platform: Platform | None, every: str, *, is_whole: bool) -> str:
    """Name a family or what is left of it: `gfx11*`, `other gfx9*`, `all archs on Linux`."""
    noun = "arch" if platform else "target"
    words = f"{family}*" if family else f"{noun}s"
    if not is_whole:
        words = f"other {words}"
    elif not family:
        words = f"all {words}" if every == "every" else f"{every} {noun}"
    return f"{words} on {platform.title()}" if platform else words


# A skip's own words


def _archs_by_value(skip: Skip, targets: Sequence[Target]) -> dict[str, list[str]]:
    """Return, for each value in a skip's `archs` that matches any of some targets, the archs of those."""
    found = {}
    for value, _ in skip.archs:
        archs = _archs_of(target for target in targets if value in target.device)
        if archs:
            found[value] = archs
    return found


def _skip_words(archs_by_value: dict[str, list[str]], only_on: str, markup: Markup) -> str:
    """List a skip's values, with two well-known examples of the archs that its families include."""
    if not archs_by_value:
        return f"every arch{only_on}" if only_on else "every target"
    words = listed(map(markup.code, archs_by_value), most=4 * markup.most)
    members = []
    for archs in archs_by_value.values():
        if len(archs) > 1:
            members += archs
    if members:
        examples = sorted(members, key=lambda arch: arch not in _WELL_KNOWN)[:2]
        words += f" (including {markup.text(listed(sorted(examples, key=members.index)))})"
    return words + only_on


# Targets that are sets of tags


def _describe_tagged(chosen: set[Target], considered: Sequence[Target], most: int, every: str) -> str:
    names = [target.arch for target in _broadest(chosen, considered)]
    if names != [ANY_ARCH]:
        return listed(names, most)
    others = [target.arch for target in _broadest(set(considered) - chosen, considered)]
    return f"{every} target but {listed(others, most)}" if others else "every target"


def _tags(target: Target) -> frozenset[str]:
    return frozenset(target.device.split())


def _broadest(chosen: set[Target], considered: Sequence[Target]) -> list[Target]:
    """List the chosen targets for which no other chosen one stands, by having only some of their tags."""
    tags = {target: _tags(target) for target in chosen}
    found = []
    for target in considered:
        if target in tags and not any(other < tags[target] for other in tags.values()):
            found.append(target)
    return found


def _stands_for_others(named: Iterable[Target], chosen: set[Target], considered: Sequence[Target]) -> bool:
    """Tell whether any of the named targets also stands for a considered one that was not chosen."""
    others = [_tags(target) for target in considered if target not in chosen]
    return any(tags <= other for tags in map(_tags, named) for other in others)
