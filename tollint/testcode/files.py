"""Tells which files are test code. The hook asks before it imports anything else, so this stays light."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, NamedTuple

Language = Literal["cpp", "python", "cmake", "yaml"]

_CPP = ".c .cc .cpp .cxx .c++ .cu .hip .h .hh .hpp .hxx .cuh .inl .inc .ipp .tpp"
_LANGUAGES: dict[str, Language] = {".py": "python", ".cmake": "cmake", ".yaml": "yaml", ".yml": "yaml"}
_LANGUAGES |= dict.fromkeys(_CPP.split(), "cpp")
_TEST_WORD = re.compile(
    r"(?:(?<![A-Za-z])(?:[gG]|[uU]nit)?(?:[tT]est|TEST)|(?<=[a-z\d])Test)(?:s|S|ing)?(?![a-z])"
)
_VENDORED = re.compile(
    r"(?i)third[-_]?party|3rd[-_]?party|vendor(ed)?|_vendor|extern(al)?s?|_?deps|node_modules|site-packages|\.?venv"
)


def language_of(path: Path) -> Language | None:
    if path.suffix == ".in":  # a template from which the build makes sources
        return "cpp" if _LANGUAGES.get(Path(path.stem).suffix) == "cpp" else None
    return "cmake" if path.name == "CMakeLists.txt" else _LANGUAGES.get(path.suffix)


class TestCode(NamedTuple):
    """Where a project keeps its test code."""

    roots: Sequence[Path] = ()
    """The folders below which the names of files and folders tell."""
    named: Sequence[Path] = ()
    """The files and folders that are test code whatever they are called."""

    def holds(self, path: Path) -> bool:
        """Tell whether a file is test code in a language that tollint reads."""
        return language_of(path) is not None and self.top_of(path) is not None

    def top_of(self, path: Path) -> Path | None:
        """Return the outermost folder, or else the file, that makes a file test code. None if it is not."""
        for place in self.named:
            if path.is_relative_to(place) and not _is_vendored(path.relative_to(place)):
                return place
        for root in self.roots:
            if path.is_relative_to(root) and not _is_vendored(path.relative_to(root)):
                top = root
                for part in path.relative_to(root).parts:
                    top /= part
                    if part in ("clients", "catch", "conftest.py") or _TEST_WORD.search(part):
                        return top
        return None


def _is_vendored(path: Path) -> bool:
    """Tell whether a file lies in a copy of another project. Among tests, `external` is a topic."""
    for folder in path.parts[:-1]:
        if folder.startswith(".") or (_VENDORED.fullmatch(folder) and not _is_topic(folder, path)):
            return True
    return False


def _is_topic(folder: str, path: Path) -> bool:
    above = path.parts[: path.parts.index(folder)]
    return folder.lower().startswith("extern") and any(_TEST_WORD.search(part) for part in above)
