"""`tollint log --since`: what each commit did to tests, and the totals."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing

from tollint.diff.model import KINDS, Edit, Risk
from tollint.output import console, phrases
from tollint.output.edits.fields import changes_in, dormant_changes_in, factor_field
from tollint.output.edits.text import add_edits
from tollint.output.edits.titles import title
from tollint.output.json_writer import Json, dump, present
from tollint.output.markup import PLAIN
from tollint.output.page import Page
from tollint.project.drift import Drift, notable_edits
from tollint.project.timeline import Step, Timeline, steps_of, timeline_since
from tollint.project.workspace import Workspace
from tollint.tree.history import Commit
from tollint.wording import count, listed

_MOST_EDITS = 5
"""How many edits of one commit are shown, so that no commit buries the others."""
_MOST_FILES = 5


def show(workspace: Workspace, since: str, paths: Sequence[str], form: str, *, verbose: bool) -> None:
    """Print each commit as soon as it is compared, the newest first, and then the totals."""
    timeline = timeline_since(workspace, since, paths)
    console.remark(timeline.remarks)
    drift = Drift()
    with closing(steps_of(timeline)) as steps:
        if form == "json":
            for piece in dump(_json(timeline, map(drift.counted, steps), drift)):
                console.emit([piece])
                sys.stdout.flush()
            return
        for step in map(drift.counted, steps):
            page = console.page()
            _add_step(page, step, verbose=verbose)
            console.show(page)
            sys.stdout.flush()
    page = console.page()
    _add_totals(page, timeline, drift)
    console.show(page)


# Text


def _add_step(page: Page, step: Step, *, verbose: bool) -> None:
    edits = notable_edits(step)
    if not (edits or step.fault):
        return
    page.line(_id_of(step.commit), f" {step.commit.date.date()} ", (step.commit.subject, "bold"))
    if step.fault:
        page.line("  ", ("not compared: ", "error"), " ".join(step.fault.split("\n")))
    unsure = [] if verbose else [edit for edit in edits if edit.risk == Risk.UNKNOWN]
    sure = edits if verbose else [edit for edit in edits if edit.risk != Risk.UNKNOWN]
    add_edits(page, sure, verbose=verbose, indent=2, most=_MOST_EDITS)
    if unsure:
        page.line("  ", ("rewritten: ", "warning"), _unsure(unsure))
    page.gap()


def _unsure(edits: Sequence[Edit]) -> str:
    paths = dict.fromkeys(effect.file.path for edit in edits for effect in edit.effects)
    return f"tollint cannot tell the direction of {count(len(edits), 'edit')} in {listed(paths, most=1)}"


def _id_of(commit: Commit) -> tuple[str, str]:
    return commit.id[:12], "frame"


def _add_totals(page: Page, timeline: Timeline, drift: Drift) -> None:
    read = count(len(timeline.commits), "commit")
    weaker, stricter = f"{drift.overall.weaker:,}", f"{drift.overall.stricter:,}"
    page.line(
        (f"Of {read} since {timeline.since}, {weaker} made tests weaker and {stricter} stricter.", "bold")
    )
    if not timeline.commits:
        page.line("For an answer, give --since an earlier date or revision.")
    if drift.overall.unsure:
        page.line(
            f"In {count(drift.overall.unsure, 'commit')}, tollint cannot tell the direction of some edits."
        )
    if drift.unreadable:
        page.line((f"{count(drift.unreadable, 'commit')} could not be compared at all.", "error"))
    if drift.by_kind:
        page.gap()
        rows = [["Kind", "Changes", "Commits", "Accepted"]]
        for kind in filter(drift.by_kind.__contains__, KINDS):
            total = drift.by_kind[kind]
            rows.append([kind, *(f"{number:,}" for number in (total.changes, total.commits, total.accepted))])
        page.table(rows, indent=2)
    if drift.largest:
        page.gap()
        page.line(("The largest rises of a tolerance:", "bold"))
        width = max(len(phrases.times(rise.factor)) for rise in drift.largest)
        for factor, commit, edit in drift.largest:
            page.line(f"  {phrases.times(factor):>{width}}  ", _id_of(commit), f"  {title(edit, PLAIN)}")
    if files := drift.drifting_files(_MOST_FILES):
        page.gap()
        page.line(("The files that the most commits made weaker:", "bold"))
        for path, balance in files:
            page.line(f"  {balance.weaker:>4,}  {path}")


# JSON


def _json(timeline: Timeline, steps: Iterator[Step], drift: Drift) -> Iterator[tuple[str, object]]:
    """Yield the fields one by one, since the totals are known only once the commits are written."""
    yield from {"since": timeline.since, "shallow": timeline.is_shallow}.items()
    yield (
        "commits",
        (_step_json(step) for step in steps if step.fault or any(file.effects for file in step.files)),
    )
    yield "commits_read", len(timeline.commits)
    yield "totals", {kind: drift.by_kind[kind].changes for kind in KINDS if kind in drift.by_kind}
    rises = [
        {"commit": commit.id, "config": edit.effects[0].file.path, "factor": factor_field(factor)}
        for factor, commit, edit in drift.largest
    ]
    yield "largest_factors", rises
    yield "remarks", list(timeline.remarks)


def _step_json(step: Step) -> Json:
    return {
        "commit": step.commit.id,
        "date": step.commit.date.isoformat(),
        "subject": step.commit.subject,
        "broken": bool(step.fault),
        "changes": [fields for file in step.files for fields in changes_in(file)],
        **present(
            fault=step.fault, dormant=[fields for file in step.files for fields in dormant_changes_in(file)]
        ),
    }
