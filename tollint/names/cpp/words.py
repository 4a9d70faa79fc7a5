"""Takes the tokens of a macro call out of some code, cuts them at their commas, and joins them again."""

import re
from collections.abc import Iterable, Sequence

from tollint.names.cpp.text import tokens

Words = tuple[str, ...]

_BRACKET = re.compile(r"[(){}]")
_BODY = re.compile(r"\s*+\{")


def call_at(code: str, offset: int) -> list[str]:
    """Return the tokens of the macro call that starts at an offset."""
    return tokens(code[offset : _end_of_group(code, offset)])


def body_at(code: str, offset: int) -> list[str]:
    """Return the tokens of the block that follows the macro call at an offset, if one does."""
    start = _end_of_group(code, offset)
    return tokens(code[start : _end_of_group(code, start)]) if _BODY.match(code, start) else []


def _end_of_group(code: str, offset: int) -> int:
    """Return the offset after the bracket that closes the next one to open."""
    depth = 0
    for found in _BRACKET.finditer(code, offset):
        depth += 1 if found[0] in "({" else -1
        if depth <= 0:
            return found.end()
    return len(code)


def divided(words: Sequence[str]) -> list[Words]:
    """Split tokens at each comma that stands outside brackets, of which `<>` are one kind."""
    parts: list[list[str]] = [[]]
    depth = angle = 0
    for word in words:
        depth += (word in ("(", "{", "[")) - (word in (")", "}", "]"))
        if not depth:
            angle = max(0, angle + (word == "<") - (word == ">"))
        if word == "," and not depth and not angle:
            parts.append([])
        else:
            parts[-1].append(word)
    return [tuple(part) for part in parts]


def joined(words: Iterable[str]) -> str:
    """Write tokens as code, with a space only between two words."""
    text = ""
    for word in words:
        if text and (text[-1] + word[0]).replace("_", "a").isalnum():
            text += " "
        text += word
    return text
