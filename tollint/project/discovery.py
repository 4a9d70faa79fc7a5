"""Finds the configs and tier files that a command is about."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.errors import TollintError, UnavailableError
from tollint.formats.hipdnn.load import is_other_tools, load_config, looks_like_config
from tollint.formats.tiers.model import TierFile
from tollint.harness import SUPPORT_CLAIMS_SUFFIX, TIER_FILE_SUFFIX
from tollint.rules.model import Config
from tollint.settings.model import Settings
from tollint.syntax import toml
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.wording import listed

_YAML = (".yaml", ".yml")


def is_tier_path(path: Path) -> bool:
    return path.suffix.lower() in _YAML


class RuleFile(NamedTuple):
    path: Path
    shown: str
    content: bytes

    @property
    def is_tier_file(self) -> bool:
        return is_tier_path(self.path)

    def says_the_same_as(self, other: "RuleFile") -> bool:
        """Line ends aside, since git may convert them on checkout."""
        return self.content.replace(b"\r\n", b"\n") == other.content.replace(b"\r\n", b"\n")

    def load(self) -> Config:
        """For a tier file, its outline."""
        return self.load_tiers().outline if self.is_tier_file else load_config(self.shown, self.content)

    def load_tiers(self) -> TierFile:
        from tollint.formats.tiers.load import load_tier_file

        return load_tier_file(self.shown, self.content)


def scope(paths: Sequence[str], settings: Settings, fallback: Path) -> list[PathPattern]:
    """Where to look: the paths given, else those in the settings, else all of a folder.

    That is the settings' own folder, or without settings `fallback`.
    """
    if paths:
        return [PathPattern.literal(path) for path in paths]
    everywhere = PathPattern.literal(settings.file.parent if settings.file else fallback)
    return [*([] if settings.configs else [everywhere]), *settings.patterns("configs", "tiers")]


def find_files(
    tree: Tree, patterns: Sequence[PathPattern], start: Path | None = None
) -> dict[Path, RuleFile]:
    """Paths are shown from `start`, by default the current folder."""
    found: dict[Path, RuleFile] = {}
    for pattern in patterns:
        for path, is_named in _candidates(tree, pattern):
            if path in found or path.name.endswith(SUPPORT_CLAIMS_SUFFIX):
                continue
            content = _content(tree, path, is_named=is_named)
            if content is not None and (is_named or looks_like_config(path.stem, content)):
                spelled_out = (
                    os.path.isabs(pattern.text) and start is None and not path.is_relative_to(absolute("."))
                )
                found[path] = RuleFile(path, path.as_posix() if spelled_out else shown(path, start), content)
    return found


def with_former_configs(
    files: dict[Path, RuleFile], tree: Tree, former: Mapping[Path, RuleFile]
) -> dict[Path, RuleFile]:
    """A config that a change has emptied or mangled no longer looks like one, yet the harness opens it."""
    lost = (file for path, file in former.items() if path not in files and tree.is_file(path))
    return files | {file.path: file._replace(content=tree.read(file.path, toml.MAX_BYTES)) for file in lost}


def _candidates(tree: Tree, pattern: PathPattern) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether its name or the user says that it is ours."""
    for path in pattern.expand(tree):
        if tree.is_folder(path):
            files = tree.project_files(path, (".toml", TIER_FILE_SUFFIX))
            yield from ((file, file.suffix in _YAML) for file in files)
        elif pattern.is_literal or path.suffix in (".toml", *_YAML):
            yield path, (pattern.is_literal and not is_other_tools(path.stem)) or path.suffix in _YAML


def _content(tree: Tree, path: Path, *, is_named: bool) -> bytes | None:
    try:
        return tree.read(path, toml.MAX_BYTES)
    except TollintError as error:
        # Another tool's file must not stop the run, nor one that a partial clone has never checked out.
        is_elsewhere = isinstance(error, UnavailableError) and not os.path.lexists(path)
        if is_named or not (is_elsewhere or is_other_tools(path.stem)):
            raise
        return None


def require_paths(patterns: Sequence[PathPattern], trees: Sequence[Tree], settings: Settings) -> None:
    """A path that is nowhere is a typo, and passing over it would check nothing in silence."""
    for pattern in patterns:
        if not any(pattern.expand(tree) for tree in trees):
            if pattern in settings.patterns("configs", "tiers") and settings.file:
                raise TollintError(f"{shown(settings.file)} names {pattern.text}, which does not exist")
            raise TollintError(f"{pattern.text} does not exist")


def nothing_found(patterns: Sequence[PathPattern]) -> TollintError:
    places = listed(shown(pattern.base) if pattern.is_literal else pattern.text for pattern in patterns)
    return TollintError(
        f"no config found in {places}",
        f"a config is a .toml file, not *{SUPPORT_CLAIMS_SUFFIX}, with a rule table or `[meta] version`",
    )


def one_file(tree: Tree, path: str) -> RuleFile:
    pattern = PathPattern.literal(path)
    if tree.is_folder(pattern.base):
        raise TollintError(f"{path} is a folder", "name one file")
    require_paths([pattern], [tree], Settings())
    if found := find_files(tree, [pattern]):
        return found[pattern.base]
    raise nothing_found([pattern])


def only_path(tree: Tree, settings: Settings, *, tier_file: bool = False) -> str:
    """Where a command's one file is left out: the project's only config, or its only tier file."""
    files = find_files(tree, scope([], settings, absolute("."))).values()
    paths = [file.shown for file in files if file.is_tier_file == tier_file]
    if len(paths) != 1:
        noun = "tier file" if tier_file else "config"
        raise TollintError(f"name a {noun}", f"choose from {listed(paths, last='or')}" if paths else "")
    return paths[0]


def one_config(tree: Tree, path: str) -> tuple[Path, Config]:
    """For the commands that take a single config, which must be one that the harness accepts."""
    file = one_file(tree, path)
    if file.is_tier_file:
        raise TollintError(f"{path} is a tier file, not a config", "`tollint tiers` reads those")
    return file.path, usable(file.load())


def usable(config: Config) -> Config:
    if config.fatal_faults:
        raise TollintError(first_fault(config), f"`tollint check {config.source.path}` shows every fault")
    return config


def first_fault(config: Config) -> str:
    fault = config.fatal_faults[0]
    return f"{fault.path}:{fault.position.line}:{fault.position.column}: {fault.message}"
