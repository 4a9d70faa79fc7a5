"""Fills the templates, and gives them words for figures and data for the search box."""

import base64
import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tollint import __version__
from tollint.audit.figures import Audit, ConfigAudit, RuleAudit
from tollint.audit.html.plots import error_plot, history_plot
from tollint.audit.statistics import Standing
from tollint.findings import SEVERITIES, Finding
from tollint.matching.dialects import parse
from tollint.matching.pattern import Pattern
from tollint.output import phrases
from tollint.output.page import visible
from tollint.output.targets import describe
from tollint.rules.model import Skip
from tollint.rules.targets import known_devices
from tollint.wording import count, listed

_PACKAGE = "tollint.audit.html"
_MOST_PER_CHECK = 50
_GRAVEST = ("vacuous-tolerance", "over-ceiling", "shadowed-rule", "unported-rule", "dtype-bleed")
"""With these, tests are not graded as the author meant. They lead the findings of their level."""

_STANDINGS: dict[Standing, str] = {
    "loosened": "loosened",
    "validator": "under another validator",
    "overridden": "overridden, default unknown",
    "tightened": "tightened",
    "default": "at the default",
}
"""The words for each standing, in the order of the bar."""


def render(audit: Audit) -> str:
    """Return the audit as one HTML page, with its style and script inside it."""
    environment = Environment(
        loader=PackageLoader(_PACKAGE, "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_legible,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        counted=count,
        listed=listed,
        grouped="{:,}".format,
        percent=_percent,
        factor=_factor,
        age=_age,
        tally=_tally,
        with_code=_with_code,
        search_data=_search_data,
    )
    environment.tests["under"] = lambda target, skip: skip.applies(target.device, target.platform)
    environment.globals.update(
        standings=_STANDINGS,
        now=audit.now,
        error_plot=error_plot,
        history_plot=history_plot,
        describe=describe,
    )
    templates = files(_PACKAGE) / "templates"
    style = (templates / "style.css").read_text("utf-8")
    script = (templates / "script.js").read_text("utf-8")
    return environment.get_template("page.html").render(
        audit=audit,
        worst=_worst(audit.configs),
        targets=audit.coverage.targets,
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _legible(value: object) -> object:
    """Spell out the characters that reorder or hide text, since escaping leaves those."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(map(visible, value.replace("\t", "    ").split("\n")))


def _percent(part: int, whole: int) -> str:
    """Word a share, which rounds to 0% or 100% only if it is exactly that."""
    if part in (0, whole):
        return "100%" if part else "0%"
    share = 100 * part / whole
    if share < 0.1:
        return "<0.1%"
    if share > 99.9:
        return ">99.9%"
    return f"{share:.1f}%"


def _factor(factor: float) -> str:
    """Word how many times its default an override allows."""
    return "the same" if factor == 1 else phrases.times(factor)


def _age(then: datetime, now: datetime) -> str:
    """Word the time between two dates in days, months or years."""
    days = max(0, (now - then).days)
    if days < 60:
        return count(days, "day")
    if days < 731:
        return count(int(days / 30.44), "month")
    return count(int(days / 365.25), "year")


def _tally(findings: Sequence[Finding]) -> str:
    """Say how many findings there are of each level."""
    totals = Counter(finding.severity for finding in findings)
    return listed(count(totals[severity], severity) for severity in SEVERITIES if totals[severity]) or "none"


def _with_code(sentence: str) -> Markup:
    """Return HTML for a finding's sentence, in which the parts in backticks are set as code."""
    parts = re.split(r'(".*?"|`[^`]+`)', str(_legible(sentence)))
    return Markup().join(
        Markup("<code>%s</code>") % part[1:-1] if index % 2 and part[0] == "`" else part
        for index, part in enumerate(parts)
    )


def _worst(configs: Sequence[ConfigAudit]) -> list[tuple[Finding, ConfigAudit, RuleAudit | None]]:
    """List the findings with their rules, the worst first, and only the first few of each check."""
    found = []
    totals: Counter[str] = Counter()
    for config in configs:
        rules = {item.rule.header.start: item for item in config.rules}
        seen: Counter[str] = Counter()
        for finding in config.findings:
            seen[finding.check] += 1
            if seen[finding.check] <= _MOST_PER_CHECK:
                found.append((finding, config, rules.get(finding.block.start) if finding.block else None))
        totals += seen

    def rank(finding: Finding) -> tuple[int, int, int, str]:
        gravity = _GRAVEST.index(finding.check) if finding.check in _GRAVEST else len(_GRAVEST)
        return SEVERITIES.index(finding.severity), gravity, totals[finding.check], finding.check

    return sorted(found, key=lambda entry: rank(entry[0]))


def _search_data(item: RuleAudit) -> str:
    """Return JSON that tells the search box which tests and archs a rule applies to.

    It lists no test: it holds the filters as regular expressions for JavaScript, and the archs of a skip.
    """
    filters = []
    for dialect in item.dialects:
        for text, _ in item.rule.filters:
            glob = parse(text, dialect)
            flags = "i" if glob.folds else ""
            filters += [[_regex(pattern), flags] for pattern in glob.patterns]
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
    """Return a regex that matches any one of some characters."""
    text = "".join(
        char if char.isascii() and char.isalnum() else rf"\x{ord(char):02x}" for char in sorted(chars)
    )
    return text if len(chars) == 1 else f"[{text}]"
