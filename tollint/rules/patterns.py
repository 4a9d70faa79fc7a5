"""A rule as a set of patterns, for proofs."""

from tollint.harness import Platform
from tollint.matching.dialects import parse
from tollint.matching.pattern import Pattern
from tollint.rules.model import Rule, ValidatorOverride, Written

JOINT = "\u0100"
"""Joins a test's name to a tensor's. It is no byte, so no name holds it and no wildcard gives it."""


def filter_patterns(text: str, platform: Platform) -> list[Pattern]:
    """Those that a name can match. On Windows brackets and backslashes are literal, and no name has one."""
    patterns = parse(text, platform).patterns
    if platform == "windows":
        return [pattern for pattern in patterns if not any(char in pattern.word for char in "[]\\")]
    return [pattern for pattern in patterns if pattern.word]


def claims(rule: Rule, platform: Platform) -> list[tuple[Pattern, Written]]:
    """What a rule asks for, each with its filter. A validator override asks for test and tensor together."""
    tests = [
        (pattern, written) for written in rule.filters for pattern in filter_patterns(written.text, platform)
    ]
    if not isinstance(rule, ValidatorOverride):
        return tests
    tensors = [pattern for written in rule.tensors for pattern in filter_patterns(written.text, platform)]
    return [
        (Pattern.of([*test.tokens, JOINT, *tensor.tokens]), written)
        for test, written in tests
        for tensor in tensors
    ]
