from collections import defaultdict
from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.resolve.grading import Grading, for_tensor
from tollint.resolve.partition import union
from tollint.rules.model import Override, ValidatorOverride
from tollint.wording import phrase


def find(context: Context) -> Iterator[Finding]:
    evaluation = context.evaluation
    gradings: dict[Override | None, list[Grading]] = defaultdict(list)
    if evaluation.table.name_index.by_graph.parts or evaluation.defaults.by_name or context.rules.validators:
        for platform in evaluation.platforms:
            for grading in evaluation.gradings(platform).parts:
                gradings[grading.override].append(grading)
    for rule in [*context.rules.overrides, *context.rules.validators]:
        won = evaluation.won_by(rule)
        if not won or not context.knows_all_tests_of(rule):
            continue
        if won <= evaluation.skipped_everywhere:
            why: str | None = "its tests are skipped on every GPU and platform"
        elif isinstance(rule, Override):
            why = _why_moot(context, rule, gradings[rule])
        else:
            why = _why_unused(context, rule) if isinstance(rule, ValidatorOverride) else None
        if why:
            yield context.about_entry(
                CHECK,
                rule,
                phrase("this {} has no effect: {}", rule.noun, why),
                "remove it, unless you expect that to change",
            )


def _why_moot(context: Context, rule: Override, gradings: list[Grading]) -> str | None:
    """Say why an override changes nothing for the tests that it wins, or return None if it may."""
    # Of a test whose graph is unknown, only a validator for "*" is sure to take every output.
    defaults = [
        grading.default(output)
        for grading in gradings
        for output in grading.outputs or [None]
        if (grading.grade(output).takes_tolerance if output else not _all_rms(grading))
    ]
    if not defaults:
        return "every output of its tests is compared by rms, or exactly" if gradings else None
    if any(default is None or default.narrowed != rule.effect for default in defaults):
        return None
    evaluation = context.evaluation
    earlier = [
        other
        for other in context.rules.overrides
        if other.header < rule.header and other.effect != rule.effect
    ]
    undone = union(evaluation.matches(other, dialect) for other in earlier for dialect in evaluation.dialects)
    return None if undone & evaluation.won_by(rule) else f"{rule} is the default for its tests"


def _all_rms(grading: Grading) -> bool:
    """Tell whether every output of a test is compared by rms, whatever the outputs are called."""
    for rule in grading.validators:
        if not rule.validator.rms_threshold:
            return False
        if any(written.text == "*" for written in rule.tensors):
            return True
    return False


def _why_unused(context: Context, rule: ValidatorOverride) -> str | None:
    """Say why a validator override applies to no output, or return None if it may apply to one."""
    evaluation = context.evaluation
    tensors = {
        output.tensor if output else None
        for graph, _ in evaluation.table.name_index.by_graph.split(evaluation.won_by(rule))
        for output in (graph.outputs if graph else [None])
    }
    if any(
        tensor is None or for_tensor([rule], tensor, dialect)
        for tensor in tensors
        for dialect in evaluation.dialects
    ):
        return None
    return phrase("`tensors` matches no output of its tests")


CHECK = Check(
    "no-effect",
    "note",
    "An override applies to some tests, but changes nothing for them.",
    """
That happens when:

- its values are already the default for every output;
- every output is compared exactly or by the `rms` validator, and neither uses atol or rtol;
- its tests are skipped on every GPU and platform;
- its `tensors` match none of its tests' outputs.

An override that undoes an earlier one, and so brings tests back to their default, is not reported.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["Conv.*"]
        atol = 0.01
        rtol = 0.01

        [[test_skips]]
        filters = ["Conv.*"]
        reason = "The kernel hangs"
        """,
        mend=("[[test_skips]]", '[[test_skips]]\n        archs = ["gfx90a"]'),
        tests=["Conv.Forward"],
    ),
    names="needed",
    reads=(traits.facts,),
    aspects=("tolerance", "validator"),
)
