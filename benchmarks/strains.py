"""The rows that each strain one part: the proofs, the reader of C++, and the search for configs."""

import json
import re
from collections.abc import Iterator
from random import Random

from benchmarks.bench import SEED, Bench, git, tollint, write_lines
from benchmarks.measure import Command, expect
from benchmarks.table import Result, Target
from benchmarks.workloads import configs, macros, repository, tiers

SMALL_CHECK = "`check` of one small config"
_TEST_NAME = re.compile(r"\w+(/\w+){0,2}\.\w+(/\w+)?")
_TEST_FILES = 720
TRACKED_FILES = 200_000


def tier_files(bench: Bench) -> Iterator[Result]:
    folder = bench.folder("tiers")
    old, new = tiers.two_versions(Random(SEED))
    write_lines(folder / "old/test_categories.yaml", [old.yaml()])
    write_lines(folder / "new/test_categories.yaml", [new.yaml()])
    arguments = "diff --no-index old/test_categories.yaml new/test_categories.yaml --format json"
    ours, peer = bench.sprint(tollint(folder, arguments), small_check(bench))
    changes = json.loads(ours.output)["changes"]
    moves = {(change["kind"], change["tier"]) for change in changes}
    expect(
        moves == {(kind, tier) for kind in ("selected", "deselected") for tier in new.patterns}, f"{moves}"
    )
    for change in changes:
        name, joins = change["example"], change["kind"] == "selected"
        runs = [side.selects(name, change["tier"], change["arch"]) for side in (old, new)]
        expect(_TEST_NAME.fullmatch(name) and runs == [not joins, joins], f"the example {name} is impossible")
    work = "`diff`, two tier files of MIOpen's size, no names"
    yield Result(work, ours, SMALL_CHECK, peer.seconds, Target(at_most=20))


def macro_sources(bench: Bench) -> Iterator[Result]:
    folder = bench.folder("macros")
    files, names = macros.sources(Random(SEED), _TEST_FILES)
    for path, text in files.items():
        write_lines(folder / path, [text])
    ours, peer = bench.sprint(tollint(folder, "names --sources ."), small_check(bench))
    expect(sorted(ours.output.split()) == sorted(names), "`names` did not give the tests of the sources")
    work = f"`names`, {len(files)} files of C++ macros like rocWMMA's"
    yield Result(work, ours, SMALL_CHECK, peer.seconds, Target(at_most=30))


def tracked_files(bench: Bench) -> Iterator[Result]:
    folder, config = bench.folder("tracked"), configs.like_the_reference()
    path = "projects/library0/tests/config/ENGINE.toml"
    files = repository.other_files(Random(SEED), TRACKED_FILES - 1) | {path: config.toml()}
    git(folder, ["init", "--initial-branch", "main"])
    git(folder, ["fast-import"], given="\n".join(repository.first_commit(files)))
    git(folder, ["reset", "--hard"])
    config.overrides.insert(0, configs.Override(("Full/*LayernormBackward5dFp16.Accuracy/0",), 0.5, 0.5))
    write_lines(folder / path, [config.toml()])
    git(folder, ["add", path])
    ours, peer = bench.sprint(tollint(folder, "hook", status=1), small_check(bench))
    expect(f"{path}:" in ours.output and "shadowed-rule" in ours.output, f"the hook printed: {ours.output}")
    work = f"the hook, a config edited, no settings, {TRACKED_FILES:,} tracked files"
    yield Result(work, ours, SMALL_CHECK, peer.seconds, Target(at_most=10))


def small_check(bench: Bench) -> Command:
    folder = bench.folder("small")
    write_lines(folder / "ENGINE.toml", [configs.like_the_reference().toml()])
    return tollint(folder, "check ENGINE.toml")
