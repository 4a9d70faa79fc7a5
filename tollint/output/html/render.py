"""Fills the templates, and gives them words for figures."""

import base64
import hashlib
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tollint import __version__
from tollint.audit.statistics import Standing
from tollint.commands.report import Audit
from tollint.findings import SEVERITIES, Finding
from tollint.output import phrases
from tollint.output.html.plots import error_plot, history_plot
from tollint.output.text.page import visible
from tollint.wording import count, listed

_PACKAGE = "tollint.output.html"
_MOST_PER_CHECK = 50

_STANDINGS: dict[Standing, str] = {
    "default": "at the default",
    "tightened": "tightened",
    "undecided": "undecided",
    "validator": "with another validator",
    "overridden": "overridden, default unknown",
    "mixed": "partly loosened",
    "loosened": "loosened",
    "partly-skipped": "skipped on some targets",
    "skipped": "skipped on every target",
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
        worst=_worst,
    )
    environment.globals.update(
        standings=_STANDINGS, now=audit.now, error_plot=error_plot, history_plot=history_plot
    )
    style, script = (
        (files(_PACKAGE) / "templates" / name).read_text("utf-8") for name in ("style.css", "script.js")
    )
    return environment.get_template("page.html").render(
        audit=audit,
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _legible(value: object) -> object:
    """Escaping leaves the characters that reorder or hide text, so those are spelled out."""
    if not isinstance(value, str) or isinstance(value, Markup):
        return value
    return "\n".join(map(visible, value.replace("\t", "    ").split("\n")))


def _percent(part: int, whole: int) -> str:
    """Never 0% for some, or 100% for not all."""
    if part in (0, whole):
        return "100%" if part else "0%"
    share = 100 * part / whole
    return "<0.1%" if share < 0.1 else ">99.9%" if share > 99.9 else f"{share:.1f}%"


def _factor(factor: float) -> str:
    return phrases.times(factor).replace(" times", "\N{MULTIPLICATION SIGN}")


def _age(then: datetime, now: datetime) -> str:
    days = max(0, (now - then).days)
    if days < 60:
        return count(days, "day")
    return count(int(days / 30.44), "month") if days < 731 else count(int(days / 365.25), "year")


def _tally(findings: Sequence[Finding]) -> str:
    totals = Counter(finding.severity for finding in findings)
    return listed(count(totals[severity], severity) for severity in SEVERITIES if totals[severity]) or "none"


def _worst(findings: Sequence[Finding]) -> list[Finding]:
    """The most severe first, with a flood from one check cut short."""
    seen: Counter[str] = Counter()
    kept = []
    for finding in sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity)):
        seen[finding.check] += 1
        if seen[finding.check] <= _MOST_PER_CHECK:
            kept.append(finding)
    return kept
