"""What the comparer finds. The differ and the outputs need only this module, which imports no parser."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple, get_args

SkipWay = Literal[
    "skip",
    "return",
    "continue",
    "break",
    "exit",
    "build",
    "expected-failure",
    "flaky",
    "known-bug",
    "flag",
    "limit",
]
LEAVES_A_ROUND: tuple[SkipWay, ...] = ("continue", "break")


class Place(NamedTuple):
    """A line of a file."""

    path: Path
    line: int


FindingKind = Literal[
    "dropped",
    "uncompared",
    "loosened",
    "mixed",
    "skipped",
    "overridden",
    "restored",
    "rewritten",
    "unskipped",
    "tightened",
]


class MovedBound(NamedTuple):
    """A bound that changed. Each value is a number, an expression, or None for an unknown default."""

    name: str
    old: float | str | None
    new: float | str | None
    factor: float | None = None
    """How many times as much the check lets pass, if that is the same whatever the unknowns are."""
    direction: str = ""
    """Whether the value went `up` or `down`, if that is known."""
    old_text: str = ""
    """The value as the code spells it."""
    new_text: str = ""


class Finding(NamedTuple):
    """One thing that a change does to tests."""

    kind: FindingKind
    subject: str
    """What changed: `bound`, `range`, `assertion`, `helper`, `test`, `file`, a `SkipWay` or a kind of row."""
    old_places: Sequence[Place]
    new_places: Sequence[Place]
    condition: str = ""
    bounds: tuple[MovedBound, ...] = ()
    old_value: str = ""
    new_value: str = ""
    reason: str = ""
    """The author's reason for a skip, or why tollint cannot read a file."""
    how: str = ""
    """What happened to something that is gone, if it was not simply deleted: `disabled`, for one.

    For a skip whose condition is written as it was, this is what the condition has gained or lost.
    """
    function: str = ""
    tests: Sequence[str] = ()
    anchor: tuple[str, ...] = ()
    """What tells the edit from like ones in its file, wherever its lines move."""

    @property
    def path(self) -> Path:
        """The file that was edited."""
        return (self.new_places or self.old_places)[0].path

    @property
    def is_a_skip(self) -> bool:
        return self.subject in get_args(SkipWay)

    @property
    def factor(self) -> float | None:
        """The factor of the bound that rose most, or for `tightened` fell most, if that is known."""
        factors = [bound.factor for bound in self.bounds if bound.factor is not None]
        return (min if self.kind == "tightened" else max)(factors, default=None)


def unformatted(code: str) -> str:
    """Return code without what a formatter would change: spaces, the kind of quotes and trailing commas."""
    return re.sub(r",(?=[)\]}])", "", "".join(code.split()).replace("'", '"'))
