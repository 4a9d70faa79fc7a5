"""Collects the names that a reader finds in a listing, and words the reasons to refuse one."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, islice
from operator import lt

from tollint.errors import TollintError
from tollint.googletest import limits
from tollint.googletest.errors import CTestReportError, ForeignXmlError, OverLimitError
from tollint.googletest.markers import NO_GPU
from tollint.names.model import Family
from tollint.wording import quoted

HOW_TO_LIST = "save the output of `PROGRAM --gtest_list_tests`"


def no_names(why: str) -> TollintError:
    """Return the error for a file that holds no test names."""
    return TollintError(f"no test names: {why}", HOW_TO_LIST)


def no_gpu() -> TollintError:
    """Return the error for a listing that is empty because its machine had no GPU."""
    return TollintError(
        f'no test names: the listing was made without a GPU ("{NO_GPU}")',
        "list the tests on a machine with a GPU, or use --bundles and --sources, which need none",
    )


def ctest_names(what: str) -> TollintError:
    """Return the error for a file that names CTest's tests in place of GoogleTest's."""
    return TollintError(
        f"{what} holds CTest's names for the tests, which are not GoogleTest's",
        f"{HOW_TO_LIST}, or of `ctest --show-only=json-v1`",
    )


def refusal_of(place: str, error: TollintError) -> TollintError:
    """Return an error with the name of the listing, and with the advice that fits a listing."""
    if isinstance(error, OverLimitError):
        error = TollintError(
            f"over the limit for a listing: {error.message}", "check that this is the file you meant"
        )
    elif isinstance(error, CTestReportError):
        error = ctest_names(error.message)
    elif isinstance(error, ForeignXmlError):
        error = no_names(error.message)
    return TollintError(f"{place}: {error.message}", error.hint or HOW_TO_LIST)


class Collector:
    """The names, families and remarks that a reader has found so far."""

    def __init__(self, wants_parameters: bool = False) -> None:
        self.size = 0
        """How many names were added, repeats included."""
        self.families: list[Family] = []
        self.remarks: list[str] = []
        self.partial = False
        """Whether the program may have tests that the file lacks."""
        self.wants_parameters = wants_parameters
        self.has_parameters = False
        """Set whether or not they are wanted. If it stays false, there is no use in reading again."""
        self.parameters: dict[str, str] = {}
        self._by_suite: defaultdict[str, list[str]] = defaultdict(list)
        """By the text before the first dot, or under "" if they came as full names."""
        self._characters = 0

    def add(self, tests: list[str], prefix: str = "") -> None:
        """Add `prefix + test` for each test, or raise an error if a name is invalid or over a limit."""
        if not tests:
            return
        self.size += len(tests)
        check_count(self.size)
        joined = "".join(tests)
        if "\ufffd" in joined or "\ufffd" in prefix:
            name = quoted(next(prefix + test for test in tests if "\ufffd" in prefix + test), 60)
            raise TollintError(f"the name {name} has a byte that is not UTF-8", "save the file as UTF-8")
        self._characters += len(joined) + len(prefix) * len(tests)
        if len(prefix) + max(map(len, tests)) > limits.MAX_NAME_LENGTH:
            name = quoted(prefix + max(tests, key=len), 40)
            raise OverLimitError(f"the name {name} has more than {limits.MAX_NAME_LENGTH:,} characters")
        if self._characters > limits.MAX_NAME_CHARACTERS:
            raise OverLimitError(f"the names have more than {limits.MAX_NAME_CHARACTERS:,} characters in all")
        self._by_suite[prefix.partition(".")[0]] += [prefix + test for test in tests] if prefix else tests

    def doubt(self, reason: str) -> None:
        """Record that the file may lack some tests, with the reason for a remark."""
        self.partial = True
        self.remarks.append(f"{reason}, so tests may be missing from it")

    def names(self) -> list[str]:
        """List each name once.

        Repeats are sought suite by suite, since a set of a million outgrows the cache.
        """
        groups = list(self._by_suite.values())
        if "" in self._by_suite:
            groups = [list(chain.from_iterable(groups))]
        return list(chain.from_iterable(map(_distinct, groups)))


def check_count(names: int) -> None:
    """Raise an error if a listing has too many names."""
    if names > limits.MAX_NAMES:
        raise OverLimitError(f"more than {limits.MAX_NAMES:,} names")


def _distinct(names: list[str]) -> Iterable[str]:
    """Return the names without repeats, in their order."""
    # Repeats are rare, and either test shows that there are none sooner than a dict could drop them.
    if all(map(lt, names, islice(names, 1, None))) or len(set(names)) == len(names):
        return names
    return dict.fromkeys(names)
