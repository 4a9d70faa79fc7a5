"""Where a command runs: the repository, the files and the settings, with the flags laid over them."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, Self

from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.memo import memoized
from tollint.settings.load import read_settings, settings_in
from tollint.settings.model import Settings
from tollint.tree.base import Tree, absolute
from tollint.tree.disk import Disk
from tollint.tree.patterns import PathPattern
from tollint.tree.repo import Repo
from tollint.tree.work import WorkTree


class Options(NamedTuple):
    """The flags that commands share. Each that is given replaces the setting of the same name."""

    tests: Sequence[str] = ()
    bundles: Sequence[str] = ()
    sources: Sequence[str] = ()
    test_code: Sequence[str] = ()
    archs: Sequence[str] = ()
    platforms: Sequence[Platform] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    """Adds to the setting, unless `select` is given too."""
    settings_file: str | None = None
    all_remarks: bool = False
    """Whether to give even the remarks on name sources that call for no action, as `--verbose` does."""

    def flags(self) -> list[str]:
        """Spell these options as they are given on the command line."""
        words = []
        for flag, values in self.by_flag().items():
            for value in values:
                words += [f"--{flag}", value]
        return words

    def by_flag(self) -> dict[str, Sequence[str]]:
        """Return the values of each option, by the name of its flag."""
        return {
            "tests": self.tests,
            "bundles": self.bundles,
            "sources": self.sources,
            "test-code": self.test_code,
            "arch": self.archs,
            "platform": self.platforms,
            "select": self.select,
            "ignore": self.ignore,
            "settings": [self.settings_file] if self.settings_file else [],
        }


def require_device(name: str) -> None:
    if not re.fullmatch(r"gfx[0-9a-f]+(:[a-z]+[+-])*", name):
        raise TollintError(f"{name!r} is no device name", "give one such as gfx942 or gfx942:sramecc+:xnack-")


class Checkout:
    """The repository or folder in which a command runs. A `with` block around it ends git's processes."""

    def __init__(self, options: Options, paths: Sequence[str] = ()) -> None:
        for device in options.archs:
            require_device(device)
        self.options = options
        self.here = absolute(".")
        first = absolute(paths[0]) if paths else self.here
        self.start = first if first.is_dir() else first.parent
        """The folder from which the repository and the main settings are looked for."""
        self.repo = Repo.around(self.start)
        self.tree: Tree = WorkTree(self.repo, ask_git=False) if self.repo else Disk()
        self.settings = TreeSettings(self, self.tree)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.repo:
            self.repo.close()

    def need_repo(self, what: str, hint: str = "") -> Repo:
        if self.repo is None:
            raise TollintError(f"{what} needs a git repository, and {self.start.as_posix()} is in none", hint)
        return self.repo


class TreeSettings:
    """The settings files of one tree. Every method raises `TollintError` for one that is broken."""

    def __init__(self, checkout: Checkout, tree: Tree) -> None:
        self._checkout = checkout
        self._tree = tree

    @property
    def main(self) -> Settings:
        """The settings that say where the project's files are."""
        return self.near(self._checkout.start)

    @memoized
    def near(self, folder: Path) -> Settings:
        """Find the nearest settings above a folder, or else above the current one. `--settings` wins."""
        if given := self._checkout.options.settings_file:
            file = absolute(given)
            if self._tree.is_file(file) and (settings := read_settings(self._tree, file)):
                return settings
            raise TollintError(f"{given} does not exist, or has no [tool.tollint] table")
        return self._above(folder) or self._above(self._checkout.here) or Settings()

    @memoized
    def _above(self, folder: Path) -> Settings | None:
        """Return the nearest settings from a folder up to the repository's root, past any submodule's."""
        repo = self._checkout.repo
        is_top = (
            folder == repo.root if repo and folder.is_relative_to(repo.root) else (folder / ".git").exists()
        )
        found = settings_in(self._tree, folder)
        return found if found or is_top or folder == folder.parent else self._above(folder.parent)

    @memoized
    def for_file(self, path: Path | None) -> Settings:
        """Return the settings for one rule file, or for none in particular, with the flags laid over them."""
        own, options = self.near(path.parent).for_file(path) if path else self.main, self._checkout.options
        platforms = options.platforms or own.platforms
        if own.targets and options.archs and not options.platforms:
            platforms = sorted(
                {platform for device in options.archs for platform in own.platforms_for(device)}
            )
        return own._replace(
            tests=[PathPattern.literal(text) for text in options.tests] or own.tests,
            bundles=[PathPattern.literal(text) for text in options.bundles] or own.bundles,
            sources=[PathPattern.literal(text) for text in options.sources] or own.sources,
            test_code=[PathPattern.literal(text) for text in options.test_code] or own.test_code,
            devices=options.archs,
            asked_platforms=options.platforms,
            platforms=platforms,
            select=options.select or own.select,
            ignore=[*options.ignore, *(() if options.select else own.ignore)],
        )
