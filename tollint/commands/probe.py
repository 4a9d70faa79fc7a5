"""`tollint probe`: the config for a trial run, and the command that runs it."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import click

from tollint.commands import options
from tollint.errors import TollintError
from tollint.formats.hipdnn import CONFIGS
from tollint.names.known_tests import need_names
from tollint.output import console
from tollint.output.json_writer import Json, dump
from tollint.output.page import Page
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.resolve.gtest_filter import filter_for_rules
from tollint.rules.model import Skip
from tollint.rules.targets import Target, targets_for
from tollint.tree.base import absolute
from tollint.tree.write import replace_file
from tollint.tuning.config import TunedConfig
from tollint.tuning.filters import exact_filter
from tollint.tuning.trial import NO_ARCHS, canary_reason, canary_test, is_trial, trial_overrides, trial_text
from tollint.wording import command_line, count, listed, quoted

_MOST_TARGETS = 6
_ROUNDS = 100
"""A test that fails 3% of the time fails in at least one of so many rounds 19 times out of 20."""
_KEEP_OUTPUT = ' >> trial.log 2>&1; echo "exit status $?" >> trial.log'
"""The exit status shows a program that dies without a word after its last test."""


class Probe(NamedTuple):
    config: str
    output: str
    engines: Sequence[str]
    overrides: int
    """How many overrides the trial has, for the tests that cannot run at their defaults."""
    canary: str
    reason: str
    gtest_filter: str
    """Selects the tests under any skip or override, and the canary."""
    skip_filters: Sequence[tuple[Skip, str]]
    """The same for each skip alone."""
    override_filter: str | None
    """The same for the overrides alone, if there are any."""
    targets: Sequence[Target]
    remarks: Sequence[str]

    def command(self, engine: str) -> list[str]:
        return [
            "hipdnn_integration_tests",
            *("--test-article", "PLUGIN", "--test-engine", engine, "--test-config", self.output),
            f"--gtest_repeat={_ROUNDS}",
            f"--gtest_filter={self.gtest_filter}",
        ]


@click.command("probe")
@click.argument("config")
@options.shared(options.NAMES, options.TARGET)
@click.option("-o", "--output", required=True, metavar="FILE", help="The trial config to write.")
@click.option("--canary", metavar="TEST", help="The test that the trial skips, in place of tollint's choice.")
@options.formats()
def command(shared: Options, config: str, output: str, canary: str | None, form: str) -> None:
    """Write a config without the skips and with stricter tolerances, for a trial run.

    CONFIG is a config or an engine's name. The command prints how to run the trial. Give its logs to
    `tollint tighten`.
    """
    if output == "-":
        raise click.UsageError("-o takes the name of a file, since the harness must read it")
    with Workspace(shared, [config]) as workspace:
        result = _probe(TunedConfig.of(workspace.now, workspace.now.file(config, CONFIGS)), output, canary)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_json(result)))
        return
    page = console.page()
    _add_instructions(page, result)
    console.show(page)


def _probe(config: TunedConfig, output: str, canary: str | None) -> Probe:
    """Write the trial config, and work out how to run it."""
    file, evaluation = config.file, config.evaluation
    rules, known_tests = file.rules, need_names(config.known_tests)
    if not (rules.overrides or rules.skips):
        raise TollintError(
            f"{file.shown} has no skip and no tolerance override, so there is nothing to take back"
        )
    if canary and not known_tests.holds(canary):
        raise TollintError(
            f"the name sources hold no test named {quoted(canary)}", "`tollint names` lists them"
        )
    test = canary or canary_test(evaluation)
    if test is None:
        raise TollintError("no known test can run, so none can be the canary", "give more names with --tests")
    _refuse_to_overwrite(absolute(output), output)

    skips = [
        skip
        for skip in rules.skips
        if any(skip.applies(target.device, target.platform) for target in evaluation.targets)
    ]
    gtest_filter, remarks = filter_for_rules(evaluation, [*rules.overrides, *skips], test)
    if not (config.settings.archs or config.settings.devices):
        remarks.append(NO_ARCHS)
    overrides = trial_overrides(config)
    canary_filter = "*".join(map(exact_filter, test.split("*")))
    replace_file(absolute(output), file.with_text(trial_text(config, overrides, canary_filter)).content)
    return Probe(
        file.shown,
        output,
        config.engines,
        len(overrides),
        test,
        canary_reason(config, overrides),
        gtest_filter,
        [(skip, filter_for_rules(evaluation, [skip], test)[0]) for skip in skips],
        filter_for_rules(evaluation, rules.overrides, test)[0] if rules.overrides else None,
        targets_for([], config.settings),
        [*known_tests.remarks, *remarks],
    )


def _refuse_to_overwrite(path: Path, shown: str) -> None:
    """Let only an empty file or an earlier trial config be replaced."""
    content = path.read_bytes() if path.is_file() else b""
    if content and not is_trial(content):
        raise TollintError(f"{shown} exists, and is no trial config", "give -o the name of a new file")


def _add_instructions(page: Page, result: Probe) -> None:
    page.line(f"Wrote {result.output}, which is {result.config} without its skips and tolerance overrides.")
    if result.overrides:
        overrides = count(result.overrides, "override")
        page.line(
            f"It has {overrides} of its own, for tests whose default is unknown or looser than their rule."
        )
    page.line(f"It skips only {result.canary}, as a canary by which tollint knows the trial's logs.")
    page.gap()
    targets = result.targets
    where = listed(targets) if len(targets) <= _MOST_TARGETS else f"each of the {len(targets)} targets in use"
    page.line((f"Run the trial on {where}.", "bold"))
    page.line("Put the engine's library in the place of PLUGIN. Keep stderr too, since it names the target:")
    for engine in result.engines:
        page.line("  ", shlex.join(result.command(engine)), _KEEP_OUTPUT)
    if result.skip_filters:
        page.gap()
        page.line("A skip may hide a device fault, which spoils the run. So also give each its own process:")
    for skip, text in result.skip_filters:
        page.line(f"  for line {skip.line}: {shlex.quote(f'--gtest_filter={text}')}")
    if result.skip_filters and result.override_filter:
        page.line(f"  for the overrides: {shlex.quote(f'--gtest_filter={result.override_filter}')}")
    page.gap()
    page.line(f"Then give the logs to {command_line('tollint', 'tighten', paths=[result.config])}.")


def _json(result: Probe) -> Json:
    return {
        "config": result.config,
        "output": result.output,
        "engines": tuple(result.engines),
        "canary": result.canary,
        "reason": result.reason,
        "filter": result.gtest_filter,
        "command": tuple(result.command(result.engines[0])),
        "skips": [{"line": skip.line, "filter": text} for skip, text in result.skip_filters],
        "overrides": result.override_filter,
        "targets": tuple(map(str, result.targets)),
        "remarks": list(result.remarks),
    }
