"""`tollint coverage` prints how many tests each engine runs on each target."""

from collections import Counter
from collections.abc import Mapping, Sequence

import click

from tollint.commands import options
from tollint.output import console
from tollint.output.json_writer import Json, dump
from tollint.output.page import Page
from tollint.output.targets import briefly
from tollint.project.checkout import Options
from tollint.project.coverage import Coverage, coverage_of
from tollint.project.engine_choice import choose_engines
from tollint.project.snapshot import Snapshot
from tollint.project.workspace import Workspace
from tollint.resolve.fate import why_locked
from tollint.rules.targets import Target
from tollint.wording import count, listed, quoted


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

    CONFIG is a config, a tier file or an engine's name. Without it, every engine counts. A target is an
    arch on a platform, and targets with the same counts share a column. With --arch it also lists each
    skip that applies on that GPU.
    """
    with Workspace(shared, paths) as workspace:
        result = _count_tests(workspace.at(rev), paths, tier)
    console.remark(result.remarks)
    if form == "json":
        console.emit(dump(_coverage_fields(result)))
    elif nowhere and unclaimed:
        console.emit_lines(["# nowhere", *result.nowhere, "# unclaimed", *result.unclaimed])
    elif nowhere:
        console.emit_lines(result.nowhere)
    elif unclaimed:
        console.emit_lines(result.unclaimed)
    else:
        tiers = [f"the tier {tier}"] if tier else []
        asked = listed([*paths, *tiers, *shared.archs, *map(str.title, shared.platforms)], most=50)
        page = console.page()
        _add_coverage(page, result, asked=asked, tier=tier, with_skips=bool(shared.archs))
        console.show(page)


def _count_tests(snapshot: Snapshot, paths: Sequence[str] = (), tier: str | None = None) -> Coverage:
    """Return the coverage of the engines that `paths` name, or of all engines."""
    engines, remarks = choose_engines(snapshot, paths)
    coverage = coverage_of(snapshot.evaluate_engines(engines), tier)
    return coverage._replace(remarks=[*coverage.remarks, *remarks])


_MEASURES = {
    "runs": "run",
    "claimed": "  claimed",
    "loosened": "  loosened",
    "overridden": "  overridden",
    "skipped": "skipped",
    "deselected": "in no tier",
    "dropped": "disabled or unloadable",
}
_WIDEST_HEADINGS = 70
_MOST_EXAMPLES = 3


def _add_coverage(page: Page, coverage: Coverage, *, asked: str, tier: str | None, with_skips: bool) -> None:
    """Add the table of counts, then the tests that nobody runs or claims.

    `asked` holds the arguments that narrowed the question, if any did.
    """
    if asked:
        page.line(f"These counts are only for {asked}.")
        page.gap()
    measures = dict(_MEASURES)
    if tier:
        measures["deselected"] = f"not in {tier}"
    _add_table(page, coverage, measures)
    for engine in coverage.engines:
        if not engine.is_in_ci:
            page.gap()
            page.line(f"{engine.name} is not in CI, because it has no tier file.")
    _add_missing_configs(page, coverage)
    if with_skips:
        _add_skips(page, coverage)
    page.gap()
    there = " there" if asked else ""
    nowhere = coverage.nowhere
    if nowhere:
        verb = "runs" if len(nowhere) == 1 else "run"
        what = f"never {verb} there" if asked else f"{verb} nowhere"
        _add_list(page, nowhere, what, "--nowhere")
    else:
        page.line((f"Every test runs{there or ' somewhere'}.", "good"))
    unclaimed = coverage.unclaimed
    if unclaimed:
        verb, them = ("runs", "it") if len(unclaimed) == 1 else ("run", "them")
        what = f"{verb}{there} without a support claim, so an engine could skip {them} silently"
        _add_list(page, unclaimed, what, "--unclaimed")


def _add_missing_configs(page: Page, coverage: Coverage) -> None:
    """Name the engines without a config, since the build may give them rules that tollint cannot see."""
    names = []
    for engine in coverage.engines:
        if engine.is_in_ci and not engine.config and not engine.stands_alone:
            names.append(engine.name)
    if names:
        verb, them = ("has", "it") if len(names) == 1 else ("have", "them")
        page.gap()
        page.line(f"{listed(names)} {verb} no config, so no skip or override is counted for {them}.")


def _add_table(page: Page, coverage: Coverage, measures: Mapping[str, str]) -> None:
    """Add a few rows for each engine, with a column for each group of targets that have the same counts.

    Small columns come first, so that a large one can be named as the rest of its family.
    """
    columns = sorted(coverage.columns, key=len)
    places = []
    named_before: list[Target] = []
    for column in columns:
        places.append(briefly(column, coverage.targets, named_before))
        named_before += column
    is_lettered = len(columns) > 1 and len("  ".join(places)) > _WIDEST_HEADINGS
    letters = [chr(ord("A") + at) if at < 26 else str(at + 1) for at in range(len(columns))]
    rows = [["engine", "tests", *(letters if is_lettered else places)]]
    namesakes = Counter(engine.name for engine in coverage.engines)
    for engine in coverage.engines:
        if not engine.is_in_ci:
            continue
        name = engine.name
        if namesakes[name] > 1 and engine.config:
            name += f" ({engine.config})"
        cells = [engine.counts.get(column[0]) for column in columns]
        for field, measure in measures.items():
            if field == "runs" or any(cell and getattr(cell, field) for cell in cells):
                numbers = (f"{getattr(cell, field):,}" if cell else "-" for cell in cells)
                rows.append([name if field == "runs" else "", measure, *numbers])
    if len(rows) == 1:
        return
    page.table(rows, words=2)
    if is_lettered:
        page.gap()
        for letter, place in zip(letters, places, strict=True):
            page.field(letter, place, indent=0, width=3)


def _add_skips(page: Page, coverage: Coverage) -> None:
    """Add a line for each skip that applies on the arch which was asked for."""
    page.gap()
    arch = coverage.targets[0].arch
    uses = [(engine, use) for engine in coverage.engines for use in engine.skips]
    locks = [(engine, *lock) for engine in coverage.engines for lock in engine.locks.items()]
    heading = f"These skips apply on {arch}:" if uses or locks else f"No config has a skip for {arch}."
    page.line((heading, "bold"))
    users = Counter(engine.config for engine in coverage.engines)
    for engine, (skip, platforms, tests) in uses:
        archs = listed((quoted(text) for text, _ in skip.archs), most=50) or "every arch"
        only = f" on {platforms[0].title()}" if len(skip.platforms) == 1 else ""
        skipped = count(tests, "test") if tests else "no further test"
        whose = f" for {engine.name}" if users[engine.config] > 1 else ""
        page.line(
            "  ",
            (f"{engine.config}:{skip.line}", "frame"),
            f" ({archs}{only}) skips {skipped}{whose}: {skip.reason}",
        )
    for engine, only_arch, tests in locks:
        why = why_locked(only_arch, tests)
        page.line("  ", (engine.name, "frame"), f" skips {count(tests, 'test')}: {why}")


def _add_list(page: Page, names: Sequence[str], what: str, flag: str) -> None:
    """Add how many tests do `what`, with a few examples and the flag that lists them all."""
    more = f" Add {flag} to list them all." if len(names) > _MOST_EXAMPLES else ""
    page.line((f"{count(len(names), 'test')} {what}.", "bold"), more)
    for name in names[:_MOST_EXAMPLES]:
        page.line("  ", name)


def _coverage_fields(result: Coverage) -> Json:
    """Return the JSON fields of `coverage`."""
    rows = []
    skips = []
    for engine in result.engines:
        whose = {"engine": engine.name, "config": engine.config}
        for target, counts in engine.counts.items():
            rows.append({**whose, "target": str(target), "in_ci": engine.is_in_ci, **counts._asdict()})
        for skip, _, tests in engine.skips:
            skips.append({**whose, "line": skip.line, "reason": skip.reason, "tests": tests})
        for arch, tests in engine.locks.items():
            reason = why_locked(arch)
            skips.append({**whose, "line": None, "reason": reason, "tests": tests, "only_arch": arch})
    return {
        "engines": rows,
        "skips": skips,
        "nowhere": list(result.nowhere),
        "unclaimed": list(result.unclaimed),
    }
