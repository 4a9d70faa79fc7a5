"""ANGLE's test expectations: lines of the form `BUG TAG... : PATTERN = RESULT`."""

from tollint.rules.format import RuleFormat


class _Expectations(RuleFormat):
    noun = "test expectations file"
    setting = "expectations"
    suffixes = ("expectations.txt",)
    searched = ()
    aspects = ("skip",)


EXPECTATIONS = _Expectations()
