"""Pairs each rule file with its former self, and follows folders that moved."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path

from tollint.project.discovery import RuleFile
from tollint.project.versions import Versions
from tollint.tree.base import Tree

_BOILERPLATE = re.compile(rb"\s*(#|\[|\]|version\b|$)")


def pair_files(old: Mapping[Path, RuleFile], new: Mapping[Path, RuleFile]) -> list[Versions]:
    """Pair each new rule file with its former self, by its path or else by its likeness.

    Git cannot be asked: the new file may be untracked, and most of a config is the same boilerplate.
    """
    gone = {path: file for path, file in old.items() if path not in new}
    come = {path: file for path, file in new.items() if path not in old}
    former: dict[Path, RuleFile] = {}
    for candidates in (_by_path, _by_likeness):
        if not (gone and come):
            break
        for was, now in candidates(gone, come):
            if was in gone and now in come:
                former[now] = gone.pop(was)
                del come[now]
    pairs = [Versions(old.get(path) or former.get(path), file) for path, file in new.items()]
    return pairs + [Versions(file, None) for file in gone.values()]


def _by_path(gone: Mapping[Path, RuleFile], come: Mapping[Path, RuleFile]) -> Iterator[tuple[Path, Path]]:
    """Yield the old and the new path of files whose paths have an ending that no other file has."""
    for depth in range(max(len(path.parts) for path in gone), 0, -1):
        olds, news = _by_ending(gone, depth), _by_ending(come, depth)
        yield from ((olds[ending], now) for ending, now in news.items() if ending in olds)


def _by_ending(paths: Collection[Path], depth: int) -> dict[tuple[str, ...], Path]:
    counts = Counter(path.parts[-depth:] for path in paths)
    return {path.parts[-depth:]: path for path in paths if counts[path.parts[-depth:]] == 1}


def _by_likeness(gone: Mapping[Path, RuleFile], come: Mapping[Path, RuleFile]) -> list[tuple[Path, Path]]:
    """Return pairs of an old and a new path that may be one file, the likeliest first.

    Two files are alike if they have the same name, or share at least half of their strings or lines.
    """
    from rapidfuzz.distance import Indel

    shared = len(os.path.commonpath([*gone, *come]))
    parts = {
        file: (_strings(file.content), _lines(file.content)) for file in [*gone.values(), *come.values()]
    }

    def likeness(old: RuleFile, new: RuleFile) -> float:
        content = 1.01 if old.content == new.content else max(map(_overlap, parts[old], parts[new]))
        if old.path.name != new.path.name:
            return content
        return 2 + content / 4 + Indel.normalized_similarity(str(old.path)[shared:], str(new.path)[shared:])

    scores = {
        (old.path, new.path): likeness(old, new)
        for old, new in product(gone.values(), come.values())
        if old.format is new.format
    }
    return sorted((pair for pair in scores if scores[pair] >= 0.5), key=scores.__getitem__, reverse=True)


def other_end(path: Path, tree: Tree, only_there: Sequence[Path]) -> Path | None:
    """Return where a file or folder of `tree` has moved in another tree, or None.

    `only_there` lists the files that only the other tree has.
    """
    if not only_there:
        return None
    tails = {file.relative_to(path).parts for file in tree.files(path, ("",))} or {(path.name,)}
    depths = {len(tail) for tail in tails}
    votes = Counter(
        file.parents[depth - 1] if tree.is_folder(path) else file
        for file in only_there
        for depth in depths
        if file.parts[-depth:] in tails
    )
    return next((place for place, shared in votes.most_common(1) if 2 * shared >= len(tails)), None)


def _lines(content: bytes) -> set[bytes]:
    return {b"".join(line.split()) for line in content.splitlines() if not _BOILERPLATE.match(line)}


def _strings(content: bytes) -> set[bytes]:
    """List the strings of a file, each with the header above it."""
    found: set[bytes] = set()
    header = b""
    for line in map(bytes.strip, content.splitlines()):
        if line.startswith(b"[["):
            header = line
        elif not line.startswith(b"#"):
            found.update(header + text for text in re.findall(rb"""["']([^"']*)["']""", line))
    return found


def _overlap(before: set[bytes], after: set[bytes]) -> float:
    return 2 * len(before & after) / (len(before) + len(after) or 1)
