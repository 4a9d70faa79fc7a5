import click

from tollint.app.resolve import resolve
from tollint.app.workspace import Options, Workspace
from tollint.cli import console, options
from tollint.output import documents, resolve_text


@click.command("resolve")
@click.argument("config")
@options.shared(options.NAMES, options.TARGET)
@options.formats("csv")
def command(shared: Options, config: str, form: str) -> None:
    """Print the effective setting of every test.

    Without --platform it assumes Linux. Without --arch it applies only the skips that have no `archs`.
    """
    with Workspace(shared, [config]) as workspace:
        resolved = resolve(workspace, config)
    console.remark(resolved.remarks)
    if form == "json":
        console.emit(documents.dump(documents.resolve(resolved)))
    else:
        console.emit(resolve_text.as_csv(resolved) if form == "csv" else resolve_text.text(resolved))
