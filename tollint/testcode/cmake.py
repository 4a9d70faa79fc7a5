"""Reads the tests and the test sources of a CMake file, and the conditions and flags that switch them off."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise, product
from pathlib import Path
from typing import Literal, NamedTuple

from tollint.testcode import terms, vocabulary
from tollint.testcode.files import language_of
from tollint.testcode.findings import Finding, Place, SkipWay
from tollint.testcode.model import Behaviour, Check, Entry, Row, Skip, Table
from tollint.testcode.program import Code, CodeFile, Definition
from tollint.testcode.terms import FALSE, TRUE, Term, all_of, any_of, negation

_TOKEN = re.compile(
    r'#\[(=*)\[.*?\]\1\]|#[^\n]*|\[(=*)\[.*?\]\2\]|[()]|(?:"(?:[^"\\]|\\.)*"|[^\s()"#])+', re.DOTALL
)
_VARIABLE = re.compile(r"\$\{(\w+)\}")
_WEAKENS = re.compile(
    r"(?i)disabl|skip|exclude|xfail|will_fail|(?<![a-z])no[-_](?:verif|valid|check)|(?:verif\w*|validate)=0"
)
_FILTER = re.compile(r"(?:--gtest_filter|GTEST_FILTER)=[^-]*-")
_NUMBER = re.compile(r"\d+\.?\d*(?:[eE][-+]?\d+)?", re.ASCII)
_ENABLES = re.compile(r"[A-Z\d_]+_ENABLED|ALLOW_\w+")
_NOT_A_TEST = re.compile(
    r"set_|get_|enable_|target_|find_|include|.*_(?:properties|flags?|options|dependenc\w+|link\w*)$"
)
_OFF = ("0", "OFF", "FALSE", "NO", "N", "")
_ORDERINGS = {
    "LESS": "<",
    "GREATER": ">",
    "LESS_EQUAL": "<=",
    "GREATER_EQUAL": ">=",
    "EQUAL": "==",
    "STREQUAL": "==",
}
_MOST_COMMANDS = 50_000
_MOST_WORDS = 2_000


class _Word(NamedTuple):
    text: str
    line: int
    condition: Term = TRUE


class _Command(NamedTuple):
    name: str
    words: Sequence[_Word]
    line: int


class UnreadableError(Exception):
    """The file is no CMake, or is too much to follow. The argument is the line."""


def _commands(text: str) -> list[_Command]:
    commands: list[_Command] = []
    words: list[_Word] = []
    name, depth, line, counted = _Word("", 1), 0, 1, 0
    for found in _TOKEN.finditer(text):
        line += text.count("\n", counted, found.start())
        counted, token = found.start(), found[0]
        if token.startswith("#"):
            continue
        depth += (token == "(") - (token == ")")
        if depth < 0:
            raise UnreadableError(line)
        if depth == 0 and token == ")":
            commands.append(_Command(name.text.lower(), words[1:], name.line))
            words = []
        elif depth == 0:
            name = _Word(token, line)
        else:
            words.append(_Word(token.replace('"', ""), line))
    if depth:
        raise UnreadableError(name.line)
    return commands


class _Item:
    """A test, a source, or the file as a whole, with all that the file says about it."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.text = ""
        self.is_disabled = False
        self.conditions: list[Term] = []
        self.skips: list[Skip] = []
        self.bounds: list[Check] = []
        self.commands: list[Row] = []
        self.targets: list[Row] = []


