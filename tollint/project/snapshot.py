"""A project at one place in time: one tree, read with its own settings."""

import os
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from tollint.errors import TollintError
from tollint.formats import FORMATS
from tollint.grouping import group_by
from tollint.names.known_tests import KnownTests
from tollint.project.checkout import TreeSettings
from tollint.project.discovery import (
    RuleFile,
    SearchPlace,
    format_for,
    nothing_found,
    require_places,
    usable,
)
from tollint.project.engines import Engine, all_engines, engine_of
from tollint.project.project_files import ProjectFiles
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.name_index import index_of
from tollint.rules.format import RuleFormat
from tollint.tree.base import absolute
from tollint.tree.patterns import PathPattern
from tollint.wording import listed, nearest


class Snapshot(ProjectFiles):
    """A project at one place in time. It finds rule files by name, and applies them to tests."""

    def with_settings(self, settings: TreeSettings) -> "Snapshot":
        """Return a snapshot of the same tree that goes by other settings."""
        return Snapshot(self.checkout, self.names, self.tree, settings, self._tree_for_sources)

    # Rule files

    def places(self, paths: Sequence[str], fallback: Path) -> list[SearchPlace]:
        """List where to look: the paths given, else those in the settings, else all of `fallback`."""
        if not paths:
            return self.usual_places(fallback)
        patterns = [PathPattern.literal(own) for path in paths for own in self._paths_for(path)]
        settings = self.settings.main
        return [
            SearchPlace(pattern, format_for(pattern.base, settings), is_open=True) for pattern in patterns
        ]

    def files(self, paths: Sequence[str] = (), form: RuleFormat | None = None) -> list[RuleFile]:
        """List the rule files that some paths or the settings name. Finding none is an error."""
        places = self.places(paths, self.checkout.here)
        require_places(places, [self.tree])
        if found := [file for file in self.search(places).files.values() if form in (None, file.format)]:
            return found
        raise nothing_found(places)

    def file(self, path: str | None, form: RuleFormat | None = None) -> RuleFile:
        """Return the one file that a command takes. Without a path, it is the only one of its format."""
        if path is None:
            return self._only_file(form)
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

    def _only_file(self, form: RuleFormat | None) -> RuleFile:
        """Return the project's only file of a format. Without a format, a config goes before any other."""
        found = list(self.search(self.usual_places(self.checkout.here)).files.values())
        wanted = form or FORMATS[0]
        choices = [file for file in found if file.format is wanted]
        if not choices and form is None:
            choices = found
        if len(choices) == 1:
            return choices[0]
        names = listed((file.shown for file in choices), last="or")
        hint = f"choose from {names}" if names else f"this command needs a {wanted.noun}, and none was found"
        raise TollintError(f"name a {wanted.noun}", hint)

    def _paths_for(self, path: str) -> list[str | Path]:
        """Return a path as it is, or for an engine's name the paths of its config and its tier files."""
        exists = self.tree.exists(absolute(path)) or os.path.lexists(path)
        engine = None if exists else self._engine_named(path)
        return [file.path for file in (engine.config, *engine.tier_files)] if engine else [path]

    def engines(self) -> list[Engine]:
        return all_engines(self)

    def _engine_named(self, name: str) -> Engine | None:
        """Find the engine that a word stands for. Return None for a path, or a word like no engine's name."""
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

    # Rules applied to tests

    def evaluate(self, file: RuleFile) -> Evaluation:
        """Return a rule file applied to its tests, or raise if its own program would refuse the file."""
        return Evaluation.of(
            usable(file.rules), self.settings.for_file(file.path), self.known_tests(file.path)
        )

    def evaluate_engine(self, file: RuleFile, tier_files: Sequence[RuleFile] = ()) -> Evaluation:
        """Return a config applied to its tests, along with its engine's tier files or the given ones."""
        if not file.format.defines_engine:
            return self._evaluate_together([Engine("", file, tier_files)])[0]
        engine = engine_of(self, file)
        return self.evaluate_engines([engine._replace(tier_files=tier_files or engine.tier_files)])[0]

    def evaluate_engines(self, engines: Sequence[Engine]) -> list[Evaluation]:
        """Return each engine's files applied to its tests. Engines with the same tests number them alike."""

        def basis(engine: Engine) -> Hashable:
            settings = self.settings.for_file(engine.config.path)
            return self.known_tests(engine.config.path), repr((settings.defaults, settings.external_tests))

        found = {}
        for some in group_by(engines, basis):
            for engine, evaluation in zip(some, self._evaluate_together(some), strict=True):
                found[engine.config] = replace(evaluation, is_in_ci=self._is_in_ci(engine))
        return [found[engine.config] for engine in engines]

    def _evaluate_together(self, engines: Sequence[Engine]) -> list[Evaluation]:
        """Apply engines that have the same tests, and match all their filters in one table."""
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
        evaluations = []
        for (name, config, tier_files), rules in zip(engines, files, strict=True):
            scopes = rules.scopes(self.settings.for_file(config.path), *files)
            own_tiers = [tiers[file] for file in tier_files]
            evaluations.append(
                replace(shared.with_rules(rules, scopes), engine=name or None, tier_files=own_tiers)
            )
        return evaluations

    def _is_in_ci(self, engine: Engine) -> bool:
        """Tell whether CI runs an engine. It does if the engine has a tier file, or if no engine has one."""
        if engine.tier_files or not (self.checkout.repo or self.settings.main.file):
            return True
        engines = self.engines()
        return all(other.config.path != engine.config.path for other in engines) or not any(
            other.tier_files for other in engines
        )


def expect_filters(tests: Iterable[tuple[RuleFile, KnownTests | None]]) -> None:
    """Say which files will be applied to which tests, so that all their filters are matched in one pass."""
    for file, known_tests in tests:
        if known_tests:
            index_of(known_tests).expect(*file.globs)
