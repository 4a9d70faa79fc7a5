"""What one source of test names tells."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Literal, NamedTuple

SourceKind = Literal["listing", "log", "bundles", "sources"]
"""A listing holds every test. A log holds those that ran. Bundles and C++ sources hold their own."""


class Output(NamedTuple):
    tensor: str
    """As `tensors` globs see it: the tensor's name, or `uid=N`."""
    dtype: str | None


class Graph(NamedTuple):
    """As much of a test's graph as decides how the test is graded."""

    nodes: frozenset[str]
    """Node types, as `harness.node_name` gives them."""
    outputs: tuple[Output, ...]


class Family(NamedTuple):
    """The tests named `head + parameter + tail`, for parameters that only a build could tell."""

    head: str
    parameter: Literal["digits", "word"]
    tail: str = ""

    @property
    def label(self) -> str:
        return f"{self.head}*{self.tail}"

    @property
    def stem(self) -> tuple[str, str]:
        """What all its names share, as `family_stems` gives it."""
        return self.head, self.tail


class NameSource:
    """One listing, bundle tree or source tree.

    A reader overrides the methods that it can answer. They are asked only when needed, so they may be
    slow where `names` must be quick.
    """

    def __init__(
        self,
        kind: SourceKind,
        place: str,
        names: Sequence[str],
        families: Sequence[Family] = (),
        remarks: Sequence[str] = (),
    ) -> None:
        self.kind = kind
        self.place = place
        """The file or folder, as messages name it."""
        self.names = names
        """Each once, in any order, and without line ends."""
        self.families = families
        self.remarks = remarks
        """What the user should know about tests that could not be named, each with its place."""

    def graphs(self) -> Mapping[str, Graph]:
        """By name, for the tests whose graphs can be worked out."""
        return {}

    def former_names(self) -> Mapping[str, str]:
        """By name, for the tests that record the name that they had before a port."""
        return {}

    def parameters(self) -> Mapping[str, str]:
        """By name, the text that GoogleTest prints after `# GetParam() =`."""
        return {}

    def content(self, name: str) -> Hashable | None:
        """Equal for two tests that compute the same thing, whatever their names. None if unknown."""
        return None
