"""Pairs each file with its former self."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from tollint.project.discovery import RuleFile

_BOILERPLATE = re.compile(rb"\s*(#|\[|\]|version\b|$)")


class Versions(NamedTuple):
    """At least one is there."""

    old: RuleFile | None
    new: RuleFile | None

    @property
    def latest(self) -> RuleFile:
        return next(file for file in (self.new, self.old) if file)


def pair_files(old: Mapping[Path, RuleFile], new: Mapping[Path, RuleFile]) -> list[Versions]:
    gone = [file for path, file in old.items() if path not in new]
    come = [file for path, file in new.items() if path not in old]
    former = dict(_renames(gone, come))
    pairs = [Versions(old.get(path) or former.get(path), file) for path, file in new.items()]
    return pairs + [Versions(file, None) for file in gone if file not in former.values()]


def _renames(gone: list[RuleFile], come: list[RuleFile]) -> Iterator[tuple[Path, RuleFile]]:
    """Git cannot be asked: the new file may be untracked, and most of a config is the same boilerplate."""
    scored = [
        (_likeness(old, new), old, new)
        for old in gone
        for new in come
        if old.is_tier_file == new.is_tier_file
    ]
    used: set[Path] = set()
    for score, old, new in sorted(scored, key=lambda item: item[0], reverse=True):
        if score >= 0.5 and used.isdisjoint((old.path, new.path)):
            used.update((old.path, new.path))
            yield new.path, old


def _likeness(old: RuleFile, new: RuleFile) -> float:
    same_name = 0.25 * (old.path.name == new.path.name)
    if old.says_the_same_as(new):
        return 2 + same_name
    # The same rules with other values, or the same values under other filters.
    return same_name + max(_overlap(parts(old.content), parts(new.content)) for parts in (_strings, _lines))


def _lines(content: bytes) -> set[bytes]:
    return {b"".join(line.split()) for line in content.splitlines() if not _BOILERPLATE.match(line)}


def _strings(content: bytes) -> set[bytes]:
    """Each with the header above it."""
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
