"""Plain GoogleTest filters: files with one pattern on each line, and the string of `--gtest_filter`."""

from pathlib import Path
from typing import TYPE_CHECKING

from tollint.rules.format import RuleFormat

if TYPE_CHECKING:
    from tollint.formats.filters.model import Filter


class _FilterFiles(RuleFormat):
    noun = "filter file"
    setting = "filters"
    suffixes = (".filter",)
    searched = ()
    aspects = ("skip",)

    def owns(self, path: Path, content: bytes | None, *, is_named: bool) -> bool:
        return True

    def load(self, path: str, content: bytes | None) -> "Filter":
        from tollint.formats.filters.load import load_file

        return load_file(path, content or b"")


class _FilterStrings(_FilterFiles):
    def load(self, path: str, content: bytes | None) -> "Filter":
        from tollint.formats.filters.load import load_string

        return load_string(path, content or b"")


FILTERS = _FilterFiles()
FILTER_STRINGS = _FilterStrings()
"""No file has this format, so the table of formats leaves it out."""
