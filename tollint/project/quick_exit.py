"""Tells at once whether a commit concerns tollint. It runs on every commit, so it imports little."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.harness import TIER_FILE_SUFFIX
from tollint.project.workspace import Workspace
from tollint.settings.model import FILE_NAMES, SOURCE_FIELDS
from tollint.tree.base import absolute
from tollint.tree.patterns import PathPattern
from tollint.tree.repo import Repo


class HookChange(NamedTuple):
    revisions: str | None
    """None for what is staged."""
    paths: list[Path]


def hook_change() -> HookChange:
    """The change that pre-commit is running for."""
    repo = Repo.around(absolute("."))
    if repo is None:
        raise TollintError("the hook needs a git repository", "`tollint check` works without one")
    start, end = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
    if not start or not end:
        return HookChange(None, repo.changed_paths())
    from tollint.tree.revisions import hook_range

    revisions = hook_range(repo, start, end)
    return HookChange(revisions, repo.changed_paths([revisions]))


def concerns_us(workspace: Workspace, change: HookChange, paths: Sequence[str]) -> bool:
    """False only if it certainly does not. No change at all means that everything is to be checked."""
    try:
        settings = workspace.settings
    except TollintError:
        # Broken settings are the mess of whoever broke them, and of those who need them.
        if not change.paths or any(map(_needs_settings, change.paths)):
            raise
        return False
    places = [
        *settings.patterns("configs", "tiers", *SOURCE_FIELDS),
        *workspace.settings_for(None).patterns(*SOURCE_FIELDS),
    ]
    places += map(PathPattern.literal, paths)
    anywhere = not (paths or settings.configs)
    return not change.paths or any(
        path == settings.file
        or path.name == FILE_NAMES[0]
        or path.name.endswith("tests.txt")
        or (anywhere and path.name.endswith((".toml", TIER_FILE_SUFFIX)))
        or any(place.covers(path) for place in places)
        for path in change.paths
    )


def _needs_settings(path: Path) -> bool:
    from tollint.formats.hipdnn.load import looks_like_config

    if path.name in FILE_NAMES:
        return path.name == FILE_NAMES[0] or absolute(".").is_relative_to(path.parent)
    is_toml = path.suffix == ".toml" and path.is_file()
    return path.name.endswith(TIER_FILE_SUFFIX) or (
        is_toml and looks_like_config(path.stem, path.read_bytes())
    )
