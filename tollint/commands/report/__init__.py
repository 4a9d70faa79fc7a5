from collections.abc import Sequence

import click

from tollint.audit.html.file import write_report
from tollint.commands import options
from tollint.commands.report.work import audit
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.wording import count


@click.command("report")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.shared(options.NAMES, options.TARGET)
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write; - is stdout.")
def command(shared: Options, paths: Sequence[str], output: str) -> None:
    """Write an audit of configs as one HTML file.

    A PATH is a config, or a folder to search. The file works offline.
    """
    from tollint.audit.html.render import render

    with Workspace(shared, paths) as workspace:
        result = audit(workspace, paths)
    console.remark(result.remarks)
    content = render(result).encode()
    if output == "-":
        console.emit_bytes(content)
        return
    write_report(output, content, result.files)
    page = console.page()
    page.line(f"Wrote the audit of {count(len(result.configs), 'config')} to {output}.")
    console.show(page)
