"""Numbers the tests, and knows which of them each filter matches. A set of tests is a bitmap of rows."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product
from typing import TypeVar

from pyroaring import BitMap

from tollint.harness import is_disabled
from tollint.matching.bulk import match_byte_texts
from tollint.matching.dialects import Dialect, Glob, parse
from tollint.matching.pattern import byte_text
from tollint.names.model import Facts, Family, Graph
from tollint.resolve.partition import Partition, union
from tollint.resolve.stand_ins import SingledOut, singled_out, stand_ins

K = TypeVar("K", bound=Hashable)


@dataclass(eq=False)
class Catalog:
    """The known names come first, and then the stand-ins of each family. Nothing is matched until asked."""

    filters: tuple[str, ...]
    dialects: tuple[Dialect, ...]
    known: Sequence[str]
    families: Sequence[Family] = ()
    facts: Mapping[str, Facts] = field(default_factory=dict)
    needs_metadata: bool = False
    """Whether a bundle without metadata fails to load."""
    twins: Sequence[Family] = ()
    """In a diff, each family's other self. The two get the same stand-ins, so that their rows agree."""
    known_texts: Sequence[str] | None = None
    """The byte text to match for each known name, where that is not the name itself."""
    reads_all_alike: bool = False
    """Whether the first dialect serves for all, as it must for the names that a proof makes up."""

    @cached_property
    def _singled_out(self) -> SingledOut:
        # A filter that spells a whole family singles nothing out, and a file can hold thousands of those.
        families = frozenset([*self.families, *self.twins])
        whole = {family.label for family in families if not family.tail}
        return singled_out(families, tuple(text for text in self.filters if text not in whole), self.dialects)

    @cached_property
    def _stand_ins(self) -> list[list[tuple[str, str]]]:
        known = set(self.known) if self.families and not self.twins else ()
        parameters, variants, _ = self._singled_out
        pooled = (
            stand_ins(
                family, chain(*map(parameters.__getitem__, both)), chain(*map(variants.__getitem__, both))
            )
            for family, twin in zip(self.families, self.twins or self.families, strict=True)
            for both in [sorted({family, twin})]
        )
        return [[(name, text) for name, text in some if name not in known] for some in pooled]

    @cached_property
    def names(self) -> Sequence[str]:
        return (
            [*self.known, *(name for some in self._stand_ins for name, _ in some)]
            if self.families
            else self.known
        )

    @cached_property
    def texts(self) -> Sequence[str]:
        """The byte text that is matched for each row."""
        known = self.known_texts or self.known
        if not self.known_texts and not all(map(str.isascii, known)):
            known = list(map(byte_text, known))
        return [*known, *(text for some in self._stand_ins for _, text in some)] if self.families else known

    @cached_property
    def rows(self) -> BitMap:
        return BitMap(range(len(self.names)))

    def family_rows(self, start: int = 0, end: int | None = None) -> BitMap:
        """Give the stand-ins of a slice of the families."""
        first, last = (len(self.known) + sum(map(len, self._stand_ins[:stop])) for stop in (start, end))
        return BitMap(range(first, last))

    @cached_property
    def stand_in_rows(self) -> BitMap:
        return self.family_rows()

    @cached_property
    def guessed_rows(self) -> BitMap:
        """The stand-ins that filters have suggested, and that may not exist. No warning rests on them."""
        labels = {family.label for family in self.families}
        return BitMap(row for row in self.stand_in_rows if self.names[row] not in labels)

    @property
    def may_match(self) -> Collection[str]:
        """The filters that could match a parameter which only a build can tell."""
        return self._singled_out.may_match

    def may_be_matched(self, texts: Iterable[str]) -> BitMap:
        """Give the stand-ins of the families in which some filters could match such a parameter.

        A family also counts once any filter spells its `__LINE__`, since that may be the only number it has.
        """
        meant = {family for text in texts for family in self._singled_out.may_match.get(text, ())}
        meant.update(family for family, numbers in self._singled_out.variants.items() if numbers)
        return BitMap(row for row, family in self.family_of.items() if family in meant)

    @cached_property
    def family_of(self) -> dict[int, Family]:
        """By row, the family of each stand-in."""
        owners = (family for family, some in zip(self.families, self._stand_ins, strict=True) for _ in some)
        return dict(enumerate(owners, len(self.known)))

    def by(self, values: Mapping[str, K]) -> Partition[K]:
        """Divide the tests that have a value by that value."""
        rows: dict[K, list[int]] = defaultdict(list)
        for row, value in enumerate(map(values.get, self.known) if values else ()):
            if value is not None:
                rows[value].append(row)
        return Partition((value, BitMap(some)) for value, some in rows.items())

    @cached_property
    def by_facts(self) -> Partition[Facts]:
        return self.by(self.facts)

    @cached_property
    def by_graph(self) -> Partition[Graph]:
        return Partition((facts.graph, rows) for facts, rows in self.by_facts.parts.items() if facts.graph)

    @cached_property
    def unloadable(self) -> BitMap:
        parts = self.by_facts.parts.items()
        return union(
            rows for facts, rows in parts if facts.why_unloadable(needs_metadata=self.needs_metadata)
        )

    @cached_property
    def disabled(self) -> BitMap:
        return BitMap(row for row, name in enumerate(self.names) if "DISABLED_" in name and is_disabled(name))

    @cached_property
    def _matches(self) -> dict[tuple[str, Dialect], BitMap]:
        first, *others = self.dialects
        keys = [(text, dialect) for text in self.filters for dialect in self.dialects]
        globs = [parse(text, first if self.reads_all_alike else dialect) for text, dialect in keys]
        found = dict(zip(keys, self.match(globs), strict=True))
        for text, dialect in product(self.filters, others):
            if found[text, dialect] == found[text, first]:  # as is usual, so this halves the memory
                found[text, dialect] = found[text, first]
        return found

    def matching(self, text: str, dialect: Dialect) -> BitMap:
        """Give the tests that one of the catalog's own filters matches. Do not change the bitmap."""
        return self._matches[text, dialect]

    def match(self, globs: Sequence[Glob]) -> list[BitMap]:
        """Give the tests that any other globs match. One call for many is far quicker than many calls."""
        return match_byte_texts(globs, self.texts)

    def select(self, rows: Sequence[int] | BitMap, text: str) -> BitMap:
        """Give those of `rows` that one fnmatch glob matches."""
        return union(BitMap(pattern.select(rows, self.texts)) for pattern in parse(text).patterns)

    @cached_property
    def dialects_differ(self) -> bool:
        return any(
            rows is not self.matching(text, self.dialects[0]) for (text, _), rows in self._matches.items()
        )

    def named(self, rows: Iterable[int]) -> list[str]:
        return sorted(map(self.names.__getitem__, rows))

    def example(self, rows: BitMap) -> str:
        return self.names[rows.min()]
