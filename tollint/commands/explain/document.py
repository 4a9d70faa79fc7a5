"""The JSON of `explain`."""

from tollint.commands.explain.work import Explanation, Match
from tollint.grouping import group_by
from tollint.output.fates import fate_fields, grading_fields, tier_run_fields, validator_fields
from tollint.output.json_writer import Json, present
from tollint.rules.model import Override, ValidatorOverride


def explanation_fields(explanation: Explanation) -> Json:
    """Return the JSON fields that explain a test under one rule file."""
    first, *others = explanation.gradings
    winners = sorted({fate.skip for fate in explanation.fates if fate.skip}, key=lambda skip: skip.header)
    return {
        "config": explanation.config_path,
        "test": explanation.test,
        "known": explanation.is_known,
        "engine": explanation.engine,
        "runs": explanation.runs,
        "in_ci": explanation.is_in_ci,
        "fates": [
            {"targets": [str(fate.target) for fate in fates], **fate_fields(fates[0])}
            for fates in group_by(explanation.fates, lambda fate: repr(fate_fields(fate)))
        ],
        "platform": first.platform,
        **grading_fields(first),
        **present(windows=others and grading_fields(others[0]), former_name=explanation.former_name),
        "skips": [{"reason": str(skip), "line": skip.line} for skip in winners],
        "skipped_on": [str(target) for target in explanation.skipped_on],
        "rules": [_match_fields(match) for match in explanation.matches],
        "tiers": [
            {
                "path": path,
                **tier_run_fields(selection.tier_run, platform),
                "runs": selection.runs,
                "why": selection.why,
            }
            for path, platform, selection in explanation.tiers
        ],
    }


def engines_fields(explanations: list[Explanation]) -> Json:
    """Return the JSON fields that explain a test under every engine."""
    return {
        "test": explanations[0].test,
        "runs": any(explanation.runs for explanation in explanations),
        "engines": [explanation_fields(explanation) for explanation in explanations],
    }


def _match_fields(match: Match) -> Json:
    """Return the JSON fields of a rule that matches the test."""
    rule = match.rule
    if isinstance(rule, Override):
        own = {"table": "tolerance_overrides", **rule.tolerance._asdict()}
    elif isinstance(rule, ValidatorOverride):
        own = {"table": "validator_overrides", **validator_fields(rule)}
    else:
        own = {
            "table": "test_skips",
            "reason": str(rule),
            "targets": [str(target) for target in match.applies],
        }
    return own | {
        "line": rule.line,
        "filter": match.filter,
        "platforms": match.platforms,
        "wins": bool(match.wins),
        "comment": match.comment,
    }
