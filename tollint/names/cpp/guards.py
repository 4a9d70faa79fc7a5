"""Tells under which conditions each word of a body is reached."""

from collections.abc import Collection, Iterator, Sequence
from itertools import product

from tollint.names.cpp.words import Words, divided, end_of_group

_HEADS = ("if", "for", "while", "switch", "catch")
_DEEPEST = 40
_MOST_WAYS = 16


def ways(guards: Sequence[Words]) -> list[frozenset[Words]]:
    """Take `||` and `&&` apart: the guards hold if all the conditions of any one way do."""
    found: list[frozenset[Words]] = [frozenset()]
    for guard in guards:
        options = [frozenset(map(_bare, divided(one, "&&"))) for one in divided(_bare(guard), "||")]
        if len(found) * len(options) > _MOST_WAYS or "?" in guard:
            options = [frozenset([guard])]
        found = [one | other for one, other in product(found, options)]
    return found


def _bare(words: Words) -> Words:
    while words[:1] == ("(",) and end_of_group(words, 0) == len(words):
        words = words[1:-1]
    return words


def guarded(words: Words, wanted: Collection[str]) -> Iterator[tuple[int, list[Words]]]:
    """Yield the index of each wanted word, with the conditions around it and those of earlier returns."""
    around: list[tuple[int, Words]] = []
    """Each with the index at which it ends."""
    arms: list[Words] = []
    returns: list[Words] = []
    starts: dict[int, tuple[int, Words]] = {}
    for at, word in enumerate(words):
        while around and around[-1][0] <= at:
            around.pop()
        if at in starts:
            around.append(starts.pop(at))
        if word in _HEADS:
            start = _after_head(words, at)
            end, head = _end_of_statement(words, start), words[at + (word == "if") : start]
            if head != ("while", "(", "0", ")"):
                starts[start] = end, head
            if word == "if" and words[end : end + 1] == ("else",):
                starts[end + 1] = _end_of_statement(words, end + 1), ("!", *head)
        elif word == "#if":
            arms.append((word, *words[at + 1 : at + 2]))
        elif word in ("#else", "#endif") and arms:
            arms[-1:] = [("!", *arms[-1])] if word == "#else" else []
        elif word == "return" and around and words[at + 1 : at + 2] == (";",):
            returns.append(("!", *around[-1][1]))
        elif word in wanted:
            yield at, [*(guard for _, guard in around), *arms, *returns]


def _after_head(words: Words, at: int) -> int:
    return end_of_group(words, at + 1 + (words[at + 1 : at + 2] == ("constexpr",)))


def _end_of_statement(words: Words, at: int, depth: int = 0) -> int:
    if at < len(words) and words[at] in _HEADS and depth < _DEEPEST:
        end = _end_of_statement(words, _after_head(words, at), depth + 1)
        has_else = words[at] == "if" and words[end : end + 1] == ("else",)
        return _end_of_statement(words, end + 1, depth + 1) if has_else else end
    while at < len(words) and words[at] != "}":
        word, at = words[at], end_of_group(words, at)
        if word in (";", "{"):
            break
    return at
