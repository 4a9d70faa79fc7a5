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
from tollint.output.page import inert, visible
from tollint.project.checking import Report
from tollint.source import Span
from tollint.wording import listed

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_SHOWN_PER_LEVEL = 10


def annotations(placed: Sequence[Placed], *, with_notes: bool) -> Iterator[str]:
    listed = [item for item in placed if with_notes or item.finding.severity != "note"]
    yield from map(_annotation, listed)
    if max(Counter(item.finding.severity for item in listed).values(), default=0) > _SHOWN_PER_LEVEL:
        yield f"GitHub annotates only {_SHOWN_PER_LEVEL} findings of each level. This log has them all.\n"


def _annotation(item: Placed) -> str:
    finding, path, _ = item
    start, end = finding.position, finding.source.position(finding.span.end)
    properties = {"title": f"tollint {finding.check}", "file": path, "line": start.line, "endLine": end.line}
    if start.line == end.line:  # columns are refused on an annotation of several lines
        properties |= {"col": start.column, "endColumn": end.column}
    # The log shows the message alone, so that repeats the place.
    lines = [
        f"{path}:{start.line}:{start.column}: {finding.sentence} [{finding.check}]",
        *(f"line {finding.source.position(span.start).line}: {text}" for span, text in finding.related),
    ]
    fields = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{_COMMANDS[finding.severity]} {fields}::{'%0A'.join(map(_data, lines))}\n"


def _data(text: str) -> str:
    return inert(visible(text)).replace("%", "%25")


def _property(text: str) -> str:
    """A line end is escaped and not spelled out, so that the path still names its file."""
    escapes = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}
    return inert(visible(text.translate(escapes)))


_SEVERITIES = {"error": "major", "warning": "minor", "note": "info"}


def issues(placed: Sequence[Placed]) -> list[Json]:
    return [_issue(item) for item in placed]


def _issue(item: Placed) -> Json:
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


def log(report: Report, placed: Sequence[Placed]) -> Json:
    remarks = list(report.remarks)
    if report.left_out:
        remarks.append(
            f"No test names for {listed(report.without_names)}, "
            f"so these did not run: {', '.join(report.left_out)}."
        )
    notifications = [{"level": "note", "message": {"text": _plain(remark)}} for remark in remarks]
    rules = [_rule(check) for check in CHECKS.values()]
    run = {
        "tool": {"driver": {"name": "tollint", "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "columnKind": "unicodeCodePoints",
        "results": [_result(item) for item in placed],
    }
    return {"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}


def _rule(check: Check) -> Json:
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


def _result(item: Placed) -> Json:
    finding = item.finding
    related = list(enumerate(finding.related, start=1))
    # Code scanning shows a related location only where the message links to it.
    links = [f"[line {finding.source.position(span.start).line}]({key})" for key, (span, _) in related]
    return {
        "ruleId": finding.check,
        "level": finding.severity,
        "message": {"text": _plain(finding.sentence) + (f" (see {listed(links)})" if links else "")},
        "locations": [_location(item, finding.span)],
        "relatedLocations": [
            {"id": key, **_location(item, span), "message": {"text": _plain(text)}}
            for key, (span, text) in related
        ],
        # Code scanning reads no other key than this one.
        "partialFingerprints": {"primaryLocationLineHash": item.fingerprint},
    }


def _location(item: Placed, span: Span) -> Json:
    path = Path(item.path)
    uri = path.as_uri() if path.is_absolute() else quote(item.path, errors="surrogateescape")
    start, end = map(item.finding.source.position, span)
    region = {"startLine": start.line, "startColumn": start.column, "endLine": end.line}
    return {
        "physicalLocation": {"artifactLocation": {"uri": uri}, "region": region | {"endColumn": end.column}}
    }


def _plain(text: str) -> str:
    """In a message, `[text](1)` would be a link."""
    return _braced(re.sub(r"[\\\[\]]", r"\\\g<0>", visible(text)))


def _braced(text: str) -> str:
    """In a message, `{0}` would be a placeholder."""
    return text.replace("{", "{{").replace("}", "}}")