class _Reader:
    """Goes through a file's commands in order. A `foreach` over known words is taken for each of them."""

    def __init__(
        self, file: CodeFile, has_tests: Callable[[Path], bool], is_no_test: Callable[[Path], bool]
    ) -> None:
        self._file = file
        self._has_tests, self._is_no_test = has_tests, is_no_test
        self._variables: dict[str, list[_Word]] = {}
        self._path: list[Term] = []
        self._left: list[Term] = []
        """The conditions under which a `return` or a `continue` was taken."""
        self._function = ""
        self._steps = 0
        self.tests: dict[str, _Item] = {}
        self.sources: dict[str, _Item] = {}
        self.whole = _Item(1)

    def _edits(self, *lines: int) -> tuple[Place, ...]:
        return tuple(
            Place(self._file.path, line) for line in dict.fromkeys(lines) if line in self._file.edited
        )

    @property
    def _guard(self) -> Term:
        return all_of([*self._path, *map(negation, self._left)])

    def take(self, commands: Sequence[_Command]) -> None:
        earlier: list[list[Term]] = []
        """For each open `if`, the conditions of its arms so far."""
        position = 0
        while position < len(commands):
            command = commands[position]
            self._steps += 1
            if self._steps > _MOST_COMMANDS:
                raise UnreadableError(command.line)
            if command.name in ("foreach", "function", "macro"):
                end = _end_of(commands, position)
                self._take_block(command, commands[position + 1 : end])
                position = end
            elif command.name == "if":
                earlier.append([self._condition(command)])
                self._path.append(earlier[-1][0])
            elif command.name in ("elseif", "else") and earlier:
                own = self._condition(command) if command.name == "elseif" else TRUE
                self._path[-1] = all_of([*map(negation, earlier[-1]), own])
                earlier[-1].append(own)
            elif command.name == "endif" and earlier:
                earlier.pop()
                self._path.pop()
            else:
                self._take_command(command)
            position += 1

    def _take_block(self, head: _Command, body: Sequence[_Command]) -> None:
        left, variables = len(self._left), dict(self._variables)
        if head.name != "foreach" or not head.words:
            outer, self._function = self._function, head.words[0].text if head.words else ""
            self.take(body)
            self._variables, self._function = variables, outer
        else:
            name, *given = head.words
            if [word.text for word in given[:2]] == ["IN", "LISTS"]:
                given = [word._replace(text=f"${{{word.text}}}") for word in given[2:]]
            values = [word for word in self._expanded(given) if word.text not in ("IN", "ITEMS")]
            for value in values or [_Word(f"${{{name.text}}}", head.line)]:
                self._variables[name.text] = [value._replace(condition=TRUE)]
                self._path.append(value.condition)
                self.take(body)
                self._path.pop()
                del self._left[left:]
        del self._left[left:]

    def _expanded(self, words: Sequence[_Word]) -> list[_Word]:
        """Put the words of each known variable in its place."""
        found: list[_Word] = []
        for word in words:
            whole = _VARIABLE.fullmatch(word.text)
            if whole and whole[1] in self._variables:
                found += self._variables[whole[1]]
                continue
            names = [name for name in _VARIABLE.findall(word.text) if len(self._variables.get(name, ())) == 1]
            text, line = word.text, word.line
            for name in names:
                [value] = self._variables[name]
                text = text.replace(f"${{{name}}}", value.text)[:_MOST_WORDS]
                line = value.line if value.line in self._file.edited else line
            found.append(_Word(text, line))
        return found[:_MOST_WORDS]

    def _take_command(self, command: _Command) -> None:
        texts = [word.text for word in command.words]
        if command.name in ("return", "continue"):
            self._left.append(all_of(self._path).through(self._edits(command.line)))
        elif command.name == "set" and texts:
            self._set(texts[0], command.words[1:], replaces=True)
        elif command.name == "list" and texts[:1] == ["APPEND"] and len(texts) > 1:
            self._set(texts[1], command.words[2:], replaces=False)
        elif command.name == "list" and texts[:1] in (["REMOVE_ITEM"], ["FILTER"]):
            for word in self._expanded(command.words[2:]):
                source = self._file.path.parent / _without_folder(word.text)
                is_about_tests = "test" in f"{texts[1]}{word.text}".lower() or self._has_tests(source)
                if is_about_tests and not self._is_no_test(source) and word.text not in ("EXCLUDE", "REGEX"):
                    self._flag(self.whole, "skip", word, f"{word.text} is taken out of {texts[1]}")
            return
        elif command.name == "set_tests_properties" or texts[:1] == ["TEST"]:
            self._properties(self._expanded(command.words))
        elif command.name.endswith("_definitions"):
            self._bounds(self.whole, self._expanded(command.words))
        elif texts and vocabulary.names_a_test(command.name) and not _NOT_A_TEST.match(command.name):
            self._test(command)
            return
        self._sources(command)

    def _set(self, name: str, words: Sequence[_Word], *, replaces: bool) -> None:
        guard, given = all_of(self._path), self._expanded(words)
        kept = self._variables.get(name, [])
        if replaces:
            kept = [
                word._replace(condition=all_of([word.condition, negation(guard)]))
                for word in kept
                if word not in given
            ]
        given = [word._replace(condition=all_of([word.condition, guard])) for word in given]
        self._variables[name] = [word for word in [*kept, *given] if word.condition != FALSE][:_MOST_WORDS]
        if _WEAKENS.search(name) and vocabulary.names_a_test(name) and "except" not in name.lower():
            for word in words:
                if (
                    word.text.upper() not in (*_OFF, "ON", "TRUE", "1", "PARENT_SCOPE")
                    and "$" not in word.text
                ):
                    self._flag(self.whole, "skip", word, f"{word.text} is in {name}")

    def _flag(self, item: _Item, how: SkipWay, word: _Word, saying: str) -> None:
        condition = all_of(
            [self._guard, word.condition, terms.unknown(saying).through(self._edits(word.line))]
        )
        item.skips.append(Skip(condition, how, Place(self._file.path, word.line), self._edits(word.line)))

    def _test_named(self, text: str) -> str:
        """Name a test. Each function's `${NAME}` stands for other tests, so it goes by its function too."""
        return f"{text} in {self._function}" if self._function and "${" in text else text

    def _properties(self, words: Sequence[_Word]) -> None:
        texts = [word.text for word in words]
        start = next((index for index, text in enumerate(texts) if text.startswith("PROPERT")), len(texts))
        texts[:start] = map(self._test_named, texts[:start])
        for word, value in zip(words[start + 1 :], texts[start + 2 :], strict=False):
            if (
                word.text == "DISABLED"
                and self._guard == TRUE
                and value.upper() not in _OFF
                and "$" not in value
                and set(texts[:start]) <= {"TEST", *self.tests}
            ):
                for name in set(texts[:start]) - {"TEST"}:
                    self.tests[name].is_disabled = True
            elif word.text == "ENVIRONMENT":
                settings = [
                    word._replace(text=setting) for setting in value.split(";") if _FILTER.match(setting)
                ]
                for name, flag in product(texts[:start], list(_flags_among(settings))):
                    self._flag(self.tests.get(name, self.whole), "flag", flag, flag.text)
            elif word.text.isupper() and _WEAKENS.search(word.text) and value.upper() not in _OFF:
                for name in texts[:start]:
                    saying = (
                        f"{word.text} {value}" if name in self.tests else f"{name} has {word.text} {value}"
                    )
                    self._flag(self.tests.get(name, self.whole), "flag", word, saying)

    def _test(self, command: _Command) -> None:
        words = self._expanded(command.words)
        texts = [word.text for word in words]
        at = texts.index("NAME") + 1 if "NAME" in texts[:-1] else 0
        if not words:
            return
        item = self.tests.setdefault(self._test_named(texts[at]), _Item(words[at].line))
        item.conditions.append(self._guard)
        item.text += " ".join(texts)
        self._sources(command._replace(words=[word for word in command.words if word.text != texts[at]]))
        parts: list[list[_Word]] = [[]]
        for word in words[at + 1 :]:
            parts += [[]] if word.text == "COMMAND" else []
            parts[-1].append(word)
        for name, value in list(pairwise(parts[0])):
            if name.text == "TEST_FILTER":
                parts[0].append(value._replace(text=f"--gtest_filter={value.text}"))
        for part in parts:
            self._bounds(item, part)
        for word in _flags_among(parts[0]):
            self._flag(item, "flag", word, word.text)
        item.targets += (Row(self._value(word)) for word in parts[0] if _ENABLES.fullmatch(word.text))
        for head, *part in parts[1:]:
            flags = [all_of([word.condition, self._value(word)]) for word in _flags_among(part)]
            plain = [self._value(word) for word in part if not _is_flag(word)]
            row = (
                terms.listing(plain)
                .through(self._edits(head.line))
                .saying(" ".join(word.text for word in part))
            )
            item.commands.append(Row(row, negation(any_of(flags))))

    def _bounds(self, item: _Item, words: Sequence[_Word]) -> None:
        """Record the tolerances among some words, such as `--atol 1e-3` and `TOLERANCE=80`."""
        for position, name, value in _options_with_numbers(words):
            if vocabulary.is_tolerance(name):
                bound = terms.number(float(value.text)).through(self._edits(value.line)).saying(value.text)
                before = [terms.name(word.text) for word in words[:position]]
                place = Place(self._file.path, value.line)
                item.bounds.append(
                    Check("named", before, {name: bound}, terms.name(name), place, is_incidental=True)
                )

    def _value(self, word: _Word) -> Term:
        return terms.name(word.text).through(self._edits(word.line))

    def _sources(self, command: _Command) -> None:
        for word in command.words[:1] if command.name == "add_subdirectory" else command.words:
            text = (
                self._expanded([word])[0].text
                if "$" in word.text and not _VARIABLE.fullmatch(word.text)
                else word.text
            )
            is_source = (
                language_of(Path(text)) == "cpp"
                and "*" not in text
                and ".h" not in Path(text).suffix[:2].replace(".hi", "")
            )
            if is_source or command.name == "add_subdirectory":
                self.sources.setdefault(_without_folder(text), _Item(word.line)).conditions.append(
                    self._guard
                )

    def _condition(self, command: _Command) -> Term:
        texts = [word.text for word in command.words]
        lines = [command.line, *(word.line for word in command.words)]
        return (
            _parse_condition(texts)
            .through(self._edits(*lines))
            .saying(" ".join(texts).replace("( ", "(").replace(" )", ")"))
        )


