"""Plain GoogleTest filters: files with one pattern on each line, and the string of `--gtest_filter`."""

from tollint.rules.format import RuleFormat


class _FilterFiles(RuleFormat):
    noun = "filter file"
    setting = "filters"
    suffixes = (".filter",)
    searched = ()
    aspects = ("skip",)


FILTERS = _FilterFiles()
FILTER_STRINGS = _FilterFiles()
"""No file has this format, so the table of formats leaves it out."""
