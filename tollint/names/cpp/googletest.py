"""What GoogleTest's macros declare, and the names that GoogleTest builds from that."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Literal, NamedTuple

from tollint.names.cpp.gaps import CodePlace, Gap, Gaps, globs_near
from tollint.names.cpp.text import ANY_DIGITS, CMAKE_MARK, WORD
from tollint.names.model import RUN_TIME_GAP, Family

QUOTES_WITHOUT_EXPANDING = "GTEST_TEST_"
"""Every other macro hands its arguments to a second one before it quotes them, which expands them."""

_PLAIN = ("TEST", "TEST_F", "GTEST_TEST", "GTEST_TEST_F", QUOTES_WITHOUT_EXPANDING)
_TYPED_SUITE = ("TYPED_TEST_SUITE", "TYPED_TEST_CASE")
_INSTANTIATES = {
    "INSTANTIATE_TEST_SUITE_P": "TEST_P",
    "INSTANTIATE_TEST_CASE_P": "TEST_P",
    "INSTANTIATE_TYPED_TEST_SUITE_P": "TYPED_TEST_P",
    "INSTANTIATE_TYPED_TEST_CASE_P": "TYPED_TEST_P",
}
_TESTS = (*_PLAIN, "TEST_P", "TYPED_TEST", "TYPED_TEST_P")
_MAY_STAY_UNUSED = "GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST"
_AT_RUN_TIME = ("RegisterTest", "MakeAndRegisterTestInfo", "AddTestPattern", "AddTestSuiteInstantiation")

PRIMITIVES = frozenset({*_TESTS, *_TYPED_SUITE, *_INSTANTIATES, _MAY_STAY_UNUSED, *_AT_RUN_TIME})

_UNKNOWN = "?"
_NO_VALUE = re.compile(rf"{CMAKE_MARK}\w*?{CMAKE_MARK}|__LINE__|__COUNTER__")
"""A CMake variable, or a built-in macro that was pasted before it could be expanded."""

_Suite = tuple[str, str]
"""The macro that declares a suite's tests, and the suite's name."""


class Instance(NamedTuple):
    """A macro call that gives a suite its values or its types."""

    place: CodePlace
    has_name_generator: bool
    arguments: list[list[str]]
    """The values or types, and any name generator."""


class Declaration(NamedTuple):
    """Where a test is declared, and the parts of its name."""

    place: CodePlace
    prefix: str
    suite: str
    test: str
    instances: Sequence[Instance] = ()


class Registry:
    """Collects the declarations of tests, and builds their names.

    They may come in any order, since a suite's tests and instantiations may be in different files.
    """

    def __init__(self, gaps: Gaps) -> None:
        self.names: set[str] = set()
        self.declared: dict[str, Declaration] = {}
        """By label. The families' are there after `finish`."""
        self._gaps = gaps
        self._families: set[Family] = set()
        self._tests: defaultdict[_Suite, dict[str, CodePlace]] = defaultdict(dict)
        self._prefixes: defaultdict[_Suite, dict[str, bool]] = defaultdict(dict)
        """For each prefix of a suite, whether its instantiation has a name generator."""
        self._instances: defaultdict[tuple[_Suite, str], list[Instance]] = defaultdict(list)
        self._places: dict[_Suite, CodePlace] = {}
        self._may_stay_unused: set[str] = set()

    def read(self, tokens: list[str], place: CodePlace) -> None:
        """Record what some fully expanded code declares."""
        stream = iter(tokens)
        previous = ""
        for token in stream:
            if token == "(" and previous in _AT_RUN_TIME:
                self._gaps.add(Gap.RUN_TIME, place, [_registered(previous, stream)])
            elif token == "(" and previous in PRIMITIVES:
                arguments = _arguments(stream)
                if arguments is None:
                    self._gaps.add(Gap.MACRO, place, globs_near(tokens[1:]))
                else:
                    self._declare(previous, arguments, place)
            previous = token

    def finish(self) -> list[Family]:
        """Pair tests with instantiations, and return the families. Half a pair is noted as unnamed."""
        for suite, place in self._places.items():
            macro, name = suite
            tests, prefixes = self._tests[suite], self._prefixes[suite]
            if macro == "TYPED_TEST":
                prefixes = prefixes or {"": True}
            elif not tests:
                globs = (_family(macro, prefix, name, _UNKNOWN).label for prefix in prefixes)
                self._gaps.add(Gap.NO_TESTS, place, map(_as_glob, globs))
            elif not prefixes and name not in self._may_stay_unused:
                pairs = product(("", _UNKNOWN), tests)
                globs = (_family(macro, prefix, name, test).label for prefix, test in pairs)
                self._gaps.add(Gap.NO_INSTANTIATION, place, map(_as_glob, globs))
            for (prefix, generated), (test, where) in product(prefixes.items(), tests.items()):
                family = _family(macro, prefix, name, test, generated=generated)
                self._add(family, Declaration(where, prefix, name, test, self._instances[suite, prefix]))
        return sorted(self._families)

    def _add(self, tests: str | Family, declaration: Declaration) -> None:
        """Record a test or a family. If a part of its name is unknown, note it as unnamed instead."""
        label = tests if isinstance(tests, str) else tests.label
        if _UNKNOWN in label:
            self._gaps.add(Gap.MACRO, declaration.place, [_as_glob(label)])
            return
        if not isinstance(tests, str):
            self._families.add(tests)
        elif "*" in label:
            head, _, tail = label.rpartition("*")
            self._families.add(Family(head, "digits", tail))
        else:
            self.names.add(label)
        self.declared[label] = declaration

    def _declare(self, macro: str, arguments: list[list[str]], place: CodePlace) -> None:
        """Record what one call of a GoogleTest macro declares."""
        match arguments:
            case [suite] if macro == _MAY_STAY_UNUSED:
                self._may_stay_unused.add(_name(suite))
            case [suite, test, *_] if macro in _PLAIN:
                self._add(f"{_name(suite)}.{_name(test)}", Declaration(place, "", _name(suite), _name(test)))
            case [suite, test] if macro in _TESTS:
                test_name = _name(test) if test or macro != "TEST_P" else ""
                self._tests[self._suite(macro, suite, place)].setdefault(test_name, place)
            case [suite, *rest] if macro in _TYPED_SUITE:
                self._instantiate(self._suite("TYPED_TEST", suite, place), "", rest, place)
            case [prefix, suite, *rest] if macro in _INSTANTIATES:
                prefix_name = _name(prefix) if prefix else ""
                self._instantiate(self._suite(_INSTANTIATES[macro], suite, place), prefix_name, rest, place)

    def _suite(self, macro: str, name: list[str], place: CodePlace) -> _Suite:
        suite = macro, _name(name)
        self._places.setdefault(suite, place)
        return suite

    def _instantiate(self, suite: _Suite, prefix: str, arguments: list[list[str]], place: CodePlace) -> None:
        prefixes = self._prefixes[suite]
        is_generated = _has_name_generator(arguments)
        self._instances[suite, prefix].append(Instance(place, is_generated, arguments))
        prefixes[prefix] = prefixes.get(prefix, False) or is_generated


