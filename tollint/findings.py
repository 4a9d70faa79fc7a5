"""What a check reports. A finding is data: how it looks is for `tollint.output` to decide."""

from collections.abc import Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from tollint.source import Edit, Position, Source, Span

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")

MOST_RELATED = 5


class Related(NamedTuple):
    """Another place in the same file that bears on a finding."""

    span: Span
    message: str


class Fix(NamedTuple):
    """The edits that mend a finding, with a title that says what they do."""

    title: str
    edits: tuple[Edit, ...]
    safe: bool = False
    """Whether it provably changes no test's treatment on any target."""


class Finding(NamedTuple):
    """One mistake that a check found, at one place in a file."""

    check: str
    source: Source
    span: Span
    message: str
    """What is wrong, and what comes of it."""
    remedy: str = ""
    subject: str = ""
    """Tells it from its check's other findings in the entry, and stays the same when lines move."""
    filter: str | None = None
    suggestions: tuple[str, ...] = ()
    related: tuple[Related, ...] = ()
    fix: Fix | None = None
    proved: bool | None = None
    """Whether it holds for every possible name or only for today's, where a check can say either."""
    extent: Mapping[str, float] = {}
    """How bad it is. It counts as new again when this gains a key, or a value rises."""
    plural: str = ""
    """Ends the sentence "3 filters of this entry ...", if such findings can share one excerpt."""
    causes: tuple[Span, ...] = ()
    """The filters that it follows from. If each is reported as useless, those findings take its place."""
    consequence: str = ""
    """What those findings then add to their own message, such as "the tier quick runs nothing"."""
    is_note: bool = False
    """Whether it may well be meant, and so is a note whatever its check's level."""

    # Filled in for every check by `tollint.lint.run`.
    severity: Severity = "warning"
    block: Span | None = None
    """The entry that it lies in."""
    entry: tuple[str, ...] = ()
    """That entry's filters."""
    file: Path | None = None
    """Where the file is, whatever its path is shown as."""

    @property
    def path(self) -> str:
        return self.source.path

    @property
    def position(self) -> Position:
        return self.source.position(self.span.start)

    @property
    def sentence(self) -> str:
        """The message and the remedy in one, for outputs that have a single field."""
        return self.message + "; " + self.remedy if self.remedy else self.message
