"""Cuts a run of tokens at its brackets and commas, and writes it as code again."""

from collections.abc import Iterable, Sequence

Words = tuple[str, ...]


def end_of_group(words: Sequence[str], at: int) -> int:
    """Return the index after the bracket that closes the one at `at`."""
    depth = 0
    for index in range(at, len(words)):
        depth += (words[index] in ("(", "{")) - (words[index] in (")", "}"))
        if depth <= 0:
            return index + 1
    return len(words)


def divided(words: Sequence[str], mark: str, *, angles: bool = False) -> list[Words]:
    """Split tokens at each `mark` that stands outside brackets. With `angles`, `<>` are brackets too."""
    parts: list[list[str]] = [[]]
    depth = angle = 0
    for word in words:
        depth += (word in ("(", "{", "[")) - (word in (")", "}", "]"))
        if angles and not depth:
            angle = max(0, angle + (word == "<") - (word == ">"))
        if word == mark and not depth and not angle:
            parts.append([])
        else:
            parts[-1].append(word)
    return [tuple(part) for part in parts]


def arguments_at(words: Words, at: int) -> list[Words]:
    """Return what stands in the parentheses that open at an index, if any do."""
    if words[at : at + 1] != ("(",):
        return []
    return divided(words[at + 1 : end_of_group(words, at) - 1], ",")


def joined(words: Iterable[str]) -> str:
    """Write tokens as code, with a space only between two words."""
    text = ""
    for word in words:
        if text and (text[-1] + word[0]).replace("_", "a").isalnum():
            text += " "
        text += word
    return text
