"""Tells at once whether a commit concerns tollint. It runs on every commit, so it imports little."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from tollint.errors import TollintError
from tollint.formats import FORMATS, SEARCHED, format_that_seeks
from tollint.project.workspace import Workspace
from tollint.settings.model import FILE_NAMES, SOURCE_FIELDS
from tollint.tree.base import absolute
from tollint.tree.patterns import PathPattern


def concerns_us(workspace: Workspace, changed: Sequence[Path], paths: Sequence[str]) -> bool:
    """Give False only if the staged files certainly do not."""
    try:
        every = [workspace.settings.main, *(workspace.settings.near(path.parent) for path in changed)]
    except TollintError:
        # Broken settings are the mess of whoever broke them, and of those who need them.
        if any(map(_needs_settings, changed)):
            raise
        return False
    if any(
        path.name.endswith((*FILE_NAMES, "tests.txt", *SEARCHED)) or format_that_seeks(path)
        for path in changed
    ):
        return True
    places = {*map(PathPattern.literal, paths)}
    for settings in [workspace.settings.for_file(None), *{one.file: one for one in every}.values()]:
        places.update(pattern for _, pattern in settings.rule_places())
        places.update(pattern for field in SOURCE_FIELDS for pattern in settings.source_places(field))

    def is_in(patterns: Iterable[PathPattern]) -> bool:
        """A changed path above one of them is a link or a submodule."""
        return any(one.covers(path) or one.base.is_relative_to(path) for one in patterns for path in changed)

    return (
        is_in(places)
        or any(map(os.path.isdir, changed))
        or is_in(map(PathPattern.literal, _link_targets(workspace, [place.base for place in places])))
    )


def _link_targets(workspace: Workspace, places: list[Path]) -> set[Path]:
    """Find where the links in and above some places lead, at any remove."""
    repo, found = workspace.need_repo("the hook"), set[Path]()
    while places:
        targets = {Path(os.path.realpath(path)) for path in [*places, *repo.links_below(places)]}
        places = list(targets.difference(found, places))
        found.update(places)
    return found


def _needs_settings(path: Path) -> bool:
    if path.name in FILE_NAMES:
        return path.name == FILE_NAMES[0] or absolute(".").is_relative_to(path.parent)
    form = next((form for form in FORMATS if path.name.endswith(form.searched)), None)
    return form is not None and path.is_file() and form.owns(path, path.read_bytes(), is_named=False)
