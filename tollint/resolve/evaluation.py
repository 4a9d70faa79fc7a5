"""One rule file applied to one table of tests. Every command asks here, so that no two can disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self, cast

from pyroaring import BitMap

from tollint.grouping import group_by
from tollint.harness import PLATFORMS, Platform
from tollint.matching.dialects import FNMATCH, Dialect, parse
from tollint.matching.pattern import byte_text, from_byte_text
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests, family_stems
from tollint.resolve.fate import Selection
from tollint.resolve.grading import Defaults, Grading, for_tensor
from tollint.resolve.liveness import Liveness
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex, index_of
from tollint.resolve.partition import Partition, classes, union
from tollint.resolve.samples import typical_member
from tollint.rules.format import Aspect
from tollint.rules.model import Rule, Selector, Skip, SkipAction, Tolerance, ValidatorOverride
from tollint.rules.ruleset import Ranking, RuleSet, Scope, TierRun
from tollint.rules.targets import ANY_ARCH, Target, platforms_of
from tollint.settings.model import Settings


@dataclass(eq=False)
class Evaluation:
    """A rule file applied to a table of tests. It tells which rule wins each test on each target."""

    rules: RuleSet
    scopes: Sequence[Scope]
    table: MatchTable
    defaults: Defaults
    liveness: Liveness
    absent: BitMap = field(default_factory=BitMap)
    """In a diff, the rows of tests that only the other side has."""
    engine: str | None = None
    """The name by which support claims know the config's engine."""
    tier_files: Sequence[RuleSet] = ()
    """The engine's. They must be among the files that `of` was given."""
    is_in_ci: bool = True
    """False for an engine without a tier file where others have one. It runs nothing."""

    @classmethod
    def of(
        cls,
        rules: RuleSet,
        settings: Settings,
        known_tests: KnownTests | None,
        others: Sequence[RuleSet] = (),
    ) -> Self:
        """Return a rule file applied to the known tests.

        The filters of the `others` are matched too, so that `with_rules` can put any of them in its place.
        """
        defaults = Defaults(settings.defaults if rules.decides("tolerance") else ())
        texts = [
            *(text for version in (*others, rules) for text in version.filter_texts),
            *defaults.filter_texts,
        ]
        known = known_tests or KnownTests([])
        dialects = tuple(
            dict.fromkeys(dialect for file in (rules, *others) for dialect in file.dialects.values())
        )
        table = MatchTable(tuple(dict.fromkeys(texts)), dialects, index_of(known), known.families)
        unseen = {text for version in (rules, *others) for text in version.unseen_by_sources}
        liveness = Liveness(table, known, settings.external_tests, unseen)
        return cls(rules, rules.scopes(settings), table, defaults, liveness)

    # The same for other rules or other tests

    def with_rules(self, rules: RuleSet, scopes: Sequence[Scope] | None = None) -> Self:
        """Apply other rules to the same tests, which are not matched again."""
        return replace(self, rules=rules, scopes=self.scopes if scopes is None else scopes)

    def on_words(self, words: Sequence[str]) -> Self:
        """Return the same rules applied to made-up names, which have one character for each byte."""
        name_index = NameIndex(list(map(from_byte_text, words)), own_texts=words)
        table = MatchTable(self.table.filters, self.table.dialects, name_index, reads_all_alike=True)
        return replace(self, table=table, absent=BitMap())

    def on_test(self, name: str, text: str | None = None) -> Self:
        """Return the same rules applied to one test. `text` is what `text_of` returns for its name."""
        name_index = replace(
            self.table.name_index, names=[name], own_texts=[text or self.text_of(name)], expected={}
        )
        return replace(self, table=replace(self.table, name_index=name_index, families=()))

    def samples_near(self, name: str) -> MatchTable:
        """Return the samples of the families that a name could belong to."""
        stems = family_stems(name)
        return replace(
            self.table,
            name_index=NameIndex([]),
            families=[family for family in self.table.families if family.stem in stems],
        )

    def text_of(self, name: str) -> str:
        """Return the byte text that is matched for a test's name."""
        samples = self.samples_near(name)
        if name in samples.names:
            return samples.texts[samples.names.index(name)]
        return typical_member(name) if samples.families else byte_text(name)

    @property
    def stands_alone(self) -> bool:
        """Whether it is of a rule file by itself, such as a library's tier file, and not of an engine."""
        return self.engine is None

    @property
    def config_path(self) -> str | None:
        """The path of the file that holds `rules`, or None if they only stand in for a missing config."""
        return self.rules.source.path or None

    @property
    def title(self) -> str:
        """The engine's name, or else the path of the file that stands alone."""
        return self.engine or self.config_path or self.tier_files[0].source.path

    @cached_property
    def rows(self) -> BitMap:
        return self.table.rows - self.absent

    @cached_property
    def targets(self) -> list[Target]:
        return list(dict.fromkeys(scope.target for scope in self.scopes))

    @cached_property
    def platforms(self) -> list[Platform]:
        return platforms_of(self.targets)

    @cached_property
    def dialects(self) -> list[Dialect]:
        """The dialects of the platforms in use, with Linux's first."""
        return list(dict.fromkeys(self.rules.dialects[platform] for platform in self.platforms or PLATFORMS))

    # Which rule wins

    @memoized
    def matches(self, rule: Rule, dialect: Dialect) -> BitMap:
        """Return the tests that any of a rule's filters match."""
        matched = [self.table.matching(written.text, dialect) for written in rule.filters]
        return matched[0] if len(matched) == 1 else union(matched)

    @memoized
    def winners(self, ranking: Ranking) -> Partition[Rule]:
        """Divide the tests by the first rule of a ranking that matches them."""
        return Partition((rule, self.matches(rule, ranking.dialect)) for rule in ranking.rules)

    @memoized
    def rankings(self, aspect: Aspect, scope: Scope) -> tuple[Ranking, ...]:
        return tuple(self.rules.rankings(aspect, scope))

    def _ranking(self, aspect: Aspect, scope: Scope) -> Ranking:
        """Return the one ranking of an aspect other than selection."""
        found = self.rankings(aspect, scope)
        return found[0] if found else Ranking(aspect, self.rules.dialects[scope.target.platform], ())

    def _on_platform(self, aspect: Aspect, platform: Platform) -> Ranking:
        """Return the ranking of an aspect that does not depend on the arch."""
        return self._ranking(aspect, Scope(Target(ANY_ARCH, platform, ANY_ARCH)))

    @cached_property
    def _skip_rankings(self) -> dict[Ranking, Target]:
        """The distinct rankings of skips, each with one of the targets on which it holds."""
        return {
            ranking: scope.target for scope in self.scopes for ranking in self.rules.rankings("skip", scope)
        }

    @cached_property
    def contests(self) -> list[Ranking]:
        """All the rankings of rules: overrides by platform, validators by tensor and skips by target."""
        found = [self._on_platform("tolerance", platform) for platform in self.platforms]
        for ranking in (self._on_platform("validator", platform) for platform in self.platforms):
            validators = cast(tuple[ValidatorOverride, ...], ranking.rules)
            globs = {parse(written.text, ranking.dialect) for rule in validators for written in rule.tensors}
            tensors = {from_byte_text(pattern.word) for glob in globs for pattern in glob.patterns}
            judged = union(self.matches(rule, ranking.dialect) for rule in validators)
            if judged:
                for graph, _ in self.table.name_index.by_graph.split(judged):
                    if graph:
                        tensors.update(output.tensor for output in graph.outputs)
            found += [
                ranking._replace(rules=for_tensor(validators, tensor, ranking.dialect))
                for tensor in sorted(tensors)
            ]
        found += self._skip_rankings
        return [ranking for ranking in dict.fromkeys(found) if ranking.rules]

    @memoized
    def wins(self, dialect: Dialect) -> dict[Rule, BitMap]:
        """Return, for each rule, the tests that it wins on some arch or for some tensor."""
        found = {rule: BitMap() for rule in self.rules.rules}
        for ranking in self.contests:
            if ranking.dialect != dialect:
                continue
            for rule, rows in self.winners(ranking).parts.items():
                found[rule] |= rows
        return found

    def won_by(self, rule: Rule) -> BitMap:
        """Return the tests that a rule wins on any target."""
        return union(self.wins(dialect)[rule] for dialect in self.dialects)

    # The aspects of a fate

    @cached_property
    def tier_evaluations(self) -> list[Self]:
        """The evaluations that have tiers: this one if it does, and those of the engine's tier files."""
        own = [self] if self.rules.decides("selection") else []
        return [*own, *(replace(self, rules=file, tier_files=()) for file in self.tier_files)]

    @cached_property
    def tier_scopes(self) -> list[Scope]:
        """One scope for each label that CI can ask for, and for each tier without labels."""
        return self.rules.asked_scopes(Settings(platforms=["linux"], devices=[ANY_ARCH]), self.rules)

    def skips_on(self, target: Target) -> tuple[Skip, ...]:
        """Return the skips that apply on a target, the strongest first."""
        return cast(tuple[Skip, ...], self._ranking("skip", Scope(target)).rules)

    @memoized
    def skips(self, target: Target, least: SkipAction = SkipAction.SKIP) -> Partition[Skip]:
        """Divide the tests by the skip that wins them on a target, if it is as lenient as `least`."""
        won = cast(Partition[Skip], self.winners(self._ranking("skip", Scope(target))))
        kept = [(skip, rows) for skip, rows in won.parts.items() if skip.action >= least]
        return won if len(kept) == len(won.parts) else Partition(kept)

    @cached_property
    def skipped_everywhere(self) -> BitMap:
        targets = self._skip_rankings.values() or self.targets[:1]
        return BitMap.intersection(self.rows, *(self.skips(target).taken for target in targets))

    def offered(self, ranking: Ranking) -> BitMap:
        """Return the tests that a tier run's patterns match, before any is excluded."""
        return union(self.matches(rule, ranking.dialect) for rule in ranking.rules if rule.effect)

    @memoized
    def run_by(self, ranking: Ranking) -> BitMap:
        """Return the tests that one run of a tier selects."""
        chosen = union(rows for rule, rows in self.winners(ranking).parts.items() if rule.effect)
        return chosen - self.absent - self.table.name_index.unloadable

    @cached_property
    def run_anywhere(self) -> BitMap:
        """The tests that any tier runs, on any target."""
        return union(map(self.run_by, self.tier_rankings(Settings())))

    def tier_rankings(self, settings: Settings) -> set[Ranking]:
        """Return the rules of every tier run, on the targets that the settings have in use."""
        return {
            ranking for scope in self.rules.scopes(settings) for ranking in self.rankings("selection", scope)
        }

    def selected(self, scope: Scope) -> BitMap:
        """Return the tests that any run of a tier selects."""
        return union(map(self.run_by, self.rankings("selection", scope)))

    def selections(self, scope: Scope) -> Partition[Selection]:
        """Divide the tests by why a tier runs them or does not. One run that selects a test is enough."""
        claims = []
        for ranking in self.rankings("selection", scope):
            tier_run = cast(TierRun, ranking.tier_run)
            offered = self.offered(ranking)
            winners = cast(Partition[Selector], self.winners(ranking))
            claims += [(Selection(tier_run, rule), rows & offered) for rule, rows in winners.parts.items()]
            claims.append((Selection(tier_run, None), self.rows))
        return Partition(sorted(claims, key=lambda claim: (not claim[0].runs, claim[0].selector is None)))

    def overrides(self, platform: Platform) -> Partition[Rule]:
        """Divide the tests by the tolerance override that wins them on a platform."""
        return self.winners(self._on_platform("tolerance", platform))

    @memoized
    def gradings(self, platform: Platform) -> Partition[Grading]:
        """Divide the tests by how their outputs are graded."""
        if platform != "linux" and self.rules.overrides and not self.table.dialects_differ:
            on_linux = self.gradings("linux").parts.items()
            return Partition.of_parts(
                {grading._replace(platform=platform): rows for grading, rows in on_linux}
            )
        named_defaults = Partition(
            (Tolerance(entry.atol, entry.rtol), self.table.matching(text, FNMATCH))
            for entry in self.defaults.by_name
            for text in entry.filters
        )
        defaults = self.defaults.without(self.rules.unknown_defaults)
        partitions = (
            self.overrides(platform),
            self._validator_sets(platform),
            self.table.name_index.by_graph,
            named_defaults,
        )
        return Partition.of_parts(
            {
                Grading(platform, defaults, override, validators or (), graph, named): rows
                for (override, validators, graph, named), rows in classes(self.rows, partitions)
            }
        )

    def _validator_sets(self, platform: Platform) -> Partition[tuple[ValidatorOverride, ...]]:
        """Divide the tests by the validator overrides that apply, with one winner for the same tensors."""
        ranking = self._on_platform("validator", platform)
        validators = cast(tuple[ValidatorOverride, ...], ranking.rules)
        rivals = group_by(validators, lambda rule: frozenset(written.text for written in rule.tensors))
        partitions = [self.winners(ranking._replace(rules=tuple(rules))) for rules in rivals]
        return Partition(
            (tuple(sorted(filter(None, rules), key=lambda rule: rule.header, reverse=True)), rows)
            for rules, rows in classes(union(partition.taken for partition in partitions), partitions)
        )
