"""CTest's JSON. Its own names for the tests can mean other tests, but each command holds the true name."""

import re

from tollint.names.listing.collector import Collector
from tollint.names.listing.refusals import no_names
from tollint.names.listing.report import refuse_unprintable
from tollint.wording import count, quoted

_FLAG = "--gtest_filter="
_ONE_TEST = re.compile(r"[^*?:.-][^*?:.]*+\.[^*?:]++")
_SWALLOWED_LINE = ";  "
"""CMake joins a line of the listing to the one before it, if that has a final `\\` or an open `[`."""


def read_ctest(tests: list[object], collector: Collector) -> None:
    names = [name for test in tests if (name := _true_name(test))]
    if not names:
        raise no_names("no command in CTest's JSON runs a single GoogleTest test")
    refuse_unprintable(names)
    collector.add(names)
    if others := len(tests) - len(names):
        collector.doubt(f"CTest has {count(others, 'command')} that may run more than one test")
    for test in tests:
        if isinstance(test, dict) and _SWALLOWED_LINE in str(test.get("name")):
            collector.doubt(f"CMake misread the listing after {quoted(_true_name(test), 60)}")
            break


def _true_name(test: object) -> str:
    match test:
        case {"command": list(command)}:
            filters = [word for word in command if isinstance(word, str) and word.startswith(_FLAG)]
            if filters and _ONE_TEST.fullmatch(name := filters[-1].removeprefix(_FLAG)):
                return name
    return ""
