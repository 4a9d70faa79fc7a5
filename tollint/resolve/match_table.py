"""Numbers the tests, and knows which of them each filter matches. A set of tests is a bitmap of rows."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, product

from pyroaring import BitMap

from tollint.harness import is_disabled
from tollint.matching.bulk import match_byte_texts
from tollint.matching.dialects import Dialect, Glob, parse
from tollint.names.model import Family
from tollint.resolve.name_index import NameIndex, Question
from tollint.resolve.partition import union
from tollint.resolve.samples import SingledOut, samples, singled_out


@dataclass(eq=False)
class MatchTable:
    """The tests that one file's filters are tried on, and the rows that each filter matches.

    The tests that have names come first, and then the samples of each family. Nothing is matched until asked.
    """

    filters: tuple[str, ...]
    dialects: tuple[Dialect, ...]
    name_index: NameIndex
    families: Sequence[Family] = ()
    counterparts: Sequence[Family] = ()
    """In a diff, each family as the other side has it. The two get the same samples and so the same rows."""
    reads_all_alike: bool = False
    """Whether the first dialect serves for all, as it must for the names that a proof makes up."""

    @property
    def known(self) -> Sequence[str]:
        return self.name_index.names

    @cached_property
    def _singled_out(self) -> SingledOut:
        # A filter that spells a whole family singles nothing out, and a file can hold thousands of those.
        families = frozenset([*self.families, *self.counterparts])
        whole = {family.label for family in families if not family.tail}
        return singled_out(families, tuple(text for text in self.filters if text not in whole), self.dialects)

    @cached_property
    def _samples(self) -> list[list[tuple[str, str]]]:
        """For each family, the name and the byte text of each of its samples."""
        known = set(self.known) if self.families and not self.counterparts else ()
        singled = self._singled_out
        found = []
        for family, counterpart in zip(self.families, self.counterparts or self.families, strict=True):
            both = sorted({family, counterpart})
            parameters = chain.from_iterable(singled.parameters[side] for side in both)
            variants = chain.from_iterable(singled.variants[side] for side in both)
            found.append(
                [(name, text) for name, text in samples(family, parameters, variants) if name not in known]
            )
        return found

    @cached_property
    def names(self) -> Sequence[str]:
        if not self.families:
            return self.known
        return [*self.known, *(name for some in self._samples for name, _ in some)]

    @cached_property
    def texts(self) -> Sequence[str]:
        """The byte text that is matched for each row."""
        return [*self.name_index.texts, *self._sample_texts] if self.families else self.name_index.texts

    @cached_property
    def _sample_texts(self) -> list[str]:
        return [text for some in self._samples for _, text in some]

    @cached_property
    def rows(self) -> BitMap:
        return BitMap(range(len(self.names)))

    def family_rows(self, start: int = 0, end: int | None = None) -> BitMap:
        """Return the samples of a slice of the families."""
        first, last = (len(self.known) + sum(map(len, self._samples[:stop])) for stop in (start, end))
        return BitMap(range(first, last))

    @cached_property
    def sample_rows(self) -> BitMap:
        return self.family_rows()

    @cached_property
    def guessed_rows(self) -> BitMap:
        """The sample names that were made up from filters, so that no such test may exist."""
        labels = {family.label for family in self.families}
        return BitMap(row for row in self.sample_rows if self.names[row] not in labels)

    @property
    def may_match(self) -> Collection[str]:
        """The filters that could match a parameter which only a build can tell."""
        return self._singled_out.may_match

    def may_be_matched(self, texts: Iterable[str]) -> BitMap:
        """Return the samples of each family in which some filters could match a parameter that is unknown.

        A family also counts once any filter spells its `__LINE__`, since that may be the only number it has.
        """
        meant = {family for text in texts for family in self._singled_out.may_match.get(text, ())}
        meant.update(family for family, numbers in self._singled_out.variants.items() if numbers)
        return BitMap(row for row, family in self.family_of.items() if family in meant)

    @cached_property
    def family_of(self) -> dict[int, Family]:
        """By row, the family of each sample."""
        owners = (family for family, some in zip(self.families, self._samples, strict=True) for _ in some)
        return dict(enumerate(owners, len(self.known)))

    @cached_property
    def disabled(self) -> BitMap:
        return self.name_index.disabled | BitMap(
            row for row in self.sample_rows if is_disabled(self.names[row])
        )

    @cached_property
    def _matches(self) -> Mapping[Question, BitMap]:
        asked = list(product(self.filters, self.dialects[:1] if self.reads_all_alike else self.dialects))
        found = self.name_index.matching(asked)
        if self.families:
            more = match_byte_texts([parse(*question) for question in asked], self._sample_texts)
            found = {question: found[question] for question in asked}
            for question, rows in zip(asked, more, strict=True):
                if rows:
                    found[question] = found[question] | rows.shift(len(self.known))
        if self.reads_all_alike:
            return {(text, dialect): found[text, first] for text, first in asked for dialect in self.dialects}
        return found

    def matching(self, text: str, dialect: Dialect) -> BitMap:
        """Return the tests that one of the table's own filters matches. Do not change the bitmap."""
        return self._matches[text, dialect]

    def match(self, globs: Sequence[Glob]) -> list[BitMap]:
        """Return the tests that any other globs match. One call for many is far quicker than many calls."""
        return match_byte_texts(globs, self.texts)

    def select(self, rows: Sequence[int] | BitMap, text: str) -> BitMap:
        """Return those of `rows` that one fnmatch glob matches."""
        return union(BitMap(pattern.select(rows, self.texts)) for pattern in parse(text).patterns)

    @cached_property
    def dialects_differ(self) -> bool:
        first, *others = self.dialects
        return any(
            self.matching(text, first) != self.matching(text, other)
            for text in self.filters
            for other in others
        )

    def named(self, rows: Iterable[int]) -> list[str]:
        """Return the names of some rows, sorted."""
        return sorted(map(self.names.__getitem__, rows))

    def example(self, rows: BitMap) -> str:
        """Return the name of the first of some rows."""
        return self.names[rows.min()]
