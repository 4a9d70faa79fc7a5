"""Tells at once whether a commit concerns tollint. It runs on every commit, so it imports little.

It reads the index, as the hook does, so neither unstaged edits nor a sparse checkout can mislead it.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from tollint.errors import SettingsError
from tollint.formats import FORMATS, SEARCHED, format_that_seeks
from tollint.project.checkout import Checkout, TreeSettings
from tollint.settings.load import read_settings
from tollint.settings.model import FILE_NAMES, SOURCE_FIELDS, Settings
from tollint.syntax import toml
from tollint.testcode.files import TestCode
from tollint.tree.layered import Layered
from tollint.tree.patterns import PathPattern
from tollint.tree.repo import LINK
from tollint.tree.stored import IndexTree

_TELLING_ENDINGS = (*FILE_NAMES, "tests.txt", *SEARCHED)
"""A file whose name ends in one of these may matter wherever it lies."""


def concerns_us(
    checkout: Checkout, changed: Sequence[Path], paths: Sequence[str], *, with_code: bool
) -> bool:
    """Return False only if the staged files certainly touch no rule file, name source or settings.

    `with_code` asks about test code too.
    """
    index = IndexTree(checkout.need_repo("the hook"))
    # Settings that git does not track may serve the hook too.
    nearest = TreeSettings(checkout, Layered(index, checkout.tree, lambda path: True))
    try:
        every = [nearest.for_file(None), nearest.main, *(nearest.near(path.parent) for path in changed)]
    except SettingsError:
        # Broken settings stop only whoever broke them, and those who need them.
        if any(_needs_settings(index, path, checkout.here) for path in changed):
            raise
        return False
    if any(path.name.endswith(_TELLING_ENDINGS) or format_that_seeks(path) for path in changed):
        return True
    if with_code and _may_touch_test_code(changed, every[0], index.repo.root):
        return True

    telling = index.repo.staged_modes(_TELLING_ENDINGS)
    every += _settings_among(index, telling)
    places = {PathPattern.literal(path) for path in paths}
    places.update(PathPattern.literal(path) for path, mode in telling.items() if mode == LINK)
    for settings in {id(settings): settings for settings in every}.values():
        places.update(pattern for _, pattern in settings.rule_places())
        places.update(pattern for field in SOURCE_FIELDS for pattern in settings.source_places(field))

    if _touches(changed, places) or any(map(index.is_folder, changed)):
        return True
    targets = _link_targets(index, [place.base for place in places])
    return _touches(changed, map(PathPattern.literal, targets))


def _may_touch_test_code(changed: Sequence[Path], settings: Settings, root: Path) -> bool:
    test_code = TestCode([root], [pattern.base for pattern in settings.test_code or ()])
    return any(map(test_code.holds, changed))


def _settings_among(index: IndexTree, files: Iterable[Path]) -> list[Settings]:
    """Read the settings among some files. Any of them may name a folder that lies far from it."""
    found = []
    for file in files:
        if file.name in FILE_NAMES:
            with suppress(SettingsError):  # broken settings name nothing
                if settings := read_settings(index, file):
                    found.append(settings)
    return found


def _touches(changed: Sequence[Path], places: Iterable[PathPattern]) -> bool:
    """Tell whether a changed path lies in one of some places, or is a link or a submodule above one."""
    return any(place.covers(path) or place.base.is_relative_to(path) for place in places for path in changed)


def _link_targets(index: IndexTree, places: list[Path]) -> set[Path]:
    """Find where the links in and above some places lead, at any remove."""
    found = set[Path]()
    while places:
        targets = {index.real(path) for path in [*places, *index.repo.links_below(places)]}
        places = list(targets.difference(found, places))
        found.update(places)
    return found


def _needs_settings(index: IndexTree, path: Path, here: Path) -> bool:
    """Tell whether a staged file is a rule file, or may be the settings themselves."""
    if path.name in FILE_NAMES:
        return path.name == FILE_NAMES[0] or here.is_relative_to(path.parent)
    form = next((form for form in FORMATS if path.name.endswith(form.searched)), None)
    if form is None or not index.is_file(path):
        return False
    return form.owns(path, index.read(path, toml.MAX_BYTES), is_named=False)
