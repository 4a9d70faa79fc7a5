"""The places that make tests whose names the sources do not tell."""

from collections import defaultdict
from collections.abc import Callable
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from tollint.wording import listed

_MOST_PLACES = 3


class CodePlace(NamedTuple):
    path: Path
    offset: int


class Gap(Enum):
    RUN_TIME = "RegisterTest names tests at run time"
    MACRO = "a macro makes tests whose names cannot be worked out"
    NO_INSTANTIATION = "parameterised tests have no instantiation in the sources"
    NO_TESTS = "an instantiated suite has no tests in the sources"


class Gaps:
    def __init__(self) -> None:
        self._places: defaultdict[Gap, set[CodePlace]] = defaultdict(set)
        self.globs: dict[str, None] = {}
        """What is known of the names that are missing."""

    def add(self, gap: Gap, place: CodePlace, glob: str = "*") -> None:
        self.globs[glob] = None
        self._places[gap].add(place)

    def remarks(self, show: Callable[[CodePlace], str]) -> dict[Gap, str]:
        """One line for each cause."""
        lines = {}
        for gap in filter(self._places.__contains__, Gap):
            places = sorted(self._places[gap])
            # Counting lines takes time, so the places that `listed` only counts are not shown first.
            shown = [*map(show, places[: _MOST_PLACES + 1]), *places[_MOST_PLACES + 1 :]]
            where = listed(shown, _MOST_PLACES)
            lines[gap] = f"{gap.value} at {where}; unless they are bundles, `external-tests` can declare them"
        return lines
