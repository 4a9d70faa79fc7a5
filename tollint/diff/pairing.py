"""Tells which test of the old side each test of the new side is."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from tollint.memo import memoized
from tollint.names.known_tests import KnownTests, family_stems
from tollint.names.model import Details, Facts, NameSource, Recipe

Key = Callable[[str], Hashable | None]

_DECLARING = ("bundles", "sources")
"""The kinds of source that make tests exist. A listing only reports them."""
_MOST_LIKENESSES = 5
_LEAST_LIKENESS = 0.4


class _Bundle(NamedTuple):
    """What a bundle test can be recognised by."""

    name: str
    recipe: Recipe
    facts: Facts

    @property
    def case_id(self) -> str:
        return self.name.partition(".")[2]


_Trait = Callable[[_Bundle], Hashable]
_TRAITS: Sequence[_Trait] = (
    lambda bundle: bundle.name,
    lambda bundle: (bundle.case_id, bundle.recipe.metadata),
    lambda bundle: (bundle.recipe.values, bundle.recipe.metadata),
    lambda bundle: bundle.recipe.metadata,
    lambda bundle: (bundle.case_id, bundle.facts),
    lambda bundle: (bundle.recipe.seeds, bundle.facts),
    lambda bundle: bundle.facts,
    lambda _: None,
)
"""What tells apart the bundles that run one graph, the surest first."""


class Pairing(NamedTuple):
    """The tests of two sides, sorted by what became of them. A family goes by its name with a `*`."""

    kept: Sequence[str]
    renamed: dict[str, str]
    """Old names by new ones."""
    added: list[str]
    removed: list[str]
    guessed: Collection[str] = ()
    """The new names of the renamed tests that are only like their former selves. All others are certain."""


@memoized
def pair_tests(new: KnownTests, old: KnownTests) -> Pairing:
    """Sort the tests of two sides into kept, renamed, added and removed ones."""
    old_names, new_names = old.labels, new.labels
    renamed, displaced = _shifted_indices(old, new)
    both = set(old_names).intersection(new_names) - displaced
    sources = set(renamed.values())
    gone = {name: None for name in old_names if name not in both and name not in sources}
    come = {name: None for name in new_names if name not in both and name not in renamed}
    draft = _Draft(both, renamed, gone, come)

    draft.both |= _across_families(old, new, gone, come)
    _pair_by_code(draft, old, new)
    _pair_by_content(draft, old, new)
    _pair_by_former_name(draft, old, old_names, new)
    guessed = _pair_by_likeness(draft, old, new)

    kept = [name for name in new_names if name in draft.both]
    if len(kept) < len(draft.both):  # the new side has only the family of the others
        kept += sorted(draft.both.difference(kept))
    return Pairing(kept, draft.renamed, list(draft.come), list(draft.gone), guessed)


@dataclass
class _Draft:
    """A pairing under way. Each step takes the tests that it can pair out of `gone` and `come`."""

    both: set[str]
    renamed: dict[str, str]
    """Old names by new ones."""
    gone: dict[str, None]
    """The old tests that have no partner yet, in their order."""
    come: dict[str, None]
    """The new tests that have no partner yet, in their order."""

    def rename(self, old_name: str, new_name: str) -> None:
        self.renamed[new_name] = old_name
        del self.come[new_name], self.gone[old_name]


def _pair_by_code(draft: _Draft, old: KnownTests, new: KnownTests) -> None:
    """Pair the tests whose C++ declaration was renamed, and those that gained or lost `DISABLED_`."""
    candidates = _by_code(old, new, draft.gone, draft.come)
    candidates += _unique_matches(draft.gone, _enabled, draft.come, _enabled).items()
    for new_name, old_name in candidates:
        if new_name in draft.come and old_name in draft.gone and new_name != old_name:
            draft.rename(old_name, new_name)


def _pair_by_content(draft: _Draft, old: KnownTests, new: KnownTests) -> None:
    """Pair the bundles that compute the same thing under another name."""
    # An id that is still there may have passed to another case.
    reused = _with_other_content(old, new, draft.both, [*draft.gone, *draft.come])
    draft.gone |= reused
    draft.come |= reused
    if draft.gone and draft.come:
        _pair_by_keys(draft, _identities(old), _identities(new))
        _pair_by_graph(draft, old, new)
        _pair_by_keys(draft, _likenesses(old, new), _likenesses(new, old))
    for name in reused:
        if name in draft.gone and name in draft.come:  # it was only edited
            del draft.gone[name], draft.come[name]
        elif draft.renamed.get(name) == name:
            del draft.renamed[name]
        else:
            draft.both.remove(name)


def _pair_by_keys(draft: _Draft, old_keys: Sequence[Key], new_keys: Sequence[Key]) -> None:
    """Pair the tests that are alone on each side in having some key, trying one kind of key after another."""
    for old_key, new_key in zip(old_keys, new_keys, strict=True):
        for new_name, old_name in _unique_matches(draft.gone, old_key, draft.come, new_key).items():
            draft.rename(old_name, new_name)


def _pair_by_graph(draft: _Draft, old: KnownTests, new: KnownTests) -> None:
    """Pair the bundles that run the same graph, however it is divided between a template and a case.

    Where several run one graph, those that agree in more are paired first.
    """
    if not (draft.gone and draft.come):
        return
    for trait in _TRAITS:
        olds = _by_key(draft.gone, partial(_graph_with, trait, old))
        news = _by_key(draft.come, partial(_graph_with, trait, new))
        for key, old_names in olds.items():
            if len(news.get(key, ())) > len(old_names):
                continue  # nobody can tell which of those are new
            for old_name, new_name in zip(old_names, news.get(key, ()), strict=False):
                was, now = old.recipe(old_name), new.recipe(new_name)
                if was and now and was.computes_the_same_as(now):
                    draft.rename(old_name, new_name)


def _graph_with(trait: _Trait, side: KnownTests, name: str) -> Hashable | None:
    """Return a key made of a bundle's graph and one other trait, or None if it has no graph."""
    recipe = side.recipe(name)
    if recipe is None:
        return None
    return recipe.graph, trait(_Bundle(name, recipe, side.facts[name]))


