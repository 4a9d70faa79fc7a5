"""Tells configs from the other TOML files in a folder."""

import re
from functools import lru_cache

from tollint.errors import TollintError
from tollint.formats.hipdnn.keys import RULE_TABLES
from tollint.source import Source
from tollint.syntax import toml
from tollint.wording import nearest

_OTHER_TOOLS = re.compile(
    r"(?i)pyproject|cargo|\.?ruff|\.?tollint|\.?rustfmt|\.?clippy|\.?taplo|\.?typos|uv|poetry|pdm|pixi|book|deny"
    r"|rust-toolchain|netlify|hugo|reuse|\.?gitleaks|tox|mise|pylock.*"
)
_RULE_TABLE = re.compile(rf"""^[ \t\[]*["']?({"|".join(RULE_TABLES)})\b""", re.MULTILINE)
_RULE_KEY = re.compile(r"^[ \t]*(filters|atol|rtol)[ \t]*=", re.MULTILINE)
_META = re.compile(r"""^[ \t\[]*["']?meta\b""", re.MULTILINE)
_HEADER = re.compile(r"^[ \t]*\[+[\w. \t\"'-]+\]", re.MULTILINE)


def is_other_tools(stem: str) -> bool:
    """Tell whether a TOML file's name, such as `pyproject`, belongs to some other tool."""
    return bool(_OTHER_TOOLS.fullmatch(stem))


@lru_cache(maxsize=512)
def looks_like_config(stem: str, content: bytes) -> bool:
    """Tell whether a TOML file that was found in a folder, not named by the user, is one for tollint."""
    text = toml.decode_leniently(content)
    if _RULE_TABLE.search(text):
        return True
    if is_other_tools(stem):
        return False
    has_a_sign = bool(_META.search(text) or _RULE_KEY.search(text))
    if not has_a_sign and _HEADER.search(text):
        return False
    try:
        data = toml.parse(Source(stem, text)).data
    except (toml.InvalidTomlError, TollintError):
        return True
    if isinstance(data.get("meta"), dict) and "version" in data["meta"]:
        return True
    return bool(_RULE_KEY.search(text)) and any(nearest(key, RULE_TABLES) for key in data)
