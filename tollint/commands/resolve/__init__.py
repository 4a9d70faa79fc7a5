import click

from tollint.commands import options
from tollint.commands.resolve import text as resolve_text
from tollint.commands.resolve.work import resolve, skipped_filter
from tollint.output import console, documents
from tollint.output.csv import as_csv
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace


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
        console.emit(documents.dump(documents.resolve(resolved)))
    else:
        console.emit(as_csv(resolved) if form == "csv" else resolve_text.text(resolved))
