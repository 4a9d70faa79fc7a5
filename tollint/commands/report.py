"""`tollint report` writes the audit as one HTML file."""

import os
from collections.abc import Collection, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

import click

from tollint.audit.chronicle import Chronicle, chronicle_of
from tollint.audit.figures import Audit, audit
from tollint.commands import options
from tollint.errors import TollintError
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.discovery import nothing_found, refuse_source_code
from tollint.project.engine_choice import ChosenEngines, choose_engines, choose_engines_if_any
from tollint.project.timeline import Timeline, steps_of, timeline_since
from tollint.project.workspace import Workspace
from tollint.tree.write import replace_file
from tollint.wording import count


@click.command("report")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@options.since
@options.shared(options.NAMES, options.TEST_CODE, options.TARGET)
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write; - is stdout.")
def command(shared: Options, paths: Sequence[str], since: str | None, output: str) -> None:
    """Write an audit of configs, or of history, as one HTML file.

    A PATH is a config, a tier file, an engine's name, or a folder to search. The file works offline.

    With --since, the page starts with what each commit did to tests, as `tollint log --since` lists it. That
    needs no config and no settings, and a PATH may be test code too.
    """
    from tollint.audit.html.render import render

    if since is None:
        refuse_source_code(paths, "report", "to see its history, add `--since REV_OR_DATE`")
        if shared.test_code:
            raise click.UsageError("--test-code bears only on the history, so it needs --since")
    with Workspace(shared, paths) as workspace:
        timeline = None if since is None else timeline_since(workspace, since, _as_files(workspace, paths))
        result = audit(workspace, _engines(workspace, paths, may_be_none=timeline is not None), paths)
        target = None if output == "-" else _place_of_page(output, result.files)
        console.remark(result.remarks)
        if timeline:
            result = result._replace(history=_read_history(workspace, timeline, result.now))
    content = render(result).encode()
    if target is None:
        console.emit_bytes(content)
        return
    replace_file(target, content)
    page = console.page()
    page.line(f"Wrote {_contents(result)} to {output}.")
    console.show(page)


def _engines(workspace: Workspace, paths: Sequence[str], *, may_be_none: bool) -> ChosenEngines:
    """Choose the engines to audit. If a repository has none at all, the error points at its history."""
    if paths and not may_be_none:
        return choose_engines(workspace.now, paths)
    chosen = choose_engines_if_any(workspace.now, paths)
    if chosen.engines or may_be_none:
        return chosen
    error = nothing_found(workspace.now.places(paths, workspace.here))
    if workspace.repo:
        error.hint += "; for the history of the test code, add `--since REV_OR_DATE`"
    raise error


def _as_files(workspace: Workspace, paths: Sequence[str]) -> list[str]:
    """Put the paths of an engine's files in the place of its name, which older commits may not know."""
    found = []
    for path in paths:
        engines = workspace.now.engines_named(path)
        found += [file.shown for engine in engines for file in engine.files] or [path]
    return found


def _read_history(workspace: Workspace, timeline: Timeline, now: datetime) -> Chronicle:
    """Compare the commits. This can take minutes, so it comes after all that may refuse an argument."""
    console.remark(timeline.remarks)
    with closing(steps_of(timeline)) as steps:
        history = chronicle_of(timeline, steps, timeline.start, now)
    if unreadable := history.drift.unreadable:
        console.remark([f"{count(unreadable, 'commit')} could not be compared; the page says why"])
    return history


def _contents(result: Audit) -> str:
    """Say what a page holds, such as `the audit of 2 configs and the history of 40 commits`."""
    parts = []
    if result.engines:
        configs, engines = len(result.configs), len(result.engines)
        audited = count(configs, "config") if configs == engines else count(engines, "engine")
        parts.append(f"the audit of {audited}")
    if result.history:
        parts.append(f"the history of {count(len(result.history.timeline.commits), 'commit')}")
    return " and ".join(parts)


def _place_of_page(path: str, configs: Collection[Path]) -> Path:
    """Return the file to write, and refuse one that holds anything other than a page.

    A slip such as `-o *.toml` must cost no one a file.
    """
    target = Path(os.path.realpath(path))
    if target.suffix.lower() == ".toml" or (target.exists() and not _is_page(target, configs)):
        raise TollintError(f"will not write over {path}, which is no HTML file", "try `-o audit.html`")
    if not target.parent.is_dir():
        raise TollintError(f"cannot write {path}: its folder does not exist")
    return target


def _is_page(file: Path, configs: Collection[Path]) -> bool:
    """Tell whether a file is HTML or empty, and is none of the audited configs."""
    if not file.is_file() or any(config.exists() and config.samefile(file) for config in configs):
        return False
    with file.open("rb") as stream:
        return file.suffix.lower() in (".html", ".htm") or stream.read(14).lower() in (b"", b"<!doctype html")