def _pair_by_former_name(draft: _Draft, old: KnownTests, old_names: Sequence[str], new: KnownTests) -> None:
    """Pair each new bundle with the C++ test that its metadata says it replaces."""
    for new_name, old_name in _ports(old, old_names, new, draft.come).items():
        draft.renamed[new_name] = old_name
        del draft.come[new_name]
        draft.gone.pop(old_name, None)
        draft.gone.pop(f"{_stem(old_name)}*", None)


def _pair_by_likeness(draft: _Draft, old: KnownTests, new: KnownTests) -> set[str]:
    """Pair the C++ tests that were both renamed and edited, and return their new names.

    The reader of test code does not call such a test deleted, so what the rules do to it must be compared.
    """
    gone, come = _with_words(old, draft.gone), _with_words(new, draft.come)
    if not (gone and come):
        return set()
    from tollint.testcode.compare import likeness  # it imports RapidFuzz

    pairing = likeness.Pairing(gone, come)
    pairing.by_likeness(lambda test: test[1].words, _LEAST_LIKENESS)
    pairing.by_key(lambda test: (test[1].file, test[1].words[0]))
    for (old_name, _), (new_name, _) in pairing.pairs:
        draft.rename(old_name, new_name)
    return {new_name for _, (new_name, _) in pairing.pairs}


def _with_words(side: KnownTests, names: Collection[str]) -> list[tuple[str, Details]]:
    """List those of some tests that C++ sources declare, each with its details."""
    found: list[tuple[str, Details]] = []
    for source in side.sources:
        if source.kind == "sources":
            found += ((name, details) for name in names if (details := source.details(name)))
    return list(dict(found).items())


def _enabled(name: str) -> str:
    return name.replace("DISABLED_", "")


