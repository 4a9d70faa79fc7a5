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
from tollint.wording import listed, quoted


class TierRow(NamedTuple):
    tier_run: TierRun
    platform: Platform
    size: int | None
    """None if the tier selects tests that only a build can name."""
    tests: Sequence[str] | None
    """Sorted, if they were asked for."""


class Tiers(NamedTuple):
    path: str
    rows: Sequence[TierRow]
    remarks: Sequence[str]


def chosen_suites(
    snapshot: Snapshot, file: RuleFile, name: str | None, arch: str | None
) -> list[tuple[Ranking, Platform]]:
    """List the suites of all tiers, or of those with a key or label.

    With an arch, list only what CI would pick for it.
    """
    scopes = file.rules.scopes(snapshot.settings.for_file(file.path)._replace(devices=[arch] if arch else []))
    suites = [
        (ranking, scope.target.platform, (ranking.tier_run.tier, *ranking.tier_run.labels))
        for scope in scopes
        for ranking in file.rules.rankings("selection", scope)
        if ranking.tier_run
    ]
    known = dict.fromkeys(one for _, _, names in suites for one in names)
    if name is not None and name not in known:
        raise no_such_tier(file.shown, name, known)
    return [(ranking, platform) for ranking, platform, names in suites if name in (None, *names)]


def tiers(
    snapshot: Snapshot, file: RuleFile, suites: Sequence[tuple[Ranking, Platform]], *, with_tests: bool
) -> Tiers:
    evaluation = snapshot.evaluate(file)
    remarks = need_names(evaluation.liveness.known_tests).remarks
    rows = [
        TierRow(ranking.tier_run, platform, size, evaluation.table.named(run) if with_tests else None)
        for ranking, platform in suites
        if ranking.tier_run
        for run in [evaluation.run_by(ranking)]
        for size in [evaluation.liveness.count(run, [ranking])]
    ]
    if unseen := evaluation.liveness.unseen_selectors(ranking for ranking, _ in suites):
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
        suites = chosen_suites(workspace.now, opened, tier, arch)
        if one_cell:  # the first cell of each tier that has the label
            suites = [
                some[0] for some in group_by(suites, lambda one: one[0].tier_run and one[0].tier_run.tier)
            ]
        if gtest_filter:
            filters = [
                one.tier_run.gtest_filter for one, _ in suites if one.tier_run and one.tier_run.gtest_filter
            ]
            if not filters:
                raise TollintError(
                    f"{tier} has no filter on {arch}: the arch's blocks leave it out, so it runs nothing"
                )
            console.emit(f"{text}\n" for text in filters)
            return
        result = tiers(workspace.now, opened, suites, with_tests=with_tests)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_tiers_fields(result)))
    elif with_tests:
        console.emit_lines(sorted({name for row in result.rows for name in row.tests or ()}))
    else:
        add_tiers(page := console.page(), result)
        console.show(page)


def add_tiers(page: Page, tiers: Tiers) -> None:
    platforms = sorted({row.platform for row in tiers.rows})
    rows: dict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for suite, platform, size, _ in tiers.rows:
        shown = "unknown" if size is None else f"{size:,}"
        rows[suite.tier, suite.arch or "(any)"][platform] = shown if suite.gtest_filter else "0 (left out)"
    table = [
        ["tier", "arch", *platforms],
        *([*key, *(sizes.get(p, "-") for p in platforms)] for key, sizes in rows.items()),
    ]
    page.table(table, words=2)
    if any("-" in row[2:] for row in table):
        page.gap()
        page.line("A dash means that the arch has no block for that platform, so CI uses a broader row.")


def _tiers_fields(result: Tiers) -> Json:
    return {
        "path": result.path,
        "tiers": [
            tier_run_fields(suite, platform)
            | {"count": size, "filter": suite.gtest_filter}
            | ({} if tests is None else {"tests": tests})
            for suite, platform, size, tests in result.rows
        ],
    }
