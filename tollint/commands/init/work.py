"""`init`: finds a project's rule files and name sources, and writes the settings."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.harness import BUNDLE_ROOT, OWN_TIER_FILES
from tollint.names.listing import MAX_LISTING_BYTES, read_listing
from tollint.project.discovery import RuleFile, Search, SearchPlace, nothing_found
from tollint.project.libraries import CPP_SUFFIXES, folders_with_tests, is_vendored, libraries_of
from tollint.project.name_sources import readings
from tollint.project.workspace import Workspace
from tollint.settings.model import listings_beside
from tollint.settings.write import settings_file
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.tree.work import WorkTree
from tollint.tree.write import replace_file

_LISTING_NAME = re.compile(r"(?i)(.*[._-])?(tests?|names|listing|test[_-]?list)\.(txt|json|xml)(\.gz)?")
_TIER_FOLDERS = ("quick", "standard", "comprehensive", "full", "smoke", "nightly")


class Initialised(NamedTuple):
    path: str
    table: dict[str, Any]
    text: str
    """The settings, as they were or would be added."""
    remarks: list[str]
    """What was left out, and why."""

    def names(self, key: str) -> bool:
        """Tell whether the settings give some path under a key, for any file."""
        return any(table.get(key) for table in [self.table, *self.table.get("per-config", ())])


def init(workspace: Workspace, *, dry_run: bool = False) -> Initialised:
    if workspace.settings.main.file:
        raise TollintError(
            f"{shown(workspace.settings.main.file)} already has settings", "edit them, or remove them first"
        )
    root = workspace.repo.root if workspace.repo else absolute(".")
    tree = WorkTree(workspace.repo, ask_git=True) if workspace.repo else workspace.tree
    survey = _Survey(workspace, tree, root)
    table = survey.table()
    path, before, after, text = settings_file(tree, root, table)
    if not dry_run:
        replace_file(path, after, expected=before)
    return Initialised(shown(path), table, text, survey.remarks)


class _Survey:
    def __init__(self, workspace: Workspace, tree: Tree, root: Path) -> None:
        self.workspace, self.tree, self.root = workspace, tree, root
        self.remarks: list[str] = []
        is_stranger = tree.strangers(root)
        files = [path for path in tree.project_files(root, ("",)) if not is_stranger(path)]
        self.code = [path for path in files if path.name.endswith(CPP_SUFFIXES)]
        swept = (_bundle_root(path.parent, root) for path in files if path.name == "sweep.json")
        self.bundles = _outermost(
            [*swept, *(p for file in files for p in file.parents if p.name == BUNDLE_ROOT)]
        )
        self.listings = [one for one in files if _LISTING_NAME.fullmatch(one.name) and _is_listing(tree, one)]

    def table(self) -> dict[str, Any]:
        """The harness's files share the top level. Every other file gets the tests of its own library."""
        found = self._rule_files()
        ours = [
            file for file in found if file.format.defines_engine or file.path.name.endswith(OWN_TIER_FILES)
        ]
        table = self._of_harness(ours) if ours else {}
        others = [file for file in found if file not in ours]
        homes = libraries_of([file.path for file in others], self.code, self.root)
        entries = [
            self._of_library(homes[some[0].path], some, table)
            for some in group_by(others, lambda file: homes[file.path])
        ]
        if len(entries) == 1 and not table:
            return entries[0]
        entries = [*table.pop("per-config", ()), *entries]
        return table | ({"per-config": entries} if entries else {})

    def _rule_files(self) -> list[RuleFile]:
        search, everything = Search(self.tree, self.root), SearchPlace(PathPattern.literal(self.root))
        search.add(everything)
        search.widen(everything.pattern)
        found = []
        for path, file in sorted(search.files.items()):
            if kind := file.rules.foreign:
                self.remarks.append(f"{file.shown} is left out, because it holds {kind}.")
            elif not file.format.defines_engine and is_vendored(path, self.root):
                self.remarks.append(f"{file.shown} is left out, because it lies in another project's code.")
            else:
                found.append(file)
        for path in search.unreadable:
            self.remarks.append(f"{shown(path, self.root)} is left out, because this clone does not hold it.")
        if not found:
            error = nothing_found([everything])
            raise TollintError(error.message, " ".join(self.remarks)) if self.remarks else error
        return found

    def _spelled(self, paths: Iterable[Path]) -> list[str]:
        return sorted({re.sub(r"([*?\[])", r"[\1]", shown(path, self.root)) for path in paths})

    def _of_harness(self, files: list[RuleFile]) -> dict[str, Any]:
        spelled, listings, root = self._spelled, self.listings, self.root
        configs = [file.path for file in files if file.format.defines_engine]
        own = {config: path for config in configs if (path := _own_listing(config, listings, configs))}
        anchors = self.bundles or [file.path for file in files]
        sources = (
            folder for anchor in anchors for folder in _nearest_tests(self.tree, self.code, anchor, root)
        )
        table = {
            "configs": _widened(spelled(path if path.parent == root else path.parent for path in configs)),
            "tiers": _widened(
                f"{folder}/*{ending}".removeprefix("./")
                for ending in OWN_TIER_FILES
                for folder in spelled(file.path.parent for file in files if file.path.name.endswith(ending))
            ),
            "tests": spelled(path for path in listings if path not in own.values()),
            "bundles": spelled(self.bundles),
            "sources": spelled(_outermost(sources)),
            "per-config": [
                {
                    "configs": spelled(config for config in own if own[config] == path),
                    "tests": spelled([path]),
                }
                for path in dict.fromkeys(own.values())
            ],
        }
        return {key: values for key, values in table.items() if values}

    def _of_library(self, library: Path, files: list[RuleFile], top: dict[str, Any]) -> dict[str, list[str]]:
        """An empty list keeps the top level's tests away from the library's files."""
        found = {
            "tests": [path for path in self.listings if path.is_relative_to(library)],
            "bundles": [path for path in self.bundles if path.is_relative_to(library)],
            "sources": self._sources_of(library),
        }
        if not any(found.values()):
            self.remarks += (
                f"{file.shown} is checked without test names, because tollint can read no GoogleTest "
                f"test in {'this repository' if library == self.root else shown(library, self.root)}."
                for file in files
            )
        return {
            some[0].format.setting: self._spelled(file.path for file in some)
            for some in group_by(files, lambda file: file.format)
        } | {key: self._spelled(paths) for key, paths in found.items() if paths or key in top}

    def _sources_of(self, library: Path) -> list[Path]:
        """Whole folders are taken, since macros in headers make many of the names."""
        depth = len(library.parts)
        code = [
            one for one in self.code if one.parts[:depth] == library.parts and not is_vendored(one, library)
        ]
        found = folders_with_tests(self.tree, code, library)
        folders = sorted(found) if found.isdisjoint(code) else [library]
        try:  # a source that gives no names would stop every command
            self.workspace.names.known_tests(readings("sources", self.tree, folders))
        except TollintError:
            return []
        return folders


