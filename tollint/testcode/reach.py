"""Works out, from names alone, which files and definitions a change to C++ or Python may bear on."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import NamedTuple

from tollint.testcode import vocabulary
from tollint.testcode.change import Change
from tollint.testcode.codebase import Codebase
from tollint.testcode.files import language_of
from tollint.testcode.program import CodeFile, Definition
from tollint.testcode.python.bytecode import essence_of

_Versions = list[tuple[CodeFile, Definition]]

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
    aliases = [alias for file in (*old_files, *new_files) for alias in file.module.imports.items()]
    more = set(names)
    while more:
        using = [definition for definition in definitions if _mentions(definition, more)]
        renamed = {alias for alias, source in aliases if source.rpartition(".")[2] in more}
        more = renamed.union(*map(_names_of, using)) - names
        names |= more
    return Reach(old_files, new_files, len(users) <= _MOST_USERS, changed, names)


def _files(side: Codebase, paths: Iterable[Path]) -> list[CodeFile]:
    return list(filter(None, map(side.file, paths)))


def _definitions(files: Iterable[CodeFile]) -> Iterator[tuple[CodeFile, Definition]]:
    for file in files:
        for definition in file.module.every_definition():
            yield file, definition


def _changed_definitions(old: Sequence[CodeFile], new: Sequence[CodeFile]) -> set[Definition]:
    """Return the definitions that only one side has."""
    by_name: dict[Hashable, tuple[_Versions, _Versions]] = defaultdict(lambda: ([], []))
    for side, files in enumerate((old, new)):
        for file, definition in _definitions(files):
            by_name[file.path, definition.full_name, definition.condition][side].append((file, definition))
    return {definition for before, after in by_name.values() for definition in _differing(before, after)}


def _differing(before: _Versions, after: _Versions) -> list[Definition]:
    """List the definitions of one name that changed. In Python, order counts and layout does not."""
    both = [definition for _, definition in (*before, *after)]
    old_texts, new_texts = ([definition.text for _, definition in side] for side in (before, after))
    if old_texts == new_texts:
        return []
    if before and after and both[0].name and language_of(before[0][0].path) == "python":
        return [] if list(starmap(essence_of, before)) == list(starmap(essence_of, after)) else both
    old_counts, new_counts = Counter(old_texts), Counter(new_texts)
    return [definition for definition in both if old_counts[definition.text] != new_counts[definition.text]]


def _changed_imports(old: Sequence[CodeFile], new: Sequence[CodeFile]) -> set[str]:
    """Return the names that a file may now import from elsewhere. After `import *`, that is any name."""
    before = {file.path: file.module for file in old}
    names: set[str] = set()
    for file in new:
        was, now = before.get(file.path, file.module), file.module
        names.update(name for name, _ in was.imports.items() ^ now.imports.items())
        if was.star_imports != now.star_imports:
            names.update(word for definition in now.every_definition() for word in definition.words)
    return names


def _names_of(definition: Definition) -> set[str]:
    """Return the names by which a definition is used, unless it cannot bear on a check.

    Some members are used through their class.
    """
    if definition.is_a_macro_call or _only_makes_data(definition):
        return set()
    is_implicit = definition.name == definition.owner or _RUN_BY_THE_FRAMEWORK.fullmatch(definition.name)
    if definition.owner and not is_implicit and _may_set_up_a_base(definition):
        return {definition.owner, definition.name}
    return {definition.owner if is_implicit and definition.owner else definition.name}


def _may_set_up_a_base(member: Definition) -> bool:
    """Tell whether a member is a bound, a list of cases or a switch, which a base elsewhere may read."""
    is_telling = vocabulary.is_tolerance(member.name) or vocabulary.is_skip(member.name)
    is_a_switch = member.text.endswith((b"True", b"False"))
    return is_telling or (member.kind == "variable" and (is_a_switch or vocabulary.lists_cases(member.name)))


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
