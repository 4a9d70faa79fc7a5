"""Tells which test of the old side each test of the new side is. Pairs only what is certain."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple

from tollint.memo import memoized
from tollint.names.inventory import Inventory

Key = Callable[[str], Hashable | None]


class Pairing(NamedTuple):
    """Tests go by their names, and families by their labels."""

    kept: Sequence[str]
    renamed: dict[str, str]
    """Old names by new ones."""
    added: list[str]
    removed: list[str]


@memoized
def pair_tests(new: Inventory, old: Inventory) -> Pairing:
    """Pair the tests of two sides. All the rule files that share these tests share the result."""
    old_names, new_names = old.labels, new.labels
    renamed, displaced = _shifted_indices(old, new)
    both = set(old_names).intersection(new_names) - displaced
    sources = set(renamed.values())
    gone = {name: None for name in old_names if name not in both and name not in sources}
    come = {name: None for name in new_names if name not in both and name not in renamed}

    # An id that is still there may have passed to another case.
    reused = _with_other_content(old, new, both, [*gone, *come])
    gone, come = gone | reused, come | reused
    for old_key, new_key in zip(_identities(old), _identities(new), strict=True) if gone and come else ():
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
    return Pairing([name for name in new_names if name in both], renamed, list(come), list(gone))


def _with_other_content(old: Inventory, new: Inventory, both: set[str], moved: list[str]) -> dict[str, None]:
    """Only the suites in which tests came or went are looked at, since content is slow to compare."""
    suites = {name.partition(".")[0] for name in moved} if "bundles" in new.kinds else set()
    near = sorted(name for name in both if name.partition(".")[0] in suites) if suites else []
    return {name: None for name in near if old.content(name) != new.content(name)}


def _stem(name: str) -> str:
    """The name without its parameter."""
    return name[: name.rfind("/") + 1]


def _identities(side: Inventory) -> list[Key]:
    """The surest first. The case id tells apart cases of one content when their folder moves."""

    def content_and_id(name: str) -> Hashable | None:
        content = side.content(name)
        return None if content is None else (content, name.partition(".")[2])

    return [content_and_id, side.former_names.get, side.content]


def _unique_matches(olds: Iterable[str], old_key: Key, news: Iterable[str], new_key: Key) -> dict[str, str]:
    """Old names by new ones, where just one test on each side has the key."""
    old_by_key, new_by_key = _by_unique_key(olds, old_key), _by_unique_key(news, new_key)
    return {name: old_by_key[key] for key, name in new_by_key.items() if key in old_by_key}


def _by_unique_key(names: Iterable[str], key: Key) -> dict[Hashable, str]:
    found: dict[Hashable | None, list[str]] = defaultdict(list)
    for name in names:
        found[key(name)].append(name)
    return {value: names[0] for value, names in found.items() if value is not None and len(names) == 1}


def _shifted_indices(old: Inventory, new: Inventory) -> tuple[dict[str, str], set[str]]:
    """Tests whose `GetParam()` text stands under another index now, and the names that changed hands."""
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


def _ports(old: Inventory, old_names: Sequence[str], new: Inventory, come: Iterable[str]) -> dict[str, str]:
    """New tests that record a former name, unless the old side's sources would hold it and do not."""
    ports = {name: new.former_names[name] for name in come if name in new.former_names}
    ported_before = set(old.former_names.values()) if ports else ()
    ports = {name: former for name, former in ports.items() if former not in ported_before}
    if not ports or not old.knows_cpp_tests:
        return ports
    known = set(old_names)
    return {name: former for name, former in ports.items() if former in known or f"{_stem(former)}*" in known}
