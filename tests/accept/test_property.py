"""A record covers exactly its edits, in exactly its change, whatever happens to the base."""

import os
import random
from dataclasses import replace

import pytest

from tests.accept.world import AREAS, WAYS, World

GATE = ("--fail-on", "weakened", "--max-factor", "2")


def status(repo, *revisions):
    return repo.run("diff", *revisions, *GATE).status


def accept(repo, reason):
    assert status(repo) == 1
    assert repo.run("accept", "--reason", reason).status == 0
    assert status(repo) == 0


def records_of(repo, branch):
    repo.git("checkout", branch, "--", ".tollint")


@pytest.mark.parametrize("seed", range(int(os.environ.get("TOLLINT_SEEDS", len(WAYS)))))
def test_a_record_covers_its_edits_and_no_more(repo, seed):
    chance = random.Random(seed)
    way = WAYS[seed % len(WAYS)]
    areas = chance.sample(AREAS, 5)
    ours = [(way, areas[0]), (chance.choice(WAYS), areas[1])]
    theirs = [(way, areas[2]), (chance.choice(WAYS), areas[3])]
    World().write(repo)
    base = repo.commit()

    # Each of two branches accepts its own work.
    for branch, places in (("theirs", theirs), ("ours", ours)):
        repo.git("checkout", "--quiet", "-b", branch, base)
        World().weakened(*places).write(repo)
        accept(repo, f"{branch} need it")
        repo.commit()
    assert status(repo, f"{base}..ours") == 0
    ids = {change["id"] for change in repo.changes(base) if change["accepted"]}

    world = World().weakened(*ours)
    replace(world, padding=chance.randint(1, 9)).write(repo)
    assert status(repo, base) == 0, "moved lines"

    for place in (*ours, (way, areas[4])):
        world.weakened(place).write(repo)
        assert status(repo, base) == 1, f"a further weakening: {place}"

    world.weakened(*theirs).write(repo)
    assert status(repo, base) == 1, "other work without its record"
    records_of(repo, "theirs")
    assert status(repo, base) == 0, "a merge with other accepted work"

    # The base gains tests that the same filters and helpers reach, and the other branch's work.
    repo.git("checkout", "--quiet", "--force", "-b", "later", "theirs")
    later = World(padding=3, extra_tests=2).weakened(*theirs)
    later.write(repo)
    repo.commit()
    later.weakened(*ours).write(repo)
    records_of(repo, "ours")
    assert status(repo) == 0, "a rebase"
    assert {change["id"] for change in repo.changes() if change["accepted"]} == ids
    repo.commit()

    later.write(repo)
    repo.commit()
    later.weakened(*ours).write(repo)
    assert status(repo) == 1, "the same weakening in a later change"
    accept(repo, "ours need it")
