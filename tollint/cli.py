"""The command line: finds the command, runs it, and turns errors into exit statuses."""

import errno
import gc
import os
import sys
from contextlib import suppress
from importlib import import_module

import click

from tollint import __version__, signals
from tollint.errors import TollintError
from tollint.output import console
from tollint.wording import nearest

_JOBS = {
    "Review a change": ("diff", "accept", "comment", "hook"),
    "Look back": ("log", "report"),
    "Check rule files": ("init", "check", "checks", "schema"),
    "See what runs under rule files": ("explain", "resolve", "coverage", "tiers", "names"),
    "Set tolerances from runs": ("suggest", "probe", "tighten"),
}
COMMANDS = tuple(name for names in _JOBS.values() for name in names)


class _Commands(click.Group):
    """The group of all commands, which imports a command's module only when it is asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            meant = nearest(cmd_name, COMMANDS)
            if meant:
                ctx.fail(f"No such command {cmd_name!r}. Did you mean {meant!r}?")
            return None
        command: click.Command = import_module(f"tollint.commands.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """List the commands under the job that each does."""
        width = max(map(len, COMMANDS))
        for job, names in _JOBS.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            rows = [
                (name.ljust(width), found.get_short_help_str(120))
                for name, found in commands.items()
                if found
            ]
            with formatter.section(job):
                formatter.write_dl(rows)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100}
)
@click.version_option(__version__, "-V", "--version", message="tollint %(version)s")
def tollint() -> None:
    """Show which tests a change loosens, skips or drops.

    In any git repository, try `tollint diff HEAD~` or `tollint log --since '1 month ago'`.

    \b
    Exit status:
      0  fine
      1  findings, or changes that the gate stops
      2  tollint could not do its job
    """


def main() -> int:
    """Run the command that the arguments name, print any error, and return the exit status."""
    gc.disable()  # a run is short and makes few cycles, but may make millions of objects
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # else numpy starts threads that nothing here uses
    console.prepare()
    try:
        status = _run()
        sys.stdout.flush()
    except Exception as error:
        signals.stop_if_signalled()
        status = 141 if _is_closed_pipe(error) else 2
        if status == 2:
            if os.environ.get("TOLLINT_TRACEBACK"):
                raise
            with suppress(OSError):  # nobody reads stderr any more
                console.error(_explained(error))
    console.finish()
    gc.freeze()
    return status


def _run() -> int:
    """Run the command and return its status. click's own `main` would give a closed pipe status 1."""
    try:
        with tollint.make_context("tollint", _arguments()) as context:
            return int(tollint.invoke(context) or 0)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.ClickException as error:
        error.show()
        return 2


def _arguments() -> list[str]:
    """Return the arguments with wildcards expanded, since Windows shells leave that to the program."""
    if os.name != "nt":
        return sys.argv[1:]
    from glob import glob

    arguments: list[str] = []
    for word in sys.argv[1:]:
        arguments += sorted(glob(word)) or [word]
    return arguments


def _is_closed_pipe(error: Exception) -> bool:
    """Tell whether the reader has closed the pipe. Windows reports that as an invalid argument."""
    if isinstance(error, BrokenPipeError):
        return True
    if os.name == "nt" and isinstance(error, OSError):
        return error.errno == errno.EINVAL and not error.filename
    return False


def _explained(error: Exception) -> TollintError:
    """Return any exception as an error with a message for the user."""
    if isinstance(error, TollintError):
        return error
    if isinstance(error, OSError):
        if error.filename:
            return TollintError(f"{error.filename}: {error.strerror}")
        return TollintError(error.strerror or str(error))
    if isinstance(error, MemoryError):
        return TollintError("out of memory", "give fewer test names at once")
    return TollintError(
        f"internal error: {error!r}", "this is a bug in tollint; TOLLINT_TRACEBACK=1 shows where"
    )
