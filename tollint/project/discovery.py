"""Finds the rule files that a command is about."""

import codecs
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.formats import (
    FORMATS,
    SEARCHED,
    SOUGHT,
    SOUGHT_WORD,
    format_by_name,
    format_that_seeks,
    loader_of,
)
from tollint.formats.tiers import may_have_tiers
from tollint.harness import SUPPORT_CLAIMS_SUFFIX
from tollint.memo import memoized
from tollint.rules.format import Globs, RuleFormat
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import FILE_NAMES, Settings
from tollint.syntax import toml
from tollint.testcode.files import language_of
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.wording import command_line, listed


@dataclass(frozen=True)
class RuleFile:
    """The path, content and format of one rule file. Its rules are loaded on first use."""

    path: Path
    shown: str
    content: bytes
    format: RuleFormat
    start: Path | None = None
    """The folder from which its path is shown, if that is not the current one."""

    @cached_property
    def rules(self) -> RuleSet:
        return _loaded(loader_of(self.format), self.shown, self.content)

    @property
    def has_tiers(self) -> bool:
        return self.format.has_tiers

    @property
    def globs(self) -> Globs:
        return self.rules.filter_texts, set(self.rules.dialects.values())

    @cached_property
    def quick_globs(self) -> Globs:
        """The file's filters and perhaps other strings, found without loading it where that can be done."""
        return self.format.quick_globs(self.content) or self.globs

    def says_the_same_as(self, other: "RuleFile") -> bool:
        """Tell whether two files have the same content, apart from line ends, which git may convert."""
        return self.content.replace(b"\r\n", b"\n") == other.content.replace(b"\r\n", b"\n")

    def with_text(self, text: str) -> "RuleFile":
        """Return a copy of the file that has other text, and the same byte order mark."""
        mark = codecs.BOM_UTF8 if self.content.startswith(codecs.BOM_UTF8) else b""
        return replace(self, content=mark + text.encode())

    def shown_from(self, start: Path | None) -> "RuleFile":
        """Return a copy of the file whose path is shown from a folder, or else from the current one."""
        return replace(self, shown=shown(self.path, start), start=start)

    def as_in(self, tree: Tree) -> "RuleFile":
        """Read the file at the same path in another tree."""
        return replace(self, content=tree.read(self.path, toml.MAX_BYTES))


@lru_cache(maxsize=512)
def _loaded(load: Callable[[str, bytes], RuleSet], path: str, content: bytes) -> RuleSet:
    """Load a rule file once, however many searches and sides come upon it."""
    return load(path, content)


class SearchPlace(NamedTuple):
    """A path or a pattern at which to look for rule files."""

    pattern: PathPattern
    format: RuleFormat = FORMATS[0]
    """The format of a file there whose name does not tell."""
    named_by: Path | None = None
    """The settings file, if it comes from one."""
    is_open: bool = False
    """Whether any rule file in it is wanted, even one that a plain search passes by."""


def places_in(settings: Settings) -> list[SearchPlace]:
    """List where some settings say that the files are. Unless they name configs, their folder is searched."""
    formats = {form.setting: form for form in FORMATS}
    named = [SearchPlace(pattern, formats[key], settings.file) for key, pattern in settings.rule_places()]
    if settings.file is None or settings.rule_files.get(FORMATS[0].setting):
        return named
    return [SearchPlace(PathPattern.literal(settings.file.parent), is_open=not named), *named]


def format_for(path: Path, settings: Settings) -> RuleFormat:
    """Return a file's format, going by its name or else by the setting that names it."""
    by_name = format_by_name(path)
    if by_name:
        return by_name
    if not path.is_dir():
        for place in places_in(settings):
            if place.pattern.base == path:
                return place.format
    return FORMATS[0]


