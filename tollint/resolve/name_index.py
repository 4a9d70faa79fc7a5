"""Numbers the tests that have names. Rule files with the same tests share what is worked out here."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import TypeVar

from pyroaring import BitMap

from tollint.harness import is_disabled
from tollint.matching.bulk import match_byte_texts
from tollint.matching.dialects import Dialect, parse
from tollint.matching.pattern import byte_text
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Facts, Graph
from tollint.resolve.partition import Partition, union

K = TypeVar("K", bound=Hashable)
Question = tuple[str, Dialect]


@dataclass(eq=False)
class NameIndex:
    """The names of some tests, numbered as rows, with the rows that each filter matches."""

    names: Sequence[str]
    facts: Mapping[str, Facts] = field(default_factory=dict)
    needs_metadata: bool = False
    """Whether a bundle without metadata fails to load."""
    own_texts: Sequence[str] | None = None
    """The byte text to match for each name, where that is not the name itself."""
    expected: dict[Question, None] = field(default_factory=dict)
    _matches: dict[Question, BitMap] = field(default_factory=dict, init=False)

    @cached_property
    def texts(self) -> Sequence[str]:
        if self.own_texts:
            return self.own_texts
        return self.names if all(map(str.isascii, self.names)) else list(map(byte_text, self.names))

    def expect(self, texts: Iterable[str], dialects: Iterable[Dialect]) -> None:
        """Announce filters that will be asked for.

        One pass for many files is far quicker than one for each.
        """
        self.expected |= dict.fromkeys(product(texts, dict.fromkeys(dialects)))

    def matching(self, questions: Collection[Question]) -> Mapping[Question, BitMap]:
        """Return the rows that each of some filters matches, in a mapping that may hold other filters too.

        Do not change the bitmaps.
        """
        if all(map(self._matches.__contains__, questions)):
            return self._matches
        wanted = {**dict.fromkeys(questions), **self.expected}
        new = [question for question in wanted if question not in self._matches]
        answers = match_byte_texts([parse(*question) for question in new], self.texts)
        firsts: dict[str, BitMap] = {}
        for (text, dialect), rows in zip(new, answers, strict=True):
            first = firsts.setdefault(text, rows)
            # Dialects mostly agree, so sharing their bitmap halves the memory.
            self._matches[text, dialect] = first if first == rows else rows
        return self._matches

    def by(self, values: Mapping[str, K]) -> Partition[K]:
        """Divide the tests by their value in a mapping. Tests that it lacks are left out."""
        rows: dict[int, list[int]] = defaultdict(list)
        own = list(map(values.get, self.names)) if values else []
        for row, identity in enumerate(map(id, own)):  # equal values are mostly one object, and slow to hash
            rows[identity].append(row)
        return Partition(
            (value, BitMap(some)) for some in rows.values() if (value := own[some[0]]) is not None
        )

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

    def locked_out_of(self, device: str) -> BitMap:
        """Return the tests whose metadata does not allow a device."""
        return union(rows for facts, rows in self._locked if facts.is_locked_out_of(device))

    @cached_property
    def _locked(self) -> list[tuple[Facts, BitMap]]:
        return [(facts, rows) for facts, rows in self.by_facts.parts.items() if facts.only_arch]

    @cached_property
    def disabled(self) -> BitMap:
        return BitMap(row for row, name in enumerate(self.names) if "DISABLED_" in name and is_disabled(name))


@memoized
def index_of(known_tests: KnownTests) -> NameIndex:
    """Return the index that all rule files with these tests share."""
    return NameIndex(known_tests.names, known_tests.facts, known_tests.has_metadata)


@memoized
def ported(known_tests: KnownTests) -> tuple[NameIndex, list[int]]:
    """Return an index of the C++ names that bundles replace, and for each name the row of its bundle."""
    now, former = index_of(known_tests), known_tests.former_names
    rows = [row for row, name in enumerate(now.names) if name in former] if former else []
    return NameIndex([former[now.names[row]] for row in rows], expected=now.expected), rows
