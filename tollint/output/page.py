"""Lines of text for a terminal or a log."""

import re
from collections.abc import Sequence
from functools import partial

import click

_STYLES = {
    "bold": partial(click.style, bold=True),
    "faint": partial(click.style, dim=True),
    "error": partial(click.style, fg="red", bold=True),
    "good": partial(click.style, fg="green", bold=True),
    "warning": partial(click.style, fg="yellow", bold=True),
    "frame": partial(click.style, fg="blue", bold=True),
    "note": partial(click.style, fg="cyan", bold=True),
}
_UNPRINTABLE = re.compile("[\0-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_CI_COMMAND = re.compile(r"(?<=^:):|(?<=#)#(?=\[)")

Styled = str | tuple[str, str]
"""Text, or text and the name of a style."""


def visible(text: str) -> str:
    """Spell out each character that could move the cursor, set a colour or reorder the line."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def inert(line: str) -> str:
    """Escape a leading `::` and any `##[`, which a CI runner would take for a command."""
    if "::" not in line and "##[" not in line:
        return line
    text = line.lstrip()
    return line[: len(line) - len(text)] + _CI_COMMAND.sub(lambda match: f"\\x{ord(match[0]):x}", text)


class Page:
    """Collects lines of text, in which a user's words can neither steer a terminal nor command CI."""

    def __init__(self, colour: bool = False) -> None:
        self.colour = colour
        self._lines: list[str] = []

    def line(self, *parts: Styled) -> None:
        """Add one line, made of plain and styled parts."""
        self._lines.append(inert("".join(map(self._painted, parts)).rstrip(" ")))

    def gap(self) -> None:
        """Add an empty line, unless there is one already or nothing above."""
        if self._lines and self._lines[-1]:
            self._lines.append("")

    def field(self, label: str, *values: str, indent: int = 4, width: int = 10) -> None:
        """Add a label, with values one below the other beside it."""
        for index, value in enumerate(values):
            self.line(" " * indent, (f"{'' if index else label:<{width - 1}} ", "faint"), value)

    def table(self, rows: Sequence[Sequence[str]], *, words: int = 1, indent: int = 0) -> None:
        """Add a table under its bold header. The first `words` columns hold words, and the others numbers."""
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        for index, row in enumerate(rows):
            cells = []
            for column, text in enumerate(row):
                align = str.ljust if column < words else str.rjust
                cells.append(align(text, widths[column]))
            self.line(" " * indent, ("  ".join(cells).rstrip(), "" if index else "bold"))

    def _painted(self, part: Styled) -> str:
        """Return a part's text, made safe to print, and in its style if the page has colour."""
        if isinstance(part, str):
            return visible(part)
        text, style = part
        if style and self.colour:
            return _STYLES[style](visible(text))
        return visible(text)

    def __str__(self) -> str:
        return "".join(f"{line}\n" for line in self._lines)
