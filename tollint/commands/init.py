"""`tollint init` finds a project's rule files and name sources, and writes the settings."""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import click

from tollint.errors import TollintError
from tollint.grouping import group_by
from tollint.harness import BUNDLE_ROOT, OWN_TIER_FILES
from tollint.names.listing import MAX_LISTING_BYTES, read_listing
from tollint.names.model import Claim
from tollint.output import console
from tollint.output.page import Page
from tollint.project.checkout import Options
from tollint.project.discovery import RuleFile, Search, SearchPlace
from tollint.project.engine_guesses import Guess, guess_engines, unplaced_engines
from tollint.project.libraries import CPP_SUFFIXES, folders_with_tests, is_vendored, libraries_of
from tollint.project.name_sources import files_by_reader
from tollint.project.workspace import Workspace
from tollint.settings.model import SOURCE_FIELDS, listings_beside
from tollint.settings.write import settings_file
from tollint.testcode.files import TestCode
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.tree.work import WorkTree
from tollint.tree.write import replace_file
from tollint.wording import count, listed

_LISTING_NAME = re.compile(r"(?i)(.*[._-])?(tests?|names|listing|test[_-]?list)\.(txt|json|xml)(\.gz)?")
_TIER_FOLDERS = ("quick", "standard", "comprehensive", "full", "smoke", "nightly")
_ON_OTHER_NAMES = "if the tests are not named like tests, list them under `test-code` in a tollint.toml"


class Initialised(NamedTuple):
    """The settings that `init` wrote or would write, and where."""

    path: str
    table: dict[str, Any]
    text: str
    """The settings, as they were or would be added."""
    remarks: list[str]
    """What was left out or guessed, and why."""

    def has_paths(self, key: str) -> bool:
        """Tell whether the settings give some path under a key, for any file."""
        return any(table.get(key) for table in [self.table, *self.table.get("per-config", ())])


class OnlyTestCode(NamedTuple):
    """What `init` found in a repository that has test code and no rule file, and so needs no settings."""

    files: int
    places: list[str]
    """The outermost folders, or else the files, whose names mark them as test code."""
    remarks: list[str]


def init(workspace: Workspace, *, dry_run: bool = False) -> Initialised | OnlyTestCode:
    """Find the project's files, write any settings that they need unless `dry_run`, and return those."""
    if workspace.settings.main.file:
        raise TollintError(
            f"{shown(workspace.settings.main.file)} already has settings", "edit them, or remove them first"
        )
    root = workspace.repo.root if workspace.repo else absolute(".")
    tree = WorkTree(workspace.repo, ask_git=True) if workspace.repo else workspace.tree
    survey = _Survey(workspace, tree, root)
    rule_files = survey.rule_files()
    if not rule_files:
        return survey.only_test_code()
    table = survey.table(rule_files)
    path, before, after, text = settings_file(tree, root, table)
    if not dry_run:
        replace_file(path, after, expected=before)
    return Initialised(shown(path), table, text, survey.remarks)


