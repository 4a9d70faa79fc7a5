"""Tells which test of the old side each test of the new side is. Pairs only what is certain."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from copy import copy
from functools import partial
from typing import NamedTuple

from tollint.memo import memoized
from tollint.names.known_tests import KnownTests, family_stems
from tollint.names.model import NameSource

Key = Callable[[str], Hashable | None]

_DECLARING = ("bundles", "sources")
"""The kinds of source that make tests exist. A listing only reports them."""
_MOST_LIKENESSES = 5


class Pairing(NamedTuple):
    """Tests go by their names, and families by their labels."""

    kept: Sequence[str]
    renamed: dict[str, str]
    """Old names by new ones."""
    added: list[str]
    removed: list[str]


@memoized
def pair_tests(new: KnownTests, old: KnownTests) -> Pairing:
    """Pair the tests of two sides. All the rule files that share these tests share the result."""
    old_names, new_names = old.labels, new.labels
    renamed, displaced = _shifted_indices(old, new)
    both = set(old_names).intersection(new_names) - displaced
    sources = set(renamed.values())
    gone = {name: None for name in old_names if name not in both and name not in sources}
    come = {name: None for name in new_names if name not in both and name not in renamed}

    both |= _across_families(old, new, gone, come)
    for new_name, old_name in [
        *_by_code(old, new, gone, come),
        *_unique_matches(gone, _enabled, come, _enabled).items(),
    ]:
        if new_name in come and old_name in gone and new_name != old_name:
            renamed[new_name] = old_name
            del come[new_name], gone[old_name]

    # An id that is still there may have passed to another case.
    reused = _with_other_content(old, new, both, [*gone, *come])
    gone, come = gone | reused, come | reused
    for old_key, new_key in (
        zip(_identities(old, new), _identities(new, old), strict=True) if gone and come else ()
    ):
        for new_name, old_name in _unique_matches(gone, old_key, come, new_key).items():
            renamed[new_name] = old_name
            del come[new_name], gone[old_name]
    for name in reused:
        if name in gone and name in come:
            del gone[name], come[name]
        elif renamed.get(name) == name:
            del renamed[name]
        else:
            both.remove(name)

    for new_name, old_name in _ports(old, old_names, new, come).items():
        renamed[new_name] = old_name
        del come[new_name]
        gone.pop(old_name, None)
        gone.pop(f"{_stem(old_name)}*", None)
    kept = [name for name in new_names if name in both]
    return Pairing(
        kept + sorted(both.difference(kept)) if len(kept) < len(both) else kept,
        renamed,
        list(come),
        list(gone),
    )


def _enabled(name: str) -> str:
    return name.replace("DISABLED_", "")


def _across_families(
    old: KnownTests, new: KnownTests, gone: dict[str, None], come: dict[str, None]
) -> set[str]:
    """Take out the names that one side lists while the other has only their family. Those tests are kept."""
    kept = set()
    for names, other_side, others in ((gone, new, come), (come, old, gone)):
        labels = {family.stem: family.label for family in other_side.families}
        for name in list(names) if labels else ():
            if label := next(filter(None, map(labels.get, family_stems(name))), None):
                kept.add(name)
                del names[name]
                others.pop(label, None)
    return kept


@memoized
def renamed_in_code(new: KnownTests, old: KnownTests) -> dict[str, str]:
    """Pair the C++ tests that only one side's sources declare, by file, test name and body.

    Old labels by new ones.
    """
    olds, news = (
        [label for one in side.sources if one.kind == "sources" for label in one.labels]
        for side in (old, new)
    )
    both = set(olds).intersection(news)
    gone, come = ([label for label in side if label not in both] for side in (olds, news))

    def likeness(side: KnownTests, rank: int, label: str) -> Hashable | None:
        details = side.details(label)
        return (
            (label.endswith("*"), "*" in label, details.likenesses[rank])
            if details and details.likenesses[rank:]
            else None
        )

    found = _unique_matches(gone, _enabled, come, _enabled)
    for rank in range(_MOST_LIKENESSES):
        gone, come = (
            [one for one in side if one not in taken]
            for side, taken in ((gone, {*found.values()}), (come, found))
        )
        before, after = (
            _by_key(gone, partial(likeness, old, rank)),
            _by_key(come, partial(likeness, new, rank)),
        )
        for key in before.keys() & after.keys():
            if len(before[key]) == len(after[key]):
                found |= zip(after[key], before[key], strict=True)
    return found


def under_new_name(name: str, renamed: Mapping[str, str]) -> str | None:
    """Give the name of a listed test after its declaration was renamed.

    `renamed` has new labels by old ones.
    """
    for head, tail in family_stems(name):
        if label := renamed.get(f"{head}*{tail}"):
            return label.replace("*", name.removeprefix(head).removesuffix(tail))
    return renamed.get(name)


def _by_code(
    old: KnownTests, new: KnownTests, gone: Iterable[str], come: Collection[str]
) -> list[tuple[str, str]]:
    renamed = {was: now for now, was in renamed_in_code(new, old).items()} if gone and come else {}
    return [(now, name) for name in gone if (now := under_new_name(name, renamed))] if renamed else []


@memoized
def without_stale_names(new: KnownTests, old: KnownTests) -> KnownTests:
    """Correct the new side's listings for tests that left the bundles or sources, or were renamed there."""
    olds, news = (
        {label for one in side.sources if one.kind in _DECLARING for label in one.labels}
        for side in (old, new)
    )
    left = olds - news
    if not left or all(source.kind in _DECLARING for source in new.sources):
        return new
    renamed = {was: now for now, was in renamed_in_code(new, old).items()}

    def is_stale(name: str) -> bool:
        return name in left or any(f"{head}*{tail}" in left for head, tail in family_stems(name))

    def corrected(listing: NameSource) -> NameSource:
        names = (under_new_name(name, renamed) if is_stale(name) else name for name in listing.names)
        result = copy(listing)
        result.names = list(dict.fromkeys(filter(None, names)))
        result.families = [family for family in listing.families if family.label not in left]
        return result

    return KnownTests(
        [one if one.kind in _DECLARING else corrected(one) for one in new.sources], new.unavailable
    )


