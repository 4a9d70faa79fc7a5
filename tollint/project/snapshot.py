"""A project at one place in time: one tree, read with its own settings."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.formats import FORMATS
from tollint.grouping import group_by
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.checkout import Checkout, TreeSettings
from tollint.project.discovery import (
    RuleFile,
    Search,
    SearchPlace,
    format_for,
    nothing_found,
    places_in,
    require_places,
    usable,
)
from tollint.project.engines import Engine, engine_of, tiers_of_engines
from tollint.project.name_sources import Located, NameReader, Wanted, locate
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.name_index import index_of
from tollint.rules.format import RuleFormat
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import SOURCE_FIELDS, listings_beside
from tollint.tree.base import Tree, absolute
from tollint.tree.patterns import PathPattern
from tollint.wording import listed, nearest

if TYPE_CHECKING:
    from tollint.lint.context import Context
    from tollint.lint.run import Checked
    from tollint.lint.successors import Renames


class Snapshot:
    def __init__(
        self,
        checkout: Checkout,
        names: NameReader,
        tree: Tree,
        settings: TreeSettings,
        with_untracked: Callable[[tuple[Wanted, ...]], Tree] | None = None,
    ) -> None:
        """`with_untracked` gives the tree along with what git does not track of some name sources."""
        self.checkout = checkout
        self.names = names
        self.tree = tree
        self.settings = settings
        self._with_untracked = with_untracked or (lambda wanted: tree)

    # Rule files

    def places(self, paths: Sequence[str], fallback: Path) -> list[SearchPlace]:
        """List where to look: the paths given, else those in the settings, else all of `fallback`."""
        if paths:
            patterns = [PathPattern.literal(one) for path in paths for one in self._paths_for(path)]
            return [
                SearchPlace(one, format_for(one.base, self.settings.main), is_open=True) for one in patterns
            ]
        return places_in(self.settings.main) or [SearchPlace(PathPattern.literal(fallback), is_open=True)]

    def search(self, places: Sequence[SearchPlace], start: Path | None = None) -> Search:
        """Find the rule files in some places, and those that any settings name within them."""
        search, seen = Search(self.tree, start), {self.settings.main.file}
        for place in places:
            search.add(place)
        folders = [one.pattern for one in places if one.is_open and self.tree.is_folder(one.pattern.base)]
        for place in places_in(self.settings.main) if folders else ():
            if place.named_by and any(folder.covers(place.pattern.base) for folder in folders):
                search.add(place)
        for folder in [*search.settings_folders, *(path.parent for path in search.files)]:
            if (nested := self.settings.near(folder)).file not in seen:
                seen.add(nested.file)
                for place in places_in(nested):
                    if place.named_by and any(outer.pattern.covers(place.pattern.base) for outer in places):
                        search.add(place)
        for pattern in folders:
            if not any(map(pattern.covers, search.files)):
                search.widen(pattern)
        return search

    def files(self, paths: Sequence[str] = (), form: RuleFormat | None = None) -> list[RuleFile]:
        """List the rule files that some paths or the settings name. Finding none is an error."""
        places = self.places(paths, self.checkout.here)
        require_places(places, [self.tree])
        if found := [file for file in self.search(places).files.values() if form in (None, file.format)]:
            return found
        raise nothing_found(places)

    def file(self, path: str | None, form: RuleFormat | None = None) -> RuleFile:
        """Give the one file that a command takes. Without a path, it is the only one of its format."""
        if path is None:
            found = self.search(self.places((), self.checkout.here)).files.values()
            choices = [file for file in found if file.format is (form or FORMATS[0])]
            if not (choices or form):
                choices = list(found)
            if len(choices) == 1:
                return choices[0]
            names = listed((file.shown for file in choices), last="or")
            raise TollintError(f"name a {(form or FORMATS[0]).noun}", f"choose from {names}" if names else "")
        if not self.tree.exists(absolute(path)) and (engine := self._engine_named(path)):
            if not (form and form.has_tiers):
                return engine.config
            if len(engine.tier_files) == 1:
                return engine.tier_files[0]
        if self.tree.is_folder(absolute(path)):
            raise TollintError(f"{path} is a folder", "name one file")
        file = self.files([path])[0]
        if form not in (None, file.format):
            raise TollintError(f"{path} is a {file.format.noun}, not a {form.noun}")
        return file

    def _paths_for(self, path: str) -> list[str | Path]:
        """An engine's name stands for its config and its tier files."""
        engine = (
            None if self.tree.exists(absolute(path)) or os.path.lexists(path) else self._engine_named(path)
        )
        return [file.path for file in (engine.config, *engine.tier_files)] if engine else [path]

    @memoized
    def engines(self) -> list[Engine]:
        repo = self.checkout.repo
        found = self.search(self.places((), repo.root if repo else self.checkout.here)).files.values()
        return [engine_of(self, file) for file in found if file.format.defines_engine]

    def _engine_named(self, name: str) -> Engine | None:
        if os.path.splitext(name)[1] or os.path.dirname(name):
            return None
        engines = self.engines()
        found = [engine for engine in engines if name in (engine.name, engine.config.path.stem)]
        if len(found) > 1:
            configs = listed((engine.config.shown for engine in found), last="or")
            raise TollintError(f"{len(found)} engines are called {name}", f"name the config: {configs}")
        if not found and (meant := nearest(name, (engine.name for engine in engines))):
            raise TollintError(f"there is no file or engine {name}", f"did you mean {meant}?")
        return found[0] if found else None

    # Tests

    @memoized
    def wanted_sources(self, path: Path | None) -> list[Wanted]:
        """List the name sources of a rule file. Where nothing names any, a listing beside the file serves."""
        settings = self.settings.for_file(path)
        if named := [
            Wanted(field, pattern) for field in SOURCE_FIELDS for pattern in getattr(settings, field)
        ]:
            return named
        beside = (Wanted("tests", PathPattern.literal(one), is_implied=True) for one in listings_beside(path))
        return list(islice((one for one in beside if any(self.locate([one]).paths.values())), 1))

    def locate(self, wanted: Sequence[Wanted]) -> Located:
        return locate(self._with_untracked(tuple(wanted)), wanted)

    @memoized
    def known_tests(self, path: Path | None) -> KnownTests | None:
        """Read the tests of a rule file, or of the project. None if it has no name source."""
        return self.read_sources(self.wanted_sources(path))

    def read_sources(self, wanted: Sequence[Wanted]) -> KnownTests | None:
        located = self.locate(wanted)
        located.require(wanted)
        return self.names.known_tests(located.readings(), located.missing_submodules)

    # Rules applied to tests

    def evaluate(self, file: RuleFile) -> Evaluation:
        """Apply a file that its program accepts to its tests."""
        return Evaluation.of(
            usable(file.rules), self.settings.for_file(file.path), self.known_tests(file.path)
        )

    def evaluate_engine(self, file: RuleFile, tier_files: Sequence[RuleFile] = ()) -> Evaluation:
        """Apply a config along with its engine's tier files, or others in their place, to get whole fates."""
        if not file.format.defines_engine:
            return self._evaluate_together([Engine("", file, tier_files)])[0]
        engine = engine_of(self, file)
        return self.evaluate_engines([engine._replace(tier_files=tier_files or engine.tier_files)])[0]

    def evaluate_engines(self, engines: Sequence[Engine]) -> list[Evaluation]:
        """Apply several engines. Those with the same tests share a table, so their rows agree."""

        def basis(engine: Engine) -> Hashable:
            settings = self.settings.for_file(engine.config.path)
            return self.known_tests(engine.config.path), repr((settings.defaults, settings.external_tests))

        found = {}
        for some in group_by(engines, basis):
            for engine, evaluation in zip(some, self._evaluate_together(some), strict=True):
                found[engine.config] = replace(evaluation, is_in_ci=self._is_in_ci(engine))
        return [found[engine.config] for engine in engines]

    def _evaluate_together(self, engines: Sequence[Engine]) -> list[Evaluation]:
        # CI finds no tier in a file that its parser refuses.
        tiers = {
            file: file.rules.emptied() if file.rules.fatal_faults else file.rules
            for engine in engines
            for file in engine.tier_files
        }
        path, files = engines[0].config.path, [usable(engine.config.rules) for engine in engines]
        shared = Evaluation.of(
            files[0], self.settings.for_file(path), self.known_tests(path), [*files, *tiers.values()]
        )
        return [
            replace(
                shared.with_rules(rules, rules.scopes(self.settings.for_file(config.path), *files)),
                engine=name or None,
                tier_files=[tiers[file] for file in tier_files],
            )
            for (name, config, tier_files), rules in zip(engines, files, strict=True)
        ]

    def _is_in_ci(self, engine: Engine) -> bool:
        """Without a tier file, an engine is in CI only where no engine has one."""
        if engine.tier_files or not (self.checkout.repo or self.settings.main.file):
            return True
        engines = self.engines()
        return all(other.config.path != engine.config.path for other in engines) or not any(
            other.tier_files for other in engines
        )

    @memoized
    def _siblings(self, folder: Path, form: RuleFormat) -> list[RuleFile]:
        return list(self.search([SearchPlace(PathPattern(folder, form.siblings), form)]).files.values())

    def lint_context(
        self,
        file: RuleFile,
        known_tests: KnownTests | None,
        renames: "Callable[[], Renames | None]" = lambda: None,
    ) -> "Context":
        from tollint.checks import CHECKS, check_named
        from tollint.lint.context import Context

        for name in [*self.checkout.options.select, *self.checkout.options.ignore]:
            check_named(name)

        def siblings() -> list[RuleSet]:
            found = self._siblings(file.path.parent, file.format) if file.format.siblings else []
            return [other.rules for other in found if other.path != file.path]

        settings, other_tiers = self.settings.for_file(file.path), partial(tiers_of_engines, self, file.path)
        return Context(file.rules, settings, known_tests, CHECKS, siblings, file.start, other_tiers, renames)

    def lint(self, file: RuleFile) -> "Checked":
        return self.lint_with(file, self.known_tests(file.path))

    def lint_with(
        self,
        file: RuleFile,
        known_tests: KnownTests | None,
        renames: "Callable[[], Renames | None]" = lambda: None,
        *,
        as_baseline_for: Sequence[Finding] = (),
    ) -> "Checked":
        """A baseline for some findings needs only the checks that could excuse them."""
        from tollint.lint.run import checks_behind, run_checks

        context = self.lint_context(file, known_tests, renames)
        if as_baseline_for:
            context.running = checks_behind(as_baseline_for, context.running)
        return run_checks(context, file.path)


def expect_filters(tests: Iterable[tuple[RuleFile, KnownTests | None]]) -> None:
    """Say which files will be applied to which tests, so that all their filters are matched in one pass."""
    for file, known_tests in tests:
        if known_tests:
            index_of(known_tests).expect(*file.globs)
