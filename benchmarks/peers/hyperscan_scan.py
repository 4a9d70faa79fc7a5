"""Compiles globs of literals and stars with Hyperscan, and scans names. Takes a file of each.

Prints the number of matches, and the seconds for compiling and scanning, without start-up and reading.
"""

import re
import sys
import time
from pathlib import Path

import hyperscan  # type: ignore[import-not-found, unused-ignore]


def as_regex(glob: bytes) -> bytes:
    """A star at an end is left out, which Hyperscan likes better than `.*`."""
    middle = b".*".join(map(re.escape, glob.strip(b"*").split(b"*"))) or b"^."
    return b"^" * (not glob.startswith(b"*")) + middle + b"$" * (not glob.endswith(b"*"))


def main() -> None:
    globs, names = (Path(path).read_bytes().split() for path in sys.argv[1:])
    found: list[int] = []
    start = time.perf_counter()
    database = hyperscan.Database()
    database.compile(
        list(map(as_regex, globs)),
        ids=list(range(len(globs))),
        flags=hyperscan.HS_FLAG_SINGLEMATCH | hyperscan.HS_FLAG_DOTALL,
    )

    def note(glob: int, start: int, end: int, flags: int, context: object) -> None:
        found.append(glob)

    for name in names:
        database.scan(name, note)
    print(len(found), time.perf_counter() - start)


main()
