"""`names`: the tests that the sources give, and where the sources disagree."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tollint.names.inventory import Inventory, family_stems, need_names
from tollint.names.model import NameSource
from tollint.project.name_sources import Wanted
from tollint.project.workspace import Workspace
from tollint.settings.model import SOURCE_FIELDS
from tollint.tree.base import absolute
from tollint.tree.patterns import PathPattern
from tollint.wording import count


class Names(NamedTuple):
    names: Sequence[str]
    """Sorted. A `*` stands for a parameter that the sources do not tell."""
    sources: Sequence[NameSource]
    remarks: Sequence[str]


def list_names(workspace: Workspace, programs: Sequence[str] = (), seconds: float = 60) -> Names:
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
    inventory = need_names(Inventory(sources, found.unavailable if found else ()))
    names = sorted(set(inventory.labels))
    return Names(names, sources, [*inventory.remarks, *_disagreements(sources)])


def _disagreements(sources: Sequence[NameSource]) -> Iterator[str]:
    """A listing should hold every test. Bundles and C++ sources hold different ones by nature."""
    for listing in (source for source in sources if source.kind == "listing" and len(sources) > 1):
        names = set(listing.names)
        stems = {stem for name in names for stem in family_stems(name)} | {f.stem for f in listing.families}
        for other in (source for source in sources if source is not listing):
            lacking = [name for name in other.names if name not in names]
            lacking += [family.label for family in other.families if family.stem not in stems]
            if lacking:
                total = count(len(other.names) + len(other.families), "test")
                yield (
                    f"{listing.place} lacks {len(lacking):,} of "
                    f"{total} in {other.place}, such as {min(lacking)}"
                )
        if others := [source for source in sources if source.kind in ("bundles", "sources")]:
            known = {name for source in others for name in source.names}
            open_stems = {family.stem for source in others for family in source.families}
            if extra := [name for name in names - known if open_stems.isdisjoint(family_stems(name))]:
                places = " or ".join(source.place for source in others)
                yield f"{listing.place} has {count(len(extra), 'test')} not in {places}, such as {min(extra)}"
