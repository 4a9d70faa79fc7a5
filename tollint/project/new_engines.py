"""Tells the engines that a change adds from those that ran before. A new engine's rules weaken nothing."""

from collections.abc import Collection, Sequence

from tollint.diff.model import Action, Change, Effect, FileDiff, names_in
from tollint.memo import memoized
from tollint.project.compared_tests import read_tests
from tollint.project.comparison import Comparison, source_set
from tollint.project.discovery import RuleFile
from tollint.project.engines import Engine, stem_for
from tollint.project.versions import Versions
from tollint.wording import count, listed


def new_engines_of(comparison: Comparison, pair: Versions) -> list[Engine]:
    """Return the engines that use an added rule file if all of them are new, and else none."""
    if pair.status != "added" or not _keeps_all_engines(comparison):
        return []
    engines = [engine for engine in comparison.new.engines() if engine.uses(pair.latest.path)]
    return engines if all(_is_new(comparison, engine, pair) for engine in engines) else []


def as_new_engines(diff: FileDiff, file: RuleFile, engines: Sequence[Engine]) -> FileDiff:
    """Return the diff of a new engine's file, with one summary in place of what each of its rules does."""
    summary = _on_tier_file(diff) if file.has_tiers else _on_config(diff, file)
    effects = []
    for engine in engines:
        change = Change("added", cause="new-engine", engine=engine.name, reasons=[summary])
        effects.append(Effect(diff.file, change, Action("added", "engine", (engine.name,)), ()))
    return FileDiff(diff.file, effects)


# Whether an engine is new


@memoized
def _keeps_all_engines(comparison: Comparison) -> bool:
    """Tell whether the old side has engines, and each keeps its name and its files.

    Otherwise an engine that looks new may be an old one under another name, or the program that ran before.
    """
    old, new = comparison.old.engines(), comparison.new.engines()
    if comparison.unreadable or not old:
        return False
    for before in old:
        namesakes = [after for after in new if after.stem == before.stem]
        if not namesakes or not all(
            any(after.uses(file.path) for after in namesakes) for file in before.files
        ):
            return False
    return True


def _is_new(comparison: Comparison, engine: Engine, pair: Versions) -> bool:
    """Tell whether the old side shows no sign of an engine: not its name, a claim, a file or a rule."""
    tests = read_tests(comparison, source_set(comparison, pair))
    old_claimants: set[str] = set()
    is_claimant = False
    if tests.unreadable:
        return False
    if tests.sides:
        old, new = tests.sides
        if old.unavailable or old.unreadable_files:
            return False
        old_claimants = set(map(stem_for, old.claimants))
        is_claimant = engine.stem in map(stem_for, new.claimants)
    old_engines = comparison.old.engines()
    ran = old_claimants | {other.stem for other in old_engines}
    if engine.stem in ran:
        return False
    without_config = ran - {other.stem for other in old_engines if other.config}
    if not is_claimant and _may_serve_any(engine, without_config):
        return False
    old_files = [file for file in engine.files if comparison.old.tree.is_file(file.path)]
    if old_files and not (is_claimant or engine.listed_in or _has_own_tier_file(engine, old_files)):
        return False
    if not all(any(other.uses(file.path) for other in old_engines) for file in old_files):
        return False
    return not (engine.config and _moved_filters(comparison).intersection(engine.config.rules.filter_texts))


def _may_serve_any(engine: Engine, stems: Collection[str]) -> bool:
    """Tell whether an engine's files may really be those of others, as `X.toml` may serve `X_wide`."""
    own = [engine.stem, engine.config.path.stem] if engine.config else [engine.stem]
    return any(stem.startswith(mine) or mine.startswith(stem) for stem in stems for mine in own)


def _has_own_tier_file(engine: Engine, old_files: Sequence[RuleFile]) -> bool:
    return any(file not in old_files for file in engine.tier_files)


@memoized
def _moved_filters(comparison: Comparison) -> set[str]:
    """Return the filters that the old configs lose. A new config that has one was split off from those."""
    now = {engine.config.path: engine.config for engine in comparison.new.engines() if engine.config}
    lost: set[str] = set()
    for engine in comparison.old.engines():
        if engine.config and not engine.config.says_the_same_as(now[engine.config.path]):
            lost |= set(engine.config.rules.filter_texts) - set(now[engine.config.path].rules.filter_texts)
    return lost


# What it arrives with


def _on_config(diff: FileDiff, file: RuleFile) -> str:
    """Count a config's rules, and the known tests that they apply to."""
    rules = file.rules
    kinds = {
        "tolerance override": rules.overrides,
        "validator override": rules.validators,
        "skip": rules.skips,
    }
    counts = listed(count(len(some), noun) for noun, some in kinds.items() if some)
    summary = f"Its config has {counts or 'no rules'}"
    ruled = names_in(effect for effect in diff.effects if effect.change.tests)
    return f"{summary}, for {count(len(ruled), 'test')}" if ruled else summary


def _on_tier_file(diff: FileDiff) -> str:
    """Count the tests that a tier file selects, if they are known."""
    by_test = [effect for effect in diff.effects if effect.change.tests]
    selected = names_in(effect for effect in by_test if effect.change.kind == "selected")
    return f"Its tier file selects {count(len(selected), 'test')}" if selected else "It has a tier file"
