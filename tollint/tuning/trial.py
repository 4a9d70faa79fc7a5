"""Builds the config that `probe` writes. A run of it, a *trial*, shows what tests need without their rules.

A test whose default tollint knows runs at that default. Any other test runs at known values below those of
its override. So each pass says how much is enough, for all of the test's outputs.
"""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

from pyroaring import BitMap

from tollint.formats.hipdnn.editor import Editor
from tollint.formats.hipdnn.keys import SKIPS
from tollint.resolve.dtypes import name_dtype
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grading
from tollint.resolve.partition import union
from tollint.rules.model import Override, Tolerance
from tollint.source import Source
from tollint.syntax.edits import toml_strings
from tollint.tuning.bounds import is_within, loosest, rounded_up, table_defaults, tightest
from tollint.tuning.config import TunedConfig, gradings_by_row

NO_ARCHS = (
    "every known arch counts as in use, until `targets` or `archs` in the settings names those of your CI"
)

_CANARY = "tollint canary "
_STEP = 10
"""An override whose tests pass the trial comes down this many times."""
_MARGIN = 2
"""The trial runs so many times stricter still, which leaves room for the default headroom."""


class TrialOverride(NamedTuple):
    """An override in the config that `probe` writes: the filters that it keeps, and their lower values."""

    filters: Sequence[str]
    tolerance: Tolerance


def trial_overrides(config: TunedConfig) -> list[TrialOverride]:
    """Return the overrides for the config that `probe` writes, with lower values than they have now.

    A filter keeps an override only if its tests would otherwise fall to an unknown or a looser tolerance.
    """
    evaluation = config.evaluation
    chosen = []
    earlier_values: dict[int, Tolerance] = {}
    for rule in evaluation.rules.overrides:
        filters, rows = [], BitMap()
        for text, _ in rule.distinct_filters:
            matched = union(evaluation.table.matching(text, dialect) for dialect in evaluation.dialects)
            fallbacks = _defaults(evaluation, matched)
            fallbacks.update(earlier_values[row] for row in matched if row in earlier_values)
            is_safe = all(value and is_within(value, rule.tolerance) for value in fallbacks)
            if not is_safe or evaluation.liveness.may_match_others(text):
                filters.append(text)
                rows |= matched
        if filters:
            tolerance = _trial_tolerance(rule, evaluation, filters, rows)
            chosen.append(TrialOverride(filters, tolerance))
            earlier_values.update(dict.fromkeys(rows, tolerance))
    return chosen


def _trial_tolerance(
    rule: Override, evaluation: Evaluation, filters: Sequence[str], rows: BitMap
) -> Tolerance:
    """Return a tolerance to try that is a step below an override's, but not below its tests' defaults."""
    names = [evaluation.table.names[row] for row in rows] or filters
    usual = max(min(table_defaults(dtype)) for dtype in set(map(name_dtype, names)))
    stepped = Tolerance(rule.tolerance.atol / _STEP, rule.tolerance.rtol / _STEP)
    aim = loosest([stepped, Tolerance(usual, usual), *filter(None, _defaults(evaluation, rows))])
    if is_within(rule.tolerance, aim):
        return rule.tolerance
    atol, rtol = tightest([aim, rule.tolerance])
    return Tolerance(rounded_up(atol / _MARGIN, 3), rounded_up(rtol / _MARGIN, 3))


def _defaults(evaluation: Evaluation, rows: BitMap) -> set[Tolerance | None]:
    by_row = gradings_by_row(evaluation, evaluation.platforms[0])
    return {value for grading in {by_row[row] for row in rows} for value in defaults_of(grading)}


def defaults_of(grading: Grading) -> list[Tolerance | None]:
    """List the defaults of those outputs of a test that take a tolerance. None stands for an unknown one."""
    outputs = grading.outputs or [None]
    return [grading.default(output) for output in outputs if grading.grade(output).takes_tolerance]


def canary_reason(config: TunedConfig, overrides: Sequence[TrialOverride]) -> str:
    """Return the reason for the one skip that `probe` writes. In a log it shows which config was used."""
    path, repo = config.file.path, config.snapshot.checkout.repo
    root = repo.root if repo and not config.settings.file else (config.settings.file or path).parent
    place = path.relative_to(root).as_posix() if path.is_relative_to(root) else path.name
    rules = [
        [rule.noun, [text for text, _ in rule.filters], rule.conditions, rule.effect]
        for rule in config.file.rules.rules
    ]
    meaning = json.dumps([place, config.engines, rules, overrides])
    return _CANARY + hashlib.sha256(meaning.encode()).hexdigest()[:12]


def is_canary(reason: str) -> bool:
    return reason.startswith(_CANARY)


def is_trial(content: bytes) -> bool:
    return f'reason = "{_CANARY}'.encode() in content


def canary_test(evaluation: Evaluation) -> str | None:
    """Return the test that `probe` skips to mark a log, or None. It prefers a bundle under no rule."""
    table = evaluation.table
    ruled = union(
        evaluation.matches(rule, dialect)
        for rule in evaluation.rules.rules
        for dialect in evaluation.dialects
    )
    rows = table.rows - table.name_index.unloadable - table.disabled - table.guessed_rows
    for preferred in (
        table.rows - ruled,
        table.rows - table.sample_rows,
        table.name_index.by_facts.taken,
    ):
        rows = rows & preferred or rows
    rows = rows - table.select(rows, "*/*") or rows  # in a listing, only C++ tests have a `/`
    if not rows:
        return None
    family = table.family_of.get(rows.min())
    if family and family.parameter == "digits":
        return f"{family.head}0{family.tail}"
    return table.example(rows)


def trial_text(config: TunedConfig, overrides: Sequence[TrialOverride], canary_filter: str) -> str:
    """Return the text that `probe` writes: the config with lower overrides, and one skip to mark the log.

    Validator overrides stay, since neither of two validators is the stricter one.
    """
    rules = config.file.rules
    editor = Editor(rules.source)
    for rule in (*rules.overrides, *rules.skips):
        editor.remove(rule)
    editor = Editor(Source(rules.source.path, editor.text()))
    for filters, tolerance in overrides:
        editor.add_override("In the trial, these tests run at known values.", filters, tolerance)
    editor = Editor(Source(rules.source.path, editor.text()))
    comment = "This is a trial config. By this skip, `tollint tighten` knows that a run used it."
    editor.add(SKIPS, comment, [canary_filter], reason=toml_strings([canary_reason(config, overrides)]))
    return editor.text()
