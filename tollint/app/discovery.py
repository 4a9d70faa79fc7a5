"""Finds the configs that a command is about."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from tollint.config import toml
from tollint.config.load import load_config, looks_like_config
from tollint.config.model import Config
from tollint.errors import TollintError
from tollint.harness import SUPPORT_CLAIMS_SUFFIX
from tollint.settings.model import Settings
from tollint.tree.base import Tree, absolute, shown
from tollint.tree.patterns import PathPattern
from tollint.wording import listed


class RuleFile(NamedTuple):
    path: Path
    shown: str
    content: bytes

    @property
    def is_tier_file(self) -> bool:
        return self.path.suffix in (".yaml", ".yml")

    def load(self) -> Config:
        return load_config(self.shown, self.content)


def scope(paths: Sequence[str], settings: Settings, fallback: Path) -> list[PathPattern]:
    """Where to look: the paths given, else those in the settings, else all of a folder."""
    given = [PathPattern.literal(path) for path in paths]
    return given or list(settings.configs) or [PathPattern.literal(fallback)]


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
                    os.path.isabs(pattern.text) and start is None and not path.is_relative_to(Path.cwd())
                )
                found[path] = RuleFile(path, path.as_posix() if spelled_out else shown(path, start), content)
    return found


def _candidates(tree: Tree, pattern: PathPattern) -> Iterator[tuple[Path, bool]]:
    """Each file, and whether the user named that very file."""
    for path in pattern.expand(tree):
        if tree.is_folder(path):
            yield from ((file, False) for file in tree.project_files(path, (".toml",)))
        elif pattern.is_literal or path.suffix == ".toml":
            yield path, pattern.is_literal


def _content(tree: Tree, path: Path, *, is_named: bool) -> bytes | None:
    try:
        return tree.read(path, toml.MAX_BYTES)
    except TollintError:
        # Another tool's huge or absent file must not stop the run.
        if is_named or looks_like_config(path.stem, b""):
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


def one_config(tree: Tree, path: str) -> tuple[Path, Config]:
    """For the commands that take a single config, which must be one that the harness accepts."""
    file = absolute(path)
    if tree.is_folder(file):
        raise TollintError(f"{path} is a folder", "name one config")
    pattern = PathPattern.literal(path)
    require_paths([pattern], [tree], Settings())
    found = find_files(tree, [pattern])
    if not found:
        raise nothing_found([pattern])
    return file, usable(found[file].load())


def usable(config: Config) -> Config:
    if config.fatal_faults:
        raise TollintError(first_fault(config), f"`tollint check {config.source.path}` shows every fault")
    return config


def first_fault(config: Config) -> str:
    fault = config.fatal_faults[0]
    return f"{fault.path}:{fault.position.line}:{fault.position.column}: {fault.message}"
