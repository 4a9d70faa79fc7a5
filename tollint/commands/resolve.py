"""`tollint resolve` prints whether each test runs, and how its outputs are compared."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from operator import itemgetter
from typing import NamedTuple, cast

import click

from tollint.commands import options
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.model import Config
from tollint.names.known_tests import need_names
from tollint.output import console, phrases
from tollint.output.fates import (
    describe_grading,
    fate_fields,
    grading_fields,
)
from tollint.output.json_writer import Encoded, Json, dump, encode
from tollint.output.page import inert, visible
from tollint.project.checkout import Options
from tollint.project.snapshot import Snapshot
from tollint.project.workspace import Workspace
from tollint.resolve.engine_fates import fates
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.fate import Fate, why_locked
from tollint.resolve.grading import Grading
from tollint.rules.model import Skip
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target
from tollint.wording import number


class Treatment(NamedTuple):
    """How a test's outputs are compared, and the skip that wins. Tests that are treated alike share one."""

    grading: Grading
    skip: Skip | None


class Resolved(NamedTuple):
    """What one config does to every test on one target."""

    config: Config
    target: Target
    tests: Sequence[tuple[str, Treatment]]
    """Each test's name and treatment, sorted by name."""
    remarks: Sequence[str] = ()
    fates: Mapping[str, Fate] = {}
    """For each of the same names, whether the test runs and is compared, and why not."""
    engine: str | None = None
    config_path: str | None = None
    """None for an engine without a config, whose `config` is then an empty one."""


def resolve(snapshot: Snapshot, path: str | None, *, only_skipped: bool = False) -> Resolved:
    """Return what the config at `path` does to each test, or only to the skipped ones."""
    evaluation, remarks = _on_target(snapshot, path, about_skips=only_skipped)
    [scope] = evaluation.scopes
    names = evaluation.table.names
    tests: list[tuple[str, Fate, Treatment]] = []
    for fate, rows in fates(evaluation, scope).parts.items():
        if fate.skip or _lock_reason(fate) or not only_skipped:
            treatment = Treatment(fate.grading, fate.skip)
            tests += [(names[row], fate, treatment) for row in rows]
    tests.sort(key=itemgetter(0))
    return Resolved(
        cast(Config, evaluation.rules),
        scope.target,
        [(name, treatment) for name, _, treatment in tests],
        remarks,
        {name: fate for name, fate, _ in tests},
        evaluation.engine,
        evaluation.config_path,
    )


def _lock_reason(fate: Fate) -> str:
    """Say why a test's metadata skips it on the target. The text is empty if it does not."""
    is_locked = fate.facts.is_locked_out_of(fate.target.device)
    return why_locked(fate.facts.only_arch) if is_locked else ""


def _on_target(snapshot: Snapshot, path: str | None, *, about_skips: bool) -> tuple[Evaluation, list[str]]:
    """Return the config applied on the first platform in use, and remarks on that choice.

    Without `--arch`, skips with `archs` do not apply.
    """
    engine, on_others = snapshot.engine(path, CONFIGS)
    file = engine.rule_file
    [evaluation] = snapshot.evaluate_engines([engine])
    settings = snapshot.settings.for_file(file.path)
    device = next(iter(settings.devices), ANY_ARCH)
    target = Target(device, settings.platforms_in_use[0], device)
    remarks = [*need_names(evaluation.liveness.known_tests).remarks_on_fates, *on_others]
    if target.platform != "linux" and not snapshot.checkout.options.platforms:
        whose = f" for {device}" if settings.targets and device else ""
        remarks.append(f"this is for {target.platform.title()}, the only platform{whose} in the settings")
    if about_skips:
        remarks += _remarks_on_skips(evaluation, target)
    return evaluation.with_rules(file.rules, [Scope(target)]), remarks


def _remarks_on_skips(evaluation: Evaluation, target: Target) -> list[str]:
    """Say why a list of the skipped tests may be shorter than the user expects."""
    index = evaluation.table.name_index
    remarks = []
    if target.device == ANY_ARCH and any(skip.archs for skip in evaluation.rules.skips):
        remarks.append("without --arch, the skips that have `archs` do not apply")
    if target.device == ANY_ARCH and any(facts.only_arch for facts in index.by_facts.parts):
        remarks.append("without --arch, metadata that allows only one arch skips no test")
    if not (remarks or evaluation.skips(target).taken or index.locked_out_of(target.device)):
        remarks.append("no known test is skipped on this target")
    return remarks


def skipped_filter(snapshot: Snapshot, path: str | None) -> tuple[str, list[str]]:
    """Return a `--gtest_filter` that selects the skipped tests, and remarks on it."""
    from tollint.resolve.gtest_filter import filter_for_skipped

    evaluation, remarks = _on_target(snapshot, path, about_skips=True)
    text, doubts = filter_for_skipped(evaluation)
    return text, [*remarks, *doubts]


