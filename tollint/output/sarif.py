"""`check` as SARIF 2.1.0, with all that GitHub's code scanning requires."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from tollint import __version__
from tollint.checks import CHECKS
from tollint.lint.context import Check
from tollint.lint.fingerprints import Placed
from tollint.output.documents import Json
from tollint.output.page import visible
from tollint.project.checking import Report
from tollint.source import Span
from tollint.wording import listed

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
