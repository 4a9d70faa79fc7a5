"""A repository of many libraries, as a stream for `git fast-import`."""

from collections.abc import Iterator, Mapping
from random import Random

_LIBRARIES = 40
_FILES_IN_A_FOLDER = 8
_MOST_DEPTH = 10
_SUFFIXES = {".cpp": 350, ".hpp": 250, ".yaml": 150, ".json": 100, ".txt": 80, ".py": 69, ".toml": 1}
"""Of a thousand files, how many have each. A search for configs must open every TOML file."""


def other_files(rng: Random, count: int) -> dict[str, str]:
    """By path, the text of files that are not tollint's. No two are alike, so git shares no folders."""
    folders = [f"projects/library{number}" for number in range(_LIBRARIES)]
    while len(folders) < count // _FILES_IN_A_FOLDER:
        if (parent := rng.choice(folders)).count("/") < _MOST_DEPTH:
            folders.append(f"{parent}/folder{len(folders)}")
    suffixes = rng.choices(list(_SUFFIXES), list(_SUFFIXES.values()), k=count)
    return {
        f"{folders[number % len(folders)]}/source_file{number}{suffix}": f"number = {number}\n"
        for number, suffix in enumerate(suffixes)
    }


def first_commit(files: Mapping[str, str]) -> Iterator[str]:
    """The lines that commit the files to the branch `main`."""
    yield "commit refs/heads/main\ncommitter Bench <bench@example.org> 0 +0000\ndata 0"
    yield from contents(files)


def contents(files: Mapping[str, str]) -> Iterator[str]:
    """Yield the lines that put some files into a commit."""
    for path, text in sorted(files.items()):
        yield f"M 100644 inline {path}\ndata {len(text.encode())}\n{text}"
