"""Two snapshots compared. `diff`, `comment`, `check --since` and the hooks all ask here."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Self

from tollint.diff.compare import compare
from tollint.diff.facts import FactChanges, compare_tests
from tollint.diff.model import Change, Diff, FileDiff, Status, file_badness, worst_first
from tollint.diff.net import unread_changes
from tollint.diff.pairing import without_stale_names
from tollint.errors import SettingsError, TollintError
from tollint.findings import Finding
from tollint.memo import memoized
from tollint.names.inventory import Inventory, has_names
from tollint.project.borrowing import BothSources, both_sources, side
from tollint.project.discovery import SearchPlace, first_fault, nothing_found, require_places, usable
from tollint.project.engines import engines_served
from tollint.project.name_sources import Wanted
from tollint.project.reassignment import reassigned_tiers
from tollint.project.renames import Versions, pair_files
from tollint.project.workspace import Workspace
from tollint.resolve.evaluation import Evaluation
from tollint.rules.targets import alike, targets_for
from tollint.settings.model import Settings
from tollint.tree.base import shown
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
        self._start = workspace.repo.root if workspace.repo and from_root else None
        self._unreadable: dict[Path, str] = {}
        """What differs between the sides and cannot be read on one of them, with the reason."""
        self._no_tests = Inventory([])
        self._unlisted: set[Path] = set()
        if trees.old is trees.new:
            self.old = self.new = workspace.now
            return
        self.old, self.new = side(workspace, trees.old, trees.new), side(workspace, trees.new, trees.old)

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
        return self.new.places(self.paths, self._start or self.workspace.here)

    @cached_property
    def pairs(self) -> list[Versions]:
        """Every rule file that either side has, so that a change to the settings cannot hide one."""
        new = self.new.search(self.places, self._start)
        try:
            old_places = self.old.places(self.paths, self._start or self.workspace.here)
            old = self.old.search(old_places, self._start)
            for path in new.files:
                self.old.settings.near(path.parent)
        except SettingsError as error:
            self._unreadable[error.file] = f"the old settings cannot be read: {error.message}"
            self.old.settings = self.new.settings
            old = self.old.search(old_places := self.places, self._start)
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
        self._unlisted = set() if self.paths else new.files.keys() - asked
        return [pair for pair in pairs if any(file.path in asked for file in pair if file)]

    def require_files(self) -> None:
        """Refuse a path that neither side has, and a comparison of nothing."""
        require_places(
            self.places, [self.old.tree, self.new.tree, *([self.workspace.tree] if self.paths else [])]
        )
        if not self.pairs and not self._unreadable:
            raise nothing_found(self.places)

    def _note_unreadable(self, places: Sequence[SearchPlace], files: Sequence[Path]) -> None:
        old, new = self.old.tree, self.new.tree
        for place in places:
            self._note_holes(old.holes(place.pattern.base), new.holes(place.pattern.base))
        for path in files:
            if old.content_id(path) != new.content_id(path):
                self._unreadable[path] = "it changed, and this partial clone does not hold its content"

    def _note_holes(self, old: Mapping[Path, str], new: Mapping[Path, str]) -> None:
        for hole, _ in old.items() ^ new.items():
            self._unreadable[hole] = (
                "this submodule changed, and this clone does not hold both of its commits"
            )

    # Which settings and tests

    def settings(self, pair: Versions) -> Settings:
        """Give the settings that judge both sides. A change cannot pick its defaults or drop a target."""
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

    def _sources(self, pair: Versions) -> BothSources:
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

    def tests(self, pair: Versions) -> tuple[Inventory, Inventory] | None:
        """Read the old and the new tests. None if neither side has names."""
        found, names = self._sources(pair), self.workspace.names
        new = names.inventory(found.new, found.new_holes, may_be_empty=found.differ)
        changed = [one for one in {*found.old} ^ {*found.new} if one.paths]
        try:
            old = names.inventory(found.old, found.old_holes, may_be_empty=True)
            for reading in changed:
                names.source(reading)
        except TollintError as error:
            if not changed:
                raise
            self._unreadable[min(one.paths[0] for one in changed)] = (
                f"its tests cannot be compared: {error.message}"
            )
            old = new
        if found.old_holes != found.new_holes:
            old = new
        if not (has_names(old) or has_names(new)):
            return None
        old, new = old or self._no_tests, new or self._no_tests
        return old, new if old is new else without_stale_names(new, old)

    def is_affected(self, pair: Versions) -> bool:
        """Tell whether the change touches a rule file, its settings or its name sources."""
        path = pair.latest.path
        old, new = (
            snapshot.settings.near(path.parent).for_file(path)._replace(written={}, per_config=())
            for snapshot in (self.old, self.new)
        )
        return pair.status != "unchanged" or old != new or self._sources(pair).differ

    def _touched(self) -> list[Versions]:
        """Where a project has several sets of name sources, leave out the files of each untouched one."""
        groups = list(alike(self.pairs, lambda pair: tuple(self.new.wanted_sources(pair.latest.path))))
        kept = {
            pair for some in groups if len(groups) == 1 or any(map(self.is_affected, some)) for pair in some
        }
        return [pair for pair in self.pairs if pair in kept]

    # What the change does to tests

    def changes(self) -> Diff:
        pairs = self._touched()
        files = [self._with_engines(pair, file) for pair in pairs if (file := self._compare(pair))]
        files += reassigned_tiers(self, compare_versions)
        tested = [(tests, self.settings(pair)) for pair in pairs if (tests := self.tests(pair))]
        by_file: dict[Path, dict[str, Change]] = defaultdict(dict)
        edited: set[Path] = set()
        for ((old, new), settings), *_ in alike(tested, _what_judges):
            found = compare_tests(old, new, settings) if old is not new else FactChanges({}, ())
            edited.update(found.unjudged)
            for path, changes in found.by_file.items():
                by_file[path] |= {repr(change): change for change in changes}
        for path, why in self._unreadable.items():
            by_file[path][why] = Change("undecided", reasons=[why])
        targets = (
            list({target: None for _, settings in tested for target in targets_for([], settings)})
            if by_file
            else []
        )
        files += (
            FileDiff(
                shown(path, self._start), worst_first(changes.values()), targets, status=self._status_of(path)
            )
            for path, changes in by_file.items()
        )
        labels = self.old.tree.label, self.new.tree.label
        if self.old is self.new:
            labels = (self.pairs[0].old or self.pairs[0].latest).shown, self.pairs[0].latest.shown
        inventories = list({new: None for (_, new), _ in tested})
        compared = Counter(pair.latest.format.noun for pair in pairs)
        if inventories:
            every = (
                Inventory(list({one: None for new in inventories for one in new.sources}))
                if inventories[1:]
                else inventories[0]
            )
            compared["test"] = len(every.names) + len(every.families)
        joined = (self.workspace.names.joined(new.sources, new.unavailable) for new in inventories)
        return Diff(
            *labels,
            sorted(files, key=file_badness),
            list({text: None for new in joined for text in new.remarks}),
            dict(compared),
            sorted(shown(path, self._start) for path in edited),
            untouched=len(self.pairs) - len(pairs),
        )

    def _with_engines(self, pair: Versions, file: FileDiff) -> FileDiff:
        if not (file.changes or file.dormant):
            return file
        side, files = self.new if pair.new else self.old, [one.latest for one in self.pairs]
        return file._replace(engines=engines_served(side, pair.latest, files))

    def _status_of(self, path: Path) -> Status:
        return "modified" if self.new.tree.exists(path) or not self.old.tree.is_file(path) else "deleted"

    def _compare(self, pair: Versions) -> FileDiff | None:
        """Give None for a file that is as it was, with tests that are as they were."""
        tests, status = self.tests(pair), "modified" if self.old is self.new else pair.status
        if status == "unchanged" and (tests is None or tests[0] is tests[1]):
            return None
        if status == "unchanged" and pair.latest.rules.fatal_faults:
            remark = f"not compared, since it is broken on both sides: {first_fault(pair.latest.rules)}"
            return FileDiff(pair.latest.shown, [], status=status, remarks=[remark])
        result = compare_versions(pair, self.settings(pair), tests)
        if status == "renamed" and pair.latest.path in self._unlisted:
            result = result._replace(
                remarks=[*result.remarks, "it has moved to where `tollint check` does not look"]
            )
        if status == "unchanged" and not result.changes:
            return None
        return result._replace(
            status=status, old_path=pair.old.shown if pair.old and status == "renamed" else None
        )

    # What it adds to the findings

    def new_findings(self, pair: Versions, checked: "Checked") -> list[Finding]:
        """Keep those of the new version's findings that the old version did not have."""
        from tollint.lint.baseline import introduced

        if not (pair.old and checked.findings):
            return checked.findings
        linter = self.old if self.old.settings.near(pair.old.path.parent).file else self.new
        try:
            found = self._sources(pair)
            tests = self.workspace.names.inventory(found.old, found.old_holes, may_be_empty=True)
        except TollintError:  # a name source was broken then, so the new ones must serve
            tests = None if checked.left_out else self.new.inventory(pair.latest.path)
        return introduced(linter.lint_with(pair.old, tests).findings, checked.findings)

    def old_sources_were_broken(self, pair: Versions) -> bool:
        try:
            self.old.inventory((pair.old or pair.latest).path)
        except TollintError:
            return True
        return False


def _what_judges(tested: tuple[tuple[Inventory, Inventory], Settings]) -> Hashable:
    tests, settings = tested
    return tests, *map(tuple, (settings.archs, settings.platforms_in_use, settings.descriptive_keys))


def compare_versions(
    pair: Versions, settings: Settings, tests: tuple[Inventory, Inventory] | None
) -> FileDiff:
    """A version that is absent has no rules. So has an old one that is broken, or no repair could merge."""
    absent = pair.latest.rules.emptied()
    old, new = (file.rules if file else absent for file in pair)
    remarks = []
    if foreign := new.foreign or old.foreign:
        if not (old.entries or new.entries):
            changes = list(unread_changes(old, new, settings, None))
            return FileDiff(
                pair.latest.shown, changes, remarks=[f"it holds {foreign}, whose tests tollint cannot tell"]
            )
        remarks.append(f"one version holds {foreign}, and counts as having no rules")
    if old.fatal_faults:
        remarks.append(f"the old version is broken, and counts as having no rules: {first_fault(old)}")
        old = absent
    evaluation = Evaluation.of(usable(new, pair.latest.path), settings, tests[1] if tests else None, [old])
    return compare(evaluation, old, settings, tests)._replace(remarks=remarks)
