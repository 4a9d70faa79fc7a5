"""Chooses the archs, platforms and tiers that a diff compares, and those that its output lists.

A diff compares every target, since no later diff would show a skip once its GPU comes into use.
"""

from collections.abc import Sequence

from tollint.diff.model import Change, Effect, FileDiff
from tollint.harness import Platform, arch_of
from tollint.rules.model import Skip
from tollint.rules.ruleset import RuleSet, Scope
from tollint.rules.targets import Target, are_tagged, platforms_of, targets_for
from tollint.settings.model import Settings


def compared_scopes(old: RuleSet, new: RuleSet, settings: Settings) -> list[Scope]:
    """List the targets and tiers to compare: all that the flags allow, and any arch the settings add."""
    scopes = new.asked_scopes(settings.on_all_targets, old)
    if settings.archs:
        scopes += new.asked_scopes(settings.on_all_targets._replace(archs=settings.archs), old)
    return list(dict.fromkeys(scopes))


def without_implied_targets(diff: FileDiff, old: RuleSet, new: RuleSet, settings: Settings) -> FileDiff:
    """Return a diff whose changes list only the targets in use, unless a new skip singles out others."""
    considered = diff.file.targets
    if not considered or are_tagged(considered):
        return diff
    skips = [*old.skips, *new.skips]
    in_use = targets_for(skips, settings)
    effects = [effect for effect in diff.effects if _needs_all_its_targets(effect.change, in_use)]
    if any(_singles_out_archs(effect, in_use) for effect in effects):
        settings = settings._replace(archs=(), targets=())
    if any(_singles_out_platform(effect, in_use) for effect in effects):
        settings = settings._replace(platforms=(), targets=())
    if settings.targets and any(_singles_out_pair(effect, in_use) for effect in effects):
        settings = settings._replace(targets=())
    if settings.archs:
        named = targets_for(skips, settings)
    else:
        named = [target for target in considered if target.platform in settings.platforms_in_use]

    narrowed = []
    for change in [*diff.changes, *diff.dormant_changes]:
        if own := set(change.targets):
            narrowed.append((change, change._replace(targets=[target for target in named if target in own])))
    return diff.with_changes(narrowed).with_file(targets=named)


def _needs_all_its_targets(change: Change, in_use: Sequence[Target]) -> bool:
    """Tell whether a change must list targets that are not in use, as a lifted skip with no others must."""
    return change.kind in ("skipped", "added") or set(change.targets).isdisjoint(in_use)


def _singles_out_archs(effect: Effect, in_use: Sequence[Target]) -> bool:
    """Tell whether a change holds on an arch that is not in use, and not simply on every arch."""
    change = effect.change
    used = {target.arch for target in in_use}
    if {target.arch for target in change.targets} <= {*used, *map(arch_of, used)}:
        return False
    if any(skip.archs for skip in _skips_of(effect)):
        return True
    return not all(used <= _archs_on(change, platform) for platform in platforms_of(change.targets))


def _singles_out_platform(effect: Effect, in_use: Sequence[Target]) -> bool:
    """Tell whether a change holds on a platform that is not in use, and not simply on both."""
    change = effect.change
    if set(platforms_of(change.targets)) <= set(platforms_of(in_use)):
        return False
    if any(skip.platforms for skip in _skips_of(effect)):
        return True
    return _archs_on(change, "linux") != _archs_on(change, "windows")


def _singles_out_pair(effect: Effect, in_use: Sequence[Target]) -> bool:
    """Tell whether a change is aimed at an arch on a platform, and `targets` does not pair the two."""
    used = {(arch_of(target.device), target.platform) for target in in_use}
    changed = {(arch_of(target.device), target.platform) for target in effect.change.targets}
    if changed <= used:
        return False
    return changed.isdisjoint(used) or any(skip.archs and skip.platforms for skip in _skips_of(effect))


def _archs_on(change: Change, platform: Platform) -> set[str]:
    return {target.arch for target in change.targets if target.platform == platform}


def _skips_of(effect: Effect) -> list[Skip]:
    return [rule for rule in (effect.old_rule, effect.new_rule) if isinstance(rule, Skip)]
