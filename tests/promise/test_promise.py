"""No test gets weaker or stops running without the gate failing, and no harmless change fails it.

`TOLLINT_SEEDS=1000` tries more seeds. test_examples.py holds the corners that seeds rarely reach.
"""

import os

import pytest

from tests.promise.generate import EDITS
from tests.promise.trial import Bench, stopped
from tollint.diff.aspects import COMPARERS
from tollint.diff.test_files import FileChanges

SEEDS = range(int(os.environ.get("TOLLINT_SEEDS", len(EDITS))))


def test_the_gate_fails_exactly_when_a_fate_gets_worse(repo):
    bench, trials, broken = Bench(repo), [], []
    for seed in SEEDS:
        trials.append(trial := bench.stage(seed))
        if not trial.allows(stopped()):
            broken.append(trial)
    assert broken == []
    assert {edit for trial in trials for edit in trial.edits} == set(EDITS)
    assert sum(not trial.harms and not trial.disguised for trial in trials) >= 10
    harms = {"dropped", "deselected", "skipped", "unclaimed", "uncompared", "loosened", "unmodelled"}
    assert {harm for trial in trials for harm, _ in trial.harms} == harms


def trials_of(repo, edit):
    """The first few trials that begin with one kind of edit."""
    first = list(EDITS).index(edit)
    return map(Bench(repo).stage, range(first, 20 * len(EDITS), len(EDITS)))


@pytest.mark.parametrize(("edit", "status"), [("withdraw_claim", 1), ("rename_sweep", 0)])
def test_the_command_line_keeps_the_promise(repo, edit, status):
    next(trial for trial in trials_of(repo, edit) if bool(trial.harms) == status and not trial.disguised)
    assert repo.run("diff", "--fail-on", "weakened").status == status


# For each part of the differ, an edit that only it can see.
NEEDED_FOR = {
    "tolerance": "loosen",
    "validator": "add_validator",
    "skip": "skip",
    "selection": "exclude",
    "compare_tests": "withdraw_claim",
    "unknown_key_changes": "extra_args",
}


@pytest.mark.parametrize("part", [*COMPARERS, "compare_tests", "unknown_key_changes"])
def test_the_promise_breaks_without_a_part_of_the_differ(repo, monkeypatch, part):
    trial = next(
        trial for trial in trials_of(repo, NEEDED_FOR[part]) if trial.harms and len(trial.edits) == 1
    )
    assert trial.allows(stopped())
    if part == "compare_tests":
        monkeypatch.setattr("tollint.project.test_file_changes.compare_tests", lambda *_: FileChanges({}, ()))
    elif part == "unknown_key_changes":
        monkeypatch.setattr("tollint.diff.rule_files.unknown_key_changes", lambda *_: ())
    else:
        monkeypatch.setitem(COMPARERS, part, lambda _: ())
    assert not trial.allows(stopped())
