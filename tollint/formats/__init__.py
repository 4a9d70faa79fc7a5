"""The formats of rule files, one folder each, and the table that lists them."""

from fnmatch import fnmatchcase
from pathlib import Path

from tollint.formats.expectations import EXPECTATIONS
from tollint.formats.filters import FILTERS
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.tiers import TIERS
from tollint.rules.format import RuleFormat

FORMATS: tuple[RuleFormat, ...] = (CONFIGS, TIERS, FILTERS, EXPECTATIONS)
SEARCHED = tuple(ending for form in FORMATS for ending in form.searched)
"""The search of a folder looks at files whose names end in one of these."""


def format_that_seeks(path: Path) -> RuleFormat | None:
    """A format for which no folder is searched is sought by its suffixes."""
    if (named := format_by_name(path)) and not named.searched:
        return named
    return next((form for form in FORMATS if fnmatchcase(path.name, form.sought)), None)


def format_by_name(path: Path) -> RuleFormat | None:
    return next((form for form in FORMATS if path.name.lower().endswith(form.suffixes)), None)
