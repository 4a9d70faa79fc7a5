"""Tells the page's search box which tests and archs a rule applies to, without listing any test."""

import json

from tollint.commands.report.work import RuleAudit
from tollint.matching.dialects import parse
from tollint.matching.pattern import Pattern
from tollint.rules.model import Skip
from tollint.rules.targets import known_devices


def reach(item: RuleAudit) -> str:
    """Give JSON with the filters as regular expressions for JavaScript, and the archs of a skip."""
    globs = [parse(text, dialect) for dialect in item.dialects for text, _ in item.rule.filters]
    filters = [[_regex(pattern), "i" if glob.folds else ""] for glob in globs for pattern in glob.patterns]
    archs = [text for text, _ in item.rule.archs] if isinstance(item.rule, Skip) else []
    features = [text for text in archs if not text.startswith("gfx")]
    devices = [device for device in known_devices() if any(text in device for text in features)]
    return json.dumps({"filters": filters, "archs": [*archs, *devices]})


def _regex(pattern: Pattern) -> str:
    """Write a regex for byte text. A lookahead keeps each star from backtracking and freezing the page."""
    first, *others = ("".join(map(_one_of, segment)) for segment in pattern.segments)
    middle = "".join(rf"(?=(.*?{part}))(?:\{group})" for group, part in enumerate(others[:-1], 1))
    return f"^{first}{middle}.*{others[-1]}$" if others else f"^{first}$"


def _one_of(chars: str | frozenset[str]) -> str:
    text = "".join(
        char if char.isascii() and char.isalnum() else rf"\x{ord(char):02x}" for char in sorted(chars)
    )
    return text if len(chars) == 1 else f"[{text}]"
