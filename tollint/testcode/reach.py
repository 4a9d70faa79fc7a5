"""Works out, from names alone, which files and definitions a change to C++ or Python may bear on."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.change import Change
from tollint.testcode.codebase import Codebase
from tollint.testcode.files import language_of
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.python.bytecode import essence_of

_Side = list[tuple[CodeFile, Definition]]

_MOST_USERS = 6
_UNITS = (".cpp", ".cc", ".cu", ".c", ".cxx")
_RUN_BY_THE_FRAMEWORK = re.compile(r"(?i)(set_?up|tear_?down)\w*|__init__|operator\(\)|__call__|pytestmark")


class Reach(NamedTuple):
    """What a change to the files of one language may bear on."""

    old_files: Sequence[CodeFile]
    """The changed files, and then some unchanged ones that use a changed helper."""
    new_files: Sequence[CodeFile]
    has_all_users: bool
    changed: Collection[Definition]
    """The definitions, of either side, that the other side does not have as they are."""
    names: Collection[str]
    """The names of what changed, and of all that uses it."""

    def bears_on(self, definition: Definition) -> bool:
        return definition in self.changed or _mentions(definition, self.names)


def reach_of(change: Change, old: Codebase, new: Codebase, paths: Sequence[Path]) -> Reach:
    old_files, new_files = _files(old, paths), _files(new, paths)
    changed = _changed_definitions(old_files, new_files)
    users = _users(change, old_files, new_files, changed)
    imports = _changed_imports(old_files, new_files)
    old_files += _files(old, users[:_MOST_USERS])
    new_files += _files(new, users[:_MOST_USERS])

    names = imports.union(*map(_names_of, changed))
    definitions = [definition for _, definition in _definitions([*old_files, *new_files])]
    more = set(names)
    while more:
        using = [definition for definition in definitions if _mentions(definition, more)]
        more = set().union(*map(_names_of, using)) - names
        names |= more
    return Reach(old_files, new_files, len(users) <= _MOST_USERS, changed, names)


def _files(side: Codebase, paths: Iterable[Path]) -> list[CodeFile]:
    return list(filter(None, map(side.file, paths)))


def _definitions(files: Iterable[CodeFile]) -> Iterator[tuple[CodeFile, Definition]]:
    for file in files:
        for definition in file.module.every_definition():
            yield file, definition


def _changed_definitions(old: Sequence[CodeFile], new: Sequence[CodeFile]) -> set[Definition]:
    """Return the definitions that only one side has. In Python, another layout makes no other definition."""
    sides = _unmatched([list(_definitions(old)), list(_definitions(new))], lambda _, found: found.text)
    if all(language_of(file.path) == "python" for file in new):
        sides = _unmatched(sides, essence_of)
    return {definition for side in sides for _, definition in side}


def _unmatched(sides: Sequence[_Side], content: Callable[[CodeFile, Definition], Hashable]) -> list[_Side]:
    """Leave out of two sides the definitions that both have with the same name and content."""
    places = [{_place_of(*found) for found in side} for side in sides]
    shared = places[0] & places[1]

    def key(file: CodeFile, definition: Definition) -> Hashable:
        place = _place_of(file, definition)
        return place, place in shared and content(file, definition)

    keys = [[key(*found) for found in side] for side in sides]
    before, after = map(Counter, keys)
    return [
        [found for found, own in zip(side, own_keys, strict=True) if before[own] != after[own]]
        for side, own_keys in zip(sides, keys, strict=True)
    ]


def _place_of(file: CodeFile, definition: Definition) -> Hashable:
    return file.path, definition.full_name, definition.condition


def _changed_imports(old: Sequence[CodeFile], new: Sequence[CodeFile]) -> set[str]:
    before = {file.path: file.module.imports for file in old}
    names: set[str] = set()
    for file in new:
        differing = before.get(file.path, file.module.imports).items() ^ file.module.imports.items()
        names.update(name for name, _ in differing)
    return names


def _names_of(definition: Definition) -> set[str]:
    """Return the names by which a definition is used, unless it cannot bear on a check.

    Some members are used through their class.
    """
    if definition.is_a_macro_call or _only_makes_data(definition):
        return set()
    is_implicit = definition.name == definition.owner or _RUN_BY_THE_FRAMEWORK.fullmatch(definition.name)
    return {definition.owner if is_implicit and definition.owner else definition.name}


def _only_makes_data(definition: Definition) -> bool:
    if definition.kind != "function" or not vocabulary.makes_data(definition.name):
        return False
    return not any(vocabulary.is_tolerance(word) or vocabulary.is_skip(word) for word in definition.words)


def _mentions(definition: Definition, names: Collection[str]) -> bool:
    is_quick_to_rule_out = len(names) < 5 and not definition.condition.args
    if is_quick_to_rule_out and not any(name.encode() in definition.text for name in names):
        return False
    return not definition.words.isdisjoint(names)


def _users(
    change: Change, old: Sequence[CodeFile], new: Sequence[CodeFile], changed: Collection[Definition]
) -> list[Path]:
    """List unchanged files that use a changed helper of a header or a module. It stops once it has enough."""
    shared = {file.path for file in new if file.path.suffix not in _UNITS and not _has_tests(file)}
    kept = {(file.path, definition.full_name) for file, definition in _definitions(new)}
    names: dict[CodeFile, set[str]] = defaultdict(set)
    for file, definition in _definitions(old):
        is_edited = definition in changed and (file.path, definition.full_name) in kept
        if file.path in shared and is_edited and _names_of(definition):
            names[file].add(definition.owner or definition.name)

    users: dict[Path, None] = {}
    for file, own in names.items():
        if len(users) > _MOST_USERS:
            break
        for user in change.users_of(_with_their_users(file, own), file.path):
            if user not in change.texts and language_of(user) == language_of(file.path):
                users[user] = None
    return list(users)


def _has_tests(file: CodeFile) -> bool:
    for definition in file.module.every_definition():
        is_python_s = file.path.suffix == ".py" and definition.name.startswith("test")
        if definition.kind == "function" and (definition.is_a_macro_call or is_python_s):
            return True
    return False


def _with_their_users(file: CodeFile, names: set[str]) -> set[str]:
    """Add to some names those of the definitions in the same file that use them."""
    own = [definition for definition in file.module.every_definition() if not definition.is_a_macro_call]
    more = names
    while more:
        more = {definition.owner or definition.name for definition in own if _mentions(definition, more)}
        more -= names
        names = names | more
    return names
