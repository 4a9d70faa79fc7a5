"""What a check can read of a test, besides which filters match it. Each check lists its own in `reads`."""

from collections.abc import Callable, Hashable

from tollint.harness import is_disabled
from tollint.names.known_tests import KnownTests
from tollint.resolve.dtypes import dtype_words

Trait = Callable[[KnownTests, str], Hashable]
"""Returns a value for a test's name. Two tests with the same value look the same in that respect."""


def suite(tests: KnownTests, name: str) -> Hashable:
    """Return the test's GoogleTest suite, with any instantiation prefix."""
    return name.partition(".")[0]


def facts(tests: KnownTests, name: str) -> Hashable:
    """Return what the test's own files say: its graph, whether it loads, and its metadata."""
    return tests.facts.get(name)


def disabled(tests: KnownTests, name: str) -> Hashable:
    """Return whether the test's name disables it."""
    return is_disabled(name)


def dtype(tests: KnownTests, name: str) -> Hashable:
    """Return how the test's name spells a dtype."""
    return dtype_words(name)
