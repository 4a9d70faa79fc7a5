"""What each of the independent producers of a diff returns."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.diff.model import FileDiff
from tollint.names.known_tests import KnownTests


class LostTest(NamedTuple):
    """A C++ test that, going by its name, is deleted or disabled."""

    name: str
    old_name: str
    lines: frozenset[tuple[Path, int]]
    """The old lines that declared and instantiated it."""


class Contribution(NamedTuple):
    """The part of a diff that comes from one kind of file."""

    files: Sequence[FileDiff]
    unreadable: Mapping[Path, str]
    """What changed and cannot be read on one side, with the reason."""
    tests: Sequence[KnownTests] = ()
    """The new tests that were compared."""
    compared: Mapping[str, int] = {}
    """How many files were compared, by the noun for their kind."""
    untouched: int = 0
    """How many files were spared, since the change does not bear on them."""
    unjudged: Collection[Path] = ()
    """The files that changed in a way that this producer sees and does not judge."""
    test_code: Collection[Path] = ()
    """The files of test code that changed, and were compared."""
    lost: Collection[LostTest] = ()
    """The C++ tests that the name sources call deleted or disabled, whether or not `files` reports them."""
    ported: Collection[str] = ()
    """The C++ tests that live on as bundles."""
    duplicates: Collection[str] = ()
    """The deleted bundle tests of which an exact duplicate stays."""
