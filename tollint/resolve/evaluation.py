"""One config applied to one catalog of tests."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar, cast

from pyroaring import BitMap

from tollint.harness import Platform
from tollint.matching.dialects import parse
from tollint.matching.pattern import from_byte_text
from tollint.memo import memoized
from tollint.names.model import Graph
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.grading import Grading, for_tensor
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.model import Config, Override, Rule, Skip, Tolerance, ValidatorOverride
from tollint.rules.targets import Target, platforms_of

R = TypeVar("R", bound=Rule)

Contest = tuple[tuple[Rule, ...], Platform]
"""Rules that compete for tests, from the one that beats all others down, and the globs' dialect."""


class Resolution:
    def __init__(
        self,
        config: Config,
        catalog: Catalog,
        targets: Sequence[Target],
        defaults: Defaults,
        graphs: Mapping[str, Graph] | None = None,
    ) -> None:
        """The catalog must have been made with the filters of both `config` and `defaults`."""
        self.config = config
        self.catalog = catalog
        self.targets = targets
        self.platforms = platforms_of(targets)
        self.defaults = defaults
        self._graphs = graphs or {}

    def with_config(self, config: Config, targets: Sequence[Target]) -> "Resolution":
        """Other rules on the same tests. It shares the one step that visits every name."""
        other = Resolution(config, self.catalog, targets, self.defaults)
        other.by_graph = self.by_graph
        return other

    @memoized
    def matches(self, rule: Rule, platform: Platform) -> BitMap:
        """The tests that any of a rule's filters match."""
        matched = [self.catalog.matching(written.text, platform) for written in rule.filters]
        return matched[0] if len(matched) == 1 else union(matched)

    # Who wins

    @memoized
    def _winners(self, ranked: tuple[Rule, ...], platform: Platform) -> Partition[Rule]:
        return Partition((rule, self.matches(rule, platform)) for rule in ranked)

    def winners(self, ranked: Iterable[R], platform: Platform) -> Partition[R]:
        return cast(Partition[R], self._winners(tuple(ranked), platform))

    def overrides(self, platform: Platform) -> Partition[Override]:
        """The last that matches wins."""
        return self.winners(reversed(self.config.overrides), platform)

    @memoized
    def skips_on(self, target: Target) -> tuple[Skip, ...]:
        return self.config.skips_on(target.device, target.platform)

    def skips(self, target: Target) -> Partition[Skip]:
        """The first that applies wins."""
        return self.winners(self.skips_on(target), target.platform)

    @cached_property
    def contests(self) -> list[Contest]:
        """Every order in which rules meet: overrides by platform, validators by tensor, skips by target."""
        found: list[Contest] = [(self.config.ranked[0], platform) for platform in self.platforms]
        validators = self.config.validators[::-1]
        for platform in self.platforms:
            globs = {parse(written.text, platform) for rule in validators for written in rule.tensors}
            tensors = {from_byte_text(pattern.word) for glob in globs for pattern in glob.patterns}
            if validators:
                tensors.update(output.tensor for graph in self.by_graph.parts for output in graph.outputs)
            found += [(for_tensor(validators, tensor, platform), platform) for tensor in sorted(tensors)]
        found += [(self.skips_on(target), target.platform) for target in self.targets]
        return [contest for contest in dict.fromkeys(found) if contest[0]]

    @memoized
    def wins(self, platform: Platform) -> dict[Rule, BitMap]:
        """For each rule, the tests that it wins on some arch or for some tensor."""
        found = {rule: BitMap() for rule in self.config.rules}
        for ranked, dialect in self.contests:
            for rule, rows in self.winners(ranked, dialect).parts.items() if dialect == platform else ():
                found[rule] |= rows
        return found

    def won_by(self, rule: Rule) -> BitMap:
        """The tests that a rule wins on any target."""
        return union(self.wins(platform)[rule] for platform in self.platforms)

    @cached_property
    def skipped_everywhere(self) -> BitMap:
        return BitMap.intersection(self.catalog.rows, *(self.skips(target).taken for target in self.targets))

    # How tests are graded

    @cached_property
    def by_graph(self) -> Partition[Graph]:
        rows: dict[Graph, BitMap] = defaultdict(BitMap)
        for row, name in enumerate(self.catalog.names if self._graphs else ()):
            if graph := self._graphs.get(name):
                rows[graph].add(row)
        return Partition(rows.items())

    @memoized
    def gradings(self, platform: Platform) -> Partition[Grading]:
        """Every test, by how it is graded."""
        named_defaults = Partition(
            (Tolerance(entry.atol, entry.rtol), self.catalog.matching(text, "linux"))
            for entry in self.defaults.by_name
            for text in entry.filters
        )
        partitions = (self.overrides(platform), self._validator_sets(platform), self.by_graph, named_defaults)
        return Partition(
            (Grading(platform, self.defaults, override, validators or (), graph, named), rows)
            for (override, validators, graph, named), rows in classes(self.catalog.rows, partitions)
        )

    def _validator_sets(self, platform: Platform) -> Partition[tuple[ValidatorOverride, ...]]:
        """Tests by the validator overrides that match them, less each that one with its tensors beats."""
        alike: dict[frozenset[str], list[ValidatorOverride]] = defaultdict(list)
        for rule in reversed(self.config.validators):
            alike[frozenset(written.text for written in rule.tensors)].append(rule)
        partitions = [self.winners(ranked, platform) for ranked in alike.values()]
        return Partition(
            (tuple(sorted(filter(None, rules), key=lambda rule: rule.header, reverse=True)), rows)
            for rules, rows in classes(union(partition.taken for partition in partitions), partitions)
        )