def _without_folder(path: str) -> str:
    return re.sub(r"^\$\{\w+\}/", "", path)


def _options_with_numbers(words: Sequence[_Word]) -> Iterator[tuple[int, str, _Word]]:
    """Yield the position, the name and the number of each option such as `--a 1`, `--a=1` or `-DA=1`."""
    for position, word in enumerate(words):
        name, is_joined, text = word.text.partition("=")
        is_apart = not is_joined and name.startswith("-") and position + 1 < len(words)
        value = words[position + 1] if is_apart else word._replace(text=text.removesuffix("f"))
        if _NUMBER.fullmatch(value.text):
            yield position, re.sub("^-D(?=[A-Z])|^-+", "", name), value


def _is_flag(word: _Word) -> bool:
    return bool(_WEAKENS.search(word.text)) or bool(_FILTER.match(word.text))


def _flags_among(words: Sequence[_Word]) -> Iterator[_Word]:
    """Yield the words that skip or weaken something. Each pattern that a filter leaves out counts as one."""
    for word in filter(_is_flag, words):
        if word.text.startswith(("--gtest_filter=", "GTEST_FILTER=")):
            patterns = word.text.partition("=")[2].partition("-")[2].split(":")
            yield from (word._replace(text=f"--gtest_filter=-{pattern}") for pattern in patterns if pattern)
        else:
            yield word


