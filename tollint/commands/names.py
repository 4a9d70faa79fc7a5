"""`tollint names` lists the tests that the name sources hold, and says where the sources disagree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from tollint.commands import options
from tollint.matching.dialects import FNMATCH
from tollint.names.known_tests import KnownTests, family_stems, need_names
from tollint.names.model import NameSource
from tollint.output import console
from tollint.project.checkout import Options
from tollint.project.name_sources import Wanted
from tollint.project.workspace import Workspace
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex
from tollint.settings.model import SOURCE_FIELDS
from tollint.tree.base import absolute
from tollint.tree.patterns import PathPattern
from tollint.wording import count, quoted


class Names(NamedTuple):
    names: Sequence[str]
    """Sorted. A `*` stands for a parameter that the sources do not tell."""
    remarks: Sequence[str]
    unmatched: Sequence[str] = ()
    """The globs that match no test."""


def list_names(workspace: Workspace, programs: Sequence[str], seconds: float, globs: Sequence[str]) -> Names:
    options, settings = workspace.options, workspace.settings.for_file(None)
    if options.tests or options.bundles or options.sources:
        wanted = workspace.now.wanted_sources(None)
    else:
        wanted = [
            Wanted(field, one)
            for field in SOURCE_FIELDS
            for one in settings.source_places(field)
            if not programs
        ]
    if not (wanted or programs) and workspace.tree.is_file(absolute("tests.txt")):
        wanted = [Wanted("tests", PathPattern.literal("tests.txt"))]
    found = workspace.now.read_sources(wanted)
    sources = list(dict.fromkeys(found.sources)) if found else []
    if programs:
        from tollint.names.binary import list_binary

        sources += [list_binary(program, seconds) for program in programs]
    known_tests = need_names(KnownTests(sources, found.unavailable if found else ()))
    matches = _matches(known_tests, globs)
    names = set().union(*matches.values()) if globs else set(known_tests.labels)
    unmatched = [glob for glob, some in matches.items() if not some]
    remarks = [
        *known_tests.remarks,
        *_disagreements(sources),
        *(_no_match(workspace, one) for one in unmatched),
    ]
    return Names(sorted(names), remarks, unmatched)


def _matches(known_tests: KnownTests, globs: Sequence[str]) -> dict[str, set[str]]:
    """Match as a config's filters do on Linux. A family counts if a glob matches any of its samples."""
    table = MatchTable(tuple(globs), (FNMATCH,), NameIndex(known_tests.names), known_tests.families)

    def label(row: int) -> str:
        return table.family_of[row].label if row in table.family_of else table.names[row]

    return {glob: set(map(label, table.matching(glob, FNMATCH))) for glob in globs}


def _no_match(workspace: Workspace, glob: str) -> str:
    text = f"no test matches {quoted(glob)}"
    if glob and workspace.tree.exists(absolute(glob)):
        return f"{text}; to read names from that path, put --tests, --bundles or --sources before it"
    return (
        text if "*" in glob else f"{text}; a glob must match the whole name, so you may need a * at each end"
    )


def _disagreements(sources: Sequence[NameSource]) -> Iterator[str]:
    """A listing should hold every test. Bundles and C++ sources hold different ones by nature."""
    for listing in (source for source in sources if source.kind == "listing" and len(sources) > 1):
        names = set(listing.names)
        stems = {stem for name in names for stem in family_stems(name)} | {f.stem for f in listing.families}
        for other in (source for source in sources if source is not listing):
            lacking = [name for name in other.names if name not in names]
            unlisted = (family for family in other.families if family.stem not in stems)
            lacking += [one.label for one in unlisted if one.has_plain_stem or not one.holds_any(names)]
            if lacking:
                total = count(len(other.names) + len(other.families), "test")
                yield (
                    f"{listing.place} lacks {len(lacking):,} of "
                    f"{total} in {other.place}, such as {min(lacking)}"
                )
        if others := [source for source in sources if source.kind in ("bundles", "sources")]:
            known = {name for source in others for name in source.names}
            open_stems = {family.stem for source in others for family in source.families}
            odd = [family for source in others for family in source.families if not family.has_plain_stem]
            extra = [name for name in names - known if open_stems.isdisjoint(family_stems(name))]
            if extra := [name for name in extra if not any(family.holds_any([name]) for family in odd)]:
                places = " or ".join(source.place for source in others)
                yield f"{listing.place} has {count(len(extra), 'test')} not in {places}, such as {min(extra)}"


@click.command("names")
@click.argument("globs", nargs=-1, metavar="[GLOB]...")
@options.shared(options.NAMES)
@click.option(
    "--from-binary",
    "programs",
    multiple=True,
    metavar="EXE",
    help="Ask a test program for its names, with --gtest_list_tests.",
)
@options.seconds("--timeout", 60, 0.1, "How long EXE may take.")
@options.formats()
def command(
    shared: Options, globs: Sequence[str], programs: Sequence[str], timeout: float, form: str
) -> None:
    """Print the names of all tests, or of those that a glob matches.

    A GLOB matches whole names, as a config's filter does on Linux. Put it in quotes: '*Conv*_fp16'.

    The names are sorted, one to a line, and --tests can read them back. A * in a name stands for a
    parameter that only a build can tell.
    """
    with Workspace(shared) as workspace:
        found = list_names(workspace, programs, timeout, globs)
    console.remark(found.remarks)
    if form == "json":
        from tollint.output.json_writer import dump

        console.emit(dump({"names": found.names, "remarks": found.remarks, "unmatched": found.unmatched}))
    else:
        console.emit_lines(found.names)
