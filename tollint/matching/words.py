"""Finds the names that may hold some literals, by the words that they are made of. It suits short lists."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from pyroaring import BitMap

_SPACED = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
"""Folds letters, and makes a space of all but letters and digits."""
_FEW_ROWS = 32
"""Trying so many names is cheaper than searching the vocabulary for part of a word."""


class WordIndex:
    """An index from the words in some names to the rows of those names."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names
        self._all = BitMap(range(len(names)))
        self._known: dict[bytes, BitMap] = {}

    def holders(self, needles: Iterable[str]) -> BitMap:
        """Return the rows whose names hold all of some strings in any letter case, and perhaps other rows."""
        whole, partial = [], []
        for needle in needles:
            first, *others = _spaced(needle).split(b" ")
            if others:
                whole += [self._rows_of(b" %s " % word) for word in others[:-1] if word]
                partial += [first + b" ", b" " + others[-1]]
            else:
                partial.append(first)
        rows = BitMap.intersection(*whole) if whole else self._all
        for part in partial:
            if part != b" " and (part in self._known or len(rows) > _FEW_ROWS):
                rows = rows & self._rows_of(part)
        return rows

    @cached_property
    def _rows_by_word(self) -> dict[bytes, list[int]]:
        """The rows that hold each word. Many names share a suite, so that is split only once."""
        rows, suites = defaultdict(list), defaultdict(list)
        for row, name in enumerate(self._names):
            suite, _, test = name.partition(".")
            suites[suite].append(row)
            for word in test.encode().translate(_SPACED).split():
                rows[word].append(row)
        for suite, members in suites.items():
            for word in _spaced(suite).split():
                rows[word] += members
        return rows

    @cached_property
    def _vocabulary(self) -> bytes:
        return b" %s " % b"  ".join(self._rows_by_word)

    def _rows_of(self, part: bytes) -> BitMap:
        """Return the rows with a word that holds `part`, in which a space stands for an end of the word."""
        if part not in self._known:
            words = [part[1:-1]] if part.count(b" ") == 2 else self._words_with(part)
            rows = array("I")
            for word in words:
                rows.fromlist(self._rows_by_word.get(word, []))
            self._known[part] = BitMap(rows)
        return self._known[part]

    def _words_with(self, part: bytes) -> Iterable[bytes]:
        """Yield the known words that hold a part."""
        text, end = self._vocabulary, 0
        while (at := text.find(part, end)) >= 0:
            end = text.find(b" ", at + 1)
            yield text[text.rfind(b" ", 0, at + 1) + 1 : end]


def _spaced(text: str) -> bytes:
    return text.encode().translate(_SPACED)
