"""tollint for Python programs. Each function does what the command of its name does, and prints nothing."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypedDict, Unpack, cast

from tollint.commands.resolve import Resolved, Treatment
from tollint.commands.resolve import resolve as _resolve
from tollint.diff.model import Change, Diff, FileDiff
from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.model import Config
from tollint.harness import PLATFORMS, Platform
from tollint.project.changes import diff_of
from tollint.project.checking import Report
from tollint.project.checking import check as _check
from tollint.project.checkout import Options
from tollint.project.comparison import compare_files, compare_revisions
from tollint.project.discovery import usable
from tollint.project.new_findings import check_since
from tollint.project.workspace import Workspace
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Override, Skip, Tolerance, ValidatorOverride

__all__ = [
    "Change",
    "Config",
    "Diff",
    "Fate",
    "FileDiff",
    "Finding",
    "Flags",
    "Grade",
    "Grading",
    "Override",
    "Report",
    "Resolved",
    "Skip",
    "Tolerance",
    "TollintError",
    "Treatment",
    "ValidatorOverride",
    "check",
    "diff",
    "diff_files",
    "load",
    "resolve",
]

StrPath = str | os.PathLike[str]
Paths = StrPath | Iterable[StrPath]


class Flags(TypedDict, total=False):
    """The keywords that stand for the flags of the same names."""

    tests: Paths
    bundles: Paths
    sources: Paths
    test_code: Paths
    arch: str | None
    platform: Platform | None
    settings: StrPath | None


def load(config: StrPath) -> Config:
    """Load a config's rules. Raises `TollintError` if the harness would refuse the file."""
    [path] = _texts([config])
    with _workspace([path], {}) as workspace:
        return cast(Config, usable(workspace.now.file(path, CONFIGS).rules))


def resolve(
    config: StrPath, *, skipped: bool = False, revision: str | None = None, **flags: Unpack[Flags]
) -> Resolved:
    """Return the effective setting of every test on one target, or only of the tests that are skipped
    there.
    """
    [path] = _texts([config])
    with _workspace([path], flags) as workspace:
        return _resolve(workspace.at(revision), path, only_skipped=skipped)


def check(
    paths: Paths = (),
    *,
    since: str | None = None,
    select: str | Iterable[str] = (),
    ignore: str | Iterable[str] = (),
    **flags: Unpack[Flags],
) -> Report:
    """Lint files and folders. A broken config is a finding."""
    given = _texts(paths)
    with _workspace(given, flags, _texts(select), _texts(ignore)) as workspace:
        return _check(workspace, given) if since is None else check_since(workspace, given, since)


def diff(
    revisions: str | None = None,
    paths: Paths = (),
    *,
    staged: bool = False,
    base_tests: Paths = (),
    **flags: Unpack[Flags],
) -> Diff:
    """Tell what a change does to each test. `revisions` is `A`, `A..B` or `A...B`, and by default `HEAD`."""
    given = _texts(paths)
    with _workspace(given, flags) as workspace:
        return diff_of(compare_revisions(workspace, revisions, given, _texts(base_tests), staged=staged))


def diff_files(old: StrPath, new: StrPath, *, base_tests: Paths = (), **flags: Unpack[Flags]) -> Diff:
    """Compare two files as `diff --no-index` does, which needs no git."""
    before, after = _texts([old, new])
    with _workspace([after], flags) as workspace:
        return diff_of(compare_files(workspace, before, after, _texts(base_tests)))


def _texts(values: Paths) -> list[str]:
    several = [values] if isinstance(values, str | os.PathLike) else values
    texts = [os.fspath(value) for value in several]
    if bad := next((text for text in texts if "\0" in text), None):
        raise TollintError(f"{bad!r} holds a NUL character")
    return texts


@contextmanager
def _workspace(
    paths: Sequence[str], flags: Flags, select: Sequence[str] = (), ignore: Sequence[str] = ()
) -> Iterator[Workspace]:
    options = _options(flags)._replace(select=select, ignore=ignore)
    try:
        with Workspace(options, paths) as workspace:
            yield workspace
    except OSError as error:
        raise TollintError(str(error)) from error


def _options(flags: Flags) -> Options:
    if unknown := sorted(flags.keys() - Flags.__optional_keys__):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    arch, platform, settings = flags.get("arch"), flags.get("platform"), flags.get("settings")
    if platform not in (None, *PLATFORMS):
        raise TollintError(f"{platform!r} is no platform", "give linux or windows")
    return Options(
        tests=_texts(flags.get("tests", ())),
        bundles=_texts(flags.get("bundles", ())),
        sources=_texts(flags.get("sources", ())),
        test_code=_texts(flags.get("test_code", ())),
        archs=[] if arch is None else [arch],
        platforms=[platform] if platform else [],
        settings_file=_texts(settings)[0] if settings else None,
    )
