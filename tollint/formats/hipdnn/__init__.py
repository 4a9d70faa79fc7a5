"""The hipDNN harness's engine configs: TOML files of tolerance overrides, validator overrides and skips."""

from pathlib import Path

from tollint.harness import SUPPORT_CLAIMS_SUFFIX
from tollint.rules.format import Globs, RuleFormat


class _Configs(RuleFormat):
    noun = "config"
    setting = "configs"
    suffixes = searched = (".toml",)
    aspects = ("tolerance", "validator", "skip")
    defines_engine = True

    def owns(self, path: Path, content: bytes | None, *, is_named: bool) -> bool:
        from tollint.formats.hipdnn.recognise import is_other_tools, looks_like_config

        if path.name.endswith(SUPPORT_CLAIMS_SUFFIX):
            return False
        if is_named or content is None:
            return not is_other_tools(path.stem) or looks_like_config(path.stem, content or b"")
        return looks_like_config(path.stem, content)

    def quick_globs(self, content: bytes) -> Globs | None:
        from tollint.matching.dialects import HARNESS_DIALECTS
        from tollint.syntax.spans import plain_strings

        strings = plain_strings(content)
        return None if strings is None else (strings, HARNESS_DIALECTS.values())


CONFIGS = _Configs()
