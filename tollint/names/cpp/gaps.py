"""The places that make tests whose names the sources do not tell."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tollint.wording import listed

_MOST_PLACES = 3
_MOST_WORDS = 8
_TELLING_LENGTH = 4
"""A shorter word turns up inside names by chance."""
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_GOOGLETEST_FILE = re.compile(r"g(?:test|mock)(?:-[a-z-]+)?\.(?:h|cc)|g(?:test|mock)-all\.cpp")


class CodePlace(NamedTuple):
    path: Path
    offset: int


class Gap(Enum):
    """A reason why the C++ sources make tests whose names tollint cannot work out."""

    RUN_TIME = "RegisterTest names tests at run time"
    MACRO = "a macro makes tests whose names cannot be worked out"
    NO_INSTANTIATION = "parameterised tests have no instantiation in the sources"
    NO_TESTS = "an instantiated suite has no tests in the sources"


class Gaps:
    """Collects the places where C++ code makes tests whose names tollint cannot work out.

    If a copy of GoogleTest's own code is among the files, it is passed over.
    """

    def __init__(self, files: Collection[Path]) -> None:
        headers = (
            path for path in files if path.parts[-3:-1] in (("include", "gtest"), ("include", "gmock"))
        )
        homes = {path.parents[2] for path in headers}
        self._vendored = {
            home for home in homes if home.name.startswith(("googletest", "googlemock", "gtest-"))
        }
        self._places: defaultdict[Gap, set[CodePlace]] = defaultdict(set)
        self.globs: dict[str, None] = {}
        """What is known of the names that are missing."""

    def add(self, gap: Gap, place: CodePlace, globs: Iterable[str] = ("*",)) -> None:
        """Record a place that makes unnamed tests, with globs for what is known of their names."""
        if not _GOOGLETEST_FILE.fullmatch(place.path.name) and self._vendored.isdisjoint(place.path.parents):
            self.globs |= dict.fromkeys(globs)
            self._places[gap].add(place)

    def remarks(self, show: Callable[[CodePlace], str]) -> dict[Gap, str]:
        """Return a remark for each reason why tests could not be named, with its first few places."""
        lines = {}
        for gap in Gap:
            if gap not in self._places:
                continue
            places = sorted(self._places[gap])
            # Counting lines takes time, so the places that `listed` only counts are not shown first.
            shown = [*map(show, places[: _MOST_PLACES + 1]), *places[_MOST_PLACES + 1 :]]
            where = listed(shown, _MOST_PLACES)
            lines[gap] = f"{gap.value} at {where}; unless they are bundles, `external-tests` can declare them"
        return lines


def globs_near(arguments: Iterable[str]) -> Iterator[str]:
    """Yield globs for the tests that a macro call which cannot be expanded may make, from its arguments."""
    yield "*"
    for word in list(dict.fromkeys(filter(_NAME.fullmatch, arguments)))[:_MOST_WORDS]:
        if len(word) >= _TELLING_LENGTH:
            yield from (f"*{word}*.*", f"*.*{word}*")
        else:
            yield from (f"{word}.*", f"{word}/*.*", f"*/{word}.*", f"*/{word}/*.*", f"*.{word}")
