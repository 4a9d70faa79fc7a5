"""Small pieces of English that messages share."""

import re
import shlex
import unicodedata
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, Self


class Part(NamedTuple):
    """A piece of a message."""

    text: str
    mark: str = ""
    """The quote or backtick around code or a user's text. Prose has none."""


class Message(str):
    """A sentence that knows which of its parts are code or a user's text. Build one with `phrase`.

    `+`, `phrase` and `listed` keep the parts. An f-string or a method of `str` gives plain text.
    """

    parts: tuple[Part, ...]

    @classmethod
    def of(cls, parts: Iterable[Part]) -> Self:
        """Join parts into a message."""
        parts = tuple(parts)
        message = cls("".join([mark + text + mark for text, mark in parts]))
        message.parts = parts
        return message

    def __add__(self, other: str) -> "Message":
        return Message.of([*self.parts, *parts_of(other)])

    def __radd__(self, other: str) -> "Message":
        return Message.of([*parts_of(other), *self.parts])


def parts_of(value: object) -> tuple[Part, ...]:
    """Return the parts of a message. Any other value is one piece of prose."""
    return value.parts if isinstance(value, Message) else (Part(str(value)),)


def phrase(template: str, *values: object) -> str:
    """Build a message by putting the values in place of each `{}`, as in `phrase("remove `{}`", key)`.

    What the template has in backticks or double quotes is code. Nothing in a value is read that way.
    """
    parts: list[Part] = []
    remaining = iter(values)
    for mark, (first, *others) in _template_pieces(template):
        filled = [Part(first)]
        for text in others:
            filled += [*parts_of(next(remaining)), Part(text)]
        parts += [Part(str(Message.of(filled)), mark)] if mark else filled
    return Message.of(parts)


@cache
def _template_pieces(template: str) -> list[tuple[str, list[str]]]:
    """Divide a template into prose and code. Each piece has its mark, and its texts around each `{}`."""
    pieces = []
    for index, piece in enumerate(re.split(r'(`[^`]+`|"[^"]+")', template)):
        if index % 2:
            pieces.append((piece[0], piece[1:-1].split("{}")))
        else:
            pieces.append(("", piece.split("{}")))
    return pieces


def count(number: int, noun: str) -> str:
    """Count things: `1 test` or `1,080 tests`."""
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def with_article(noun: str) -> str:
    """Put the article before a noun: `a skip` or `an override`."""
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """List items in a sentence: `a, b and c`, or `a, b and 7 more` past `most` items."""
    shown = list(items)
    if len(shown) > most + 1:
        shown[most:] = [f"{len(shown) - most:,} more"]
    parts: list[Part] = []
    for index, item in enumerate(shown):
        if index:
            parts.append(Part(f" {last} " if index == len(shown) - 1 else ", "))
        parts += parts_of(item)
    return Message.of(parts)


def quoted(text: str, most: int = 160) -> str:
    """Put a user's text in quotes, cut short if no one could read it."""
    shown = text if len(text) <= most else f"{text[:most]}..."
    return Message.of([Part(shown, '"')])


def character(char: str) -> str:
    """Name a character that a reader may not see: `U+00A0 (no-break space)`."""
    return f"U+{ord(char):04X} ({unicodedata.name(char, 'control character').lower()})"


def command_line(*words: str, paths: Iterable[str] = ()) -> str:
    """Spell a command in backticks, so that it can be pasted into a shell. No path reads as a flag."""
    safe_paths = [f"./{path}" if path.startswith("-") else path for path in paths]
    return phrase("`{}`", shlex.join([*words, *safe_paths]))


def number(value: float) -> str:
    """Spell a tolerance as people write it: `0.2`, `5e-5`, `3`."""
    return repr(value).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")


def rounded(value: float, digits: int = 3) -> str:
    """Spell a computed figure, to a few significant digits."""
    return number(float(f"{value:.{digits}g}"))


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """Pick the choice that `word` is most likely a misspelling of, if any is close."""
    from rapidfuzz.distance import OSA

    def plain(text: str) -> str:
        return text.lower().replace("_", "").replace("-", "").replace(" ", "")

    ranked = [(OSA.distance(plain(word), plain(choice)), choice) for choice in choices]
    distance, choice = min(ranked, key=lambda pair: pair[0], default=(0, None))
    return choice if choice and distance <= max(1, min(3, len(choice) // 4)) else None
