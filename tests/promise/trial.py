"""Puts one seed's change before both the model and the gate."""

from typing import NamedTuple

from tests.promise import generate, naive
from tollint import api
from tollint.diff.gate import Gate
from tollint.diff.model import Risk
from tollint.output.edits.text import add_diff
from tollint.output.page import Page

SEEDS_PER_REPO = 10


class Trial(NamedTuple):
    seed: int
    edits: list
    harms: list
    disguised: bool
    concessions: list

    def allows(self, stopped):
        """Whether the promise holds. The gate may take a disguised test for a deleted one."""
        return stopped if self.harms or self.concessions else self.disguised or not stopped


class Bench:
    """A git repository whose HEAD is a seed's old side, and whose work tree is its new side."""

    def __init__(self, project):
        self.project, self.files, self.base = project, {}, None

    def show(self, repo):
        files = repo.files()
        for path in self.files.keys() - files.keys():
            (self.project.root / path).unlink()
        for path, text in files.items():
            if self.files.get(path) != text:
                self.project.write(path, text)
        self.files = files
        return naive.read(self.project.root)

    def stage(self, seed):
        if self.base != seed // SEEDS_PER_REPO:
            self.base = seed // SEEDS_PER_REPO
            self.old = generate.Repo(self.base)
            self.world = self.show(self.old)
            self.project.commit()
        new, edits = generate.edited(self.old, seed)
        world = self.show(new)
        assert sorted(world.tests) == sorted(new.names().values())
        names, uids = generate.identities(self.old, new)
        harms = naive.harms(self.world, world, names, uids)
        concessions = naive.concessions(self.world, world, names)
        return Trial(seed, edits, harms, generate.disguised(self.old, new), concessions)


def stopped():
    """The gate's answer. What a reviewer reads must agree with it, and leave out no test."""
    diff = api.diff()
    is_stopped = bool(Gate(["weakened"]).stops(diff.edits))
    add_diff(Page(), diff, verbose=True)
    assert any(edit.risk == Risk.PRESENT_TESTS for edit in diff.edits) == is_stopped
    told = {test for edit in diff.edits for test in edit.tests}
    likely = [change for change in diff.changes if not change.by_filter.is_hypothetical]
    assert told == {test for change in likely for test in change.tests}
    return is_stopped
