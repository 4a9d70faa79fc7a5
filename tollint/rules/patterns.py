"""A rule as a set of patterns, for proofs."""

from tollint.matching.dialects import Dialect, filter_patterns
from tollint.matching.pattern import Pattern
from tollint.rules.model import Rule, ValidatorOverride, Written

JOINT = "\u0100"
"""Joins a test's name to a tensor's. It is no byte, so no name holds it and no wildcard gives it."""


def rule_patterns(rule: Rule, dialect: Dialect) -> list[tuple[Pattern, Written]]:
    """Return a rule's patterns, each with its filter. A validator override's join test and tensor."""
    tests = [
        (pattern, written) for written in rule.filters for pattern in filter_patterns(written.text, dialect)
    ]
    if not isinstance(rule, ValidatorOverride):
        return tests
    tensors = [pattern for written in rule.tensors for pattern in filter_patterns(written.text, dialect)]
    return [
        (Pattern.of([*test.tokens, JOINT, *tensor.tokens]), written)
        for test, written in tests
        for tensor in tensors
    ]
