"""`tollint names` lists the tests that the name sources hold, and says where the sources disagree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import click

from tollint.commands import options
from tollint.matching.dialects import FNMATCH
from tollint.names.known_tests import KnownTests, family_stems, need_names
from tollint.names.model import NameSource
from tollint.output import console
from tollint.output.json_writer import dump
from tollint.project.checkout import Options
from tollint.project.name_sources import SourceSpec
from tollint.project.workspace import Workspace
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex
from tollint.settings.model import SOURCE_FIELDS
from tollint.tree.base import absolute
from tollint.tree.patterns import PathPattern
from tollint.wording import count, quoted


class Names(NamedTuple):
    """The names that `names` prints, with its remarks."""

    names: Sequence[str]
    """The sorted names. A `*` stands for a parameter that the sources do not tell."""
    remarks: Sequence[str]
    unmatched: Sequence[str] = ()
    """The globs that match no test."""


def list_names(workspace: Workspace, programs: Sequence[str], seconds: float, globs: Sequence[str]) -> Names:
    """Return the names in the name sources and the test programs, or those that a glob matches."""
    found = workspace.now.read_sources(_wanted_sources(workspace, programs))
    sources = list(dict.fromkeys(found.sources)) if found else []
    if programs:
        from tollint.names.binary import list_binary

        sources += [list_binary(program, seconds) for program in programs]
    known_tests = need_names(KnownTests(sources, found.unavailable if found else ()))
    matches = _matches(known_tests, globs)
    names = set().union(*matches.values()) if globs else set(known_tests.labels)
    unmatched = [glob for glob in matches if not matches[glob]]
    remarks = [*known_tests.remarks, *_disagreements(sources)]
    remarks += [_no_match(workspace, glob) for glob in unmatched]
    return Names(sorted(names), remarks, unmatched)


def _wanted_sources(workspace: Workspace, programs: Sequence[str]) -> Sequence[SourceSpec]:
    """Choose the name sources: those of the flags, else those of the settings, else `tests.txt`."""
    flags = workspace.options
    settings = workspace.settings.for_file(None)
    wanted: list[SourceSpec] = []
    if flags.tests or flags.bundles or flags.sources:
        wanted += workspace.now.wanted_sources(None)
    elif not programs:
        for field in SOURCE_FIELDS:
            wanted += [SourceSpec(field, place) for place in settings.source_places(field)]
    if not (wanted or programs) and workspace.tree.is_file(absolute("tests.txt")):
        return [SourceSpec("tests", PathPattern.literal("tests.txt"))]
    return wanted


def _matches(known_tests: KnownTests, globs: Sequence[str]) -> dict[str, set[str]]:
    """Return the names that each glob matches, as a config's filter would on Linux.

    A family counts if a glob matches any of its samples.
    """
    table = MatchTable(tuple(globs), (FNMATCH,), NameIndex(known_tests.names), known_tests.families)

    def label(row: int) -> str:
        return table.family_of[row].label if row in table.family_of else table.names[row]

    return {glob: set(map(label, table.matching(glob, FNMATCH))) for glob in globs}


def _no_match(workspace: Workspace, glob: str) -> str:
    """Return the remark for a glob that matches no test, with the likely mistake."""
    text = f"no test matches {quoted(glob)}"
    if glob and workspace.tree.exists(absolute(glob)):
        return f"{text}; to read names from that path, put --tests, --bundles or --sources before it"
    if "*" not in glob:
        return f"{text}; a glob must match the whole name, so you may need a * at each end"
    return text


def _disagreements(sources: Sequence[NameSource]) -> Iterator[str]:
    """Yield a remark wherever a listing and another source hold different tests.

    A listing should hold every test. Bundles and C++ sources hold different ones by nature.
    """
    if len(sources) < 2:
        return
    for listing in sources:
        if listing.kind == "listing":
            yield from _missing_from(listing, sources)
            yield from _only_in(listing, sources)


def _missing_from(listing: NameSource, sources: Sequence[NameSource]) -> Iterator[str]:
    """Yield a remark for each other source that has tests which the listing lacks."""
    names = set(listing.names)
    stems = {family.stem for family in listing.families}
    for name in names:
        stems.update(family_stems(name))
    for other in sources:
        if other is listing:
            continue
        lacking = [name for name in other.names if name not in names]
        for family in other.families:
            if family.stem not in stems and (family.has_plain_stem or not family.holds_any(names)):
                lacking.append(family.label)
        if lacking:
            total = count(len(other.names) + len(other.families), "test")
            example = min(lacking)
            yield f"{listing.place} lacks {len(lacking):,} of {total} in {other.place}, such as {example}"


def _only_in(listing: NameSource, sources: Sequence[NameSource]) -> Iterator[str]:
    """Yield a remark if the listing has tests that are in no bundle and no C++ source."""
    others = [source for source in sources if source.kind in ("bundles", "sources")]
    if not others:
        return
    unknown = set(listing.names).difference(*(source.names for source in others))
    families = [family for source in others for family in source.families]
    stems = {family.stem for family in families}
    irregular = [family for family in families if not family.has_plain_stem]
    extra = []
    for name in unknown:
        if stems.isdisjoint(family_stems(name)) and not any(family.holds_any([name]) for family in irregular):
            extra.append(name)
    if extra:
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
        console.emit(dump({"names": found.names, "remarks": found.remarks, "unmatched": found.unmatched}))
    else:
        console.emit_lines(found.names)
