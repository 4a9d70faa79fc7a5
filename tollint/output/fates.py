"""The words and JSON fields that `resolve`, `explain` and `tiers` share for how a test runs."""

from tollint.harness import Platform
from tollint.output import phrases
from tollint.output.grades import grade_fields
from tollint.output.json_writer import Json, present
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grading
from tollint.rules.model import ValidatorOverride
from tollint.rules.ruleset import TierRun
from tollint.wording import listed


def describe_grading(grading: Grading) -> str:
    """Say in one line how the outputs are compared, and which lines decide that."""
    line = f" (line {grading.override.line})" if grading.override else ""
    if grading.outputs:
        tensors: dict[str, list[str]] = {}
        for output in grading.outputs:
            grade = grading.grade(output)
            rule = grading.validator_rule(output.tensor) if not grade.takes_tolerance else grading.override
            tensors.setdefault(phrases.grade(grade) + (f" (line {rule.line})" if rule else ""), []).append(
                output.tensor
            )
        return "; ".join(f"{listed(names)}: {grade}" for grade, names in tensors.items())
    validators = (
        f"{listed(text for text, _ in rule.tensors)}: {rule} (line {rule.line})"
        for rule in grading.validators
    )
    return "; ".join([phrases.grade(grading.grade()) + line, *validators])


def fate_fields(fate: Fate) -> Json:
    return {
        "runs": fate.runs,
        **present(cause=fate.cause, why_not=fate.why_not, minimum_vram_mb=fate.facts.least_vram_mb or None),
        "compared": fate.is_compared,
        "tiers": fate.tiers,
        "claimed": fate.is_claimed,
    }


def grading_fields(grading: Grading) -> Json:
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
            validators=[validator_fields(rule) | {"line": rule.line} for rule in grading.validators],
        ),
    }


def validator_fields(rule: ValidatorOverride) -> Json:
    name, threshold = rule.validator
    return {
        "tensors": [text for text, _ in rule.tensors],
        "validator": name,
        **present(rms_threshold=threshold),
    }


def tier_run_fields(suite: TierRun, platform: Platform) -> Json:
    return {"tier": suite.tier, "arch": suite.arch, "platform": platform}
