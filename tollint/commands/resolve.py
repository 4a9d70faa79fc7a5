"""`resolve`: the effective setting of every test."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.errors import TollintError
from tollint.names.inventory import Inventory, has_names
from tollint.project.discovery import one_config
from tollint.project.workspace import Workspace
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.evaluation import Resolution
from tollint.resolve.grading import Grading
from tollint.resolve.partition import classes
from tollint.rules.model import Config, Skip
from tollint.rules.targets import ANY_ARCH, Target
from tollint.settings.model import Settings


class Treatment(NamedTuple):
    """Shared by all the tests that are treated alike."""

    grading: Grading
    skip: Skip | None


class Resolved(NamedTuple):
    config: Config
    target: Target
    tests: Sequence[tuple[str, Treatment]]
    """By name."""
    remarks: Sequence[str] = ()


class OnTarget(NamedTuple):
    """A config applied to today's tests on one target."""

    resolution: Resolution
    target: Target
    inventory: Inventory
    settings: Settings

    @property
    def skipped(self) -> BitMap:
        return self.resolution.skips(self.target).taken

    @property
    def skip_remarks(self) -> list[str]:
        """Why fewer tests may be skipped than the user expects."""
        if self.target.arch == ANY_ARCH and any(skip.archs for skip in self.resolution.config.skips):
            return ["without --arch, the skips that have `archs` do not apply"]
        return [] if self.skipped else ["no known test is skipped on this target"]


def resolve(workspace: Workspace, path: str, *, only_skipped: bool = False) -> Resolved:
    applied = on_target(workspace, path)
    resolution, target, inventory, _ = applied
    rows = applied.skipped if only_skipped else resolution.catalog.rows
    tests = sorted(_treatments(resolution, target, rows), key=lambda test: test[0])
    remarks = [*inventory.remarks, *(applied.skip_remarks if only_skipped else ())]
    return Resolved(resolution.config, target, tests, remarks)


def on_target(workspace: Workspace, path: str) -> OnTarget:
    """Without flags the target is Linux, with only the skips that have no `archs`."""
    file, config = one_config(workspace.tree, path)
    settings = workspace.settings_for(file)
    inventory = workspace.names.inventory(settings, file, [workspace.tree])
    if not has_names(inventory):
        raise no_names(inventory)
    device = next(iter(settings.devices), ANY_ARCH)
    target = Target(device, next(iter(workspace.options.platforms), "linux"), device)
    defaults = Defaults(settings.defaults)
    catalog = Catalog(inventory.names, [*config.filter_texts, *defaults.filter_texts], inventory.families)
    resolution = Resolution(config, catalog, [target], defaults, inventory.graphs)
    return OnTarget(resolution, target, inventory, settings)


def no_names(inventory: Inventory | None) -> TollintError:
    return TollintError(
        inventory.remarks[0] if inventory else "no source of test names",
        "give --tests FILE, --bundles DIR or --sources DIR, or run `tollint init` to find them",
    )


def _treatments(resolution: Resolution, target: Target, wanted: BitMap) -> Iterator[tuple[str, Treatment]]:
    catalog = resolution.catalog
    for keys, rows in classes(wanted, [resolution.gradings(target.platform), resolution.skips(target)]):
        treatment = Treatment(*keys)
        yield from ((catalog.names[row], treatment) for row in rows)
