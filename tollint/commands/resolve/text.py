"""`resolve` for people: a line for each test."""

from collections.abc import Iterator
from functools import cache

from tollint.commands.resolve.work import Resolved
from tollint.output import phrases
from tollint.output.page import inert, visible
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grading
from tollint.wording import listed


def text(resolved: Resolved) -> Iterator[str]:
    width = min(80, max(len(name) for name, _ in resolved.tests)) if resolved.tests else 0
    described = cache(lambda fate: visible(_describe(fate)))
    return (inert(f"{visible(name):<{width}}  {described(fate)}\n") for name, fate in resolved.fates.items())


def _describe(fate: Fate) -> str:
    if fate.cause == "skipped" and fate.skip:
        return f"skipped (line {fate.skip.line}): {fate.skip.reason}"
    if fate.unloadable:
        return f"does not run: {fate.why_not}"
    graded = grades(fate.grading) if fate.is_compared else f"not compared: {phrases.why_uncompared(fate)}"
    return f"does not run: {fate.why_not}; if it ran, {graded}" if fate.why_not else graded


def grades(grading: Grading) -> str:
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
