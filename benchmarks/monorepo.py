"""The rows of hipDNN's real repository, where many engines share one bundle tree."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.bench import PEERS, SEED, Bench, git, tollint
from benchmarks.measure import Command, expect
from benchmarks.table import Result, Target
from benchmarks.workloads import bundles
from benchmarks.workloads import monorepo as workload

_CASES = 10_000
_FILES = len(workload.ENGINES) + workload.TIER_FILES


def monorepo(bench: Bench) -> Iterator[Result]:
    top = bench.folder("monorepo")
    main, config_staged, sweep_staged = top / "main", top / "config-staged", top / "sweep-staged"
    names = workload.write(main, Random(SEED), _CASES)
    sweep = Path("bundles", *names[0].partition(".")[0].split("_"), "sweep.json")
    git(main, ["init"], ["add", "."], ["commit", "--message", "Start"], ["gc"])
    git(main, *(["worktree", "add", "--detach", str(folder)] for folder in (config_staged, sweep_staged)))
    config = config_staged / workload.config_path(workload.ENGINES[0])
    config.write_text(config.read_text("utf-8").replace("atol = ", "atol = 0.07 # was ", 1), "utf-8")
    bundles.replace_cases(sweep_staged / sweep, 5)
    deleted = bundles.replace_cases(main / sweep, 5)[::2]
    for folder in (main, config_staged, sweep_staged):
        git(folder, ["add", "."])
    git(main, ["commit", "--message", "Replace five cases"])

    check, config_hook, sweep_hook, comment, coverage, peer = bench.sprint(
        tollint(main, "check --format json", status=1),
        tollint(config_staged, "hook"),
        tollint(sweep_staged, "hook"),
        tollint(main, "comment HEAD~..HEAD --dry-run"),
        tollint(main, "coverage --format json"),
        Command([sys.executable, PEERS / "json_load.py", "bundles"], main),
    )
    report, counts = json.loads(check.output), json.loads(coverage.output)["engines"]
    expect(len(report["files"]) == _FILES, f"check read {len(report['files'])} files")
    expect("dead-filter" not in {one["check"] for one in report["findings"]}, "check found a dead filter")
    expect("No new problems in 1 file" in config_hook.output, f"the hook printed: {config_hook.output}")
    expect(
        f"No new problems in {_FILES} files" in sweep_hook.output, f"the hook printed: {sweep_hook.output}"
    )
    expect(all(test in comment.output for test in deleted), f"the comment is: {comment.output}")
    totals = {one["runs"] + one["skipped"] + one["deselected"] + one["dropped"] for one in counts}
    expect(
        totals == {len(names)} and any(one["claimed"] for one in counts), f"coverage counts {totals} tests"
    )

    for work, timing, most in (
        (f"`check`, {len(workload.ENGINES)} engines on one bundle tree", check, 4),
        ("the hook there, one config edited", config_hook, 2),
        ("the hook there, one sweep edited", sweep_hook, 3),
        ("the comment there, one sweep edited", comment, 4),
        ("`coverage` there", coverage, 5),
    ):
        yield Result(work, timing, "`json.load`", peer.seconds, Target(at_most=most))
