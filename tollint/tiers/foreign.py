"""Recognises tier files for other kinds of test program. They share the name and outline of ours."""

import re
from collections.abc import Iterator

_CATCH2_KEYS = {"test_tags", "exclude_tags", "exclude_tags_linux", "exclude_tags_windows"}
_CTEST_KEYS = {"test_labels", "exclude_tests"}

_TAGS = re.compile(r"(~?\[[^\]]*\][, ]*)+")
_GLOB_SIGN = re.compile(r"(?<![.\])])\*")
_REGEX_SIGN = re.compile(r"^\^|\$$|(^|[-_])\.\*|\.\+|\\|\(.*\|.*\)|^\w+(-\w+)+$")


def foreign_kind(data: object) -> str | None:
    """A file with any plain glob is ours, so that a stray regex in it is reported and not passed over."""
    tiers = data.get("test_categories") if isinstance(data, dict) else None
    entries = (
        [entry for entry in tiers.values() if isinstance(entry, dict)] if isinstance(tiers, dict) else []
    )
    keys = {key for entry in entries for key in entry}
    patterns = [
        text for entry in entries for key in ("test_patterns", "exclude") for text in _strings(entry.get(key))
    ]
    has_globs = any(map(_GLOB_SIGN.search, patterns))
    if keys & _CATCH2_KEYS or (
        any(map(_TAGS.fullmatch, patterns)) and not any("." in text for text in patterns)
    ):
        return "Catch2 filters"
    if keys & _CTEST_KEYS or (isinstance(data, dict) and "general_exclude" in data):
        return "CTest regexes"
    return "CTest regexes" if not has_globs and any(map(_REGEX_SIGN.search, patterns)) else None


def _strings(value: object) -> Iterator[str]:
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, str))
