"""Tells the engines that a change adds from those that ran before. A new engine's rules weaken nothing."""

import re
from collections.abc import Sequence
from typing import NamedTuple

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
        effects.append(Effect(diff.file, change, Action("introduced", subject=(engine.name,)), ()))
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
    claimants = _claimants(comparison, pair)
    if claimants is None:
        return False
    is_claimant = engine.stem in claimants.new
    old_engines = comparison.old.engines()
    ran = claimants.old | {other.stem for other in old_engines}
    return not (
        engine.stem in ran
        or (not is_claimant and _is_named_for_an_old_engine(engine, old_engines, ran))
        or _had_a_file(comparison, engine, is_claimant=is_claimant)
        or _takes_over_filters(comparison, engine)
    )


class _Claimants(NamedTuple):
    """The stems of the engines that the support claims of each side name."""

    old: set[str]
    new: set[str]


def _claimants(comparison: Comparison, pair: Versions) -> _Claimants | None:
    """Return the engines that claim a rule file's tests, or None if some claims could not be read."""
    tests = read_tests(comparison, source_set(comparison, pair))
    if tests.unreadable:
        return None
    if not tests.sides:
        return _Claimants(set(), set())
    old, new = tests.sides
    if old.unavailable or old.unreadable_files:
        return None
    return _Claimants(set(map(stem_for, old.claimants)), set(map(stem_for, new.claimants)))


def _is_named_for_an_old_engine(engine: Engine, old_engines: Sequence[Engine], ran: set[str]) -> bool:
    """Tell whether the name of an engine or its config suggests that it serves one of those that `ran`."""
    with_config = {other.stem for other in old_engines if other.config}
    old_configs = {other.config.path.stem for other in old_engines if other.config}
    own = [engine.stem, engine.config.path.stem] if engine.config else [engine.stem]
    for mine in own:
        # `X.toml` may be the first config of `X_wide`, and `X_wide.toml` that of `X`.
        if any(stem.startswith(mine) or mine.startswith(stem) for stem in ran - with_config):
            return True
        if any(_is_for_an_arch_of(stem, mine) for stem in ran | old_configs):
            return True
    return False


def _is_for_an_arch_of(stem: str, name: str) -> bool:
    """Tell whether a name is a stem followed by an arch or a family, as `X_gfx942` and `X-gfx11X` are."""
    return bool(re.match(rf"{re.escape(stem)}[_.-]gfx\d", name, re.IGNORECASE))


def _had_a_file(comparison: Comparison, engine: Engine, *, is_claimant: bool) -> bool:
    """Tell whether the old side has a file of an engine, other than one that it borrows from an old engine.

    It only borrows if something else shows that it is its own engine: a claim, the settings or a tier file.
    """
    old_files = [file for file in engine.files if comparison.old.tree.is_file(file.path)]
    if not old_files:
        return False
    has_own_tier_file = any(file not in old_files for file in engine.tier_files)
    if not (is_claimant or engine.listed_in or has_own_tier_file):
        return True
    old_engines = comparison.old.engines()
    return not all(any(other.uses(file.path) for other in old_engines) for file in old_files)


def _takes_over_filters(comparison: Comparison, engine: Engine) -> bool:
    """Tell whether an engine's config has a filter that another config loses in the same change."""
    if engine.config is None:
        return False
    return not _moved_filters(comparison).isdisjoint(engine.config.rules.filter_texts)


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
