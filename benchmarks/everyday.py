"""The rows of hipDNN's own size, where start-up counts."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.bench import PEERS, SEED, Bench, git, program, tollint, write_lines
from benchmarks.measure import Command, expect
from benchmarks.table import Result, Target
from benchmarks.workloads import bundles, configs
from benchmarks.workloads.shapes import HIPDNN

_SCHEMA = Path(__file__).parent.parent / "schemas" / "config.schema.json"
_CONFIG = "config/ENGINE.toml"
_SETTINGS = ('configs = ["config"]', 'bundles = ["bundles"]')
_CASES = 10_000
_OTHER_FILES = 2_000
_COMMIT = (["add", "."], ["commit", "--message", "Change"])


def reference(bench: Bench) -> Iterator[Result]:
    folder = bench.folder("reference")
    title, text = _reference_config()
    write_lines(folder / _CONFIG, [text])
    ours, peer = bench.sprint(tollint(folder, f"check {_CONFIG}"), _check_jsonschema(folder))
    expect(ours.output.startswith("No problems in 1 file"), f"check printed: {ours.output}")
    yield Result(f"`check`, {title}, no names", ours, "check-jsonschema", peer.seconds, Target(at_most=0.6))


def hook(bench: Bench) -> Iterator[Result]:
    folder = bench.folder("hook")
    # The hook would report this config's fault if it looked, so silence shows that it passed at once.
    write_lines(folder / "config/BROKEN.toml", ["[meta]", "version = 2"])
    write_lines(folder / _CONFIG, [_reference_config()[1]])
    write_lines(folder / "tollint.toml", _SETTINGS)
    bundles.write_tree(folder / "bundles", HIPDNN.names(Random(SEED), 200))
    for number in range(_OTHER_FILES):
        write_lines(folder / f"library{number % 30}/file{number}.cpp", [f"// {number}"])
    git(folder, ["init"], *_COMMIT)
    write_lines(folder / "library0/file0.cpp", ["// changed"])
    git(folder, ["add", "."])
    ours, peer = bench.sprint(tollint(folder, "hook"), _check_jsonschema(folder))
    expect(not ours.output, f"the hook printed: {ours.output}")
    yield Result("the hook, an unrelated commit", ours, "check-jsonschema", peer.seconds, Target(at_most=0.6))


def bundle_tree(bench: Bench) -> Iterator[Result]:
    folder, rng = bench.folder("bundles"), Random(SEED)
    names = bundles.write_tree(folder / "bundles", HIPDNN.names(rng, _CASES))
    suite = names[0].partition(".")[0]
    lasting = [name for name in names if not name.startswith(suite)]
    config = configs.realistic(rng, HIPDNN, lasting, 300)
    write_lines(folder / _CONFIG, [config.toml()])
    write_lines(folder / "tollint.toml", _SETTINGS)
    git(folder, ["init"], *_COMMIT)
    replaced = bundles.replace_cases(folder.joinpath("bundles", *suite.split("_"), "sweep.json"), 5)
    git(folder, *_COMMIT, ["gc"])

    files = list(folder.glob("bundles/**/*.json"))
    check, diff, peer = bench.sprint(
        tollint(folder, "check --format json", status=1),
        tollint(folder, "diff HEAD~..HEAD --format json"),
        Command([sys.executable, PEERS / "json_load.py", "bundles"], folder),
    )
    expect(int(peer.output) == len(files), "the peer did not load every file")
    checks = {finding["check"] for finding in json.loads(check.output)["findings"]}
    expect("overlapping-rules" in checks and "dead-filter" not in checks, f"check found {checks}")
    changed = {name for change in json.loads(diff.output)["changes"] for name in change["tests"]}
    expect(changed == {f"{suite}.{test}" for test in replaced}, f"diff found {changed}")

    size = sum(file.stat().st_size for file in files) / 1e6
    work = f"`check`, {_CASES:,} bundle cases in {size:.0f} MB, 300 filters"
    yield Result(work, check, "`json.load`", peer.seconds, Target(at_most=2))
    work = "`diff`, two commits of that tree, one sweep changed"
    yield Result(work, diff, "`json.load`", peer.seconds, Target(at_most=3))


def proofs(bench: Bench) -> Iterator[Result]:
    folder, rng = bench.folder("proofs"), Random(SEED)
    config = configs.realistic(rng, HIPDNN, HIPDNN.names(rng, 100_000), 1_999)
    config.overrides.insert(0, configs.Override(("*Shadowed*",), 0.5, 0.5))
    write_lines(folder / _CONFIG, [config.toml()])
    ours, peer = bench.sprint(
        tollint(folder, f"check {_CONFIG} --format json", status=1), _check_jsonschema(folder)
    )
    first = json.loads(ours.output)["findings"][0]
    expect((first["check"], first["line"]) == ("shadowed-rule", 5), f"the first finding is {first}")
    work = "`check`, 2,000 filters, no names"
    yield Result(work, ours, "check-jsonschema", peer.seconds, Target(at_most=1.5))


def _reference_config() -> tuple[str, str]:
    """What to call it, and its text."""
    if corpus := os.environ.get("TOLLINT_CORPUS"):
        real = Path(corpus, "hipdnn/configs/MIOPEN_ENGINE.toml")
        return "the reference config", real.read_text(encoding="utf-8")
    remarks = "# Most of a real config is comments, which say why each of the rules below is needed.\n" * 45
    return "a config like the reference", remarks + configs.like_the_reference().toml()


def _check_jsonschema(folder: Path) -> Command:
    return Command([program("check-jsonschema"), "--schemafile", _SCHEMA, _CONFIG], folder)
