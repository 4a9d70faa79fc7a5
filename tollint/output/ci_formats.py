"""Findings in the formats that CI sites read: GitHub's annotations, GitLab's code quality, and SARIF."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from tollint import __version__
from tollint.checks import CHECKS
from tollint.lint.context import Check
from tollint.lint.fingerprints import Placed
from tollint.output.json_writer import Json
from tollint.output.page import visible
from tollint.output.workflow_commands import Level, annotation, overflow
from tollint.project.checking import Report
from tollint.source import Span
from tollint.wording import listed

_LEVELS: dict[str, Level] = {"error": "error", "warning": "warning", "note": "notice"}


def github_annotations(placed: Sequence[Placed], *, with_notes: bool) -> Iterator[str]:
    """Yield GitHub Actions' workflow commands, which put each finding beside its line."""
    shown = [item for item in placed if with_notes or item.finding.severity != "note"]
    yield from map(_annotation, shown)
    yield from overflow(Counter(item.finding.severity for item in shown), "findings")


def _annotation(item: Placed) -> str:
    """Return the workflow command for one finding."""
    finding, path, _ = item
    start = finding.position
    end = finding.source.position(finding.span.end)
    properties = {"title": f"tollint {finding.check}", "file": path, "line": start.line, "endLine": end.line}
    if start.line == end.line:  # columns are refused on an annotation of several lines
        properties |= {"col": start.column, "endColumn": end.column}
    # The log shows the message alone, so that repeats the place.
    lines = [
        f"{path}:{start.line}:{start.column}: {finding.sentence} [{finding.check}]",
        *(f"line {finding.source.position(span.start).line}: {text}" for span, text in finding.related),
    ]
    return annotation(_LEVELS[finding.severity], properties, lines)


_SEVERITIES = {"error": "major", "warning": "minor", "note": "info"}


def gitlab_issues(placed: Sequence[Placed]) -> list[Json]:
    """Return the findings as a GitLab code quality report."""
    return [_gitlab_issue(item) for item in placed]


def _gitlab_issue(item: Placed) -> Json:
    finding, path, fingerprint = item
    # GitLab reads no field for further locations, so they go into the description.
    related = [
        f" (line {finding.source.position(span.start).line}: {text})" for span, text in finding.related
    ]
    return {
        "description": visible(finding.sentence + "".join(related)),
        "check_name": finding.check,
        "fingerprint": fingerprint,
        "severity": _SEVERITIES[finding.severity],
        "location": {"path": path, "lines": {"begin": finding.position.line}},
    }


_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
_LONGEST_DESCRIPTION = 1024


def sarif_log(report: Report, placed: Sequence[Placed]) -> Json:
    """Return a report as SARIF 2.1.0, with all that GitHub's code scanning requires."""
    remarks = list(report.remarks)
    if report.left_out:
        remarks.append(
            f"No test names for {listed(report.without_names)}, "
            f"so these did not run: {', '.join(report.left_out)}."
        )
    notifications = [{"level": "note", "message": {"text": _sarif_text(remark)}} for remark in remarks]
    rules = [_sarif_rule(check) for check in CHECKS.values()]
    run = {
        "tool": {"driver": {"name": "tollint", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_sarif_result(item) for item in placed],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _sarif_rule(check: Check) -> Json:
    """Return SARIF's description of one check."""
    explanation = check.explanation.strip()
    opening = " ".join(explanation.partition("\n\n")[0].split())
    return {
        "id": check.name,
        "name": check.name.title().replace("-", ""),
        "shortDescription": {"text": _braced(check.summary)},
        "fullDescription": {"text": _braced(f"{check.summary} {opening}")[:_LONGEST_DESCRIPTION]},
        "help": {"text": _braced(explanation), "markdown": _braced(explanation)},
        "defaultConfiguration": {"level": check.severity},
    }


def _sarif_result(item: Placed) -> Json:
    """Return SARIF's result for one finding."""
    finding = item.finding
    related = list(enumerate(finding.related, start=1))
    # Code scanning shows a related location only where the message links to it.
    links = [f"[line {finding.source.position(span.start).line}]({key})" for key, (span, _) in related]
    message = _sarif_text(finding.sentence)
    if links:
        message += f" (see {listed(links)})"
    return {
        "ruleId": finding.check,
        "level": finding.severity,
        "message": {"text": message},
        "locations": [_sarif_location(item, finding.span)],
        "relatedLocations": [
            {"id": key, **_sarif_location(item, span), "message": {"text": _sarif_text(text)}}
            for key, (span, text) in related
        ],
        # Code scanning reads no other key than this one.
        "partialFingerprints": {"primaryLocationLineHash": item.fingerprint},
    }


def _sarif_location(item: Placed, span: Span) -> Json:
    """Return SARIF's location of a span in the finding's file."""
    path = Path(item.path)
    uri = path.as_uri() if path.is_absolute() else quote(item.path, errors="surrogateescape")
    start, end = map(item.finding.source.position, span)
    region = {"startLine": start.line, "startColumn": start.column, "endLine": end.line}
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region | {"endColumn": end.column}}
    }


def _sarif_text(text: str) -> str:
    """Escape text for a SARIF message, in which `[text](1)` would be a link."""
    return _braced(re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text)))


def _braced(text: str) -> str:
    """Double the braces in text, since `{0}` in a SARIF message would be a placeholder."""
    return text.replace("{", "{{").replace("}", "}}")
