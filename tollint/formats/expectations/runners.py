"""The test programs that read expectations, and what each makes of a line."""

import re
from collections.abc import Mapping
from pathlib import PurePath
from typing import NamedTuple

from tollint.rules.model import SkipAction

RESULTS = {
    "SKIP": SkipAction.SKIP,
    "FAIL": SkipAction.FAIL,
    "FLAKY": SkipAction.RETRY,
    "TIMEOUT": SkipAction.NONE,
    "PASS": SkipAction.NONE,
}


class Runner(NamedTuple):
    """One of ANGLE's test programs."""

    name: str
    actions: Mapping[str, SkipAction]
    """What each result does to a test. The program exits on any other result."""
    loads_for_one_machine: bool = False
    """Whether it keeps just the lines that hold on its machine, and then forgets their tags."""
    heeds_tags: bool = True
    lists_its_tests: bool = False
    """Whether it takes the names of its tests from a list, so that no C++ source has them."""


_CONFORMANCE = {**RESULTS, "TIMEOUT": SkipAction.FAIL}
"""These runners check a test's result only under PASS and FLAKY."""

END2END = Runner("end2end", {result: RESULTS[result] for result in ("SKIP", "TIMEOUT", "PASS")})
DEQP = Runner("dEQP", _CONFORMANCE, loads_for_one_machine=True, lists_its_tests=True)
OPENCL = Runner("OpenCL", _CONFORMANCE, heeds_tags=False, lists_its_tests=True)
TRACE = Runner(
    "trace",
    {**dict.fromkeys(RESULTS, SkipAction.NONE), "SKIP": SkipAction.SKIP},
    loads_for_one_machine=True,
    lists_its_tests=True,
)
UNKNOWN = Runner("unknown", RESULTS)

_BY_FILE_NAME = {"end2end": END2END, "deqp": DEQP, "opencl|clcts": OPENCL, "(?<![a-z])trace": TRACE}


def runner_of_file(path: str) -> Runner:
    """Tell from a file's name which program reads it."""
    name = PurePath(path).name.lower()
    for words, runner in _BY_FILE_NAME.items():
        if re.search(words, name):
            return runner
    return UNKNOWN


def runner_of_line(of_file: Runner, pattern: str) -> Runner:
    """Tell which program a line is for. Where the file's name does not say, the pattern may."""
    return DEQP if of_file is UNKNOWN and pattern.startswith(("dEQP", "KHR-")) else of_file
