"""`tollint explain` says whether one test runs, why, and how its outputs are compared."""

from collections.abc import Sequence

import click

from tollint.commands import options
from tollint.commands.explain.document import engines_fields, explanation_fields
from tollint.commands.explain.text import add_engines, add_explanation
from tollint.commands.explain.work import Explanation, explain, explain_engines, pasteable
from tollint.output import console
from tollint.output.json_writer import dump
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace


@click.command("explain")
@click.argument("arguments", nargs=-1, metavar="[CONFIG] TEST")
@options.shared(options.NAMES, options.TARGET)
@click.option("--tiers", multiple=True, metavar="FILE", help="Use this tier file, not the engine's own.")
@options.revision
@options.formats()
def command(
    shared: Options, arguments: Sequence[str], tiers: Sequence[str], rev: str | None, form: str
) -> None:
    """Say whether one test runs, why, and how it is compared.

    TEST is a full name, such as Smoke/Conv.Check/0. CONFIG is a config, an engine's name or a tier file.
    Without CONFIG it answers for every engine.
    """
    if len(arguments) not in (1, 2):
        raise click.UsageError("give TEST, or CONFIG and TEST; put quotes around a name with a * or a space")
    *config, test = arguments
    if tiers and not config:
        raise click.UsageError("--tiers needs CONFIG, since each engine has its own tier files")
    with Workspace(shared, config) as workspace:
        snapshot = workspace.at(rev)
        found = [explain(snapshot, config[0], test, tiers)] if config else explain_engines(snapshot, test)
    console.remark({text: None for explanation in found for text in explanation.remarks})
    if form == "json":
        fields = explanation_fields(found[0]) if config else engines_fields(found)
        console.emit(dump(fields))
        return
    page = console.page()
    if len(found) == 1:
        add_explanation(page, found[0])
    else:
        add_engines(page, found, _next_command(found, shared, rev))
    console.show(page)


def _next_command(explanations: Sequence[Explanation], shared: Options, rev: str | None) -> str:
    """Return the command that explains the test for one engine, if possible one that runs it."""
    first = max(explanations, key=lambda explanation: explanation.runs)
    is_unique = [explanation.engine for explanation in explanations].count(first.engine) == 1
    config = first.engine if first.engine and is_unique else first.config_path or first.title
    flags = {"arch": shared.archs, "platform": shared.platforms, "rev": [rev] if rev else []}
    return pasteable("explain", [config, first.test], shared, flags)
