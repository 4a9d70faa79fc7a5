"""Numbers the tests, and knows which of them each filter matches. A set of tests is a bitmap of rows."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from pyroaring import BitMap

from tollint.harness import PLATFORMS, Platform
from tollint.matching.bulk import match_byte_texts
from tollint.matching.dialects import Glob, parse
from tollint.matching.pattern import byte_text, from_byte_text
from tollint.names.model import Family
from tollint.resolve.partition import union
from tollint.resolve.stand_ins import open_tests


class Catalog:
    def __init__(self, names: Sequence[str], filters: Iterable[str], families: Sequence[Family] = ()) -> None:
        self.filters = list(dict.fromkeys(filters))
        opened = open_tests(families, self.filters)
        known = set(names) if families else ()
        probes = {label: probe for label, probe in opened.probes.items() if label not in known}
        self.names = [*names, *probes] if probes else names
        self.rows = BitMap(range(len(self.names)))
        self.open_rows = BitMap(range(len(names), len(self.names)))
        """Those that stand for tests with unknown parameters: see `families`."""
        self._family_labels = {family.label for family in families}
        self.may_match = opened.may_match
        texts = names if all(map(str.isascii, names)) else list(map(byte_text, names))
        self.probes = [*texts, *probes.values()] if probes else texts
        """The byte text that is matched for each row."""
        self._dialects: dict[Platform, Platform] = {platform: platform for platform in PLATFORMS}

    @classmethod
    def of_words(cls, words: Sequence[str], filters: Iterable[str]) -> "Catalog":
        """For names made up in a proof, which are byte text. They get Linux globs on both platforms."""
        catalog = cls([from_byte_text(word) for word in words], filters)
        catalog.probes = words
        catalog._dialects = dict.fromkeys(PLATFORMS, "linux")
        return catalog

    def with_names(self, names: Sequence[str]) -> "Catalog":
        """A catalog of other names, which may be open tests of this one."""
        catalog = Catalog(names, self.filters)
        if probes := {self.names[row]: self.probes[row] for row in self.open_rows}:
            catalog.probes = [probes.get(*pair) for pair in zip(names, catalog.probes, strict=True)]
        return catalog

    @cached_property
    def _matches(self) -> dict[tuple[str, Platform], BitMap]:
        keys = [(text, platform) for text in self.filters for platform in PLATFORMS]
        globs = [parse(text, self._dialects[platform]) for text, platform in keys]
        found = dict(zip(keys, self.match(globs), strict=True))
        for text in self.filters:
            if found[text, "windows"] == found[text, "linux"]:  # as is usual, so this halves the memory
                found[text, "windows"] = found[text, "linux"]
        return found

    def matching(self, text: str, platform: Platform) -> BitMap:
        """For one of the catalog's own filters. The bitmap is shared: do not change it."""
        return self._matches[text, platform]

    def match(self, globs: Sequence[Glob]) -> list[BitMap]:
        """For any other globs. One call for many is far quicker than many calls."""
        return match_byte_texts(globs, self.probes)

    def select(self, rows: Sequence[int] | BitMap, text: str) -> BitMap:
        """Those of `rows` that one Linux glob matches."""
        return union(BitMap(pattern.select(rows, self.probes)) for pattern in parse(text).patterns)

    @cached_property
    def guessed_rows(self) -> BitMap:
        """The open tests that filters have suggested, and that may not exist. No warning rests on them."""
        return BitMap(row for row in self.open_rows if self.names[row] not in self._family_labels)

    @cached_property
    def platforms_differ(self) -> bool:
        return any(self.matching(text, "linux") != self.matching(text, "windows") for text in self.filters)

    def named(self, rows: Iterable[int]) -> list[str]:
        return sorted(map(self.names.__getitem__, rows))

    def example(self, rows: BitMap) -> str:
        return self.names[rows.min()]