class _Survey:
    """A search of a whole repository for rule files, listings, bundles and C++ tests."""

    def __init__(self, workspace: Workspace, tree: Tree, root: Path) -> None:
        self.workspace = workspace
        self.tree = tree
        self.root = root
        self.remarks: list[str] = []
        is_stranger = tree.strangers(root)
        files = [path for path in tree.project_files(root, ("",)) if not is_stranger(path)]
        self.files = files
        self.code = [path for path in files if path.name.endswith(CPP_SUFFIXES)]
        bundle_roots = []
        for path in files:
            if path.name == "sweep.json" or path.name.endswith(".support.json"):
                bundle_roots.append(_bundle_root(path.parent, root))
            bundle_roots += [folder for folder in path.parents if folder.name == BUNDLE_ROOT]
        self.bundles = _outermost(bundle_roots)
        self.listings = [
            path for path in files if _LISTING_NAME.fullmatch(path.name) and _is_listing(tree, path)
        ]

    def only_test_code(self) -> OnlyTestCode:
        """Describe the test code of a repository without rule files. Having none of that is an error."""
        test_code = TestCode([self.root])
        tops = [top for path in filter(test_code.holds, self.files) if (top := test_code.top_of(path))]
        if not tops:
            raise TollintError(
                f"no config and no test code found in {shown(self.root)}",
                " ".join(self.remarks) or _ON_OTHER_NAMES,
            )
        return OnlyTestCode(len(tops), [shown(top, self.root) for top in _outermost(tops)], self.remarks)

    def table(self, found: list[RuleFile]) -> dict[str, Any]:
        """Return the settings for the rule files that were found.

        The harness's files share the top level. Every other file gets the tests of its own library.
        """
        ours = [
            file for file in found if file.format.defines_engine or file.path.name.endswith(OWN_TIER_FILES)
        ]
        table = self._of_harness(ours) if ours else {}
        others = [file for file in found if file not in ours]
        homes = libraries_of([file.path for file in others], self.code, self.root)
        entries = [
            self._of_library(homes[files[0].path], files, table)
            for files in group_by(others, lambda file: homes[file.path])
        ]
        if len(entries) == 1 and not table:
            return entries[0]
        entries = [*table.pop("per-config", ()), *entries]
        if entries:
            table["per-config"] = entries
        return table

    def rule_files(self) -> list[RuleFile]:
        """Return the rule files to check, and add a remark for each one that is left out."""
        search = Search(self.tree, self.root)
        everything = SearchPlace(PathPattern.literal(self.root))
        search.add(everything)
        search.widen(everything.pattern)
        found = []
        for path, file in sorted(search.files.items()):
            if file.rules.foreign:
                self.remarks.append(f"{file.shown} is left out, because it holds {file.rules.foreign}.")
            elif not file.format.defines_engine and is_vendored(path, self.root):
                self.remarks.append(f"{file.shown} is left out, because it lies in another project's code.")
            else:
                found.append(file)
        for path in search.unreadable:
            self.remarks.append(f"{shown(path, self.root)} is left out, because this clone does not hold it.")
        return found

    def _spelled(self, paths: Iterable[Path]) -> list[str]:
        """Return paths as the settings write them: sorted, from the root, and with wildcards escaped."""
        return sorted({re.sub(r"([*?\[])", r"[\1]", shown(path, self.root)) for path in paths})

    def _of_harness(self, files: list[RuleFile]) -> dict[str, Any]:
        """Return the top-level settings, which are for the harness's configs and tier files."""
        configs = [file.path for file in files if file.format.defines_engine]
        configs_by_listing: dict[Path, list[Path]] = {}
        for config in configs:
            listing = _own_listing(config, self.listings, configs)
            if listing:
                configs_by_listing.setdefault(listing, []).append(config)
        sources: list[Path] = []
        for anchor in self.bundles or [file.path for file in files]:
            sources += _nearest_tests(self.tree, self.code, anchor, self.root)
        tier_patterns = []
        for ending in OWN_TIER_FILES:
            for folder in self._spelled(
                file.path.parent for file in files if file.path.name.endswith(ending)
            ):
                tier_patterns.append(f"{folder}/*{ending}".removeprefix("./"))
        config_places = [path if path.parent == self.root else path.parent for path in configs]
        claims = self._claims()
        claimants = sorted({claim.engine for claim in claims})
        guesses = guess_engines(files, claimants)
        self.remarks += _on_engines(files, claimants, guesses)
        self.remarks += _on_targets(claims)
        per_config = [
            {"configs": self._spelled(users), "tests": self._spelled([listing])}
            for listing, users in configs_by_listing.items()
        ]
        for guess in guesses:
            if guess.config and guess.arch:
                per_config.append({"configs": self._spelled([guess.config.path]), "archs": [guess.arch]})
        table = {
            "configs": _widened(self._spelled(config_places)),
            "tiers": _widened(tier_patterns),
            "tests": self._spelled(path for path in self.listings if path not in configs_by_listing),
            "bundles": self._spelled(self.bundles),
            "sources": self._spelled(_outermost(sources)),
            "engines": list(map(self._engine_entry, guesses)),
            "per-config": per_config,
        }
        return {key: values for key, values in table.items() if values}

    def _claims(self) -> set[Claim]:
        """Return the distinct support claims of all bundles. `check` reports those that cannot be read."""
        try:
            tests = self.workspace.names.known_tests(files_by_reader("bundles", self.tree, self.bundles))
        except TollintError:
            return set()
        return set().union(*set(tests.claims.values())) if tests else set()

    def _engine_entry(self, guess: Guess) -> dict[str, Any]:
        entry: dict[str, Any] = {"name": guess.name}
        if guess.config:
            [entry["config"]] = self._spelled([guess.config.path])
        if guess.tier_file:
            entry["tiers"] = self._spelled([guess.tier_file.path])
        return entry

    def _of_library(self, library: Path, files: list[RuleFile], top: dict[str, Any]) -> dict[str, list[str]]:
        """Return the `per-config` entry for one library's rule files.

        An empty list keeps the top level's tests away from the library's files.
        """
        found = {
            "tests": [path for path in self.listings if path.is_relative_to(library)],
            "bundles": [path for path in self.bundles if path.is_relative_to(library)],
            "sources": self._sources_of(library),
        }
        if not any(found.values()):
            place = "this repository" if library == self.root else shown(library, self.root)
            for file in files:
                self.remarks.append(
                    f"{file.shown} is checked without test names, because tollint can read no GoogleTest "
                    f"test in {place}."
                )
        entry = {}
        for group in group_by(files, lambda file: file.format):
            entry[group[0].format.setting] = self._spelled(file.path for file in group)
        for key, paths in found.items():
            if paths or key in top:
                entry[key] = self._spelled(paths)
        return entry

    def _sources_of(self, library: Path) -> list[Path]:
        """Return the folders that hold a library's C++ tests.

        Whole folders are taken, since macros in headers make many of the names.
        """
        depth = len(library.parts)
        code = [
            path
            for path in self.code
            if path.parts[:depth] == library.parts and not is_vendored(path, library)
        ]
        found = folders_with_tests(self.tree, code, library)
        folders = sorted(found) if found.isdisjoint(code) else [library]
        try:  # a source that gives no names would stop every command
            self.workspace.names.known_tests(files_by_reader("sources", self.tree, folders))
        except TollintError:
            return []
        return folders


