"""Fills the templates, and gives them words for figures."""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tollint import __version__
from tollint.audit.figures import Audit, FileFindings
from tollint.audit.html.plots import error_plot, history_plot
from tollint.audit.html.search import search_data
from tollint.audit.statistics import Standing
from tollint.findings import SEVERITIES, Finding
from tollint.grouping import group_by
from tollint.harness import arch_of
from tollint.output import phrases
from tollint.output.page import visible
from tollint.output.targets import briefly, describe
from tollint.rules.targets import Target
from tollint.wording import count, listed

_PACKAGE = "tollint.audit.html"
_ENGINE_SCRIPTS = ("query.js", "winners.js", "page.js")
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
        worst_first=_worst_first,
        worst_files_first=_worst_files_first,
        archs=_by_arch,
        places_by_arch=_places_by_arch,
        arguments_by_arch=_arguments_by_arch,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        standings=_STANDINGS,
        audit=audit,
        now=audit.now,
        error_plot=error_plot,
        history_plot=history_plot,
        briefly=briefly,
    )
    styles, scripts = ["style.css"], list(_ENGINE_SCRIPTS if audit.engines else ())
    if audit.history:
        styles.append("history.css")
        scripts.append("history.js")
    style, script = _joined(styles), _joined(scripts)
    return environment.get_template("page.html").render(
        sections=_sections(audit),
        search_data=search_data(audit),
        version=__version__,
        style=Markup(style),
        script=Markup(script),
        script_hash=Markup(base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()),
    )


def _joined(names: Sequence[str]) -> str:
    """Return the text of some style sheets or scripts, one after the other."""
    return "\n".join((files(_PACKAGE) / "templates" / name).read_text("utf-8") for name in names)


def _sections(audit: Audit) -> list[str]:
    """List the sections that have something to show. Each has a template, such as `rules.html`."""
    contents = {
        "history": audit.history,
        "engines": audit.engines,
        "coverage": audit.coverage,
        "rules": audit.configs,
        "findings": audit.checked,
    }
    return [name for name, content in contents.items() if content]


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


def _by_arch(targets: Iterable[Target]) -> dict[str, list[Target]]:
    """Group some targets by their archs, whatever the features of their devices."""
    return {arch_of(own[0].arch): own for own in group_by(targets, lambda target: arch_of(target.arch))}


def _places_by_arch(targets: Sequence[Target], considered: Sequence[Target]) -> dict[str, str]:
    """Name some targets for each of their archs alone, such as `gfx1100 on Windows`."""
    return {arch: describe(own, considered) for arch, own in _by_arch(targets).items()}


def _arguments_by_arch(targets: Sequence[Target], is_whole_arch: bool) -> dict[str, str]:
    """Return for each arch what follows `--arch` to ask `coverage` about it, or about one target of it."""
    found = {}
    for arch, (first, *_) in _by_arch(targets).items():
        found[arch] = arch if is_whole_arch else f"{first.arch} --platform {first.platform}"
    return found


def _worst_first(findings: Sequence[Finding]) -> list[Finding]:
    """List some findings with the worst first, and only the first few of each check."""
    shown = []
    totals: Counter[str] = Counter()
    for finding in findings:
        totals[finding.check] += 1
        if totals[finding.check] <= _MOST_PER_CHECK:
            shown.append(finding)
    return sorted(shown, key=lambda finding: (_gravity(finding), totals[finding.check], finding.check))


def _worst_files_first(files: Sequence[FileFindings]) -> list[FileFindings]:
    """List the files that have findings, starting with the one that has the worst."""
    faulty = [file for file in files if file.findings]
    return sorted(faulty, key=lambda file: min(map(_gravity, file.findings)))


def _gravity(finding: Finding) -> tuple[int, int]:
    """Return a key that sorts the worst finding first."""
    place = _GRAVEST.index(finding.check) if finding.check in _GRAVEST else len(_GRAVEST)
    return SEVERITIES.index(finding.severity), place
