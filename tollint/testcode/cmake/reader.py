"""Reads the tests and the test sources of a CMake file, and the conditions and flags that switch them off."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from tollint.testcode import terms, vocabulary
from tollint.testcode.cmake.syntax import (
    OFF,
    ON,
    VARIABLE,
    Command,
    UnreadableError,
    Word,
    end_of,
    parse_condition,
)
from tollint.testcode.files import language_of
from tollint.testcode.findings import Place, SkipWay
from tollint.testcode.model import Behaviour, Check, Entry, Row, Skip, Table
from tollint.testcode.program import Code, CodeFile, Definition
from tollint.testcode.terms import FALSE, TRUE, Term, all_of, any_of, negation
from tollint.testcode.tracing.bounds import bounds_of_option

_WEAKENS = re.compile(
    r"(?i)disabl|skip|exclude|xfail|will_fail|(?<![a-z])no[-_](?:verif|valid|check)|(?:verif\w*|validate)=0"
)
_FILTER = re.compile(r"(?:--gtest_filter|GTEST_FILTER)=[^-]*-")
_NUMBER = re.compile(r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?", re.ASCII)
_ENABLES = re.compile(r"[A-Z\d_]+_ENABLED|ALLOW_\w+")
_NOT_A_TEST = re.compile(
    r"set_|get_|enable_|target_|find_|include|.*_(?:properties|flags?|options|dependenc\w+|link\w*)$"
)
_MOST_COMMANDS = 50_000
_MOST_WORDS = 2_000


class Sources(NamedTuple):
    """What is known about the sources that a CMake file names."""

    has_tests: Callable[[Path], bool]
    """Tells whether a source has tests on both sides. The C++ reader reports those that go."""
    is_no_test: Callable[[Path], bool]
    """Tells whether a file is a C++ source that has tests on neither side."""


class _Item:
    """A test, a source, or the file as a whole, with all that the file says about it."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.text = ""
        self.is_disabled = False
        self.conditions: list[Term] = []
        self.skips: list[Skip] = []
        self.checks: list[Check] = []
        self.commands: list[Row] = []
        self.targets: list[Row] = []