def _on_engines(files: list[RuleFile], claimants: Collection[str], guesses: list[Guess]) -> list[str]:
    """Say which engines were guessed, which have no config, and which have no file at all."""
    remarks = []
    if guesses:
        remarks.append(
            "The `engines` are a guess from the support claims and the files' names. Please check it."
        )
    without_config, without_files = unplaced_engines(files, claimants, guesses)
    if without_config:
        remarks.append(
            f"Engines with a tier file and no config count as having no rules: {_all(without_config)}. "
            "If one has a config, or its tier file serves other engines, say so under `engines`."
        )
    if without_files:
        remarks.append(
            f"Engines that have support claims, but no config or tier file, are not counted: "
            f"{_all(without_files)}. To count one, list it under `engines`."
        )
    return remarks


def _on_targets(claims: Collection[Claim]) -> list[str]:
    """Offer the targets of the support claims as a setting, since only the team knows its machines."""
    pairs = sorted({f'"{claim.arch}/{claim.platform}"' for claim in claims})
    if not pairs:
        return []
    return [f"If your machines are those of the support claims, add `targets = [{', '.join(pairs)}]`."]


def _all(names: list[str]) -> str:
    return listed(names, most=len(names))


def _widened(paths: Iterable[str]) -> list[str]:
    """Return the paths with a wildcard for the provider's folder.

    `providers/one/config` becomes `providers/*/config`, so that the next provider is checked too.
    """
    return sorted({re.sub(r"^(.+)/[^/]+/(configs?|\*[^/]*)$", r"\1/*/\2", path) for path in paths})


