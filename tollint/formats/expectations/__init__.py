"""ANGLE's test expectations: lines of the form `BUG TAG... : PATTERN = RESULT`."""

from pathlib import Path
from typing import TYPE_CHECKING

from tollint.rules.format import RuleFormat

if TYPE_CHECKING:
    from tollint.formats.expectations.model import Expectations


class _Expectations(RuleFormat):
    noun = "test expectations file"
    setting = "expectations"
    suffixes = ("expectations.txt",)
    searched = ()
    aspects = ("skip",)

    def owns(self, path: Path, content: bytes | None, *, is_named: bool) -> bool:
        return True

    def load(self, path: str, content: bytes | None) -> "Expectations":
        from tollint.formats.expectations.load import load_expectations

        return load_expectations(path, content or b"")


EXPECTATIONS = _Expectations()
