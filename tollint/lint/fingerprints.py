"""Findings as a hosting site wants them: by path from the repository's root, and with a lasting identity."""

import hashlib
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tollint.findings import Finding
from tollint.tree.base import absolute


class Placed(NamedTuple):
    """A finding with its path from the repository's root and its fingerprint."""

    finding: Finding
    path: str
    """Absolute for a file outside the root."""
    fingerprint: str
    """Unique in a run, and the same after lines have moved or the message has changed."""


def place(findings: Iterable[Finding], root: Path | None) -> Iterator[Placed]:
    """Yield each finding with its path and fingerprint. Without a root, paths start at the current folder."""
    top = root or absolute(".")

    @cache
    def from_root(file: Path) -> str:
        # A site can show the lines only of the file itself, not of a link to it.
        inside = next((path for path in (file.resolve(), file) if path.is_relative_to(top)), None)
        return (inside.relative_to(top) if inside else file).as_posix()

    seen: Counter[str] = Counter()
    for finding in findings:
        path = from_root(finding.file or absolute(finding.path))
        # A finding about one filter stays the same finding when its entry gains another.
        entry = sorted(finding.entry) if finding.filter is None else []
        identity = json.dumps([path, finding.check, finding.subject, entry])
        seen[identity] += 1
        yield Placed(finding, path, hashlib.sha256(f"{identity}{seen[identity]}".encode()).hexdigest()[:32])
