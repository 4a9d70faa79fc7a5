"""Reads files of results. The content tells the format, and a run that is in two files counts once."""

import hashlib
import io
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, dropwhile
from typing import cast

from tollint.errors import TollintError
from tollint.googletest.decoding import GZIP_ERRORS, decoded, form_of
from tollint.googletest.errors import CTestReportError, ForeignXmlError, OverLimitError, damaged
from tollint.harness import arch_of
from tollint.progress import track
from tollint.tuning.results.model import Results, Runs, Setup
from tollint.tuning.results.reports import read_json, read_xml
from tollint.tuning.results.tally import HOW_TO_SAVE, Contents, no_results
from tollint.tuning.results.text_log import read_text

_READERS = {"text": read_text, "json": read_json, "xml": read_xml}

_Mark = tuple[str | None, int]
"""The device and the fingerprint of a run."""


def read_results(paths: Sequence[str]) -> Results:
    """Return the results in some logs and reports. `-` is standard input."""
    by_digest: dict[bytes, Contents] = {}
    for path in track(list(dict.fromkeys(paths)), "Reading results"):
        digest = hashlib.sha1(usedforsecurity=False)
        contents = _read(path, digest.update)
        by_digest.setdefault(digest.digest(), contents)
    files = list(by_digest.values())
    repeats = _repeated_reports(files)
    runs = []
    remarks = []
    for file in files:
        if file not in repeats:
            runs += [tally.runs for tally in file.ledger]
        remarks += [f"{file.log}: {remark}" for remark in file.remarks]
    return Results(_counted_once(runs), remarks)


def _read(path: str, see: Callable[[bytes], None]) -> Contents:
    """Return what one file holds. `see` is called with each piece of its text."""
    log = "standard input" if path == "-" else path
    try:
        pieces = dropwhile(lambda piece: not piece.strip(), _shown_to(see, _pieces(path)))
        start = next(pieces, "")
        if not start:
            raise no_results("the file is empty")
        contents = Contents(log, form_of(start.lstrip()))
        _READERS[contents.form](chain([start], pieces), contents)
    except TollintError as error:
        raise _refusal_of(log, error) from None
    return contents


def _refusal_of(log: str, error: TollintError) -> TollintError:
    """Return an error with the name of the file, and with the advice that fits a file of results."""
    if isinstance(error, OverLimitError):
        error = TollintError(f"over the limit for test results: {error.message}", "run fewer tests at a time")
    elif isinstance(error, CTestReportError):
        error = no_results(f"{error.message} gives CTest's tests, not GoogleTest's")
    elif isinstance(error, ForeignXmlError):
        error = no_results(error.message)
    return TollintError(f"{log}: {error.message}", error.hint or HOW_TO_SAVE)


def _pieces(path: str) -> Iterator[str]:
    try:
        if path != "-":
            with open(path, "rb") as file:
                yield from decoded(file)
        elif sys.stdin:
            yield from decoded(cast(io.BufferedIOBase, sys.stdin.buffer))
    except GZIP_ERRORS as error:
        raise damaged("gzip data", error) from None
    except OSError as error:
        raise TollintError(
            f"the file cannot be read: {error.strerror}",
            "give the path of each log or report, not of a folder",
        ) from None


def _shown_to(see: Callable[[bytes], None], pieces: Iterable[str]) -> Iterator[str]:
    for piece in pieces:
        see(piece.encode())
        yield piece


def _counted_once(every: list[Runs]) -> list[Runs]:
    """Return the runs without those that two text logs both hold. The fuller copy stays."""
    kept: list[Runs] = []
    for runs in sorted(every, key=lambda runs: _identity(runs.setup).count(None)):
        unseen = Counter(runs.stamps)
        for other in kept:
            if other.setup.log != runs.setup.log and _may_be_copy(runs.setup, other.setup):
                unseen -= Counter(other.stamps)
        if unseen or not runs.stamps:
            runs.count = max(0, runs.count - len(runs.stamps) + unseen.total())
            runs.stamps = list(unseen.elements())
            kept.append(runs)
    kept_ids = set(map(id, kept))
    return [runs for runs in every if id(runs) in kept_ids]


def _identity(setup: Setup) -> tuple[object, ...]:
    """Return the fields of a setup on which two copies of one run must agree."""
    return (
        setup.engine,
        setup.device and arch_of(setup.device),
        setup.platform,
        setup.config,
        setup.is_complete,
    )


def _may_be_copy(copy: Setup, original: Setup) -> bool:
    """Tell whether all that one setup says about its runs agrees with another setup."""
    pairs = zip(_identity(copy), _identity(original), strict=True)
    return all(told in (None, known) for told, known in pairs)


def _repeated_reports(files: list[Contents]) -> set[Contents]:
    """Find the reports of runs that a log, or a report in the other format, gives too."""
    logs = [file for file in files if file.form == "text"]
    reports = [file for file in files if file.form != "text"]
    wanted = {fingerprint for report in reports for _, fingerprint in report.marks()}
    known: Counter[_Mark] = Counter()
    for log in logs:
        known.update(mark for mark in log.marks() if mark[1] in wanted)
    repeats = set()
    for form in ("xml", "json"):
        unclaimed = known.copy()
        for report in reports:
            if report.form != form:
                continue
            marks = list(report.marks())
            original = _same_run(marks, +unclaimed)
            if original:
                unclaimed[original] -= 1
                repeats.add(report)
            else:
                known[marks[0]] += 1
    return repeats


def _same_run(marks: list[_Mark], candidates: Iterable[_Mark]) -> _Mark | None:
    """Return the first candidate that has the device and fingerprint of one of a report's runs.

    A missing device agrees with any, since the JSON of an older GoogleTest has no reasons for skips.
    """
    for device, fingerprint in candidates:
        for own_device, own_fingerprint in marks:
            if fingerprint == own_fingerprint and (device == own_device or None in (device, own_device)):
                return device, fingerprint
    return None
