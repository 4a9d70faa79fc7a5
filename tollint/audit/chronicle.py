"""Gathers what the audit shows of a repository's history: the totals that `log` prints, and the commits."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain, islice, zip_longest
from typing import Literal, NamedTuple

from tollint.audit.months import Month, Year, months_between, years_of
from tollint.diff.model import KINDS, Edit, Kind
from tollint.grouping import group_by
from tollint.output.edits.subjects import test_lines
from tollint.output.edits.text import label, outline
from tollint.output.edits.titles import title
from tollint.output.markup import PLAIN
from tollint.project.drift import Balance, Drift, KindTotal, is_unsure, is_weakening, month_of, notable_edits
from tollint.project.timeline import Step, Timeline
from tollint.tree.history import Commit

Direction = Literal["weaker", "unsure", "stricter"]

_MOST_COMMITS = 300
"""How many commits the page lists, beside those to which its other parts link."""
_MOST_EDITS: Mapping[Direction, int] = {"weaker": 6, "stricter": 3, "unsure": 2}
_MOST_FILES = 10
_MOST_LINKS = 10
_MOST_NAMES = 3


class WordedEdit(NamedTuple):
    """One edit in the words of `diff`. It holds only text, so that no commit's diff stays in memory."""

    direction: Direction
    label: str
    title: str
    lines: Sequence[str]
    tests: Sequence[str]
    accepted: str | None


class Entry(NamedTuple):
    """A commit that changed tests, or that could not be compared."""

    commit: Commit
    fault: str | None
    balance: Balance
    edits: Sequence[WordedEdit]
    """The worst few of its edits in each direction."""
    edit_count: int
    weakening_count: int
    """How many of all its edits make tests weaker."""
    other_reasons: Sequence[str]
    """The reasons for which only edits that are not among `edits` were accepted."""
    is_accepted: bool
    """Whether it makes tests weaker, and records accept every edit that does."""
    weakened_files: Mapping[str, str]
    """The title of the worst edit in each file that it made weaker."""


class DriftingFile(NamedTuple):
    path: str
    balance: Balance
    entries: Sequence[Entry]
    """The latest few of the commits that made it weaker."""


class Chapter(NamedTuple):
    """The commits of one month that changed tests, the newest first."""

    month: Month
    shown: Sequence[Entry]
    left_out: int


class Chronicle(NamedTuple):
    """All that the audit shows of a stretch of history."""

    timeline: Timeline
    drift: Drift
    months: Sequence[Month]
    """Every month of the stretch, the oldest first."""
    chapters: Sequence[Chapter]
    """The months in which tests changed, the newest first."""
    files: Sequence[DriftingFile]
    faults: Sequence[Entry]
    """The latest few of the commits that could not be compared."""
    accepted: int
    """How many of the commits that made tests weaker have a reason for all of that."""

    @property
    def years(self) -> list[Year]:
        return years_of(self.months)

    @property
    def kinds(self) -> list[tuple[Kind, KindTotal]]:
        """The total of each kind of change that occurred, the worst kind first."""
        return [(kind, self.drift.by_kind[kind]) for kind in KINDS if kind in self.drift.by_kind]

    @property
    def rises(self) -> list[tuple[float, Commit, str]]:
        """The largest factors, each with its commit and the title of its edit."""
        return [(factor, commit, title(edit, PLAIN)) for factor, commit, edit in self.drift.largest]

    @property
    def other_files(self) -> int:
        """How many files got weaker and are not among `files`."""
        return sum(bool(balance.weaker) for balance in self.drift.by_file.values()) - len(self.files)

    def log_command(self, path: str | None = None) -> str:
        """Spell the command that lists all these commits, or those of one file."""
        paths = [path] if path else self.timeline.paths
        return self._command("log", "--since", self.timeline.since, paths=paths)

    def diff_command(self, commit: Commit) -> str:
        """Spell the command that shows all the edits of a commit."""
        revisions = f"{commit.id[:12]}~..{commit.id[:12]}"
        return self._command("diff", revisions, "--verbose", paths=self.timeline.paths)

    def _command(self, *words: str, paths: Sequence[str]) -> str:
        ending = ["--", *paths] if paths else []
        return shlex.join(["tollint", *words, *self.timeline.options.flags(), *ending])


