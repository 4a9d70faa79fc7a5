"""The reasons to refuse a file of results, and the limits on one."""

from tollint.errors import TollintError

HOW_TO_SAVE = "save all that the test program or `ctest -V` prints, or use --gtest_output=json"

MAX_KEPT = 200_000_000
"""The bytes of memory that one file's results may take, by estimate."""

MAX_VALUE = 16 << 20
"""The characters in one test of a JSON report, or in one tag of an XML report."""


def no_results(why: str, remedy: str = HOW_TO_SAVE) -> TollintError:
    return TollintError(f"no test results: {why}", remedy)


def over_limit(excess: str) -> TollintError:
    return TollintError(f"over the limit for test results: {excess}", "run fewer tests at a time")


def check_size(size: int) -> None:
    if size > MAX_KEPT:
        raise over_limit("the file holds too many different tests, failures or kinds of run")
