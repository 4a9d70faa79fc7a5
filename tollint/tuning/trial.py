"""The config for a trial run, which has no skips and no tolerance overrides."""

import hashlib
import json

from tollint.formats.hipdnn.editor import Editor
from tollint.formats.hipdnn.keys import SKIPS
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.partition import union
from tollint.rules.ruleset import RuleSet
from tollint.source import Source
from tollint.syntax.edits import toml_strings

NO_ARCHS = (
    "every known arch counts as in use, until `archs` and `platforms` in the settings name those of your CI"
)

_CANARY = "tollint canary "


def canary_reason(rules: RuleSet) -> str:
    """Give the reason by which a log shows that it is from a trial of these rules. Comments do not count."""
    meaning = [
        [rule.noun, [text for text, _ in rule.filters], rule.conditions, rule.effect] for rule in rules.rules
    ]
    return _CANARY + hashlib.sha256(json.dumps(meaning).encode()).hexdigest()[:12]


def is_canary(reason: str) -> bool:
    return reason.startswith(_CANARY)


def is_trial(content: bytes) -> bool:
    return f'reason = "{_CANARY}'.encode() in content


def canary_test(evaluation: Evaluation) -> str | None:
    """Pick the test to skip. A test under no rule loses no evidence, and a bundle is in every build."""
    catalog = evaluation.catalog
    ruled = union(
        evaluation.matches(rule, one) for rule in evaluation.rules.rules for one in evaluation.dialects
    )
    rows = catalog.rows - catalog.roster.unloadable - catalog.disabled - catalog.guessed_rows
    for preferred in (
        catalog.rows - ruled,
        catalog.rows - catalog.stand_in_rows,
        catalog.roster.by_facts.taken,
    ):
        rows = rows & preferred or rows
    rows = rows - catalog.select(rows, "*/*") or rows  # in a listing, only C++ tests have a `/`
    if not rows:
        return None
    family = catalog.family_of.get(rows.min())
    return (
        f"{family.head}0{family.tail}" if family and family.parameter == "digits" else catalog.example(rows)
    )


def trial_text(rules: RuleSet, canary_filter: str) -> str:
    """Take the concessions out of a config, and put the canary in.

    Validator overrides stay, since neither of two validators is the stricter one.
    """
    editor = Editor(rules.source)
    for rule in (*rules.overrides, *rules.skips):
        editor.remove(rule)
    editor = Editor(Source(rules.source.path, editor.text()))
    comment = "This is a trial config. By this skip, `tollint tighten` knows that a run used it."
    editor.add(SKIPS, comment, [canary_filter], reason=toml_strings([canary_reason(rules)]))
    return editor.text()
