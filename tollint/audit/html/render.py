"""Fills the templates, and gives them words for figures."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tollint import __version__
from tollint.audit.html.plots import error_plot, history_plot
from tollint.audit.html.search import reach
from tollint.audit.statistics import Standing
from tollint.commands.report.work import Audit, ConfigAudit, RuleAudit
from tollint.findings import SEVERITIES, Finding
from tollint.output import phrases
from tollint.output.page import visible
from tollint.output.targets import describe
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
"""In the order of the bar."""


def render(audit: Audit) -> str:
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
        reach=reach,
    )
    environment.tests["under"] = lambda target, skip: skip.applies(target.device, target.platform)
    environment.globals.update(
        standings=_STANDINGS,
        now=audit.now,
        error_plot=error_plot,
        history_plot=history_plot,
        describe=describe,
    )
    style, script = (
        (files(_PACKAGE) / "templates" / name).read_text("utf-8") for name in ("style.css", "script.js")
    )
    return environment.get_template("page.html").render(
        audit=audit,
        worst=_worst(audit.configs),
        targets=list({target: None for engine in audit.coverage.engines for target in engine.counts}),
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
    return "<0.1%" if share < 0.1 else ">99.9%" if share > 99.9 else f"{share:.1f}%"


def _factor(factor: float) -> str:
    return "the same" if factor == 1 else phrases.times(factor)


def _age(then: datetime, now: datetime) -> str:
    days = max(0, (now - then).days)
    if days < 60:
        return count(days, "day")
    return count(int(days / 30.44), "month") if days < 731 else count(int(days / 365.25), "year")


def _tally(findings: Sequence[Finding]) -> str:
    totals = Counter(finding.severity for finding in findings)
    return listed(count(totals[severity], severity) for severity in SEVERITIES if totals[severity]) or "none"


def _with_code(sentence: str) -> Markup:
    """Set what a finding has in backticks as code. What it quotes from a file stays as it is."""
    parts = re.split(r'(".*?"|`[^`]+`)', str(_legible(sentence)))
    return Markup().join(
        Markup("<code>%s</code>") % part[1:-1] if index % 2 and part[0] == "`" else part
        for index, part in enumerate(parts)
    )


def _worst(configs: Sequence[ConfigAudit]) -> list[tuple[Finding, ConfigAudit, RuleAudit | None]]:
    """List the findings with their rules, the worst first. A flood comes late, and is cut short."""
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
