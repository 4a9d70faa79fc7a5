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
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grading
from tollint.rules.model import Skip
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target
from tollint.wording import number


class Treatment(NamedTuple):
    """Shared by all the tests that are treated alike."""

    grading: Grading
    skip: Skip | None


class Resolved(NamedTuple):
    config: Config
    target: Target
    tests: Sequence[tuple[str, Treatment]]
    """By name."""
    remarks: Sequence[str] = ()
    fates: Mapping[str, Fate] = {}
    """By name, all that decides whether the same tests run and are compared."""
    engine: str | None = None


def resolve(snapshot: Snapshot, path: str | None, *, only_skipped: bool = False) -> Resolved:
    evaluation, remarks = _on_target(snapshot, path, about_skips=only_skipped)
    [scope], names = evaluation.scopes, evaluation.table.names
    parts = {
        fate: rows for fate, rows in fates(evaluation, scope).parts.items() if fate.skip or not only_skipped
    }
    treatments = {fate: Treatment(fate.grading, fate.skip) for fate in parts}
    tests = sorted(
        ((names[row], fate, treatments[fate]) for fate, rows in parts.items() for row in rows),
        key=itemgetter(0),
    )
    return Resolved(
        cast(Config, evaluation.rules),
        scope.target,
        [(name, treatment) for name, _, treatment in tests],
        remarks,
        {name: fate for name, fate, _ in tests},
        evaluation.engine,
    )


def _on_target(snapshot: Snapshot, path: str | None, *, about_skips: bool) -> tuple[Evaluation, list[str]]:
    """Apply a config on the first platform in use. Without `--arch`, skips with `archs` do not apply."""
    file = snapshot.file(path, CONFIGS)
    evaluation, settings = snapshot.evaluate_engine(file), snapshot.settings.for_file(file.path)
    device = next(iter(settings.devices), ANY_ARCH)
    target = Target(device, settings.platforms_in_use[0], device)
    remarks = [*need_names(evaluation.liveness.known_tests).remarks_on_fates]
    if target.platform != "linux" and not snapshot.checkout.options.platforms:
        remarks.append(f"this is for {target.platform.title()}, the only platform in the settings")
    if about_skips and device == ANY_ARCH and any(skip.archs for skip in file.rules.skips):
        remarks.append("without --arch, the skips that have `archs` do not apply")
    elif about_skips and not evaluation.skips(target).taken:
        remarks.append("no known test is skipped on this target")
    return evaluation.with_rules(file.rules, [Scope(target)]), remarks


def skipped_filter(snapshot: Snapshot, path: str | None) -> tuple[str, list[str]]:
    """Give a `--gtest_filter` that selects the skipped tests, and remarks on it."""
    from tollint.resolve.gtest_filter import filter_for_skipped

    evaluation, remarks = _on_target(snapshot, path, about_skips=True)
    text, doubts = filter_for_skipped(evaluation)
    return text, [*remarks, *doubts]


@click.command("resolve")
@click.argument("config", required=False)
@options.shared(options.NAMES, options.TARGET)
@click.option("--skipped", is_flag=True, help="Print only the tests that the config skips on the target.")
@options.revision
@options.formats("csv", "gtest-filter")
def command(shared: Options, config: str | None, skipped: bool, rev: str | None, form: str) -> None:
    """Print whether each test runs, and how its outputs are compared.

    CONFIG is a config or an engine's name. You can leave it out if the project has only one.
    Without --platform it answers for Linux, or for Windows if the settings name only that.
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
    else:
        console.emit(as_csv(resolved) if form == "csv" else _lines(resolved))


def _lines(resolved: Resolved) -> Iterator[str]:
    width = min(80, max(len(name) for name, _ in resolved.tests)) if resolved.tests else 0
    described = cache(lambda fate: visible(_describe(fate)))
    return (inert(f"{visible(name):<{width}}  {described(fate)}\n") for name, fate in resolved.fates.items())


def _describe(fate: Fate) -> str:
    if fate.cause == "skipped" and fate.skip:
        return f"skipped (line {fate.skip.line}): {fate.skip.reason}"
    if fate.unloadable:
        return f"does not run: {fate.why_not}"
    graded = (
        describe_grading(fate.grading)
        if fate.is_compared
        else f"not compared: {phrases.why_uncompared(fate)}"
    )
    return f"does not run: {fate.why_not}; if it ran, {graded}" if fate.why_not else graded


def resolved_fields(resolved: Resolved) -> Json:
    @cache
    def shared(fate: Fate) -> str:
        skip = fate.skip and {"reason": fate.skip.reason, "line": fate.skip.line}
        return encode(grading_fields(fate.grading) | {"skip": skip} | fate_fields(fate))[1:]

    return {
        "config": resolved.config.source.path,
        "engine": resolved.engine,
        "arch": resolved.target.arch or None,
        "platform": resolved.target.platform,
        "tests": (
            Encoded(f'{{"name": {encode(name)}, {shared(how)}') for name, how in resolved.fates.items()
        ),
    }


_COLUMNS = "test tensor dtype validator atol rtol rms_threshold source override_line skip_reason skip_line"


def as_csv(resolved: Resolved) -> Iterator[str]:
    """Write a row for each output, or for each test whose outputs are unknown."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(_COLUMNS.split())
    rows = cache(lambda treatment: list(_rows(treatment)))
    for name, treatment in resolved.tests:
        writer.writerows([_cell(name), *row] for row in rows(treatment))
        if buffer.tell() > 1 << 16:
            yield buffer.getvalue()
            buffer.seek(buffer.truncate(0))
    yield buffer.getvalue()


def _rows(treatment: Treatment) -> Iterator[list[object]]:
    grading, skip = treatment
    for output in grading.outputs or [None]:
        validator, tolerance, source = grading.grade(output)
        yield [
            _cell(output.tensor) if output else "",
            _cell(output.dtype or "") if output else "",
            validator.name if output or not grading.validators else "",
            *(map(number, tolerance) if tolerance else ("", "")),
            number(validator.rms_threshold) if validator.rms_threshold else "",
            source,
            grading.override.line if grading.override else "",
            *((_cell(skip.reason), skip.line) if skip else ("", "")),
        ]


def _cell(text: str) -> str:
    """Put an apostrophe before a cell that starts like a formula, or a spreadsheet would run it."""
    shown = "\n".join(map(visible, text.split("\n")))
    return f"'{shown}" if shown.lstrip().startswith(("=", "+", "-", "@")) else shown
