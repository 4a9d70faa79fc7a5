"""Where a command runs: the repository, the files and the settings, with the flags laid over them."""

import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.memo import memoized
from tollint.settings.load import find_settings, read_settings
from tollint.settings.model import Settings
from tollint.tree.base import Tree, absolute
from tollint.tree.disk import Disk, WorkTree
from tollint.tree.patterns import PathPattern
from tollint.tree.repo import Repo

if TYPE_CHECKING:
    from tollint.project.name_sources import NameReader


class Options(NamedTuple):
    """The flags that commands share. Each that is given replaces the setting of the same name."""

    tests: Sequence[str] = ()
    bundles: Sequence[str] = ()
    sources: Sequence[str] = ()
    archs: Sequence[str] = ()
    platforms: Sequence[Platform] = ()
    select: Sequence[str] = ()
    ignore: Sequence[str] = ()
    """Adds to the setting, unless `select` is given too."""
    settings_file: str | None = None


class Workspace:
    """Use it in a `with` block, which ends git's processes."""

    def __init__(self, options: Options, paths: Sequence[str] = ()) -> None:
        for device in options.archs:
            if not re.fullmatch(r"gfx[0-9a-f]+(:[a-z]+[+-])*", device):
                raise TollintError(
                    f"{device!r} is no device name", "give one such as gfx942 or gfx942:sramecc+:xnack-"
                )
        self.options = options
        here = absolute(".")
        first = absolute(paths[0]) if paths else here
        self._starts = list(dict.fromkeys([first if first.is_dir() else first.parent, here]))
        self.repo = Repo.around(self._starts[0])
        self.tree: Tree = WorkTree(self.repo, ask_git=False) if self.repo else Disk()

    @cached_property
    def settings(self) -> Settings:
        settings = self._settings_in(self.tree)
        if self.options.settings_file and not settings:
            raise TollintError(f"{self.options.settings_file} does not exist, or has no [tool.tollint] table")
        return settings or Settings()

    @cached_property
    def names(self) -> "NameReader":
        from tollint.project.name_sources import NameReader

        return NameReader()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.repo:
            self.repo.close()

    def need_repo(self, what: str, hint: str = "") -> Repo:
        if self.repo is None:
            raise TollintError(
                f"{what} needs a git repository, and {self._starts[0].as_posix()} is in none", hint
            )
        return self.repo

    def settings_at(self, tree: Tree) -> Settings:
        """The settings at another place in time. Today's serve where those are absent or broken."""
        return self.own_settings(tree) or self.settings

    def own_settings(self, tree: Tree, near: Path | None = None) -> Settings | None:
        """None where they are absent or broken."""
        try:
            return self._settings_in(tree, near)
        except TollintError:
            return None

    def _settings_in(self, tree: Tree, near: Path | None = None) -> Settings | None:
        if self.options.settings_file:
            file = absolute(self.options.settings_file)
            return read_settings(tree, file) if tree.is_file(file) else None
        for start in self._starts if near is None else [near, self._starts[-1]]:
            repo = Repo.around(start)
            if settings := find_settings(tree, start, repo.root if repo else None):
                return settings
        return None

    @memoized
    def _settings_near(self, folder: Path) -> Settings:
        return self._settings_in(self.tree, folder) or Settings()

    def settings_for(self, path: Path | None, settings: Settings | None = None) -> Settings:
        """For one file, or for none in particular, with the flags applied.

        `settings` are the workspace's at another time. A file that has nearer settings keeps those.
        """
        base = settings or self.settings
        if path and (near := self._settings_near(path.parent)).file != self.settings.file:
            base = near
        return self.with_flags(base.for_file(path) if path else base)

    def with_flags(self, own: Settings) -> Settings:
        options = self.options
        return own._replace(
            tests=[PathPattern.literal(text) for text in options.tests] or own.tests,
            bundles=[PathPattern.literal(text) for text in options.bundles] or own.bundles,
            sources=[PathPattern.literal(text) for text in options.sources] or own.sources,
            devices=options.archs,
            platforms=options.platforms or own.platforms,
            select=options.select or own.select,
            ignore=[*options.ignore, *(() if options.select else own.ignore)],
        )
