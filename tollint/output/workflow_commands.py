"""Spells the commands with which a step of GitHub Actions puts a message beside a line."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

from tollint.output.page import inert, visible

Level = Literal["error", "warning", "notice"]

_SHOWN_PER_LEVEL = 10


def annotation(level: Level, properties: Mapping[str, object], lines: Iterable[str]) -> str:
    fields = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{level} {fields}::{'%0A'.join(map(_text, lines))}\n"


def overflow(totals: Mapping[str, int], things: str) -> Iterator[str]:
    """Yield a line for the log if some level has more annotations than GitHub shows."""
    if max(totals.values(), default=0) > _SHOWN_PER_LEVEL:
        yield f"GitHub annotates only {_SHOWN_PER_LEVEL} {things} of each level. This log has them all.\n"


def _text(text: str) -> str:
    """Escape a line of an annotation's message."""
    return inert(visible(text)).replace("%", "%25")


def _property(text: str) -> str:
    """Escape the value of an annotation's property.

    A line end is escaped and not spelled out, so that the path still names its file.
    """
    escapes = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}
    return inert(visible(text.translate(escapes)))
