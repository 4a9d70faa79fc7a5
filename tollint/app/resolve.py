"""`resolve`: the effective setting of every test."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tollint.app.discovery import one_config
from tollint.app.workspace import Workspace
from tollint.config.model import Config, Skip
from tollint.errors import TollintError
from tollint.inventory.union import Inventory
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.grading import Grading
from tollint.resolve.partition import classes
from tollint.resolve.resolution import Resolution
from tollint.resolve.targets import ANY_ARCH, Target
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


def resolve(workspace: Workspace, path: str) -> Resolved:
    """On one target. Without flags that is Linux, with only the skips that have no `archs`."""
    file, config = one_config(workspace.tree, path)
    settings = workspace.settings_for(file)
    inventory = workspace.names.inventory(settings, file, [workspace.tree])
    if inventory is None or not inventory.sources:
        raise no_names(inventory)
    device = next(iter(settings.devices), ANY_ARCH)
    target = Target(device, next(iter(workspace.options.platforms), "linux"), device)
    resolution = resolution_of(config, inventory, settings, [target])
    return Resolved(
        config, target, sorted(_treatments(resolution, target), key=lambda test: test[0]), inventory.remarks
    )


def resolution_of(
    config: Config, inventory: Inventory, settings: Settings, targets: Sequence[Target]
) -> Resolution:
    defaults = Defaults(settings.defaults)
    catalog = Catalog(inventory.names, [*config.filter_texts, *defaults.filter_texts], inventory.families)
    return Resolution(config, catalog, targets, defaults, inventory.graphs)


def no_names(inventory: Inventory | None) -> TollintError:
    return TollintError(
        inventory.remarks[0] if inventory else "no source of test names",
        "give --tests FILE, --bundles DIR or --sources DIR, or run `tollint init` to find them",
    )


def _treatments(resolution: Resolution, target: Target) -> Iterator[tuple[str, Treatment]]:
    catalog = resolution.catalog
    for keys, rows in classes(catalog.rows, [resolution.gradings(target.platform), resolution.skips(target)]):
        treatment = Treatment(*keys)
        yield from ((catalog.names[row], treatment) for row in rows)
