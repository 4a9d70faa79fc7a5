"""What an instantiation says besides its prefix: the types of a typed test, and any name generator."""

import re
from collections.abc import Mapping
from itertools import chain
from pathlib import Path

from tollint.names.cpp.bodies import definitions, words_of_test
from tollint.names.cpp.googletest import PRIMITIVES, Declaration
from tollint.names.cpp.preprocessor import UNIT_SUFFIXES
from tollint.names.cpp.source import SourceFile
from tollint.names.cpp.words import Words, divided, end_of_group, joined
from tollint.unknown_keys import UnknownKey

_MOST_ALIASES = 4


def unread_instances(test: Declaration, files: Mapping[Path, SourceFile]) -> dict[str, UnknownKey]:
    found = {}
    for (path, offset), is_typed, arguments in test.instances:
        marked = files[path].marked
        written = marked.spelled(words_of_test(marked.code, offset))
        if written[0] in PRIMITIVES:  # as it is written, it still has its literals and all its arguments
            skipped = 2 if written[0].startswith("INSTANTIATE") else 1
            parts = divided(written[2 : end_of_group(written, 1) - 1], ",", angles=True)[skipped:]
        else:
            parts = divided([word for one in arguments for word in (*one, ",")], ",", angles=True)
        if generator := [word for part in parts[1:] for word in part]:
            found["name generator"] = UnknownKey(
                joined("Suite" if one == test.suite else one for one in generator)
            )
        for one in _types(parts[0], path, files) if is_typed and parts else ():
            name = re.sub(r"\w*::", "", joined(one))
            found[f"types[{name}]"] = UnknownKey(name, risk=-1)
    return found


def _types(words: Words, path: Path, files: Mapping[Path, SourceFile]) -> list[Words]:
    """Follow aliases to a list of types. What is no such list counts as one type."""
    for _ in range(_MOST_ALIASES):
        if not words or "<" in words:
            break
        words = _aliased(words[-1], path, files) or words
    if "Types" in words and words[-1] == ">":
        return divided(words[words.index("Types") + 2 : -1], ",", angles=True)
    return [words]


def _aliased(name: str, path: Path, files: Mapping[Path, SourceFile]) -> Words:
    headers = (file for other, file in files.items() if not other.name.endswith(UNIT_SUFFIXES))
    for file in chain([files[path]], headers):
        for one in definitions(file) if file.mentions([name]) else ():
            if one.name == name and one.is_macro:
                return one.words
            if one.name == name and not one.member and "using" in one.words:
                return divided(one.words, "=")[-1]
            if one.name == name and not one.member and "typedef" in one.words:
                return one.words[one.words.index("typedef") + 1 : -1]
    return ()
