from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.commands.coverage.text import add_coverage
from tollint.commands.coverage.work import coverage
from tollint.output import console, documents
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.wording import listed


@click.command("coverage")
@click.argument("paths", nargs=-1, metavar="[CONFIG]...")
@options.shared(options.NAMES, options.TARGET)
@click.option("--tier", metavar="LABEL", help="Count only what CI runs when it asks for this label.")
@click.option("--nowhere", is_flag=True, help="Print the tests that no engine runs on any target.")
@click.option(
    "--unclaimed",
    is_flag=True,
    help="Print the bundle tests that run only where no engine claims to support them.",
)
@options.revision
@options.formats()
def command(
    shared: Options,
    paths: Sequence[str],
    tier: str | None,
    nowhere: bool,
    unclaimed: bool,
    rev: str | None,
    form: str,
) -> None:
    """Count the tests that each engine runs on each target.

    CONFIG is a config or an engine's name. Without it, every engine counts. A target is an arch on a
    platform, and targets with the same counts share a column. With --arch it also lists each skip that
    applies on that GPU.
    """
    with Workspace(shared, paths) as workspace:
        result = coverage(workspace.at(rev), paths, tier)
    console.remark(result.remarks)
    if form == "json":
        console.emit(documents.dump(documents.coverage(result)))
    elif nowhere and unclaimed:
        console.emit_lines(["# nowhere", *result.nowhere, "# unclaimed", *result.unclaimed])
    elif nowhere or unclaimed:
        console.emit_lines(result.nowhere if nowhere else result.unclaimed)
    else:
        tiers = [f"the tier {tier}"] if tier else []
        asked = listed([*paths, *tiers, *shared.archs, *map(str.title, shared.platforms)], most=50)
        add_coverage(page := console.page(), result, asked=asked, tier=tier, with_skips=bool(shared.archs))
        console.show(page)
