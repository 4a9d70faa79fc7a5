"""Recognises tier files for other kinds of test program. They share the name and outline of ours."""

import re
from collections.abc import Iterator

_CATCH2_KEYS = {"test_tags", "exclude_tags", "exclude_tags_linux", "exclude_tags_windows"}
_CTEST_KEYS = {"test_labels", "exclude_tests", "general_exclude"}
_CTEST_FILTER_KEYS = {"regex_includes", "regex_excludes", "label_includes", "label_excludes"}
_PYTEST_KEYS = {"test_paths", "pytest_markers", "pytest_args", "runs"}

_TAGS = re.compile(r"(~?\[[^\]]*\][, ]*)+")
_GLOB_SIGN = re.compile(r"(?<![.\])])\*")
_SURE_REGEX = re.compile(r"^\^|\$$|^\.\*|[.\])]\+|\\|\(.*\|.*\)")
_LIKELY_CTEST = re.compile(r"[-_]\.\*|^\w+(-\w+)+$")
_BARE_NAME = re.compile(r"\w+")


def foreign_kind(data: object, *, named_as_ours: bool) -> str | None:
    """Name what a file holds in place of GoogleTest patterns, or return None if it holds those.

    If the file has the usual name of a tier file, a single regex in it counts as a mistake, not as proof.
    """
    tiers = data.get("test_categories") if isinstance(data, dict) else None
    entries = (
        [entry for entry in tiers.values() if isinstance(entry, dict)] if isinstance(tiers, dict) else []
    )
    keys = {key for entry in entries for key in entry} | set(data if isinstance(data, dict) else ())
    patterns = [
        text for entry in entries for key in ("test_patterns", "exclude") for text in _strings(entry.get(key))
    ]
    if all(map(_TAGS.fullmatch, patterns)) and (patterns or keys & _CATCH2_KEYS):
        return "Catch2 filters"
    if keys & _CTEST_FILTER_KEYS and not any(entry.get("test_patterns") for entry in entries):
        return "CTest regexes"
    if keys & _PYTEST_KEYS and not (patterns or named_as_ours):
        return "pytest paths"
    if patterns and all(map(_BARE_NAME.fullmatch, patterns)) and not named_as_ours:
        return "CTest names"
    if named_as_ours:
        is_ctest = bool(patterns) and all(map(_SURE_REGEX.search, patterns))
    else:
        has_signs = any(_SURE_REGEX.search(text) or _LIKELY_CTEST.search(text) for text in patterns)
        is_ctest = bool(keys & _CTEST_KEYS) or (has_signs and not any(map(_GLOB_SIGN.search, patterns)))
    return "CTest regexes" if is_ctest else None


def _strings(value: object) -> Iterator[str]:
    return (item for item in (value if isinstance(value, list) else ()) if isinstance(item, str))
