"""`tollint report` writes the audit as one HTML file."""

import os
from collections.abc import Collection, Sequence
from pathlib import Path

import click

from tollint.audit.figures import audit
from tollint.commands import options
from tollint.errors import TollintError
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.discovery import refuse_source_code
from tollint.project.workspace import Workspace
from tollint.tree.write import replace_file
from tollint.wording import count


@click.command("report")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.shared(options.NAMES, options.TARGET)
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write; - is stdout.")
def command(shared: Options, paths: Sequence[str], output: str) -> None:
    """Write an audit of configs as one HTML file.

    A PATH is a config, a tier file, an engine's name, or a folder to search. The file works offline.
    """
    from tollint.audit.html.render import render

    refuse_source_code(paths, "report")
    with Workspace(shared, paths) as workspace:
        result = audit(workspace, paths)
    console.remark(result.remarks)
    content = render(result).encode()
    if output == "-":
        console.emit_bytes(content)
        return
    _write_page(output, content, result.files)
    page = console.page()
    configs, engines = len(result.configs), len(result.engines)
    audited = count(configs, "config") if configs == engines else count(engines, "engine")
    page.line(f"Wrote the audit of {audited} to {output}.")
    console.show(page)


def _write_page(path: str, page: bytes, configs: Collection[Path]) -> None:
    """Write the page, but over no file other than a page.

    A slip such as `-o *.toml` must cost no one a file.
    """
    target = Path(os.path.realpath(path))
    if target.suffix.lower() == ".toml" or (target.exists() and not _is_page(target, configs)):
        raise TollintError(f"will not write over {path}, which is no HTML file", "try `-o audit.html`")
    if not target.parent.is_dir():
        raise TollintError(f"cannot write {path}: its folder does not exist")
    replace_file(target, page)


def _is_page(file: Path, configs: Collection[Path]) -> bool:
    """Tell whether a file is HTML or empty, and is none of the audited configs."""
    if not file.is_file() or any(config.exists() and config.samefile(file) for config in configs):
        return False
    with file.open("rb") as stream:
        return file.suffix.lower() in (".html", ".htm") or stream.read(14).lower() in (b"", b"<!doctype html")
