"""The data by which the page's search box tells which rules match a test, and which of them wins."""

from collections.abc import Sequence

from rapidfuzz.distance import Prefix

from tollint.audit.figures import Audit, ConfigAudit
from tollint.harness import ARCH_NICKNAMES, PLATFORMS
from tollint.matching.dialects import Dialect, parse
from tollint.matching.pattern import Pattern
from tollint.output.json_writer import Json
from tollint.rules.model import Rule, Skip
from tollint.rules.targets import known_devices

_MOST_NAMES = 50_000
"""A page for more tests than this holds no names, so that it stays small enough to send."""


def search_data(audit: Audit) -> Json:
    """Return all that the script knows of the rules, the devices and the tests."""
    names = sorted(audit.test_names) if len(audit.test_names) <= _MOST_NAMES else []
    return {
        "configs": [_config_data(config) for config in audit.configs if config.rules],
        "devices": list(known_devices()),
        "nicknames": dict(ARCH_NICKNAMES),
        "names": _packed(names),
    }


def _packed(names: Sequence[str]) -> list[int | str]:
    """Give for each name how many characters it shares with the one before, and then the rest of it."""
    packed: list[int | str] = []
    before = ""
    for name in names:
        # JavaScript counts some other characters twice.
        shared = Prefix.similarity(before, name) if name.isascii() else 0
        packed += [shared, name[shared:]]
        before = name
    return packed


def _config_data(config: ConfigAudit) -> Json:
    """Return a config's targets and rules. Each contest lists rivals by their index, the strongest first."""
    index_of = {item.rule: index for index, item in enumerate(config.rules)}
    rules = []
    for item in config.rules:
        filters = {}
        for platform in filter(item.rule.applies_on, PLATFORMS):
            filters[platform] = _regexes(item.rule, config.dialects[platform])
        archs = [text for text, _ in item.rule.archs] if isinstance(item.rule, Skip) else []
        rules.append({"id": item.address, "line": item.rule.line, "archs": archs, "filters": filters})
    return {
        "targets": [{"device": target.device, "platform": target.platform} for target in config.targets],
        "rules": rules,
        "contests": [[index_of[rule] for rule in rivals] for rivals in config.contests],
    }


def _regexes(rule: Rule, dialect: Dialect) -> list[list[str]]:
    """Return a rule's filters as regular expressions for JavaScript, each with its flags."""
    found = []
    for text, _ in rule.filters:
        glob = parse(text, dialect)
        found += [[_regex(pattern), "i" if glob.folds else ""] for pattern in glob.patterns]
    return found


def _regex(pattern: Pattern) -> str:
    """Write a regex for byte text. A lookahead keeps each star from backtracking and freezing the page."""
    first, *others = ("".join(map(_one_of, segment)) for segment in pattern.segments)
    middle = "".join(rf"(?=(.*?{part}))(?:\{group})" for group, part in enumerate(others[:-1], 1))
    return f"^{first}{middle}.*{others[-1]}$" if others else f"^{first}$"


def _one_of(chars: str | frozenset[str]) -> str:
    """Return a regex that matches any one of some characters."""
    text = "".join(
        char if char.isascii() and char.isalnum() else rf"\x{ord(char):02x}" for char in sorted(chars)
    )
    return text if len(chars) == 1 else f"[{text}]"