def chronicle_of(
    timeline: Timeline, steps: Iterable[Step], start: datetime | None, now: datetime
) -> Chronicle:
    """Add up the steps of a timeline. `start` is the date that the user gave, if that was no revision."""
    drift = Drift()
    entries = []
    for step in map(drift.counted, steps):
        edits = notable_edits(step)
        if edits or step.fault:
            entries.append(_entry(step, edits))

    files = []
    for path, balance in drift.drifting_files(_MOST_FILES):
        own = [entry for entry in entries if path in entry.weakened_files]
        files.append(DriftingFile(path, balance, own[:_MOST_LINKS]))
    faults = [entry for entry in entries if entry.fault][:_MOST_LINKS]
    linked = {entry.commit.id for entry in chain(faults, *(file.entries for file in files))}
    linked.update(rise.commit.id for rise in drift.largest)

    months = months_between(_dates(timeline, start, now), drift)
    accepted = sum(entry.is_accepted for entry in entries)
    return Chronicle(timeline, drift, months, _chapters(months, entries, linked), files, faults, accepted)


def _dates(timeline: Timeline, start: datetime | None, now: datetime) -> list[datetime]:
    """List the dates that the months must cover. None lies before the history that this clone holds."""
    dates = [commit.date for commit in timeline.commits]
    if not dates or start is None:
        return dates
    has_older_commits = timeline.commits[-1].parent is not None and not timeline.is_shallow
    return [*dates, now, start] if has_older_commits else [*dates, now]


def _chapters(months: Sequence[Month], entries: Sequence[Entry], linked: set[str]) -> list[Chapter]:
    """Sort the commits into their months. Where there are too many, each month keeps its worst."""
    groups = group_by(entries, lambda entry: month_of(entry.commit.date))
    by_month = {month_of(own[0].commit.date): own for own in groups}
    turns = zip_longest(*(sorted(own, key=_worst_first) for own in by_month.values()))
    in_turn = filter(None, chain.from_iterable(turns))
    kept = linked | {entry.commit.id for entry in islice(in_turn, _MOST_COMMITS)}
    chapters = []
    for month in reversed(months):
        if own := by_month.get(month.key):
            shown = [entry for entry in own if entry.commit.id in kept]
            chapters.append(Chapter(month, shown, len(own) - len(shown)))
    return chapters


def _worst_first(entry: Entry) -> tuple[int, bool, int]:
    return -entry.weakening_count, not entry.fault, -entry.balance.stricter


def _entry(step: Step, edits: Sequence[Edit]) -> Entry:
    balance = Balance()
    balance.add([effect for edit in edits for effect in edit.effects])
    worded = []
    for direction, most in _MOST_EDITS.items():
        own = [edit for edit in edits if _direction(edit) == direction]
        worded += [_worded(edit) for edit in own[:most]]
    weakening = [edit for edit in edits if _direction(edit) == "weaker"]
    reasons = {edit.accepted for edit in edits} - {edit.accepted for edit in worded}
    effects = [effect for edit in weakening for effect in edit.effects if is_weakening(effect)]
    return Entry(
        step.commit,
        step.fault,
        balance,
        worded,
        edit_count=len(edits),
        weakening_count=len(weakening),
        other_reasons=sorted(filter(None, reasons)),
        is_accepted=bool(effects) and all(effect.accepted for effect in effects),
        weakened_files=_weakened_files(weakening),
    )


def _direction(edit: Edit) -> Direction:
    if any(map(is_weakening, edit.effects)):
        return "weaker"
    return "unsure" if any(map(is_unsure, edit.effects)) else "stricter"


def _worded(edit: Edit) -> WordedEdit:
    tests = test_lines(edit, set(), _MOST_NAMES)
    return WordedEdit(_direction(edit), label(edit), title(edit, PLAIN), outline(edit), tests, edit.accepted)


def _weakened_files(edits: Sequence[Edit]) -> dict[str, str]:
    """Return the title of the worst of some edits in each file that they make weaker."""
    titles: dict[str, str] = {}
    for edit in edits:
        for own in group_by(filter(is_weakening, edit.effects), lambda effect: effect.file.path):
            file = own[0].file
            if file.status != "unchanged" and file.path not in titles:
                titles[file.path] = title(Edit(edit.action, own), PLAIN)
    return titles
