"""The words and JSON fields that `resolve`, `explain` and `tiers` share for how a test runs."""

from tollint.harness import Platform
from tollint.output import phrases
from tollint.output.grades import grade_fields
from tollint.output.json_writer import Json, present
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grading
from tollint.rules.model import Rule, ValidatorOverride
from tollint.rules.ruleset import TierRun
from tollint.wording import listed


def describe_grading(grading: Grading) -> str:
    """Say in one line how the outputs are compared, and which lines decide that."""
    if not grading.outputs:
        parts = [phrases.grade(grading.grade()) + _line_of(grading.override)]
        for validator in grading.validators:
            parts.append(f"{listed(text for text, _ in validator.tensors)}: {validator}{_line_of(validator)}")
        return "; ".join(parts)
    tensors: dict[str, list[str]] = {}
    for output in grading.outputs:
        grade = grading.grade(output)
        rule = grading.override if grade.takes_tolerance else grading.validator_rule(output.tensor)
        tensors.setdefault(phrases.grade(grade) + _line_of(rule), []).append(output.tensor)
    return "; ".join(f"{listed(names)}: {words}" for words, names in tensors.items())


def _line_of(rule: Rule | None) -> str:
    return f" (line {rule.line})" if rule else ""


def fate_fields(fate: Fate) -> Json:
    """Return the JSON fields that say whether a test runs and is compared, and why not."""
    return {
        "runs": fate.runs,
        **present(cause=fate.cause, why_not=fate.why_not, minimum_vram_mb=fate.facts.least_vram_mb or None),
        "compared": fate.is_compared,
        "tiers": fate.tiers,
        "claimed": fate.is_claimed,
    }


def grading_fields(grading: Grading) -> Json:
    """Return the JSON fields that say how each of a test's outputs is compared, and by which rule."""
    override = grading.override
    outputs = []
    for output in grading.outputs:
        grade = grading.grade(output)
        outputs.append(output._asdict() | grade_fields(grade) | {"source": grade.source})
    return {
        "override": override and override.tolerance._asdict() | {"line": override.line},
        "outputs": outputs,
        **present(
            default=grading.named_default and grading.named_default._asdict(),
            validators=[validator_fields(rule) | {"line": rule.line} for rule in grading.validators],
        ),
    }


def validator_fields(rule: ValidatorOverride) -> Json:
    """Return the JSON fields of a validator override."""
    name, threshold = rule.validator
    return {
        "tensors": [text for text, _ in rule.tensors],
        "validator": name,
        **present(rms_threshold=threshold),
    }


def tier_run_fields(tier_run: TierRun, platform: Platform) -> Json:
    """Return the JSON fields that name one run of a tier."""
    return {"tier": tier_run.tier, "arch": tier_run.arch, "platform": platform}