def _across_families(
    old: KnownTests, new: KnownTests, gone: dict[str, None], come: dict[str, None]
) -> set[str]:
    """Return the tests that one side names while the other has only their family. They count as kept.

    Both the tests and their families are removed from `gone` and `come`.
    """
    kept = set()
    for names, other_side, others in ((gone, new, come), (come, old, gone)):
        labels = {family.stem: family.label for family in other_side.families}
        if not labels:
            continue
        for name in list(names):
            for stem in family_stems(name):
                if stem in labels:
                    kept.add(name)
                    del names[name]
                    others.pop(labels[stem], None)
                    break
    return kept


@memoized
def renamed_in_code(new: KnownTests, old: KnownTests) -> dict[str, str]:
    """Map the new label of each renamed C++ test to its old one, going by its file, test name and body."""
    olds, news = _labels_from(old, ("sources",)), _labels_from(new, ("sources",))
    both = set(olds).intersection(news)
    gone = [label for label in olds if label not in both]
    come = [label for label in news if label not in both]

    found = _unique_matches(gone, _enabled, come, _enabled)
    for rank in range(_MOST_LIKENESSES):
        taken = set(found.values())
        gone = [label for label in gone if label not in taken]
        come = [label for label in come if label not in found]
        before = _by_key(gone, partial(_code_likeness, old, rank))
        after = _by_key(come, partial(_code_likeness, new, rank))
        for key in before.keys() & after.keys():
            if len(before[key]) == len(after[key]):
                found |= zip(after[key], before[key], strict=True)
    return found


def _labels_from(side: KnownTests, kinds: Collection[str]) -> list[str]:
    """List the tests and families that one side's name sources of some kinds give."""
    labels = []
    for source in side.sources:
        if source.kind in kinds:
            labels += source.labels
    return labels


def _code_likeness(side: KnownTests, rank: int, label: str) -> Hashable | None:
    """Return a key by which to recognise a renamed C++ test, or None. Rank 0 gives the surest key."""
    details = side.details(label)
    if not details or rank >= len(details.likenesses):
        return None
    return label.endswith("*"), "*" in label, details.likenesses[rank]


def _new_labels(new: KnownTests, old: KnownTests) -> dict[str, str]:
    """Map the old label of each renamed C++ test to its new one."""
    return {was: now for now, was in renamed_in_code(new, old).items()}


def under_new_name(name: str, renamed: Mapping[str, str]) -> str | None:
    """Return a listed test's name after its C++ declaration was renamed, or None if it was not.

    `renamed` maps the old name of each test or family to the new one.
    """
    for head, tail in family_stems(name):
        if label := renamed.get(f"{head}*{tail}"):
            return label.replace("*", name.removeprefix(head).removesuffix(tail))
    return renamed.get(name)


def _by_code(
    old: KnownTests, new: KnownTests, gone: Collection[str], come: Collection[str]
) -> list[tuple[str, str]]:
    """Return the new and the old name of each test in `gone` whose C++ declaration was renamed."""
    if not (gone and come):
        return []
    renamed = _new_labels(new, old)
    if not renamed:
        return []
    pairs = []
    for old_name in gone:
        new_name = under_new_name(old_name, renamed)
        if new_name:
            pairs.append((new_name, old_name))
    return pairs


@memoized
def without_stale_names(new: KnownTests, old: KnownTests) -> KnownTests:
    """Return the new tests, with their listings corrected for what the change removed or renamed.

    A listing may be older than the bundles and C++ sources, which are the ones to believe.
    """
    left = set(_labels_from(old, _DECLARING)).difference(_labels_from(new, _DECLARING))
    if not left or all(source.kind in _DECLARING for source in new.sources):
        return new
    renamed = _new_labels(new, old)

    def is_stale(name: str) -> bool:
        return name in left or any(f"{head}*{tail}" in left for head, tail in family_stems(name))

    def corrected(listing: NameSource) -> NameSource:
        names = (under_new_name(name, renamed) if is_stale(name) else name for name in listing.names)
        result = copy(listing)
        result.names = list(dict.fromkeys(filter(None, names)))
        result.families = [family for family in listing.families if family.label not in left]
        return result

    sources = [source if source.kind in _DECLARING else corrected(source) for source in new.sources]
    return KnownTests(sources, new.unavailable)


