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
from tollint.project.engines import Engine, all_engines, engines_of, stem_for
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
        if engines := self.engines_named(path):
            return _file_of(engines, path, form)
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
        engines = self.engines_named(path)
        return [file.path for engine in engines for file in engine.files] if engines else [path]

    # Engines

    def engines(self) -> list[Engine]:
        return all_engines(self)

    def engines_named(self, word: str) -> list[Engine]:
        """Find the engines that have a name, or else whose config has it.

        There are none for a path, or for a word that is like no engine's name.
        """
        if os.path.splitext(word)[1] or os.path.dirname(word):
            return []
        if self.tree.exists(absolute(word)) or os.path.lexists(word):
            return []
        engines = self.engines()
        found = [engine for engine in engines if engine.stem == stem_for(word)]
        found = found or [engine for engine in engines if engine.config and engine.config.path.stem == word]
        if not found and (meant := nearest(word, (engine.name for engine in engines))):
            raise TollintError(f"there is no file or engine {word}", f"did you mean {meant}?")
        return found

    def engine(self, path: str | None, form: RuleFormat | None = None) -> tuple[Engine, list[str]]:
        """Return the one engine that a command takes, and a remark if others use the same config.

        A rule file that is no config stands for an engine without a name.
        """
        engines = self.engines_named(path) if path else []
        if path is None and not any(engine.config for engine in self.engines()):
            engines = self.engines()
        if not engines:
            file = self.file(path, form)
            engines = engines_of(self, file) if file.format.defines_engine else [Engine("", file, ())]
        first, *others = engines
        if not others:
            return first, []
        if path is None and first.config is None:
            raise TollintError("name an engine", f"choose from {listed(_names(engines), last='or')}")
        config = _file_of(engines, path or "", None)
        rest = listed(_names(others), last="or")
        return first, [f"this is for {first.name}; {config.shown} serves others too, so you can name {rest}"]

    # Rules applied to tests

    def evaluate(self, file: RuleFile) -> Evaluation:
        """Return a rule file applied to its tests, or raise if its own program would refuse the file."""
        return Evaluation.of(
            usable(file.rules), self.settings.for_file(file.path), self.known_tests(file.path)
        )

    def evaluate_engines(self, engines: Sequence[Engine]) -> list[Evaluation]:
        """Return each engine's files applied to its tests. Engines with the same tests number them alike."""

        def basis(index: int) -> Hashable:
            path = engines[index].rule_file.path
            settings = self.settings.for_file(path)
            return self.known_tests(path), repr((settings.defaults, settings.external_tests))

        found = {}
        for indices in group_by(range(len(engines)), basis):
            evaluations = self._evaluate_together([engines[index] for index in indices])
            for index, evaluation in zip(indices, evaluations, strict=True):
                found[index] = replace(evaluation, is_in_ci=self._is_in_ci(engines[index]))
        return [found[index] for index in range(len(engines))]

    def _evaluate_together(self, engines: Sequence[Engine]) -> list[Evaluation]:
        """Apply engines that have the same tests, and match all their filters in one table."""
        # CI finds no tier in a file that its parser refuses.
        tiers = {
            file: file.rules.emptied() if file.rules.fatal_faults else file.rules
            for engine in engines
            for file in engine.tier_files
        }
        path, files = engines[0].rule_file.path, [usable(engine.rule_file.rules) for engine in engines]
        shared = Evaluation.of(
            files[0], self.settings.for_file(path), self.known_tests(path), [*files, *tiers.values()]
        )
        evaluations = []
        for engine, rules in zip(engines, files, strict=True):
            scopes = rules.scopes(self.settings.for_file(engine.rule_file.path), *files)
            own_tiers = [tiers[file] for file in engine.tier_files]
            evaluations.append(
                replace(shared.with_rules(rules, scopes), engine=engine.name or None, tier_files=own_tiers)
            )
        return evaluations

    def _is_in_ci(self, engine: Engine) -> bool:
        """Tell whether CI runs an engine. It does if the engine has a tier file, or if no engine has one."""
        if engine.tier_files or engine.stands_alone or not (self.checkout.repo or self.settings.main.file):
            return True
        engines = self.engines()
        is_known = any(other.rule_file.path == engine.rule_file.path for other in engines)
        return not (is_known and any(other.tier_files for other in engines))


def _names(engines: Iterable[Engine]) -> list[str]:
    return [engine.name for engine in engines]


def _file_of(engines: Sequence[Engine], word: str, form: RuleFormat | None) -> RuleFile:
    """Return the config, or else the main tier file, of the engines that a word stands for."""
    first = engines[0]
    if len({engine.rule_file.path for engine in engines}) > 1:
        files = listed((engine.files[0].shown for engine in engines if engine.files), last="or")
        raise TollintError(f"{len(engines)} engines are called {word}", f"name the config: {files}")
    for file in first.files:
        if form in (None, file.format):
            return file
    raise TollintError(
        f"{first.name} has no {(form or FORMATS[0]).noun}",
        "if it has one that tollint misses, name that under `engines` in the settings",
    )


def expect_filters(tests: Iterable[tuple[RuleFile, KnownTests | None]]) -> None:
    """Say which files will be applied to which tests, so that all their filters are matched in one pass."""
    for file, known_tests in tests:
        if known_tests:
            index_of(known_tests).expect(*file.globs)
