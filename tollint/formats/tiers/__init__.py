"""Tier files: the YAML files from which CI makes a GoogleTest filter for each tier."""

from pathlib import Path
from typing import TYPE_CHECKING

from tollint.harness import TIER_FILE_SUFFIX
from tollint.rules.format import RuleFormat

if TYPE_CHECKING:
    from tollint.formats.tiers.model import TierFile


class _Tiers(RuleFormat):
    noun = "tier file"
    setting = "tiers"
    suffixes = (".yaml", ".yml")
    searched = (TIER_FILE_SUFFIX,)
    aspects = ("selection",)
    siblings = sought = "*test_categories*.yaml"

    def owns(self, path: Path, content: bytes | None, *, is_named: bool) -> bool:
        return True

    def load(self, path: str, content: bytes | None) -> "TierFile":
        from tollint.formats.tiers.load import load_tier_file

        return load_tier_file(path, content)


TIERS = _Tiers()
