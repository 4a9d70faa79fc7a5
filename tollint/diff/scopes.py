"""The targets that a diff compares, and those that it names.

A diff compares every target, since no later diff would show a skip once its GPU comes into use.
"""

from collections.abc import Sequence
from dataclasses import replace

from tollint.diff.model import Change, FileDiff
from tollint.harness import Platform, arch_of
from tollint.rules.model import Skip
from tollint.rules.ruleset import RuleSet, Scope
from tollint.rules.targets import Target, are_tagged, platforms_of, targets_for
from tollint.settings.model import Settings


def compared_scopes(old: RuleSet, new: RuleSet, settings: Settings) -> list[Scope]:
    """List the scopes on every target that the flags allow, with any arch that only the settings know."""
    scopes = new.asked_scopes(settings.on_all_targets, old)
    if settings.archs:
        scopes += new.asked_scopes(settings.on_all_targets._replace(archs=settings.archs), old)
    return list(dict.fromkeys(scopes))


def without_implied_targets(diff: FileDiff, old: RuleSet, new: RuleSet, settings: Settings) -> FileDiff:
    """Leave out the archs and the platform that are not in use, unless a new skip singles them out."""
    if not diff.targets or are_tagged(diff.targets):
        return diff
    skips = [*old.skips, *new.skips]
    in_use = targets_for(skips, settings)
    changes = [*diff.changes, *(edit.change for edit in diff.dormant)]
    changes = [change for change in changes if _needs_all_its_targets(change, in_use)]
    if any(_singles_out_archs(change, in_use) for change in changes):
        settings = settings._replace(archs=())
    if any(_singles_out_platform(change, in_use) for change in changes):
        settings = settings._replace(platforms=())
    if settings.archs:
        named = targets_for(skips, settings)
    else:
        named = [target for target in diff.targets if target.platform in settings.platforms_in_use]

    def narrowed(change: Change) -> Change:
        own = set(change.targets)
        return replace(change, targets=tuple(target for target in named if target in own)) if own else change

    return diff._replace(
        targets=named,
        changes=list(map(narrowed, diff.changes)),
        dormant=[edit._replace(change=narrowed(edit.change)) for edit in diff.dormant],
    )


def _needs_all_its_targets(change: Change, in_use: Sequence[Target]) -> bool:
    """A skip that goes needs to name other targets only if it held on none that is in use."""
    return change.kind in ("skipped", "added") or set(change.targets).isdisjoint(in_use)


def _singles_out_archs(change: Change, in_use: Sequence[Target]) -> bool:
    """Tell whether a change holds on an arch that is not in use, and not simply on every arch."""
    used = {target.arch for target in in_use}
    if {target.arch for target in change.targets} <= {*used, *map(arch_of, used)}:
        return False
    if any(skip.archs for skip in _skips_of(change)):
        return True
    return not all(used <= _archs_on(change, platform) for platform in platforms_of(change.targets))


def _singles_out_platform(change: Change, in_use: Sequence[Target]) -> bool:
    """Tell whether a change holds on a platform that is not in use, and not simply on both."""
    if set(platforms_of(change.targets)) <= set(platforms_of(in_use)):
        return False
    if any(skip.platforms for skip in _skips_of(change)):
        return True
    return _archs_on(change, "linux") != _archs_on(change, "windows")


def _archs_on(change: Change, platform: Platform) -> set[str]:
    return {target.arch for target in change.targets if target.platform == platform}


def _skips_of(change: Change) -> list[Skip]:
    return [rule for strand in change.strands for rule in (strand.old, strand.new) if isinstance(rule, Skip)]