def _name(argument: list[str]) -> str:
    """Return a name with `*` for any digits, and `_UNKNOWN` for each part that cannot be worked out."""
    text = " ".join(argument)
    if not WORD.fullmatch(text):
        return _UNKNOWN
    return re.sub(f"{ANY_DIGITS}+", "*", _NO_VALUE.sub(_UNKNOWN, text))


def _as_glob(label: str) -> str:
    return label.replace(_UNKNOWN, "*")


def _registered(function: str, stream: Iterator[str]) -> str:
    """Return a glob for the tests that a call such as `RegisterTest` makes at run time."""
    match _arguments(stream):
        case [[suite, *more], *_] if "Register" in function and suite.startswith('"') and suite.strip('"'):
            start = _as_glob("/".join(_name([part]) for part in suite.strip('"').split("/")))
            return f"{start.rstrip('*')}*.*" if more else f"{start}.*"
    return RUN_TIME_GAP


def _arguments(stream: Iterator[str]) -> list[list[str]] | None:
    """Read a call's arguments, without what nested parentheses hold. Return None if they do not close."""
    arguments: list[list[str]] = [[]]
    depth = 0
    for token in stream:
        if depth == 0 and token == ")":
            return arguments
        if depth == 0 and token == ",":
            arguments.append([])
        elif depth == 0:
            arguments[-1].append(token)
        depth += (token == "(") - (token == ")")
    return None


def _has_name_generator(arguments: list[list[str]]) -> bool:
    """Tell whether anything follows the values or types, which may hold commas: `Types<int, char>`."""
    depth = 0
    for index, argument in enumerate(arguments):
        depth += sum(map(argument.count, "<[{")) - sum(map(argument.count, ">]}"))
        if depth <= 0:
            return any(arguments[index + 1 :])
    return len(arguments) > 1


def _family(macro: str, prefix: str, suite: str, test: str, *, generated: bool = False) -> Family:
    """Return the family that one test of a parameterised or typed suite makes under a prefix."""
    parameter: Literal["digits", "word"] = "word" if generated else "digits"
    suite = f"{prefix}/{suite}" if prefix else suite
    if macro == "TEST_P":
        return Family(f"{suite}.{test}/" if test else f"{suite}.", parameter)
    return Family(f"{suite}/", parameter, f".{test}")
