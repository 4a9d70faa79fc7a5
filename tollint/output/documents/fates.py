"""The JSON of `resolve`, `explain`, `coverage` and `tiers`."""

from functools import cache
from typing import TYPE_CHECKING

from tollint.grouping import group_by
from tollint.harness import Platform
from tollint.output.json_writer import Encoded, Json, encode, present
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Override, Tolerance, ValidatorOverride
from tollint.rules.ruleset import TierRun

if TYPE_CHECKING:
    from tollint.commands.coverage.work import Coverage
    from tollint.commands.explain.work import Explanation, Match
    from tollint.commands.resolve.work import Resolved
    from tollint.commands.tiers.work import Tiers
    from tollint.resolve.fate import Fate


def tolerance_fields(tolerance: Tolerance | None) -> Json:
    return tolerance._asdict() if tolerance else {"atol": None, "rtol": None}


def grade_fields(grade: Grade) -> Json:
    name, threshold = grade.validator
    return {
        "validator": name,
        **tolerance_fields(grade.tolerance),
        **present(rms_threshold=threshold, always_fails=grade.always_fails),
    }


def resolve(resolved: "Resolved") -> Json:
    @cache
    def shared(fate: "Fate") -> str:
        skip = fate.skip and {"reason": fate.skip.reason, "line": fate.skip.line}
        return encode(_grading(fate.grading) | {"skip": skip} | _fate(fate))[1:]

    return {
        "config": resolved.config.source.path,
        "engine": resolved.engine,
        "arch": resolved.target.arch or None,
        "platform": resolved.target.platform,
        "tests": (
            Encoded(f'{{"name": {encode(name)}, {shared(how)}') for name, how in resolved.fates.items()
        ),
    }


def _fate(fate: "Fate") -> Json:
    return {
        "runs": fate.runs,
        **present(cause=fate.cause, why_not=fate.why_not, minimum_vram_mb=fate.facts.least_vram_mb or None),
        "compared": fate.is_compared,
        "tiers": fate.tiers,
        "claimed": fate.is_claimed,
    }


def _grading(grading: Grading) -> Json:
    override = grading.override
    outputs = [
        output._asdict() | grade_fields(grade := grading.grade(output)) | {"source": grade.source}
        for output in grading.outputs
    ]
    return {
        "override": override and override.tolerance._asdict() | {"line": override.line},
        "outputs": outputs,
        **present(
            default=grading.named_default and grading.named_default._asdict(),
            validators=[_validator(rule) | {"line": rule.line} for rule in grading.validators],
        ),
    }


def _validator(rule: ValidatorOverride) -> Json:
    name, threshold = rule.validator
    return {
        "tensors": [text for text, _ in rule.tensors],
        "validator": name,
        **present(rms_threshold=threshold),
    }


def explain(explanation: "Explanation") -> Json:
    first, *others = explanation.gradings
    winners = sorted({fate.skip for fate in explanation.fates if fate.skip}, key=lambda skip: skip.header)
    return {
        "config": explanation.config.source.path,
        "test": explanation.test,
        "known": explanation.is_known,
        "engine": explanation.engine,
        "runs": explanation.runs,
        "in_ci": explanation.is_in_ci,
        "fates": [
            {"targets": [str(fate.target) for fate in fates], **_fate(fates[0])}
            for fates in group_by(explanation.fates, lambda fate: repr(_fate(fate)))
        ],
        "platform": first.platform,
        **_grading(first),
        **present(windows=others and _grading(others[0]), former_name=explanation.former_name),
        "skips": [{"reason": str(skip), "line": skip.line} for skip in winners],
        "skipped_on": [str(target) for target in explanation.skipped_on],
        "rules": [_match(match) for match in explanation.matches],
        "tiers": [
            {
                "path": path,
                **_suite(selection.tier_run, platform),
                "runs": selection.runs,
                "why": selection.why,
            }
            for path, platform, selection in explanation.tiers
        ],
    }


def engines(explanations: "list[Explanation]") -> Json:
    return {
        "test": explanations[0].test,
        "runs": any(one.runs for one in explanations),
        "engines": [explain(one) for one in explanations],
    }


def _match(match: "Match") -> Json:
    rule = match.rule
    if isinstance(rule, Override):
        own = {"table": "tolerance_overrides", **rule.tolerance._asdict()}
    elif isinstance(rule, ValidatorOverride):
        own = {"table": "validator_overrides", **_validator(rule)}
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


def coverage(result: "Coverage") -> Json:
    return {
        "engines": [
            {"engine": engine.name, "config": engine.config, "target": str(target), "in_ci": engine.is_in_ci}
            | counts._asdict()
            for engine in result.engines
            for target, counts in engine.counts.items()
        ],
        "skips": [
            {
                "engine": engine.name,
                "config": engine.config,
                "line": skip.line,
                "reason": skip.reason,
                "tests": tests,
            }
            for engine in result.engines
            for skip, _, tests in engine.skips
        ],
        "nowhere": list(result.nowhere),
        "unclaimed": list(result.unclaimed),
    }


def tiers(result: "Tiers") -> Json:
    return {
        "path": result.path,
        "tiers": [
            _suite(suite, platform)
            | {"count": size, "filter": suite.gtest_filter}
            | ({} if tests is None else {"tests": tests})
            for suite, platform, size, tests in result.rows
        ],
    }


def _suite(suite: TierRun, platform: Platform) -> Json:
    return {"tier": suite.tier, "arch": suite.arch, "platform": platform}