@click.command("resolve")
@click.argument("config", required=False)
@options.shared(options.NAMES, options.TARGET)
@click.option("--skipped", is_flag=True, help="Print only the tests that are skipped on the target.")
@options.revision
@options.formats("csv", "gtest-filter")
def command(shared: Options, config: str | None, skipped: bool, rev: str | None, form: str) -> None:
    """Print whether each test runs, and how its outputs are compared.

    CONFIG is a config or an engine's name. You can leave it out if the project has only one.
    Without --platform it answers for Linux, or for Windows if the settings have only that for the arch.
    Without --arch it applies only the skips that have no `archs`.

    To retry the skipped tests, `--skipped --format gtest-filter` prints a value for --gtest_filter.
    """
    if form == "gtest-filter" and not skipped:
        raise click.UsageError("--format gtest-filter goes with --skipped")
    with Workspace(shared, [config] if config else []) as workspace:
        if form == "gtest-filter":
            text, remarks = skipped_filter(workspace.at(rev), config)
            console.remark(remarks)
            console.emit([f"{text}\n"])
            return
        resolved = resolve(workspace.at(rev), config, only_skipped=skipped)
    console.remark(resolved.remarks)
    if form == "json":
        console.emit(dump(resolved_fields(resolved)))
    elif form == "csv":
        console.emit(_csv(resolved))
    else:
        console.emit(_lines(resolved))


def _lines(resolved: Resolved) -> Iterator[str]:
    """Yield a line of text for each test."""
    width = min(80, max(map(len, resolved.fates), default=0))
    described = cache(lambda fate: visible(_describe(fate)))
    for name, fate in resolved.fates.items():
        yield inert(f"{visible(name):<{width}}  {described(fate)}\n")


def _describe(fate: Fate) -> str:
    """Say in one line whether a test runs, and how it is compared."""
    if fate.cause == "skipped" and fate.skip:
        return f"skipped (line {fate.skip.line}): {fate.skip.reason}"
    if fate.unloadable:
        return f"does not run: {fate.why_not}"
    if fate.is_compared:
        comparison = describe_grading(fate.grading)
    else:
        comparison = f"not compared: {phrases.why_uncompared(fate)}"
    if fate.why_not:
        return f"does not run: {fate.why_not}; if it ran, {comparison}"
    return comparison


def resolved_fields(resolved: Resolved) -> Json:
    """Return the JSON fields of `resolve`. What several tests have in common is encoded only once."""

    @cache
    def shared(fate: Fate) -> str:
        skip = fate.skip and {"reason": fate.skip.reason, "line": fate.skip.line}
        return encode(grading_fields(fate.grading) | {"skip": skip} | fate_fields(fate))[1:]

    return {
        "config": resolved.config_path,
        "engine": resolved.engine,
        "arch": resolved.target.arch or None,
        "platform": resolved.target.platform,
        "tests": (
            Encoded(f'{{"name": {encode(name)}, {shared(how)}') for name, how in resolved.fates.items()
        ),
    }


_COLUMNS = "test tensor dtype validator atol rtol rms_threshold source override_line skip_reason skip_line"


def _csv(resolved: Resolved) -> Iterator[str]:
    """Yield CSV in pieces, with a row for each output, or for each test whose outputs are unknown."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    rows = cache(lambda fate: list(_csv_rows(fate)))
    for name, fate in resolved.fates.items():
        writer.writerows([_csv_cell(name), *row] for row in rows(fate))
        if buffer.tell() > 1 << 16:
            yield buffer.getvalue()
            buffer.seek(buffer.truncate(0))
    yield buffer.getvalue()


def _csv_rows(fate: Fate) -> Iterator[list[object]]:
    """Yield the cells that follow a test's name, once for each of its outputs."""
    grading, skip = fate.grading, fate.skip
    override_line = grading.override.line if grading.override else ""
    skip_cells = (_csv_cell(skip.reason), skip.line) if skip else (_csv_cell(_lock_reason(fate)), "")
    for output in grading.outputs or [None]:
        validator, tolerance, source = grading.grade(output)
        tensor = dtype = atol = rtol = ""
        if output:
            tensor = _csv_cell(output.tensor)
            dtype = _csv_cell(output.dtype or "")
        if tolerance:
            atol, rtol = map(number, tolerance)
        name = validator.name if output or not grading.validators else ""
        threshold = number(validator.rms_threshold) if validator.rms_threshold else ""
        yield [tensor, dtype, name, atol, rtol, threshold, source, override_line, *skip_cells]


def _csv_cell(text: str) -> str:
    """Return a user's text as a cell, with an apostrophe if a spreadsheet would run it as a formula."""
    shown = "\n".join(map(visible, text.split("\n")))
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
