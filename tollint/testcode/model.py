"""What a test checks and skips, as the tracer records it."""

from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tollint.testcode.findings import Place, SkipWay
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.terms import TRUE, Term
from tollint.testcode.vocabulary import is_floor

TENSOR_DTYPE = Term("parameter", "the dtype of a result").saying("dtype")
"""Stands for the dtype on which some libraries' defaults depend, where the code does not tell it."""

BUILD = "#if"
"""The label of a condition that the preprocessor decides."""
OVERLOAD = "overload"
"""The name of the unknown that stands for the overload which the compiler picks."""
PASSED = "an earlier exit"
"""The label of a condition that no `if` around a check states: that no `return` was taken, for one."""


class Skip(NamedTuple):
    """A way in which a test, or the rest of it, does not run or does not count."""

    condition: Term
    how: SkipWay
    place: Place
    edits: Sequence[Place] = ()
    """The edited lines among its own and those of the calls that lead to it."""
    reason: str = ""
    function: str = ""
    ends_the_test: bool = False
    """Whether it is a `return` from the test itself, and not from a helper."""


class Check(NamedTuple):
    """One comparison or other assertion that a test makes.

    `sort` says how much is known about it:

    - `comparison`: all its bounds are known, so that one that it lacks is zero;
    - `named`: a helper that cannot be followed is given values that are named like tolerances;
    - `plain`: it is an assertion without bounds;
    - `step`: it is a call that is not followed, and that may check something;
    - `setting`: it sets a tolerance for a comparison that is out of sight;
    - `range`: it is no check, but the range of some random inputs.
    """

    sort: Literal["comparison", "named", "plain", "step", "setting", "range"]
    operands: Sequence[Term]
    bounds: Mapping[str, Term]
    """The bounds by their role: `atol`, `rtol`, `tolerance`, `floor`, or a helper's own name for one."""
    written: Term
    """The call or the condition as the source code has it."""
    place: Place
    function: str = ""
    """The test or helper in which it stands."""
    guard: Term = TRUE
    """The condition under which it is reached, unless the test is skipped."""
    skips: Sequence[Skip] = ()
    """The skips that come before it."""
    edits: Sequence[Place] = ()
    """The edited lines among its own and those of the calls that lead to it."""
    calls: Sequence[Term] = ()
    """The calls that lead to it, the outermost first."""
    alternatives: Sequence[Term] = ()
    """Conditions under which it passes anyway, as `b` in `assert a or b`."""
    is_incidental: bool = False
    """Whether it is no assertion of its own, so that a test may lose it without getting weaker."""
    defaults: Mapping[str, Term] | None = None
    """The bounds that hold without this setting, if they are known."""
    options: Mapping[str, Term] = {}
    """The keyword arguments of a library's assertion, with the defaults that matter."""
    moment: Term | None = None
    """The stamp of the values that were worked out since the last step that may have changed some data."""

    @property
    def can_fail(self) -> bool:
        """Whether a test can fail here. A setting or a range of inputs only prepares a check."""
        return self.sort not in ("range", "setting")

    @property
    def is_a_safeguard(self) -> bool:
        """Whether it only guards the test's own code, as a helper's `raise` does."""
        return self.is_incidental and not self.bounds and self.sort != "step"

    @property
    def is_exact(self) -> bool:
        return self.sort == "comparison" and not self.bounds

    @property
    def has_a_floor(self) -> bool:
        return any(map(is_floor, self.bounds))


class Row(NamedTuple):
    """One value, or one tuple of values, for which a test is run."""

    value: Term
    condition: Term = TRUE
    """The condition under which the row is there and is not skipped."""


class Table(NamedTuple):
    """The rows that a parameter of a test takes. Several that vary together count as one, named `a,b`."""

    name: str
    rows: Sequence[Row]
    place: Place
    edits: Sequence[Place] = ()
    noun: Literal["case", "type", "command", "loop"] = "case"
    """What a row is. The values of a `loop` that checks nothing are no cases."""
    is_of_a_loop: bool = False
    """Whether one run of the test goes through all the rows."""

    @property
    def stem(self) -> str:
        """The name, without the number that tells it from another parameter of the same name."""
        return self.name.partition("#")[0]


@dataclass
class Behaviour:
    """All that one test, or one helper that no known test calls, is seen to do."""

    checks: list[Check] = field(default_factory=list)
    skips: list[Skip] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    unlisted_loops: set[str] = field(default_factory=set)
    """The variables of the loops whose values cannot be listed, named as a table would be."""
    counts: list[Table] = field(default_factory=list)
    """The checking loops over small ranges. Most count rounds or items, so these are no `tables`."""
    followed: set[Definition] = field(default_factory=set)
    """The definitions that it uses."""
    passed_over: set[Definition] = field(default_factory=set)
    """Those of them that have an edit in a branch which it does not take."""
    doubts: set[str] = field(default_factory=set)
    """The conditions, as written, that seem constant and so keep an edit or the rest of it from running."""
    put_off: dict[str, list[Hashable]] = field(default_factory=dict)
    """For each helper that was not followed, a note on each of its calls."""
    given_rows: set[str] = field(default_factory=set)
    """Those of the helpers that may see the test's parameters."""
    is_cut_short: bool = False
    """Whether the tracer gave up before the end."""


class Request(NamedTuple):
    """What the comparer tells the tracer about the other side."""

    parameters: Collection[str] = ()
    """The parameters of the other version of a helper."""
    wanted: Collection[str] = ()
    """The unchanged helpers that must be followed, since the two sides call them in different ways."""
    doubts: Collection[str] = ()
    """The conditions to leave open, though they seem constant."""
    most_steps: int = 25_000
    required: Collection[str] = ()
    """Those of the `parameters` that have no default, so that every caller gives them."""


class Entry(NamedTuple):
    """A place where tracing starts: a test, or a helper or a variable that no known test uses."""

    name: str
    """A test's name as its framework gives it, or else the definition's full name."""
    file: CodeFile
    parts: Sequence[Definition]
    """Its own definition, and then those that the framework joins with it, such as its class."""
    trace: Callable[[Request], Behaviour]
    noun: Literal["test", "script", "source", "helper"] = "test"
    why_not_run: str = ""
    """Why the framework leaves it out, as in `disabled`."""
    declares: Collection[str] = ()
    """If it is the use of a project's own macro, the names of the tests that the macro declares."""

    @property
    def definition(self) -> Definition:
        return self.parts[0]
