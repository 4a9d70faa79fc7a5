"""The formats of rule files, one folder each, and the table that lists them.

A folder's `__init__.py` describes its format and is quick to import. Its loader is imported only when needed.
"""

from collections.abc import Callable
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from tollint.formats.expectations import EXPECTATIONS
from tollint.formats.filters import FILTER_STRINGS, FILTERS
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.tiers import TIERS
from tollint.rules.format import RuleFormat

if TYPE_CHECKING:
    from tollint.rules.ruleset import RuleSet

FORMATS: tuple[RuleFormat, ...] = (CONFIGS, TIERS, FILTERS, EXPECTATIONS)
SEARCHED = tuple(ending for form in FORMATS for ending in form.searched)
"""The search of a folder looks at files whose names end in one of these."""

_ENDINGS = [ending for form in FORMATS if not form.searched for ending in form.suffixes]
SOUGHT = (*_ENDINGS, *map(str.upper, _ENDINGS), *map(str.capitalize, _ENDINGS))
"""The wider search of a folder looks at files whose names end in one of these."""
(SOUGHT_WORD,) = (max(form.sought.split("*"), key=len) for form in FORMATS if form.sought)
"""It also looks at those that have this in their names."""

Loader = Callable[[str, bytes | None], "RuleSet"]
"""Reads a file from its path and content, going on past its faults. No content stands for a missing file."""

_LOADERS = {
    CONFIGS: ("hipdnn", "load_config"),
    TIERS: ("tiers", "load_tier_file"),
    FILTERS: ("filters", "load_file"),
    FILTER_STRINGS: ("filters", "load_string"),
    EXPECTATIONS: ("expectations", "load_expectations"),
}
"""For each format, its folder and the function in that folder's `load.py`."""


def loader_of(form: RuleFormat) -> Loader:
    """Import and return the function that reads the files of a format."""
    folder, function = _LOADERS[form]
    loader: Loader = getattr(import_module(f"{__name__}.{folder}.load"), function)
    return loader


def format_that_seeks(path: Path) -> RuleFormat | None:
    """Return the format of a file that only the wider search of a folder takes, or None.

    A format that the usual search leaves out claims every file that has one of its suffixes.
    """
    named = format_by_name(path)
    if named and not named.searched:
        return named
    for form in FORMATS:
        if fnmatchcase(path.name, form.sought):
            return form
    return None


def format_by_name(path: Path) -> RuleFormat | None:
    """Return the format that a file's suffix stands for, or None if it stands for none."""
    for form in FORMATS:
        if path.name.lower().endswith(form.suffixes):
            return form
    return None