def _end_of(commands: Sequence[_Command], start: int) -> int:
    name, depth = commands[start].name, 0
    for position in range(start, len(commands)):
        depth += (commands[position].name == name) - (commands[position].name == f"end{name}")
        if depth == 0:
            return position
    return len(commands)


def _parse_condition(words: Sequence[str]) -> Term:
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
            return join(map(_parse_condition, parts))
    match [_VARIABLE.sub(r"\1", word) for word in words]:
        case ["NOT", *rest]:
            return negation(_parse_condition(rest))
        case ["(", *inner, ")"]:
            return _parse_condition(inner)
        case [word] if word.upper() in (*_OFF, "1", "ON", "TRUE", "YES"):
            return FALSE if word.upper() in _OFF else TRUE
        case [left, operator, right] if operator.removeprefix("VERSION_") in _ORDERINGS:
            return terms.operation(
                _ORDERINGS[operator.removeprefix("VERSION_")], [terms.unknown(left), terms.string(right)]
            )
        case [left, "MATCHES", pattern] if "(" not in pattern:
            return any_of(terms.unknown(f"{left} MATCHES {each}") for each in pattern.split("|"))
    return terms.unknown(_VARIABLE.sub(r"\1", " ".join(words)))


def entries_in(
    file: CodeFile, shown_path: str, has_tests: Callable[[Path], bool], is_no_test: Callable[[Path], bool]
) -> Iterator[Entry]:
    """Yield a file's tests, its sources that have tests, and an entry for its lists of skipped tests."""
    reader = _Reader(file, has_tests, is_no_test)
    reader.take(_commands(file.text.decode()))
    by_noun: dict[Literal["test", "source", "script"], dict[str, _Item]] = defaultdict(dict)
    by_noun["test"], by_noun["script"] = reader.tests, {shown_path: reader.whole}
    by_noun["source"] = {
        name: item for name, item in reader.sources.items() if has_tests(file.path.parent / name)
    }
    for noun, items in by_noun.items():
        for name, item in items.items():
            behaviour = _behaviour(file, item)
            definition = Definition(
                "statement", name, item.text.encode(), range(item.line, item.line + 1), Code
            )
            why_not_run = "disabled" if item.is_disabled else ""
            yield Entry(name, file, [definition], lambda _, found=behaviour: found, noun, why_not_run)  # type: ignore[misc]