class _Reader:
    """Goes through a file's commands in order. A `foreach` over known words is taken for each of them."""

    def __init__(self, file: CodeFile, sources: Sources, switches: Mapping[str, Word]) -> None:
        self._file = file
        self._has_tests, self._is_no_test = sources
        self._switches = {
            name: (TRUE if value.is_on else FALSE).through(self._edits(value.line))
            for name, value in switches.items()
        }
        self._variables: dict[str, list[Word]] = {}
        self._path: list[Term] = []
        self._left: list[Term] = []
        """The conditions under which a `return` or a `continue` was taken."""
        self._function = ""
        self._steps = 0
        self.tests: dict[str, _Item] = {}
        self.sources: dict[str, _Item] = {}
        self.whole = _Item(1)
        self.checks_of_any_test: list[Check] = []
        """The checks that are given to tests whose names are unknown."""

    def _edits(self, *lines: int) -> tuple[Place, ...]:
        return tuple(
            Place(self._file.path, line) for line in dict.fromkeys(lines) if line in self._file.edited
        )

    @property
    def _guard(self) -> Term:
        return all_of([*self._path, *map(negation, self._left)])

    def take(self, commands: Sequence[Command]) -> None:
        earlier: list[list[Term]] = []
        """For each open `if`, the conditions of its arms so far."""
        position = 0
        while position < len(commands):
            command = commands[position]
            self._steps += 1
            if self._steps > _MOST_COMMANDS:
                raise UnreadableError(command.line)
            if command.name in ("foreach", "function", "macro"):
                end = end_of(commands, position)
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

    def _take_block(self, head: Command, body: Sequence[Command]) -> None:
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
            for value in values or [Word(f"${{{name.text}}}", head.line)]:
                self._variables[name.text] = [value._replace(condition=TRUE)]
                self._path.append(value.condition)
                self.take(body)
                self._path.pop()
                del self._left[left:]
        del self._left[left:]

    def _expanded(self, words: Sequence[Word]) -> list[Word]:
        """Put the words of each known variable in its place."""
        found: list[Word] = []
        for word in words:
            whole = VARIABLE.fullmatch(word.text)
            if whole and whole[1] in self._variables:
                found += self._variables[whole[1]]
                continue
            names = [name for name in VARIABLE.findall(word.text) if len(self._variables.get(name, ())) == 1]
            text, line = word.text, word.line
            for name in names:
                [value] = self._variables[name]
                text = text.replace(f"${{{name}}}", value.text)[:_MOST_WORDS]
                line = value.line if value.line in self._file.edited else line
            found.append(Word(text, line))
        return found[:_MOST_WORDS]

    def _take_command(self, command: Command) -> None:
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
        elif command.name.endswith("_definitions") and command.name != "remove_definitions":
            self._definitions(command)
        elif texts and vocabulary.names_a_test(command.name) and not _NOT_A_TEST.match(command.name):
            self._test(command)
            return
        self._sources(command)

    def _set(self, name: str, words: Sequence[Word], *, replaces: bool) -> None:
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
                if word.text.upper() not in (*OFF, *ON, "PARENT_SCOPE") and "$" not in word.text:
                    self._flag(self.whole, "skip", word, f"{word.text} is in {name}")

    def _flag(self, item: _Item, how: SkipWay, word: Word, saying: str) -> None:
        condition = all_of(
            [self._guard, word.condition, terms.unknown(saying).through(self._edits(word.line))]
        )
        item.skips.append(Skip(condition, how, Place(self._file.path, word.line), self._edits(word.line)))

    def _test_named(self, text: str) -> str:
        """Name a test. Each function's `${NAME}` stands for other tests, so it goes by its function too."""
        return f"{text} in {self._function}" if self._function and "${" in text else text

    def _properties(self, words: Sequence[Word]) -> None:
        """Take `set_tests_properties`, or `set_property(TEST ...)`, which may give several values."""
        start = next((at for at, word in enumerate(words) if word.text.startswith("PROPERT")), len(words))
        names = [self._test_named(word.text) for word in words[:start] if word.text not in ("TEST", "APPEND")]
        given = words[start + 1 :]
        if given and words[start].text == "PROPERTY":
            given = [word for value in given[1:] for word in (given[0], value)]
        key = None
        for word in given:  # a variable may stand for several values, so keys are told by their capitals
            if key is None:
                key = word if word.text.isupper() else None
                continue
            for name in names:
                self._property(name, key, word)
            key = None

    def _property(self, test: str, key: Word, value: Word) -> None:
        item, is_known = self.tests.get(test, self.whole), test in self.tests
        values = [value._replace(text=text) for text in value.text.split(";")]
        is_sure = is_known and self._guard == TRUE and "$" not in value.text
        if key.text == "DISABLED" and value.is_on and is_sure:
            item.is_disabled = True
        elif key.text == "ENVIRONMENT":
            for flag in _flags_among([setting for setting in values if _FILTER.match(setting.text)]):
                self._flag(item, "flag", flag, flag.text)
            item.checks += self._bounds(values) if is_known else ()
        elif key.text in ("FAIL_REGULAR_EXPRESSION", "PASS_REGULAR_EXPRESSION"):
            (item.checks if is_known else self.checks_of_any_test).extend(self._checks_of_output(key, value))
        elif key.text.isupper() and _WEAKENS.search(key.text) and value.is_on:
            saying = f"{key.text} {value.text}"
            self._flag(item, "flag", key, saying if is_known else f"{test} has {saying}")

    def _checks_of_output(self, key: Word, value: Word) -> list[Check]:
        """List a check for each pattern that fails a test. Of those that pass it, any one will do."""
        place, edits = Place(self._file.path, value.line), self._edits(value.line)
        patterns = [
            terms.keyword(key.text, terms.string(text)).saying(f'{key.text} "{text}"')
            for text in re.split("[;|]", value.text)
        ]
        checks = [Check("plain", [pattern], {}, pattern, place, edits=edits) for pattern in patterns]
        return checks if key.text.startswith("FAIL") else [checks[0]._replace(alternatives=patterns[1:])]

    def _definitions(self, command: Command) -> None:
        """Take the macros that are defined for the compiler, which may set a tolerance or skip tests."""
        words = self._expanded(command.words)
        # These may be for a new test, so only one that both sides have is compared.
        self.whole.checks += (
            check._replace(sort="named", is_incidental=True) for check in self._bounds(words)
        )
        item = self.tests.get(words[0].text) if command.name.startswith("target_") and words else self.whole
        for word in words[command.name.startswith("target_") :]:
            name, has_a_value, value = word.text.removeprefix("-D").partition("=")
            is_about_tests = vocabulary.is_skip(name) or name.upper().endswith(("TEST", "TESTS"))
            is_on = not has_a_value or (word._replace(text=value).is_on and "$" not in value)
            if item and is_about_tests and _WEAKENS.search(name) and is_on:
                self._flag(item, "flag", word, name)

    def _test(self, command: Command) -> None:
        words = self._expanded(command.words)
        texts = [word.text for word in words]
        at = texts.index("NAME") + 1 if "NAME" in texts[:-1] else 0
        if not words:
            return
        item = self.tests.setdefault(self._test_named(texts[at]), _Item(words[at].line))
        item.conditions.append(self._guard)
        item.text += " ".join(texts)
        self._sources(command._replace(words=[word for word in command.words if word.text != texts[at]]))
        parts: list[list[Word]] = [[]]
        for word in words[at + 1 :]:
            parts += [[]] if word.text == "COMMAND" else []
            parts[-1].append(word)
        for name, value in list(pairwise(parts[0])):
            if name.text == "TEST_FILTER":
                parts[0].append(value._replace(text=f"--gtest_filter={value.text}"))
        item.checks += self._bounds(parts[0])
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
            item.checks += self._checks_of_command(head, part)

    def _checks_of_command(self, head: Word, words: Sequence[Word]) -> Iterator[Check]:
        """Yield a check for a command, so that one which gains a tolerance is told from a new one."""
        operands, place = [terms.name(word.text) for word in words], Place(self._file.path, head.line)
        bare = Check("named", operands, {}, terms.name(head.text), place, edits=self._edits(head.line))
        for check in list(self._bounds(words)) or [bare]:
            yield check._replace(sort="named", written=bare.written, is_incidental=True)

    def _bounds(self, words: Sequence[Word]) -> Iterator[Check]:
        """Yield the tolerances among some words, such as `--atol 1e-3` and `TOLERANCE=80`."""
        for position, name, (*earlier, last) in _options_with_numbers(words):
            value = self._number(last)
            for other in earlier:
                value = terms.choice(other.condition, self._number(other), value)
            if bounds := bounds_of_option(name, value):
                before = [terms.name(word.text) for word in words[:position]]
                place, edits = Place(self._file.path, last.line), self._edits(words[position].line)
                yield Check("setting", before, bounds, terms.name(name), place, edits=edits)

    def _number(self, word: Word) -> Term:
        return terms.number(float(word.text)).through(self._edits(word.line)).saying(word.text)

    def _value(self, word: Word) -> Term:
        return terms.name(word.text).through(self._edits(word.line))

    def _sources(self, command: Command) -> None:
        for word in command.words[:1] if command.name == "add_subdirectory" else command.words:
            text = (
                self._expanded([word])[0].text
                if "$" in word.text and not VARIABLE.fullmatch(word.text)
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

    def _condition(self, command: Command) -> Term:
        texts = [word.text for word in command.words]
        lines = [command.line, *(word.line for word in command.words)]
        return (
            parse_condition(self._switches, texts)
            .through(self._edits(*lines))
            .saying(" ".join(texts).replace("( ", "(").replace(" )", ")"))
        )


def _without_folder(path: str) -> str:
    return re.sub(r"^\$\{\w+\}/", "", path)


def _options_with_numbers(words: Sequence[Word]) -> Iterator[tuple[int, str, list[Word]]]:
    """Yield the position, the name and the number of each option such as `--a 1`, `--a=1` or `-DA=1`.

    A variable that is set under conditions gives several numbers.
    """
    for position, word in enumerate(words):
        name, is_joined, text = word.text.partition("=")
        is_apart = not is_joined and name.startswith("-")
        given = words[position + 1 :] if is_apart else [word._replace(text=text.removesuffix("f"))]
        numbers = list(takewhile(lambda value: _NUMBER.fullmatch(value.text), given))
        if numbers:
            yield position, re.sub("^-D(?=[A-Z])|^-+", "", name), numbers


def _is_flag(word: Word) -> bool:
    return bool(_WEAKENS.search(word.text)) or bool(_FILTER.match(word.text))


def _flags_among(words: Sequence[Word]) -> Iterator[Word]:
    """Yield the words that skip or weaken something. Each pattern that a filter leaves out counts as one."""
    for word in filter(_is_flag, words):
        if word.text.startswith(("--gtest_filter=", "GTEST_FILTER=")):
            patterns = word.text.partition("=")[2].partition("-")[2].split(":")
            yield from (word._replace(text=f"--gtest_filter=-{pattern}") for pattern in patterns if pattern)
        else:
            yield word


def entries_in(
    file: CodeFile,
    commands: Sequence[Command],
    shown_path: str,
    sources: Sources,
    switches: Mapping[str, Word],
) -> Iterator[Entry]:
    """Yield a file's tests, its sources that have tests, and an entry for its lists of skipped tests."""
    reader = _Reader(file, sources, switches)
    reader.take(commands)
    for test in reader.tests.values():
        test.checks += reader.checks_of_any_test
    by_noun: dict[Literal["test", "source", "script"], dict[str, _Item]] = defaultdict(dict)
    by_noun["test"], by_noun["script"] = reader.tests, {shown_path: reader.whole}
    by_noun["source"] = {
        name: item for name, item in reader.sources.items() if sources.has_tests(file.path.parent / name)
    }
    for noun, items in by_noun.items():
        for name, item in items.items():
            behaviour = _behaviour(file, item)
            definition = Definition(
                "statement", name, item.text.encode(), range(item.line, item.line + 1), Code
            )
            why_not_run = "disabled" if item.is_disabled else ""
            yield Entry(name, file, [definition], lambda _, found=behaviour: found, noun, why_not_run)  # type: ignore[misc]


def _behaviour(file: CodeFile, item: _Item) -> Behaviour:
    place = Place(file.path, item.line)
    behaviour = Behaviour(list(item.checks), list(item.skips))
    is_left_out = negation(any_of(item.conditions or [TRUE]))
    if is_left_out != FALSE:
        behaviour.skips.append(Skip(is_left_out, "build", place))
    if item.commands:
        behaviour.tables.append(Table("command", item.commands, place, noun="command"))
    behaviour.tables.append(Table("target", item.targets, place))
    return behaviour
