"""Path patterns, as settings hold them: `*`, `?` and `[...]` within one name, and `**` for any depth."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from tollint.tree.base import Tree, absolute


class PathPattern:
    """A path with wildcards, relative to a folder. `base` is the part before the first wildcard."""

    def __init__(self, folder: Path, text: str) -> None:
        self.text = text
        parts = Path(text.replace("\\", "/")).parts
        fixed = 0
        while fixed < len(parts) and not _has_wildcard(parts[fixed]):
            fixed += 1
        self.base = absolute(os.path.normpath(os.path.join(folder, *parts[:fixed])))
        self._rest = parts[fixed:]

    @classmethod
    def literal(cls, path: str | Path) -> "PathPattern":
        """Take a path from the command line as it is, since the shell has expanded its wildcards."""
        pattern = cls(absolute(path), "")
        pattern.text = str(path)
        return pattern

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PathPattern) and (self.base, self._rest) == (other.base, other._rest)

    def __hash__(self) -> int:
        return hash((self.base, self._rest))

    @property
    def is_literal(self) -> bool:
        return not self._rest

    def expand(self, tree: Tree) -> list[Path]:
        """List the files and folders of a tree that the pattern names."""
        if "**" in self._rest:
            found = (self._named_part(path) for path in tree.project_files(self.base, ("",)))
            return sorted({path for path in found if path})
        paths = [self.base]
        for part in self._rest:
            deeper = []
            for path in paths:
                if _has_wildcard(part):
                    deeper += [path / name for name in sorted(tree.children(path)) if _fits(name, part)]
                else:
                    deeper.append(path / part)
            paths = deeper
        return [path for path in paths if tree.exists(path)]

    def covers(self, path: Path) -> bool:
        """Tell whether the pattern names a path or a folder above it. The path need not exist."""
        return self._named_part(path) is not None

    def may_reach(self, folder: Path) -> bool:
        """Tell whether the pattern names a folder, one above it, or perhaps something in it."""
        if not folder.is_relative_to(self.base):
            return True  # it lies around the base, or a link leads to it
        for part, name in zip(self._rest, folder.relative_to(self.base).parts, strict=False):
            if part == "**":
                return True
            if not _fits(name, part):
                return False
        return True

    def missing_submodules(self, tree: Tree) -> dict[Path, str]:
        """Return the commit of each submodule that the pattern may reach and the clone does not hold."""
        missing = tree.missing_submodules(self.base)
        return {folder: commit for folder, commit in missing.items() if self.may_reach(folder)}

    def _named_part(self, path: Path) -> Path | None:
        """Return the shortest start of a path that the pattern names, or None if there is none."""
        depth = len(self.base.parts)
        if path.parts[:depth] != self.base.parts:
            return None
        taken = _taken(self._rest, path.parts[depth:])
        return None if taken is None else Path(*path.parts[: depth + taken])


def _fits(name: str, part: str) -> bool:
    """Tell whether a name matches one part of a pattern. As in a shell, a wildcard skips hidden names."""
    return fnmatchcase(name, part) and (part.startswith(".") or not name.startswith("."))


def _taken(parts: tuple[str, ...], names: tuple[str, ...]) -> int | None:
    """Return the least number of leading names that the parts of a pattern match, or None if they do not."""
    ends = {0}
    for part in parts:
        if part == "**":
            ends = set(range(min(ends), len(names) + 1))
        else:
            ends = {end + 1 for end in ends if end < len(names) and _fits(names[end], part)}
        if not ends:
            return None
    return min(ends)


def _has_wildcard(part: str) -> bool:
    return any(char in part for char in "*?[")
