"""Two snapshots compared. `diff`, `comment`, `check --since` and the hooks all ask here."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tollint.diff.model import Diff
from tollint.diff.pairing import without_stale_names
from tollint.errors import SettingsError, TollintError
from tollint.findings import Finding
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests, has_names
from tollint.project.affected_files import Reach
from tollint.project.discovery import SearchPlace, nothing_found, require_places
from tollint.project.name_sources import Wanted
from tollint.project.renames import Versions, pair_files
from tollint.project.sides import BothSources, both_sources, snapshot_of_side
from tollint.project.snapshot import expect_filters
from tollint.project.workspace import Workspace
from tollint.settings.model import Settings
from tollint.tree.patterns import PathPattern
from tollint.tree.revisions import Sides

if TYPE_CHECKING:
    from tollint.lint.run import Checked


class Comparison:
    def __init__(
        self,
        workspace: Workspace,
        trees: Sides,
        paths: Sequence[str] = (),
        base_tests: Sequence[str] = (),
        *,
        from_root: bool = True,
    ) -> None:
        """`from_root` shows paths from the repository's root, and searches there without settings."""
        self.workspace = workspace
        self._trees = trees
        self.paths = paths
        self.base_tests = base_tests
        self.start = workspace.repo.root if workspace.repo and from_root else None
        self.unreadable: dict[Path, str] = {}
        """What differs between the sides and cannot be read on one of them, with the reason."""
        self._no_tests = KnownTests([])
        self.unlisted: set[Path] = set()
        """The rule files that have moved to where no search looks."""
        if trees.old is trees.new:
            self.old = self.new = workspace.now
            return
        self.old, self.new = (
            snapshot_of_side(workspace, workspace.names, trees.old, trees.new),
            snapshot_of_side(workspace, workspace.names, trees.new, trees.old),
        )

    @classmethod
    def of_files(cls, workspace: Workspace, old: str, new: str, base_tests: Sequence[str] = ()) -> Self:
        """Compare two files of the work tree, which needs no git."""
        comparison = cls(
            workspace, Sides(workspace.tree, workspace.tree), [old, new], base_tests, from_root=False
        )
        before, after = workspace.now.file(old), workspace.now.file(new)
        if before.format is not after.format:
            nouns = sorted({before.format.noun, after.format.noun})
            raise TollintError(f"a {nouns[0]} and a {nouns[1]} cannot be compared", "give two of one kind")
        comparison.pairs = [Versions(before, after)]
        return comparison

    # Which files

    @cached_property
    def places(self) -> list[SearchPlace]:
        """Where the new side has its rule files."""
        return self.new.places(self.paths, self.start or self.workspace.here)

    @cached_property
    def pairs(self) -> list[Versions]:
        """Every rule file that either side has, so that a change to the settings cannot hide one."""
        new = self.new.search(self.places, self.start)
        try:
            old_places = self.old.places(self.paths, self.start or self.workspace.here)
            old = self.old.search(old_places, self.start)
            for path in new.files:
                self.old.settings.near(path.parent)
        except SettingsError as error:
            self.unreadable[error.file] = f"the old settings cannot be read: {error.message}"
            self.old.settings = self.new.settings
            old = self.old.search(old_places := self.places, self.start)
        self._note_unreadable([*old_places, *self.places], [*old.unreadable, *new.unreadable])
        asked = {*old.files, *new.files}
        for one, other in ((old, new), (new, old)):
            # A file that a change has emptied no longer looks like one of ours, yet its program opens it.
            lacking = [file for path, file in one.files.items() if path not in other.files]
            other.files |= {
                file.path: file.as_in(other.tree) for file in lacking if other.tree.is_file(file.path)
            }
        for one, other in ((old, new), (new, old)):
            # A file may have moved to where nobody looks, or come from there.
            lacking = [file for path, file in one.files.items() if path not in other.files and path in asked]
            for form, suffix in {(file.format, file.path.suffix) for file in lacking}:
                for path in self._trees.only_in(other.tree):
                    if path.suffix == suffix:
                        with suppress(TollintError):
                            other.take(path, form)
        pairs = pair_files(old.files, new.files)
        self.unlisted = set() if self.paths else new.files.keys() - asked
        return [pair for pair in pairs if any(file.path in asked for file in pair if file)]

    def require_files(self) -> None:
        """Refuse a path that neither side has, and a comparison of nothing."""
        require_places(
            self.places, [self.old.tree, self.new.tree, *([self.workspace.tree] if self.paths else [])]
        )
        if not self.pairs and not self.unreadable:
            raise nothing_found(self.places)

    def _note_unreadable(self, places: Sequence[SearchPlace], files: Sequence[Path]) -> None:
        old, new = self.old.tree, self.new.tree
        for place in places:
            self._note_holes(
                old.missing_submodules(place.pattern.base), new.missing_submodules(place.pattern.base)
            )
        for path in files:
            if old.content_id(path) != new.content_id(path):
                self.unreadable[path] = "it changed, and this partial clone does not hold its content"

    def _note_holes(self, old: Mapping[Path, str], new: Mapping[Path, str]) -> None:
        for submodule, _ in old.items() ^ new.items():
            self.unreadable[submodule] = (
                "this submodule changed, and this clone does not hold both of its commits"
            )

    # Which settings and tests

    def settings(self, pair: Versions) -> Settings:
        """Give the settings that judge both sides. A change cannot pick its own defaults."""
        new = self.new.settings.for_file(pair.latest.path)
        if self.old is self.new:
            return new
        old = self.old.settings.for_file((pair.old or pair.latest).path)
        return new._replace(
            defaults=old.defaults,
            descriptive_keys=old.descriptive_keys,
            archs=list(dict.fromkeys([*old.archs, *new.archs])) if old.archs and new.archs else [],
            platforms=[*old.platforms_in_use, *new.platforms_in_use],
            external_tests=[*old.external_tests, *new.external_tests],
        )

    @memoized
    def sources(self, pair: Versions) -> BothSources:
        old, new = (
            self.old.wanted_sources((pair.old or pair.latest).path),
            self.new.wanted_sources(pair.latest.path),
        )
        return self._located(tuple(old), tuple(new))

    @memoized
    def _located(self, old: tuple[Wanted, ...], new: tuple[Wanted, ...]) -> BothSources:
        found = both_sources(self.old, self.new, old, new)
        self._note_holes(found.old_holes, found.new_holes)
        if not self.base_tests:
            return found
        listings = self.workspace.now.locate(
            wanted := [Wanted("tests", PathPattern.literal(text)) for text in self.base_tests]
        )
        listings.require(wanted)
        return found._replace(old=[*listings.readings(), *(one for one in found.old if one.field != "tests")])

    @memoized
    def tests(self, pair: Versions) -> tuple[KnownTests, KnownTests] | None:
        """Read the old and the new tests. None if neither side has names."""
        found, names = self.sources(pair), self.workspace.names
        new = names.known_tests(found.new, found.new_holes, may_be_empty=found.differ)
        changed = [one for one in {*found.old} ^ {*found.new} if one.paths]
        try:
            old = names.known_tests(found.old, found.old_holes, may_be_empty=True)
            for reading in changed:
                names.source(reading)
        except TollintError as error:
            if not changed:
                raise
            self.unreadable[min(one.paths[0] for one in changed)] = (
                f"its tests cannot be compared: {error.message}"
            )
            old = new
        if found.old_holes != found.new_holes:
            old = new
        if not (has_names(old) or has_names(new)):
            return None
        old, new = old or self._no_tests, new or self._no_tests
        return old, new if old is new else without_stale_names(new, old)

    @cached_property
    def reach(self) -> Reach:
        return Reach(self)

    def changes(self) -> Diff:
        from tollint.project.changes import diff_of

        return diff_of(self)

    # What it adds to the findings

    def new_findings(self, results: Mapping[Versions, "Checked"]) -> dict[Versions, list[Finding]]:
        """Keep those of the new versions' findings that the old versions did not have."""
        from tollint.lint.baseline import introduced

        found = {pair: checked.findings for pair, checked in results.items()}
        olds = {
            pair: (pair.old, self._old_tests(pair, results[pair]))
            for pair in found
            if pair.old and found[pair]
        }
        expect_filters(olds.values())
        for pair, (file, tests) in olds.items():
            linter = self.old if self.old.settings.near(file.path.parent).file else self.new
            found[pair] = introduced(
                linter.lint_with(file, tests, as_baseline_for=found[pair]).findings, found[pair]
            )
        return found

    def _old_tests(self, pair: Versions, checked: "Checked") -> KnownTests | None:
        try:
            found = self.sources(pair)
            return self.workspace.names.known_tests(found.old, found.old_holes, may_be_empty=True)
        except TollintError:  # a name source was broken then, so the new ones must serve
            return None if checked.left_out else self.new.known_tests(pair.latest.path)

    def old_sources_were_broken(self, pair: Versions) -> bool:
        try:
            self.old.known_tests((pair.old or pair.latest).path)
        except TollintError:
            return True
        return False
