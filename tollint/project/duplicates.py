"""Finds the deleted bundle tests of which an exact duplicate stays, so that nothing is lost with them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.aspects import changes_in_all_aspects
from tollint.diff.changed_rows import rows_of
from tollint.diff.pairing import pair_tests
from tollint.diff.scopes import compared_scopes
from tollint.errors import TollintError
from tollint.harness import is_disabled
from tollint.names.known_tests import KnownTests
from tollint.project.comparison import Comparison
from tollint.project.discovery import RuleFile, usable
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import union
from tollint.rules.ruleset import Section
from tollint.settings.model import Settings


def removed_duplicates(comparison: Comparison, old: KnownTests, new: KnownTests) -> dict[str, str]:
    """Map each deleted test that was an exact duplicate to the new name of a twin that stays.

    The two must have had one fate under every rule file. What the change does to the twin is its own news.
    """
    pairs = list(_same_files(old, new))
    if not pairs:
        return {}
    differing = BitMap()
    try:
        for file in _all_old_rule_files(comparison):
            differing |= _other_fates(file, comparison.old.settings.for_file(file.path), old, pairs)
    except TollintError:  # a rule file is broken, so that the fates are unknown
        return {}
    new_names = {was: now for now, was in pair_tests(new, old).renamed.items()}
    twins: dict[str, str] = {}
    for row, (name, twin) in enumerate(pairs):
        if row not in differing:
            twins.setdefault(name, new_names.get(twin, twin))
    return twins


def _same_files(old: KnownTests, new: KnownTests) -> Iterator[tuple[str, str]]:
    """Yield each deleted test with the old name of each test that stays and whose files said the same."""
    pairing = pair_tests(new, old)
    deleted = [
        name for name in pairing.removed if name in old.facts and name not in new.facts and _ran(old, name)
    ]
    if not deleted:
        return
    staying = {name: name for name in pairing.kept} | {was: now for now, was in pairing.renamed.items()}
    twins = _possible_twins(old, deleted, staying)
    if not twins:
        return
    by_outline: dict[Hashable, list[str]] = defaultdict(list)
    for name in deleted:
        by_outline[_outline(old, name)].append(name)
    for twin in twins:
        for name in by_outline.get(_outline(old, twin), ()):
            if _is_duplicate(old, name, twin) and _is_unaltered(old, twin, new, staying[twin]):
                yield name, twin


def _possible_twins(side: KnownTests, deleted: Sequence[str], staying: Iterable[str]) -> list[str]:
    """List the staying tests that may duplicate a deleted one, without making any graph, which is slow.

    Each step reads more than the one before, and is taken only if some tests are left.
    """
    twins = list(staying)
    for trait in _shared_traits(side):
        wanted = set(map(trait, deleted))
        twins = [twin for twin in twins if trait(twin) in wanted]
        if not twins:
            return []
    return [twin for twin in _with_fitting_ingredients(side, deleted, twins) if _ran(side, twin)]


def _with_fitting_ingredients(
    side: KnownTests, deleted: Sequence[str], twins: Sequence[str]
) -> Iterator[str]:
    """Yield each twin that has a deleted test's metadata, and also its values if it has its template."""
    wanted = set(filter(None, map(side.ingredients, deleted)))
    templates: dict[Hashable, set[Hashable]] = defaultdict(set)
    for ingredients in wanted:
        templates[ingredients.metadata].add(ingredients.template)
    for twin in twins:
        own = side.ingredients(twin)
        if own and (own in wanted or any(other != own.template for other in templates[own.metadata])):
            yield twin


def _ran(side: KnownTests, name: str) -> bool:
    return not is_disabled(name) and not side.facts[name].why_unloadable(needs_metadata=side.has_metadata)


def _shared_traits(side: KnownTests) -> list[Callable[[str], Hashable]]:
    """List functions that each give one value for duplicates, the quickest first.

    A twin must be of the same suite, since a CI script that tollint cannot see may choose suites by name.
    """

    def suite(name: str) -> str:
        return name.partition(".")[0]

    def claims(name: str) -> Hashable:
        return side.claims.get(name, name)  # broken claims equal no others

    return [suite, side.former_names.get, side.facts.get, claims]


def _outline(side: KnownTests, name: str) -> Hashable:
    """Return a key that duplicates share. A test without a whole graph has its own."""
    recipe = side.recipe(name)
    if recipe is None:
        return name
    return recipe.graph, recipe.metadata, *(trait(name) for trait in _shared_traits(side))


def _is_duplicate(side: KnownTests, name: str, twin: str) -> bool:
    """Tell whether two tests have the same graph, values, metadata, golden data and unknown keys."""
    ours, theirs = side.recipe(name), side.recipe(twin)
    if not (ours and theirs and ours.computes_the_same_as(theirs)):
        return False
    is_described_alike = (ours.metadata, ours.title) == (theirs.metadata, theirs.title)
    return is_described_alike and _the_rest(side, name) == _the_rest(side, twin)


def _the_rest(side: KnownTests, name: str) -> object:
    """Return a test's golden data and unknown keys, without the paths of data that is at hand."""
    details = side.details(name)
    if details is None:
        return name
    golden = {part: value for part, (_, value) in details.inputs.items() if part.startswith("golden")}
    paths = ("golden", "golden files") if details.has_golden_data else ()
    return golden, {key: value for key, value in details.unread.items() if key not in paths}


def _is_unaltered(old: KnownTests, old_name: str, new: KnownTests, new_name: str) -> bool:
    """Tell whether a test still runs the same graph on the same random inputs."""
    was, now = old.recipe(old_name), new.recipe(new_name)
    return bool(was and now and was.computes_the_same_as(now) and was.seeds == now.seeds)


def _all_old_rule_files(comparison: Comparison) -> list[RuleFile]:
    """List the rule files of the old side, also those outside the paths to which the diff is kept."""
    files = {pair.old.path: pair.old for pair in comparison.pairs if pair.old}
    if comparison.paths and not comparison.is_of_two_files:
        root = comparison.workspace.need_repo("diff").root
        files |= comparison.old.search(comparison.old.usual_places(root)).files
    return [file for file in files.values() if not file.rules.foreign]


def _other_fates(
    file: RuleFile, settings: Settings, tests: KnownTests, pairs: Sequence[tuple[str, str]]
) -> BitMap:
    """Return the indices of those pairs of tests that a rule file treats differently in any way."""
    rules = usable(file.rules)
    scopes = [*compared_scopes(rules, rules, settings), *rules.scopes(settings.on_all_targets)]
    evaluation = Evaluation.of(rules, settings, None).with_rules(rules, list(dict.fromkeys(scopes)))

    def applied_to(names: Sequence[str]) -> Evaluation:
        name_index = NameIndex(names, tests.facts, tests.has_metadata)
        return replace(evaluation, table=replace(evaluation.table, name_index=name_index))

    ours, theirs = applied_to([name for name, _ in pairs]), applied_to([twin for _, twin in pairs])
    differing = rows_of(changes_in_all_aspects(Alignment(ours, theirs)))
    for section in rules.sections():
        if section.unread and not section.tier:
            differing |= _matched(ours, section) ^ _matched(theirs, section)
    return differing


def _matched(side: Evaluation, section: Section) -> BitMap:
    return union(side.matches(rule, dialect) for rule in section.rules for dialect in side.dialects)
