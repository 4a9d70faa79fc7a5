"""`tollint tiers` counts or lists the tests that each tier runs, by arch and platform."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import click

from tollint.commands import options
from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.harness import PLATFORMS, Platform
from tollint.names.known_tests import need_names
from tollint.output import console
from tollint.output.fates import tier_run_fields
from tollint.output.json_writer import Json, dump
from tollint.output.page import Page
from tollint.project.checkout import Options
from tollint.project.discovery import RuleFile
from tollint.project.snapshot import Snapshot
from tollint.project.tier_files import no_such_tier, open_tier_file
from tollint.project.workspace import Workspace
from tollint.rules.ruleset import Ranking, TierRun
from tollint.rules.targets import is_label_in_use
from tollint.wording import listed, quoted


class _ChosenRun(NamedTuple):
    """One run of a tier on a platform, with the ranking that selects its tests."""

    tier_run: TierRun
    ranking: Ranking
    platform: Platform


class TierRow(NamedTuple):
    """The tests that one run of a tier selects on one platform."""

    tier_run: TierRun
    platform: Platform
    size: int | None
    """How many tests it selects. None if it selects tests that only a build can name."""
    tests: Sequence[str] | None
    """Their sorted names, if they were asked for."""


class Tiers(NamedTuple):
    """The counts for one tier file."""

    path: str
    rows: Sequence[TierRow]
    remarks: Sequence[str]


def _chosen_runs(snapshot: Snapshot, file: RuleFile, name: str | None, arch: str | None) -> list[_ChosenRun]:
    """List the runs of all tiers, or of those with a key or label.

    With an arch, list only what CI would pick for it.
    """
    settings = snapshot.settings.for_file(file.path)._replace(devices=[arch] if arch else [])
    if arch:
        settings = settings._replace(platforms=settings.platforms_for(arch))
    known: dict[str, None] = {}
    chosen = []
    for scope in file.rules.scopes(settings):
        for ranking in file.rules.rankings("selection", scope):
            if not ranking.tier_run:
                continue
            names = (ranking.tier_run.tier, *ranking.tier_run.labels)
            known |= dict.fromkeys(names)
            is_in_use = is_label_in_use(ranking.tier_run.arch, scope.target.platform, settings)
            if is_in_use and (name is None or name in names):
                chosen.append(_ChosenRun(ranking.tier_run, ranking, scope.target.platform))
    if name is not None and name not in known:
        raise no_such_tier(file.shown, name, known)
    return chosen


def _other_tier_files(snapshot: Snapshot, word: str | None, opened: RuleFile) -> list[str]:
    """Return a remark if the user named an engine that has more tier files than the one that is counted."""
    engines = snapshot.engines_named(word) if word else []
    others = {file.shown: None for engine in engines for file in engine.tier_files if file != opened}
    return [f"this is for {opened.shown}; {word} also has {listed(others)}"] if others else []


def _count_tests(
    snapshot: Snapshot, file: RuleFile, runs: Sequence[_ChosenRun], *, with_tests: bool
) -> Tiers:
    """Return how many tests each run selects, and with `with_tests` their names too."""
    evaluation = snapshot.evaluate(file)
    remarks = need_names(evaluation.liveness.known_tests).remarks
    rows = []
    for tier_run, ranking, platform in runs:
        selected = evaluation.run_by(ranking)
        size = evaluation.liveness.count(selected, [ranking])
        names = evaluation.table.named(selected) if with_tests else None
        rows.append(TierRow(tier_run, platform, size, names))
    unseen = evaluation.liveness.unseen_selectors(run.ranking for run in runs)
    if unseen:
        remarks.append(
            f"only a build can tell which tests match {listed(map(quoted, sorted(unseen)))}; "
            "to count them, give the output of --gtest_list_tests with --tests"
        )
    return Tiers(file.shown, rows, remarks)


@click.command("tiers")
@click.argument("file", required=False)
@options.shared(options.NAMES)
@click.option("--tier", metavar="NAME", help="Only the tiers with this key or label.")
@click.option(
    "--arch", metavar="ARCH", help="Only what CI runs on this arch or label, such as gfx1100 or gfx11X."
)
@click.option("--platform", type=click.Choice(PLATFORMS), help="Only this platform.")
@click.option("--list", "with_tests", is_flag=True, help="Print the tests of one tier.")
@click.option("--gtest-filter", is_flag=True, help="Print the value of --gtest_filter for one tier.")
@options.formats()
def command(
    shared: Options,
    file: str | None,
    tier: str | None,
    arch: str | None,
    platform: Platform | None,
    with_tests: bool,
    gtest_filter: bool,
    form: str,
) -> None:
    """Count the tests of each tier, by arch and platform.

    FILE is a test_categories*.yaml file or an engine's name. The counts are of the tests that a tier
    selects, and a config may still skip some of them.

    --list and --gtest-filter need --tier. They answer for Linux, and for an arch that the file has no
    block for, unless you give --platform or --arch.
    """
    one_cell = gtest_filter or (with_tests and form == "text")
    if one_cell and tier is None:
        raise click.UsageError("--list and --gtest-filter need --tier NAME")
    if gtest_filter and (with_tests or form != "text"):
        raise click.UsageError("--gtest-filter prints the filter alone, so it takes no --list or --format")
    if arch is not None and not arch.startswith("gfx"):
        raise click.UsageError(f"{arch!r} is no arch; give one such as gfx942 or gfx11X")
    shared = shared._replace(platforms=[platform] if platform else [])
    with Workspace(shared, [file] if file else []) as workspace:
        opened = open_tier_file(workspace.now, file)
        console.remark(_other_tier_files(workspace.now, file, opened))
        runs = _chosen_runs(workspace.now, opened, tier, arch)
        if one_cell:  # the first run of each tier that has the label
            runs = [group[0] for group in group_by(runs, lambda run: run.tier_run.tier)]
        if gtest_filter:
            filters = [run.tier_run.gtest_filter for run in runs if run.tier_run.gtest_filter]
            if not filters:
                raise TollintError(
                    f"{tier} has no filter on {arch}: the arch's blocks leave it out, so it runs nothing"
                )
            console.emit(f"{text}\n" for text in filters)
            return
        result = _count_tests(workspace.now, opened, runs, with_tests=with_tests)
        has_pairs = bool(workspace.now.settings.for_file(opened.path).targets)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_tiers_fields(result)))
    elif with_tests:
        console.emit_lines(sorted({name for row in result.rows for name in row.tests or ()}))
    else:
        page = console.page()
        _add_table(page, result, has_pairs=has_pairs)
        console.show(page)


def _add_table(page: Page, tiers: Tiers, *, has_pairs: bool) -> None:
    """Add a table with a row for each tier and arch label, and a column for each platform."""
    platforms = sorted({row.platform for row in tiers.rows})
    cells: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for tier_run, platform, size, _ in tiers.rows:
        if not tier_run.gtest_filter:
            cell = "0 (left out)"
        elif size is None:
            cell = "unknown"
        else:
            cell = f"{size:,}"
        cells[tier_run.tier, tier_run.arch or "(any)"][platform] = cell
    table = [["tier", "arch", *platforms]]
    for (tier, arch), sizes in cells.items():
        table.append([tier, arch, *(sizes.get(platform, "-") for platform in platforms)])
    page.table(table, words=2)
    if any("-" in row[2:] for row in table):
        page.gap()
        page.line("A dash means that the arch has no block for that platform, so CI uses a broader row.")
        if has_pairs:
            page.line("It also stands where `targets` in the settings lacks the arch on that platform.")


def _tiers_fields(result: Tiers) -> Json:
    """Return the JSON fields of `tiers`."""
    rows = []
    for tier_run, platform, size, tests in result.rows:
        fields = tier_run_fields(tier_run, platform) | {"count": size, "filter": tier_run.gtest_filter}
        if tests is not None:
            fields["tests"] = tests
        rows.append(fields)
    return {"path": result.path, "tiers": rows}