class Search:
    """Collects the rule files of one tree."""

    def __init__(self, tree: Tree, start: Path | None = None) -> None:
        """Start an empty search, whose paths are shown from `start` or else from the current folder."""
        self.tree = tree
        self.start = start
        self.files: dict[Path, RuleFile] = {}
        self.settings_folders: list[Path] = []
        """The searched folders that may hold settings of their own."""
        self.unreadable: list[Path] = []
        """Files that may be ours, but that a partial clone has never checked out."""

    def add(self, place: SearchPlace) -> None:
        pattern = place.pattern
        for path in pattern.expand(self.tree):
            if self.tree.is_folder(path):
                self._search(path, place)
            elif pattern.is_literal or format_by_name(path):
                self.take(path, format_by_name(path) or place.format, pattern, is_named=pattern.is_literal)

    def _search(self, folder: Path, place: SearchPlace) -> None:
        own = () if place.format.searched else place.format.suffixes
        for path in self._candidates(folder, own):
            if path.name in FILE_NAMES:
                self.settings_folders.append(path.parent)
            form = next((form for form in FORMATS if path.name.endswith(form.searched)), None)
            if form:
                self.take(path, form, place.pattern)
            elif path.name.endswith(own):
                self.take(path, place.format, place.pattern)

    def widen(self, pattern: PathPattern) -> None:
        """Add the rule files in a folder that the usual search leaves out, such as lists of filters."""
        for path in self._candidates(pattern.base, ()):
            if form := format_that_seeks(path):
                self.take(path, form, pattern)

    @memoized
    def _candidates(self, folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
        """List the files in a folder that may be rule files or settings. One walk serves both searches."""
        is_stranger = self.tree.strangers(folder)
        paths = self.tree.project_files(folder, (*SEARCHED, *SOUGHT, *FILE_NAMES, *suffixes), SOUGHT_WORD)
        return [path for path in paths if not is_stranger(path)]

    def take(
        self,
        path: Path,
        form: RuleFormat,
        pattern: PathPattern | None = None,
        *,
        is_named: bool = False,
        content: bytes | None = None,
    ) -> None:
        """Add a file, if its format owns it. `content` takes the place of what the tree holds."""
        if path in self.files:
            return
        try:
            if content is None:
                content = self.tree.read(path, toml.MAX_BYTES)
        except TollintError as error:
            if not form.owns(path, None, is_named=is_named):
                return  # another tool's file must not stop the run
            if is_named or not isinstance(error, UnavailableError) or os.path.lexists(path):
                raise
            self.unreadable.append(path)
            return
        if form.owns(path, content, is_named=is_named):
            self.files[path] = RuleFile(path, self._shown(path, pattern), content, form, self.start)

    def _shown(self, path: Path, pattern: PathPattern | None) -> str:
        """Spell a path for messages. One that was given in full stays so, outside the current folder."""
        is_given_in_full = self.start is None and pattern and os.path.isabs(pattern.text)
        if is_given_in_full and not path.is_relative_to(absolute(".")):
            return path.as_posix()
        return shown(path, self.start)


def require_places(places: Iterable[SearchPlace], trees: Sequence[Tree]) -> None:
    """Raise an error if a path exists in none of the trees, so that a typo does not pass in silence."""
    for pattern, _, named_by, _ in places:
        if not any(pattern.expand(tree) or tree.missing_submodules(pattern.base) for tree in trees):
            if named_by:
                raise TollintError(f"{shown(named_by)} names {pattern.text}, which does not exist")
            raise TollintError(f"{pattern.text} does not exist")


def nothing_found(places: Iterable[SearchPlace]) -> TollintError:
    where = listed(shown(pattern.base) if pattern.is_literal else pattern.text for pattern, *_ in places)
    return TollintError(
        f"no config found in {where}",
        f"a config is a .toml file, not *{SUPPORT_CLAIMS_SUFFIX}, with a rule table or `[meta] version`, "
        "and a tier file is called *test_categories*.yaml",
    )


def is_code(path: Path, trees: Iterable[Tree]) -> bool:
    """Tell whether a file is source code, or YAML that has tiers in none of some trees."""
    if language_of(path) != "yaml":
        return language_of(path) is not None
    versions = [tree.read(path, toml.MAX_BYTES) for tree in trees if tree.is_file(path)]
    return bool(versions) and not any(may_have_tiers(path, content) for content in versions)


def refuse_source_code(paths: Iterable[str], command: str, hint: str = "") -> None:
    """Raise an error if a command that reads only rule files was given a file of source code."""
    for path in paths:
        if language_of(Path(path)) not in (None, "yaml") and not os.path.isdir(path):
            raise TollintError(
                f"{path} is source code, and `tollint {command}` reads only rule files",
                hint or "to compare test code, run `tollint diff [REVS]` in its git repository",
            )


def usable(rules: RuleSet, path: Path | None = None) -> RuleSet:
    """Return some rules, or raise an error if their own program would refuse the file.

    The error suggests a command, which names `path` if that is given.
    """
    if rules.fatal_faults:
        check = command_line("tollint", "check", paths=[shown(path) if path else rules.source.path])
        raise TollintError(first_fault(rules), f"{check} shows every fault")
    return rules


def first_fault(rules: RuleSet) -> str:
    fault = rules.fatal_faults[0]
    return f"{fault.path}:{fault.position.line}:{fault.position.column}: " + fault.message