def _with_other_content(
    old: KnownTests, new: KnownTests, both: set[str], moved: list[str]
) -> dict[str, None]:
    """Find the kept names whose content changed. That is slow, so only the suites of `moved` are read."""
    suites = {name.partition(".")[0] for name in moved} if "bundles" in new.kinds else set()
    near = sorted(name for name in both if name.partition(".")[0] in suites) if suites else []
    return {name: None for name in near if old.content(name) != new.content(name)}


def _stem(name: str) -> str:
    """Return the name without its parameter."""
    return name[: name.rfind("/") + 1]


def _identities(side: KnownTests, other: KnownTests) -> list[Key]:
    """List the keys by which to know a bundle again, the surest first."""
    other_suites = {name.partition(".")[0] for name in other.facts}

    def content_and_id(name: str) -> Hashable | None:
        """The case id tells apart cases of one content when their folder moves."""
        content = side.content(name)
        return None if content is None else (content, name.partition(".")[2])

    def likeness(rank: int, name: str) -> Hashable | None:
        """In a folder that has moved, a case keeps its id and either its template or its values."""
        details = (
            side.details(name) if name in side.facts and name.partition(".")[0] not in other_suites else None
        )
        return details.likenesses[rank] if details and details.likenesses[rank:] else None

    return [content_and_id, side.former_names.get, side.content, partial(likeness, 0), partial(likeness, 1)]


def _unique_matches(olds: Iterable[str], old_key: Key, news: Iterable[str], new_key: Key) -> dict[str, str]:
    """Give old names by new ones, where just one test on each side has the key."""
    old_by_key, new_by_key = _by_unique_key(olds, old_key), _by_unique_key(news, new_key)
    return {name: old_by_key[key] for key, name in new_by_key.items() if key in old_by_key}


def _by_unique_key(names: Iterable[str], key: Key) -> dict[Hashable, str]:
    return {value: found[0] for value, found in _by_key(names, key).items() if len(found) == 1}


def _by_key(names: Iterable[str], key: Key) -> dict[Hashable, list[str]]:
    found: dict[Hashable, list[str]] = defaultdict(list)
    for name in names:
        if (value := key(name)) is not None:
            found[value].append(name)
    return found


def _shifted_indices(old: KnownTests, new: KnownTests) -> tuple[dict[str, str], set[str]]:
    """Pair the tests whose `GetParam()` text has another index now, and give the names that changed hands."""
    before, after = old.parameters, new.parameters
    if not before or before == after:
        return {}, set()
    stems = {_stem(name) for name, text in after.items() if before.get(name) != text}
    olds, news = ([name for name in side if _stem(name) in stems] for side in (before, after))
    matches = _unique_matches(olds, lambda n: (_stem(n), before[n]), news, lambda n: (_stem(n), after[n]))
    shifted = {new_name: old_name for new_name, old_name in matches.items() if new_name != old_name}
    # Where no text of a test is left, it is the printing that has changed, as with addresses.
    steady = set(map(_stem, matches))
    replaced = {
        name for name in news if _stem(name) in steady and before.get(name, after[name]) != after[name]
    }
    return shifted, {*shifted, *shifted.values(), *replaced}


def _ports(old: KnownTests, old_names: Sequence[str], new: KnownTests, come: Iterable[str]) -> dict[str, str]:
    """Pair new tests with the former names that they record, unless the old side is known to lack those."""
    ports = {name: new.former_names[name] for name in come if name in new.former_names}
    ported_before = set(old.former_names.values()) if ports else ()
    ports = {name: former for name, former in ports.items() if former not in ported_before}
    if not ports or not old.knows_cpp_tests:
        return ports
    known = set(old_names)
    return {name: former for name, former in ports.items() if former in known or f"{_stem(former)}*" in known}