def _widened(paths: Iterable[str]) -> list[str]:
    """`providers/one/config` becomes `providers/*/config`, so that the next provider is checked too."""
    return sorted({re.sub(r"^(.+)/[^/]+/(configs?|\*[^/]*)$", r"\1/*/\2", path) for path in paths})


def _own_listing(config: Path, listings: list[Path], configs: list[Path]) -> Path | None:
    """Give the listing beside a config, unless it is the only one and so serves all."""
    beside = listings_beside(config)
    found = next((path for path in beside if path in listings), None)
    return None if listings == [found] and (found == beside[1] or len(configs) == 1) else found


def _is_listing(tree: Tree, path: Path) -> bool:
    try:
        return read_listing(tree.read(path, MAX_LISTING_BYTES), shown(path)).kind == "listing"
    except TollintError:
        return False


def _bundle_root(sweep: Path, root: Path) -> Path:
    """Find the root of a sweep's bundles, by its name or by the tier folder below it."""
    folders = [folder for folder in [sweep, *sweep.parents] if folder.is_relative_to(root) and folder != root]
    named = (folder for folder in folders[1:] if "bundle" in folder.name.lower())
    above_tier = (folder.parent for folder in reversed(folders) if folder.name in _TIER_FOLDERS)
    return next(named, None) or next(above_tier, None) or (folders[-1] if folders[1:] else root)


def _nearest_tests(tree: Tree, code: list[Path], anchor: Path, root: Path) -> Iterable[Path]:
    """Find the C++ tests nearest to the bundles or a config: a monorepo has many others."""
    for around in (folder for folder in anchor.parents if folder.is_relative_to(root)):
        if found := folders_with_tests(tree, code, around):
            # Where `src` holds tests, the folders beside it test the harness itself.
            return [around / "src"] if around / "src" in found else found
    return []


def _outermost(folders: Iterable[Path]) -> list[Path]:
    distinct = set(folders)
    return sorted(folder for folder in distinct if distinct.isdisjoint(folder.parents))
