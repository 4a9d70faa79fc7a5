"""`check` as a GitLab code quality report."""

from collections.abc import Sequence

from tollint.lint.fingerprints import Placed
from tollint.output.documents import Json
from tollint.output.page import visible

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
