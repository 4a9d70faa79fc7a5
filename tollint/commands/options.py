"""Options and arguments that several commands share. The options reach a command as one `Options`."""

import re
from collections.abc import Callable, Sequence
from functools import wraps
from itertools import chain
from typing import Any

import click

from tollint.errors import TollintError
from tollint.harness import ARCHS, PLATFORMS, arch_of
from tollint.output import console
from tollint.project.checkout import Options

_AROUND_A_NAME = re.compile(r"^.*\[ *(RUN|OK|FAILED|SKIPPED) *\]|(, where |\s+#|\s+\(\d+ ms\)).*", re.DOTALL)

Command = Callable[..., Any]
Decorator = Callable[[Command], Command]


def comma_separated(context: click.Context, parameter: click.Parameter, values: Sequence[str]) -> list[str]:
    """Return the names from all uses of an option, each of which may hold several between commas."""
    names = [name.strip() for name in ",".join(values).split(",")]
    return [name for name in names if name]


def _device(context: click.Context, parameter: click.Parameter, value: str | None) -> list[str]:
    """Return the value of --arch as a list, with a remark if it is no known GPU."""
    if value and value.startswith("gfx") and arch_of(value) not in ARCHS:
        console.remark([f"{value} is no GPU that tollint knows"])
    return _listed(context, parameter, value)


def _listed(context: click.Context, parameter: click.Parameter, value: str | None) -> list[str]:
    """Return an option's value as a list, which is empty if the option was not given."""
    return [] if value is None else [value]


NAMES = [
    click.option(
        "--tests",
        multiple=True,
        metavar="FILE",
        help="Read test names from FILE, such as the output of --gtest_list_tests. - is standard input.",
    ),
    click.option(
        "--bundles", multiple=True, metavar="DIR", help="Read test names from the bundles below DIR."
    ),
    click.option(
        "--sources", multiple=True, metavar="DIR", help="Read test names from the C++ files below DIR."
    ),
]
TEST_CODE = [
    click.option(
        "--test-code",
        multiple=True,
        metavar="PATH",
        help="Take this file or folder for the test code, in place of those that are named like tests.",
    )
]
TARGET = [
    click.option(
        "--arch", "archs", metavar="DEVICE", callback=_device, help="Consider only this GPU, such as gfx942."
    ),
    click.option(
        "--platform",
        "platforms",
        type=click.Choice(PLATFORMS),
        callback=_listed,
        help="Consider only this platform.",
    ),
]
SELECTION = [
    click.option(
        "--select",
        multiple=True,
        metavar="CHECK,...",
        callback=comma_separated,
        help="Run only these checks.",
    ),
    click.option(
        "--ignore",
        multiple=True,
        metavar="CHECK,...",
        callback=comma_separated,
        help="Do not run these checks.",
    ),
]
_SETTINGS = click.option(
    "--settings",
    "settings_file",
    metavar="FILE",
    help="Read the settings from FILE instead of the nearest tollint.toml.",
)

revision = click.option("--rev", metavar="REV", help="Answer for this revision, not for the work tree.")
since = click.option(
    "--since",
    metavar="REV_OR_DATE",
    help="Go through the commits after this one, or since a date such as 2026-01-31 or '3 months ago'.",
)
verbose = click.option("-v", "--verbose", is_flag=True, help="List everything that is otherwise counted.")
fail_on_severity = click.option(
    "--fail-on",
    type=click.Choice(["error", "warning", "note", "never"]),
    default="warning",
    show_default=True,
    help="Exit with status 1 if a finding has this level or a worse one.",
)


def shared(*groups: Sequence[Decorator]) -> Decorator:
    """Add groups of options, which the command takes together as its first argument."""

    def decorate(function: Command) -> Command:
        @wraps(function)
        def command(**values: Any) -> Any:
            options = Options(**{field: values.pop(field) for field in Options._fields if field in values})
            return function(options._replace(all_remarks=values.get("verbose", False)), **values)

        decorated: Command = command
        for option in reversed([*chain.from_iterable(groups), _SETTINGS]):
            decorated = option(decorated)
        return decorated

    return decorate


def formats(*names: str) -> Decorator:
    """Return the option --format, which offers text, JSON and the formats in `names`."""
    return click.option(
        "--format", "form", type=click.Choice(["text", "json", *names]), default="text", show_default=True
    )


def seconds(name: str, default: float, least: float, text: str) -> Decorator:
    """Return an option that takes from `least` to 3600 seconds. `text` is its help."""

    def checked(context: click.Context, parameter: click.Parameter, value: float) -> float:
        if not least <= value <= 3600:  # click's own range lets NaN through
            raise click.BadParameter(f"give from {least} to 3600 seconds")
        return value

    return click.option(
        name, type=float, default=default, show_default=True, metavar="SECONDS", callback=checked, help=text
    )


def pasted_name(text: str) -> str:
    """Return the test's name from an argument, which may be a whole line of GoogleTest's output."""
    name = _AROUND_A_NAME.sub("", text).strip()
    if not name:
        raise TollintError("the test's name is empty", "`tollint names` lists the names")
    return name
