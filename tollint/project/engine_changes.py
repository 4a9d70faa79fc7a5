"""Finds the engines that a change gives another config or other tier files."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from tollint.diff.edits import sole_effect
from tollint.diff.model import Change, ComparedFile, FileDiff
from tollint.project.compared_tests import read_tests
from tollint.project.comparison import Comparison, edits_settings, judging_settings, source_set
from tollint.project.discovery import RuleFile
from tollint.project.engines import Engine, engines_of, prefix_of
from tollint.project.version_diff import compare_versions
from tollint.project.versions import Versions
from tollint.tree.base import shown
from tollint.unknown_keys import Difference

_NewPaths = Mapping[Path, Path | None]
"""Where each old rule file is now. A deleted one is nowhere."""


def reassigned_files(comparison: Comparison) -> Iterator[FileDiff]:
    """Compare the files that served each engine with those that took their place."""
    if comparison.is_of_two_files or not _may_reassign(comparison):
        return
    new_paths = {old.path: new.path if new else None for old, new in comparison.pairs if old}
    for before, pair in _old_engines(comparison):
        after = _successor(comparison, before, pair)
        if after:
            yield from _other_tier_files(comparison, pair, before, after, new_paths)
            yield from _other_config(comparison, pair, before, after)


def _may_reassign(comparison: Comparison) -> bool:
    """Tell whether a change adds, moves or removes a rule file, or edits the settings of one."""
    if any(pair.status not in ("modified", "unchanged") for pair in comparison.pairs):
        return True
    return bool(comparison.pairs) and edits_settings(comparison)


def _old_engines(comparison: Comparison) -> Iterator[tuple[Engine, Versions]]:
    """Yield each old engine with the versions of its config, or else of its first tier file."""
    without_config = [engine for engine in comparison.old.engines() if engine.config is None]
    for pair in comparison.pairs:
        if pair.old is None:
            continue
        if pair.old.format.defines_engine:
            engines = engines_of(comparison.old, pair.old)
        else:
            engines = [engine for engine in without_config if engine.rule_file.path == pair.old.path]
        for engine in engines:
            yield engine, pair


def _successor(comparison: Comparison, before: Engine, pair: Versions) -> Engine | None:
    """Return what has become of an engine: its namesake, or else all that now use its config, as one."""
    sharers = engines_of(comparison.new, pair.new) if before.config and pair.new else []
    for engine in sharers:
        if engine.stem == before.stem:
            return engine
    namesakes = [engine for engine in comparison.new.engines() if engine.stem == before.stem]
    former = {engine.rule_file.path for engine in comparison.old.engines() if engine.stem == before.stem}
    for engine in namesakes:
        if len(former) == 1 or engine.rule_file.path not in former - {before.rule_file.path}:
            return engine
    if not sharers:
        return None
    tier_files = {file.path: file for engine in sharers for file in engine.tier_files}
    return sharers[0]._replace(tier_files=list(tier_files.values()))


def _other_tier_files(
    comparison: Comparison, pair: Versions, before: Engine, after: Engine, new_paths: _NewPaths
) -> Iterator[FileDiff]:
    """Yield what an engine's tests lose, or may lose, because a tier file no longer serves it."""
    now_at = {file: new_paths.get(file.path, file.path) for file in before.tier_files}
    serving = {file.path for file in after.tier_files}
    lost = [file for file, path in now_at.items() if path not in serving]
    lost = [file for file in lost if not _is_told_apart(comparison, before, file)]
    gained = [file for file in after.tier_files if file.path not in now_at.values()]
    if len(lost) == len(gained) == 1:
        yield from _replacement(comparison, pair, after.name, Versions(lost[0], gained[0]))
    elif not all(_has_own_changes(comparison, file, new_paths) for file in lost):
        difference = Difference("tier files", _shown(before.tier_files), _shown(after.tier_files))
        file = _cause_of_reassignment(comparison, pair)
        change = Change("undecided", engine=after.name, difference=difference)
        yield FileDiff(file, [sole_effect(file, change)])


def _has_own_changes(comparison: Comparison, file: RuleFile, new_paths: _NewPaths) -> bool:
    """Tell whether an old rule file is deleted or leaves tollint's sight, which a diff reports anyway."""
    if file.path not in new_paths:
        return False
    return new_paths[file.path] not in comparison.new.search(comparison.places).files


def _cause_of_reassignment(comparison: Comparison, pair: Versions) -> ComparedFile:
    """Return the settings file that now holds for a rule file in place of another, or else the rule file."""
    old, new = (side.settings.near(pair.latest.path.parent).file for side in (comparison.old, comparison.new))
    if new and new != old:
        return ComparedFile(shown(new, comparison.start))
    return ComparedFile(pair.latest.shown, pair.status)


def _is_told_apart(comparison: Comparison, before: Engine, file: RuleFile) -> bool:
    """Tell whether a file that passed for an engine's further tier file turns out to be another engine's.

    Only what tollint knows has changed then, as when the settings first name the support claims.
    """
    if before.listed_in or not prefix_of(file).startswith(f"{before.stem}_"):
        return False
    owners = [engine for engine in comparison.new.engines() if engine.stem == prefix_of(file)]
    return any(engine.uses(file.path) for engine in owners)


def _is_only_described(before: Engine, config: RuleFile) -> bool:
    """Tell whether the settings now list an engine that had no config, with one that is named like it."""
    stem = config.path.stem
    is_named_alike = stem.startswith(before.stem) or before.stem.startswith(stem)
    return not (before.config or before.listed_in) and is_named_alike


def _other_config(
    comparison: Comparison, pair: Versions, before: Engine, after: Engine
) -> Iterator[FileDiff]:
    """Yield what an engine's tests lose because it has another config, unless that is its old one moved."""
    own = before.config and pair.new
    if (own and own.path) == (after.config and after.config.path):
        return
    if after.config and not comparison.old.tree.is_file(after.config.path):
        # An added config has its own changes, which leave out only the loss of the old one's rules.
        if own:
            yield from _replacement(
                comparison, pair, after.name, Versions(pair.old, after.config), only_lost=True
            )
    elif not (after.config and _is_only_described(before, after.config)):
        old = pair.old if before.config else None
        yield from _replacement(comparison, pair, after.name, Versions(old, after.config))


def _replacement(
    comparison: Comparison, owner: Versions, engine: str, files: Versions, *, only_lost: bool = False
) -> Iterator[FileDiff]:
    """Yield what an engine's tests lose when one file takes the place of another, if anything.

    `owner` tells the settings and the tests. With `only_lost`, what the new file's rules do is left out.
    """
    start = comparison.start
    files = Versions(*(file and file.shown_from(start) for file in files))
    tests = read_tests(comparison, source_set(comparison, owner)).sides
    diff = compare_versions(files, judging_settings(comparison, owner), tests)
    if only_lost:
        diff = FileDiff(diff.file, [effect for effect in diff.effects if effect.new_rule is None])
    diff = diff.with_changes(
        (change, change._replace(engine=engine) if change.may_let_more_pass else None)
        for change in diff.changes
    )
    if not diff.effects:
        return
    if files.old and files.new:
        remark = f"it takes the place of {files.old.shown} for {engine}"
        yield diff.with_file(old_path=files.old.shown, remarks=[remark])
    else:
        yield diff.with_file(remarks=[f"it {'now' if files.new else 'no longer'} serves {engine}"])


def _shown(files: Sequence[RuleFile]) -> list[str]:
    return [file.shown for file in files]
