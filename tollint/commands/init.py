"""`init`: finds a project's configs and name sources, and writes the settings."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.tiers import TIERS
from tollint.harness import BUNDLE_ROOT, TIER_FILE_SUFFIX
from tollint.names.listing import MAX_LISTING_BYTES, read_listing
from tollint.project.discovery import Search, SearchPlace, nothing_found
from tollint.project.workspace import Workspace
from tollint.settings.model import listings_beside
from tollint.settings.write import settings_file
from tollint.tree.base import MIB, Tree, absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.tree.work import WorkTree
from tollint.tree.write import replace_file

_LISTING_NAME = re.compile(r"(?i)(.*[._-])?(tests?|names|listing|test[_-]?list)\.(txt|json|xml)(\.gz)?")
_CPP_SUFFIXES = (".cpp", ".cc", ".cxx", ".hip", ".cu")
_DECLARES_TESTS = re.compile(rb"^\s*(TEST|TEST_F|TEST_P|TYPED_TEST|TYPED_TEST_P)\s*\(", re.MULTILINE)
_TIER_FOLDERS = ("quick", "standard", "comprehensive", "full", "smoke", "nightly")


class Initialised(NamedTuple):
    path: str
    table: dict[str, object]
    text: str
    """The settings, as they were or would be added."""


def init(workspace: Workspace, *, dry_run: bool = False) -> Initialised:
    if workspace.settings.main.file:
        raise TollintError(
            f"{shown(workspace.settings.main.file)} already has settings", "edit them, or remove them first"
        )
    root = workspace.repo.root if workspace.repo else absolute(".")
    tree = WorkTree(workspace.repo, ask_git=True) if workspace.repo else workspace.tree
    table = _survey(tree, root)
    path, before, after, text = settings_file(tree, root, table)
    if not dry_run:
        replace_file(path, after, expected=before)
    return Initialised(shown(path), table, text)


def _survey(tree: Tree, root: Path) -> dict[str, object]:
    search = Search(tree)
    search.add(everything := SearchPlace(PathPattern.literal(root)))
    found = search.files
    configs = [path for path, file in found.items() if file.format is CONFIGS]
    if not found:
        raise nothing_found([everything])
    is_stranger = tree.strangers(root)
    files = [path for path in tree.project_files(root, ("",)) if not is_stranger(path)]
    bundles = _outermost(_bundle_root(path.parent, root) for path in files if path.name == "sweep.json")
    bundles = _outermost([*bundles, *(p for file in files for p in file.parents if p.name == BUNDLE_ROOT)])
    listings = [path for path in files if _LISTING_NAME.fullmatch(path.name) and _is_listing(tree, path)]

    def spelled(paths: Iterable[Path]) -> list[str]:
        return sorted({re.sub(r"([*?\[])", r"[\1]", shown(path, root)) for path in paths})

    own = {config: path for config in configs if (path := _own_listing(config, listings, configs))}
    shared = {
        "configs": _widened(spelled(path if path.parent == root else path.parent for path in configs)),
        "tiers": _widened(
            f"{folder}/*{TIER_FILE_SUFFIX}".removeprefix("./")
            for folder in spelled(path.parent for path, file in found.items() if file.format is TIERS)
        ),
        "tests": spelled(path for path in listings if path not in own.values()),
        "bundles": spelled(bundles),
        "sources": spelled(_source_folders(tree, files, bundles or list(found), root)),
    }
    table: dict[str, object] = {key: paths for key, paths in shared.items() if paths}
    if own:
        table["per-config"] = [
            {"configs": spelled(config for config in own if own[config] == path), "tests": spelled([path])}
            for path in dict.fromkeys(own.values())
        ]
    return table


def _widened(paths: Iterable[str]) -> list[str]:
    """`providers/one/config` becomes `providers/*/config`, so that the next provider is checked too."""
    return sorted({re.sub(r"^(.+)/[^/]+/(configs?|\*[^/]*)$", r"\1/*/\2", path) for path in paths})


def _own_listing(config: Path, listings: list[Path], configs: list[Path]) -> Path | None:
    """The listing beside a config, unless it is the only one and so serves all."""
    beside = listings_beside(config)
    found = next((path for path in beside if path in listings), None)
    return None if listings == [found] and (found == beside[1] or len(configs) == 1) else found


def _is_listing(tree: Tree, path: Path) -> bool:
    try:
        return read_listing(tree.read(path, MAX_LISTING_BYTES), shown(path)).kind == "listing"
    except TollintError:
        return False


def _bundle_root(sweep: Path, root: Path) -> Path:
    """Names depend on the root, so it is told by its name or by the tier folder below it."""
    folders = [folder for folder in [sweep, *sweep.parents] if folder.is_relative_to(root) and folder != root]
    named = (folder for folder in folders[1:] if "bundle" in folder.name.lower())
    above_tier = (folder.parent for folder in reversed(folders) if folder.name in _TIER_FOLDERS)
    return next(named, None) or next(above_tier, None) or (folders[-1] if folders[1:] else root)


def _source_folders(tree: Tree, files: list[Path], anchors: list[Path], root: Path) -> list[Path]:
    """The C++ tests nearest to the bundles, or else to the configs: a monorepo has many others."""
    code = [path for path in files if path.suffix in _CPP_SUFFIXES]
    return _outermost(folder for anchor in anchors for folder in _nearest_tests(tree, code, anchor, root))


def _nearest_tests(tree: Tree, code: list[Path], anchor: Path, root: Path) -> Iterator[Path]:
    for around in (folder for folder in anchor.parents if folder.is_relative_to(root)):
        depth = len(around.parts) + 1
        found: set[Path] = set()
        for path in code:
            if (
                path.is_relative_to(around)
                and (top := Path(*path.parts[:depth])) not in found
                and _has_tests(tree, path)
            ):
                found.add(top)
        if found:  # where `src` holds tests, the folders beside it test the harness itself
            yield from [around / "src"] if around / "src" in found else found
            return


def _has_tests(tree: Tree, path: Path) -> bool:
    try:
        return bool(_DECLARES_TESTS.search(tree.read(path, 16 * MIB)))
    except TollintError:
        return False


def _outermost(folders: Iterable[Path]) -> list[Path]:
    distinct = set(folders)
    return sorted(folder for folder in distinct if distinct.isdisjoint(folder.parents))