def _own_listing(config: Path, listings: list[Path], configs: list[Path]) -> Path | None:
    """Return the listing beside a config, unless it is the only one and so serves all."""
    beside = listings_beside(config)
    found = next((path for path in beside if path in listings), None)
    if listings == [found] and (found == beside[1] or len(configs) == 1):
        return None
    return found


def _is_listing(tree: Tree, path: Path) -> bool:
    """Tell whether a file's content reads as a list of test names."""
    try:
        return read_listing(tree.read(path, MAX_LISTING_BYTES), shown(path)).kind == "listing"
    except TollintError:
        return False


def _bundle_root(sweep: Path, root: Path) -> Path:
    """Find the root of a sweep's bundles, by its name or by the tier folder below it."""
    folders = [folder for folder in [sweep, *sweep.parents] if folder.is_relative_to(root) and folder != root]
    for folder in folders[1:]:
        if "bundle" in folder.name.lower():
            return folder
    for folder in reversed(folders):
        if folder.name in _TIER_FOLDERS:
            return folder.parent
    return folders[-1] if len(folders) > 1 else root


def _nearest_tests(tree: Tree, code: list[Path], anchor: Path, root: Path) -> Iterable[Path]:
    """Find the C++ tests nearest to the bundles or a config: a monorepo has many others."""
    for around in anchor.parents:
        if not around.is_relative_to(root):
            break
        found = folders_with_tests(tree, code, around)
        if found:
            # Where `src` holds tests, the folders beside it test the harness itself.
            return [around / "src"] if around / "src" in found else found
    return []


def _outermost(folders: Iterable[Path]) -> list[Path]:
    """Return those of the folders that lie in none of the others, sorted."""
    distinct = set(folders)
    return sorted(folder for folder in distinct if distinct.isdisjoint(folder.parents))


@click.command("init")
@click.option("--dry-run", is_flag=True, help="Print the settings and write nothing.")
def command(dry_run: bool) -> None:
    """Find this repository's test files, and write tollint's settings.

    It looks for configs, tier files, engines, lists of test names, bundles and C++ tests. In a repository of
    several libraries, each tier file gets the tests of its own library.

    If the repository's root has a pyproject.toml, the settings are added to its end. Otherwise they go into
    a new tollint.toml. A repository that has only test code needs no settings, so none are written.
    """
    with Workspace(Options()) as workspace:
        written = init(workspace, dry_run=dry_run)
    page = console.page()
    if isinstance(written, OnlyTestCode):
        _add_test_code(page, written)
    else:
        _add_settings(page, written, dry_run=dry_run)
    console.show(page)


def _add_test_code(page: Page, found: OnlyTestCode) -> None:
    """Add where the test code is, and what to do next."""
    page.line(("This repository needs no settings, so nothing was written.", "bold"))
    page.gap()
    page.line(f"It has no config or tier file, and {count(found.files, 'file')} of test code.")
    page.line(f"Test code: {listed(found.places)}")
    page.line("To choose other files or folders, list them under `test-code` in a tollint.toml.")
    for remark in found.remarks:
        page.line(remark)
    page.gap()
    page.line(
        "Next: `tollint diff` for your uncommitted edits, or `tollint diff HEAD~` to add the last commit."
    )


_ON_SOURCES = (
    "tollint counts every C++ test under `sources`, even one that CI does not build, and a filter",
    "for such a test never looks dead. To leave those tests out, list only the files and folders",
    "that CI builds under `sources`.",
)


def _add_settings(page: Page, written: Initialised, *, dry_run: bool) -> None:
    """Add the settings, what was left out, and what to do next."""
    page.line((f"{'Would write' if dry_run else 'Wrote'} to {written.path}:", "bold"))
    page.gap()
    for line in written.text.splitlines():
        page.line(line)
    page.gap()
    for remark in written.remarks:
        page.line(remark)
    if written.remarks:
        page.gap()
    if not any(map(written.has_paths, SOURCE_FIELDS)):
        page.line("No test names were found. Add `tests`, `bundles` or `sources` to find dead filters.")
    if written.has_paths("sources"):
        for line in _ON_SOURCES:
            page.line(line)
        page.gap()
    page.line("Next: `tollint check`.")
