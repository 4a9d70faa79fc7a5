"""What one source of test names tells."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from tollint.harness import Platform, arch_of
from tollint.source import Span
from tollint.unknown_keys import UnknownKey

SourceKind = Literal["listing", "log", "bundles", "sources"]
"""A listing holds every test. A log holds those that ran. Bundles and C++ sources hold their own."""

RUN_TIME_GAP = "**"
"""The gap that `RegisterTest` leaves with a computed suite. Where there are bundles, it is those."""


class Output(NamedTuple):
    """A tensor that a graph writes, and that the harness compares."""

    tensor: str
    """As `tensors` globs see it: the tensor's name, or `uid=N`."""
    dtype: str | None


class Graph(NamedTuple):
    """As much of a test's graph as decides how the test is graded."""

    nodes: frozenset[str]
    """Node types, as `harness.node_name` gives them."""
    outputs: tuple[Output, ...]
    ports: tuple[tuple[int, str], ...] = ()
    """For each output, its uid and the key under which its node lists it. These survive a rename."""


class Facts(NamedTuple):
    """What a test's own files say about whether it runs and how it is compared. Equal tests share one."""

    graph: Graph | None = None
    load_fault: str | None = None
    """Why the harness cannot load the test."""
    metadata_fault: str | None = None
    """Why it lacks usable metadata, which counts only in a tree where some bundle has that."""
    uncompared: str | None = None
    """The metadata with which no output is compared."""
    only_arch: str | None = None
    """The one arch that its metadata allows."""
    least_vram_mb: float = 0
    doubt: str | None = None
    """Why the harness may not load it. It counts as a test that runs."""

    def why_unloadable(self, *, needs_metadata: bool) -> str | None:
        """Return why the harness leaves the test out, or None if it loads it."""
        return self.load_fault or (self.metadata_fault if needs_metadata else None)

    @property
    def is_compared(self) -> bool:
        """Whether a run compares the test's outputs with a reference."""
        return not self.uncompared and not (self.graph and not self.graph.outputs)

    def is_locked_out_of(self, device: str) -> bool:
        """Tell whether the test's metadata keeps it from running on a device."""
        return bool(self.only_arch and device) and self.only_arch != arch_of(device)


class Claim(NamedTuple):
    """An engine's promise to support a test. If the engine then declines the test, the test fails."""

    engine: str
    arch: str
    platform: Platform


class Input(NamedTuple):
    """One part of what a test computes from, such as its graph, its seed or a file of golden data."""

    file: Path
    value: Hashable


class Details(NamedTuple):
    """What a diff must know of a test whose files have changed."""

    file: Path
    """The file that holds the test."""
    metadata_file: Path
    claims_file: Path
    claims: frozenset[Claim] = frozenset()
    unread: Mapping[str, UnknownKey] = {}
    inputs: Mapping[str, Input] = {}
    """What the test computes from, by a name for each part that survives a rename."""
    likenesses: Sequence[Hashable] = ()
    """Keys by which to know the test under another name, the surest first."""
    has_golden_data: bool = False
    """Whether CI compares it with stored outputs, in place of a reference that it computes."""
    words: Sequence[str] = ()
    """The tokens of a C++ test's own name and of its body, by which to know it once both were edited."""


class Ingredients(NamedTuple):
    """Those parts of a `Recipe` that are known without making the test's graph."""

    template: Hashable
    values: Hashable
    metadata: Hashable


class Recipe(NamedTuple):
    """What a bundle test is made from, as fingerprints that do not depend on its name or its layout."""

    graph: Hashable
    """The graph that the harness runs, be it written out or made from a template and a case."""
    template: Hashable
    """The file from which that graph is made. A single graph is its own."""
    values: Hashable
    """What a case puts into the template, or beside it."""
    seeds: Hashable
    metadata: Hashable
    title: Hashable
    """The graph's own `name`, which bears on nothing that it computes."""

    def computes_the_same_as(self, other: "Recipe") -> bool:
        """Tell whether two tests run one graph. Two cases of one template must agree in all their values."""
        return self.graph == other.graph and (self.template != other.template or self.values == other.values)