def _with_other_content(
    old: KnownTests, new: KnownTests, both: set[str], moved: list[str]
) -> dict[str, None]:
    """Return the names on both sides whose bundle now computes something else.

    Reading bundles is slow, so only the suites of the tests in `moved` are looked at.
    """
    if not moved or "bundles" not in new.kinds:
        return {}
    suites = {name.partition(".")[0] for name in moved}
    near = sorted(name for name in both if name.partition(".")[0] in suites)
    return {name: None for name in near if old.content(name) != new.content(name)}


def _stem(name: str) -> str:
    """Return the name without its parameter."""
    return name[: name.rfind("/") + 1]


def _identities(side: KnownTests) -> list[Key]:
    """List functions that each give a key by which to recognise a renamed bundle, the surest first."""

    def content_and_id(name: str) -> Hashable | None:
        """Return a case's content and id. The id tells equal cases apart when their folder moves."""
        content = side.content(name)
        return None if content is None else (content, name.partition(".")[2])

    return [content_and_id, side.former_names.get, side.content]


def _likenesses(side: KnownTests, other: KnownTests) -> list[Key]:
    """List functions that each give a key by which to recognise a bundle that was both moved and edited."""
    other_suites = {name.partition(".")[0] for name in other.facts}

    def likeness(rank: int, name: str) -> Hashable | None:
        """Return a key for a case whose folder has moved: its id with its template or values, or None."""
        if name not in side.facts or name.partition(".")[0] in other_suites:
            return None
        details = side.details(name)
        if not details or rank >= len(details.likenesses):
            return None
        return details.likenesses[rank]

    return [partial(likeness, 0), partial(likeness, 1)]


def _unique_matches(olds: Iterable[str], old_key: Key, news: Iterable[str], new_key: Key) -> dict[str, str]:
    """Map new names to old ones, wherever exactly one test on each side has the same key."""
    old_by_key, new_by_key = _by_unique_key(olds, old_key), _by_unique_key(news, new_key)
    return {name: old_by_key[key] for key, name in new_by_key.items() if key in old_by_key}


def _by_unique_key(names: Iterable[str], key: Key) -> dict[Hashable, str]:
    return {value: found[0] for value, found in _by_key(names, key).items() if len(found) == 1}


def _by_key(names: Iterable[str], key: Key) -> dict[Hashable, list[str]]:
    found: dict[Hashable, list[str]] = defaultdict(list)
    for name in names:
        value = key(name)
        if value is not None:
            found[value].append(name)
    return found


def _shifted_indices(old: KnownTests, new: KnownTests) -> tuple[dict[str, str], set[str]]:
    """Find the tests whose parameter, as `GetParam()` prints it, has moved to another index.

    Return their old names by their new ones, and all the names that now mean another test than before.
    """
    before, after = old.parameters, new.parameters
    if not before or before == after:
        return {}, set()
    stems = {_stem(name) for name, text in after.items() if before.get(name) != text}
    olds = [name for name in before if _stem(name) in stems]
    news = [name for name in after if _stem(name) in stems]
    matches = _unique_matches(
        olds, lambda name: (_stem(name), before[name]), news, lambda name: (_stem(name), after[name])
    )
    shifted = {new_name: old_name for new_name, old_name in matches.items() if new_name != old_name}
    # Where no text of a test is left, it is the printing that has changed, as with addresses.
    steady = set(map(_stem, matches))
    replaced = set()
    for name in news:
        if _stem(name) in steady and name in before and before[name] != after[name]:
            replaced.add(name)
    return shifted, {*shifted, *shifted.values(), *replaced}


def _ports(old: KnownTests, old_names: Sequence[str], new: KnownTests, come: Iterable[str]) -> dict[str, str]:
    """Map each added bundle to the C++ test that it says it replaces, if the old side may have had that."""
    ports = {name: new.former_names[name] for name in come if name in new.former_names}
    if not ports:
        return {}
    ported_before = set(old.former_names.values())
    ports = {name: former for name, former in ports.items() if former not in ported_before}
    if not ports or not old.knows_cpp_tests:
        return ports
    known = set(old_names)
    return {name: former for name, former in ports.items() if former in known or f"{_stem(former)}*" in known}
