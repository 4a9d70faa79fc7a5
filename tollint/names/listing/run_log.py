"""The log of a run, which names only the tests that the run reached."""

import re

from tollint.names.listing.collector import Collector
from tollint.names.listing.refusals import HOW_TO_LIST, ListingError, no_names

_MARKER = re.compile(r"\[(?:={10}|-{10}| ++RUN ++|       OK |  FAILED  |  SKIPPED )\] ")
_RUN_LINE = re.compile(rf"\n[^#\n]*?{_MARKER.pattern}")
"""After a `#`, the same characters are only a parameter's value or a comment."""

# The other markers repeat these names, mixed with text that is no name.
_ANNOUNCED = re.compile(r"\[ ++(?:RUN|DISABLED) ++\] ++([\w\ufffd][^\0-\x1f]*+)")
_SUMMARY = re.compile(r"\[={10}\] (\d{1,9}) tests? from \d+ test \w+ ran")
_SUITE_BANNER = "[----------]"


def start_of_run(passage: str) -> int | None:
    """Find the first line that GoogleTest prints only when it runs tests."""
    line = _RUN_LINE.search(passage) if "[" in passage and _MARKER.search(passage) else None
    return line.start() if line else None


class RunLog:
    def __init__(self, collector: Collector) -> None:
        self._table = collector
        self._tests_run = 0
        self._has_banners = False

    def feed(self, passage: str) -> None:
        self._table.add([name.rstrip() for name in _ANNOUNCED.findall(passage) if "." in name])
        self._tests_run += sum(map(int, _SUMMARY.findall(passage)))
        self._has_banners = self._has_banners or _SUITE_BANNER in passage

    def finish(self) -> None:
        self._table.partial = True
        # A brief log can hold a few markers all the same, since tests may print their own.
        if not self._has_banners and self._table.size < self._tests_run:
            raise ListingError(
                "a brief log names only the tests that failed", f"{HOW_TO_LIST}, or run without --gtest_brief"
            )
        if not self._table.size:
            raise no_names("the log has no `[ RUN      ]` line")
