"""`probe`: the config for a trial run, and the command that runs it."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.hipdnn import CONFIGS
from tollint.names.inventory import need_names
from tollint.project.engines import engine_of
from tollint.project.snapshot import Snapshot
from tollint.resolve.gtest_filter import filter_for_rules
from tollint.rules.model import Skip
from tollint.rules.targets import Target, targets_for
from tollint.tree.base import absolute
from tollint.tree.write import replace_file
from tollint.tuning.filters import exact_filter
from tollint.tuning.trial import NO_ARCHS, canary_reason, canary_test, is_trial, trial_text


class Probe(NamedTuple):
    config: str
    output: str
    engine: str
    canary: str
    reason: str
    gtest_filter: str
    """Selects the tests under any skip or override, and the canary."""
    skip_filters: Sequence[tuple[Skip, str]]
    """The same for each skip alone."""
    targets: Sequence[Target]
    remarks: Sequence[str]

    @property
    def command(self) -> list[str]:
        flags = ["--test-article", "PLUGIN", "--test-engine", self.engine, "--test-config", self.output]
        return ["hipdnn_integration_tests", *flags, f"--gtest_filter={self.gtest_filter}"]


def probe(snapshot: Snapshot, path: str, output: str) -> Probe:
    file = snapshot.file(path, CONFIGS)
    evaluation, rules = snapshot.evaluate(file), file.rules
    inventory, settings = need_names(evaluation.liveness.inventory), snapshot.settings.for_file(file.path)
    if not (rules.overrides or rules.skips):
        raise TollintError(
            f"{file.shown} has no skip and no tolerance override, so there is nothing to take back"
        )
    if (test := canary_test(evaluation)) is None:
        raise TollintError("no known test can run, so none can be the canary", "give more names with --tests")
    _refuse_to_overwrite(absolute(output), output)
    skips = [
        skip
        for skip in rules.skips
        if any(skip.applies(one.device, one.platform) for one in evaluation.targets)
    ]
    text, remarks = filter_for_rules(evaluation, [*rules.overrides, *skips], test)
    canary = "*".join(map(exact_filter, test.split("*")))
    replace_file(absolute(output), file.with_text(trial_text(rules, canary)).content)
    if not (settings.archs or settings.devices):
        remarks.append(NO_ARCHS)
    return Probe(
        file.shown,
        output,
        engine_of(snapshot, file).name,
        test,
        canary_reason(rules),
        text,
        [(skip, filter_for_rules(evaluation, [skip], test)[0]) for skip in skips],
        targets_for([], settings),
        [*inventory.remarks, *remarks],
    )


def _refuse_to_overwrite(path: Path, shown: str) -> None:
    """An earlier trial config is the only file that may be lost."""
    if path.is_dir() or (path.exists() and (content := path.read_bytes()) and not is_trial(content)):
        raise TollintError(f"{shown} exists, and is no trial config", "give -o the name of a new file")
