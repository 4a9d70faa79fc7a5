import click

from tollint.commands import options
from tollint.commands.tiers.text import add_tiers
from tollint.commands.tiers.work import chosen_suites, open_tier_file, tiers
from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.harness import PLATFORMS, Platform
from tollint.output import console, documents
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace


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
        console.emit(documents.dump(documents.tiers(result)))
    elif with_tests:
        console.emit_lines(sorted({name for row in result.rows for name in row.tests or ()}))
    else:
        add_tiers(page := console.page(), result)
        console.show(page)