def with_renamed_options(finding: Finding, old: bytes, new: bytes) -> Finding:
    """Call a finding `rewritten` if it is about an option of the file's own functions that has a new name."""
    option = finding.old_value if finding.subject == "case" else finding.condition
    if finding.subject not in ("case", "flag") or finding.kind == "unskipped":
        return finding
    before, after = _options_in(old), _options_in(new)
    for gone, come in product(before - after, after - before):
        if option in (gone, come) and _topic(gone) and _topic(gone) == _topic(come):
            return finding._replace(kind="rewritten")
    return finding


@lru_cache(maxsize=4)
def _options_in(text: bytes) -> set[str]:
    """Return the words that a file sets or gives to `cmake_parse_arguments`, among which are its options."""
    commands = _commands(text.decode(errors="replace"))
    if not any(command.name == "cmake_parse_arguments" for command in commands):
        return set()
    declaring = [command for command in commands if command.name in ("set", "cmake_parse_arguments")]
    return {option for command in declaring for word in command.words[1:] for option in word.text.split(";")}


def _topic(option: str) -> set[str]:
    """Return what an option asks for, which is `CACHE` for both `CACHE_ENABLED` and `SKIP_UNLESS_CACHE`."""
    return set(option.replace("SKIP_UNLESS_", "").split("_")) - {"ENABLED", "ALLOW"}


def _behaviour(file: CodeFile, item: _Item) -> Behaviour:
    place = Place(file.path, item.line)
    behaviour = Behaviour(list(item.bounds), list(item.skips))
    is_left_out = negation(any_of(item.conditions or [TRUE]))
    if is_left_out != FALSE:
        behaviour.skips.append(Skip(is_left_out, "build", place))
    if item.commands:
        behaviour.tables.append(Table("command", item.commands, place, noun="command"))
    behaviour.tables.append(Table("target", item.targets, place))
    return behaviour
