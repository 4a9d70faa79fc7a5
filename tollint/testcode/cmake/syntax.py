"""Reads the commands of a CMake file, and the condition of an `if`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tollint.testcode import terms
from tollint.testcode.terms import FALSE, TRUE, Term, all_of, any_of, negation

_TOKEN = re.compile(
    r'#\[(=*)\[.*?\]\1\]|#[^\n]*|\[(=*)\[.*?\]\2\]|[()]|(?:"(?:[^"\\]|\\.)*"|[^\s()"#])+', re.DOTALL
)
VARIABLE = re.compile(r"\$\{(\w+)\}")
ON = ("1", "ON", "TRUE", "YES", "Y")
OFF = ("0", "OFF", "FALSE", "NO", "N", "")
_ORDERINGS = {
    "LESS": "<",
    "GREATER": ">",
    "LESS_EQUAL": "<=",
    "GREATER_EQUAL": ">=",
    "EQUAL": "==",
    "STREQUAL": "==",
}


class Word(NamedTuple):
    text: str
    line: int
    condition: Term = TRUE

    @property
    def is_on(self) -> bool:
        return self.text.upper() not in OFF


class Command(NamedTuple):
    name: str
    words: Sequence[Word]
    line: int


class UnreadableError(Exception):
    """The file is no CMake, or is too much to follow. The argument is the line."""


def commands_in(text: str) -> list[Command]:
    commands: list[Command] = []
    words: list[Word] = []
    name, depth, line, counted = Word("", 1), 0, 1, 0
    for found in _TOKEN.finditer(text):
        line += text.count("\n", counted, found.start())
        counted, token = found.start(), found[0]
        if token.startswith("#"):
            continue
        depth += (token == "(") - (token == ")")
        if depth < 0:
            raise UnreadableError(line)
        if depth == 0 and token == ")":
            commands.append(Command(name.text.lower(), words[1:], name.line))
            words = []
        elif depth == 0:
            name = Word(token, line)
        else:
            words.append(Word(token.replace('"', ""), line))
    if depth:
        raise UnreadableError(name.line)
    return commands


def end_of(commands: Sequence[Command], start: int) -> int:
    name, depth = commands[start].name, 0
    for position in range(start, len(commands)):
        depth += (commands[position].name == name) - (commands[position].name == f"end{name}")
        if depth == 0:
            return position
    return len(commands)


def switches_in(commands: Sequence[Command]) -> dict[str, Word]:
    """Return the value of each option or variable that a file sets just once, and to a truth value."""
    settings = defaultdict(list)
    for command in commands:
        if command.name in ("set", "option") and command.words:
            name, *given = command.words
            values = given[1:] if command.name == "option" else given
            settings[name.text].append(values[0] if values else Word("OFF", command.line))
    once = {name: values[0] for name, values in settings.items() if len(values) == 1}
    return {name: value for name, value in once.items() if value.text.upper() in (*ON, *OFF)}


def parse_condition(known: Mapping[str, Term], words: Sequence[str]) -> Term:
    """Read the words of an `if`. `known` has the truth of some variables."""
    for operator, join in (("OR", any_of), ("AND", all_of)):
        parts: list[list[str]] = [[]]
        depth = 0
        for word in words:
            depth += (word == "(") - (word == ")")
            if word == operator and depth == 0:
                parts.append([])
            else:
                parts[-1].append(word)
        if len(parts) > 1:
            return join(map(partial(parse_condition, known), parts))
    match [VARIABLE.sub(r"\1", word) for word in words]:
        case ["NOT", *rest]:
            return negation(parse_condition(known, rest))
        case ["(", *inner, ")"]:
            return parse_condition(known, inner)
        case [word] if word in known:
            return known[word]
        case [word] if word.upper() in (*OFF, *ON):
            return FALSE if word.upper() in OFF else TRUE
        case [left, operator, right] if operator.removeprefix("VERSION_") in _ORDERINGS:
            return terms.operation(
                _ORDERINGS[operator.removeprefix("VERSION_")], [terms.unknown(left), terms.string(right)]
            )
        case [left, "MATCHES", pattern] if "(" not in pattern:
            return any_of(terms.unknown(f"{left} MATCHES {each}") for each in pattern.split("|"))
    return terms.unknown(VARIABLE.sub(r"\1", " ".join(words)))
