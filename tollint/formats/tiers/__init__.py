"""Tier files: the YAML files from which CI makes a GoogleTest filter for each tier."""

import re
from pathlib import Path

from tollint.harness import DISABLED_GLOBS, TIER_FILE_SUFFIX
from tollint.rules.format import Globs, RuleFormat
from tollint.syntax.toml import decode_leniently

_MAY_SELECT_ALL = re.compile(r"""["']["'-]|(?<!\w)-(?! )|[!|>]|gtest_filter""")
"""A filter selects every test if nothing comes before its first `-`.

Any way to write that has one of these.
"""


class _Tiers(RuleFormat):
    noun = "tier file"
    setting = "tiers"
    suffixes = (".yaml", ".yml")
    searched = (TIER_FILE_SUFFIX,)
    aspects = ("selection",)
    siblings = sought = "*test_categories*.yaml"

    def quick_globs(self, content: bytes) -> Globs | None:
        """Return strings that include all of a file's patterns, without a load. None if it has escapes."""
        from tollint.matching.dialects import GOOGLETEST

        if b"\\" in content or b"\0" in content:
            return None
        text = content.decode(errors="replace")
        implied = [*DISABLED_GLOBS, "*"] if _MAY_SELECT_ALL.search(text) else DISABLED_GLOBS
        return list({*re.findall(r"[\w*?./]+", text), *implied}), [GOOGLETEST]


TIERS = _Tiers()


def may_have_tiers(path: Path, content: bytes) -> bool:
    """Tell a tier file, even a broken one, from other YAML such as the data of tests."""
    return "test_categories" in path.name or "test_categories" in decode_leniently(content)