class LoadFault(NamedTuple):
    """The tests of one file that the harness would leave out."""

    text: str
    span: Span
    """Where the first of them stands in the text."""
    file: Path
    reasons: Mapping[str, str]
    """By test."""


class Family(NamedTuple):
    """The tests named `head + parameter + tail`, for parameters that only a build could tell.

    A `*` in the head or tail stands for any digits, such as those of `__LINE__`.
    """

    head: str
    parameter: Literal["digits", "word"]
    tail: str = ""

    @property
    def label(self) -> str:
        return f"{self.head}*{self.tail}"

    @property
    def stem(self) -> tuple[str, str]:
        """The text before and after the parameter, in the form that `family_stems` returns."""
        return self.head, self.tail

    @property
    def has_plain_stem(self) -> bool:
        """Whether `family_stems` finds the family from the name of one of its tests."""
        return self.head.endswith("/") and "*" not in self.head + self.tail

    def holds_any(self, names: Iterable[str]) -> bool:
        """Tell whether any of the names could be a test of this family."""
        head, tail = (re.escape(part).replace(r"\*", r"(?:\d+|\*)") for part in self.stem)
        parameter = r"[\w*]+" if self.parameter == "word" else r"[\d*]+"
        return any(map(re.compile(head + parameter + tail).fullmatch, names))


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

        self.file = Path(place)
        """Where a listing is."""
        self.content_id: Hashable = object()
        """A value that two sources share only if they were read from the same content."""
        self.gaps: Sequence[str] = ()
        """Globs for tests that it makes but cannot name."""
        self.run_time_remark: str | None = None
        """The one of its remarks that tells of `RegisterTest`."""

    @property
    def labels(self) -> list[str]:
        """The names of all tests, and for each family a name with `*` in place of the parameter."""
        return [*self.names, *(family.label for family in self.families)]

    def facts(self) -> Mapping[str, Facts]:
        """Return, by name, what the tests' own files say about them."""
        return {}

    def has_metadata(self) -> bool:
        """Tell whether any test has usable metadata, in which case the harness asks it of the others."""
        return False

    def claims(self) -> Mapping[str, frozenset[Claim]]:
        """Return, by test name, the engines' promises to support it, wherever those can be read."""
        return {}

    def unreadable_files(self) -> Sequence[str]:
        """Return a remark, with the cause, on each file that tells about a test but cannot be read."""
        return ()

    def load_faults(self) -> Sequence[LoadFault]:
        """Return, file by file, the tests that the harness would leave out."""
        return ()

    def stamps(self) -> Mapping[str, object]:
        """Return, for each test or family, a value that two revisions share only if its details are equal."""
        return {}

    def details(self, label: str) -> Details | None:
        """Return what a diff must know of a test, or None if this source cannot tell."""
        return None

    def lines_of(self, label: str) -> Sequence[tuple[Path, int]]:
        """Return the file and the line of each macro call that declares or instantiates a C++ test."""
        return ()

    def struck_from(self, label: str, new: "NameSource") -> Path | None:
        """Return the C++ file that spelled out a test's name in a GoogleTest macro, and in `new` does not.

        Return None if the loss of the test takes more to see, such as the definition of another macro.
        """
        return None

    def code(self) -> Mapping[Path, object]:
        """Return an object for each C++ file, which two revisions share if the file's text is the same."""
        return {}

    def former_names(self) -> Mapping[str, str]:
        """Map the name of each bundle that replaces a C++ test to the name of that C++ test."""
        return {}

    def parameters(self) -> Mapping[str, str]:
        """Return, by name, the text that GoogleTest prints after `# GetParam() =`."""
        return {}

    def ingredients(self, name: str) -> Ingredients | None:
        """Return the parts of a bundle test's recipe that are quick to read, or None if it is no bundle."""
        return None

    def recipe(self, name: str) -> Recipe | None:
        """Return what a bundle test is made from, or None if it is no bundle or has no whole graph."""
        return None

    def content(self, name: str) -> Hashable | None:
        """Return a value that is equal for two tests that compute the same thing, or None if unknown."""
        return None
