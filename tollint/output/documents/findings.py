"""The JSON of `check` and `checks`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from tollint.findings import Finding
from tollint.output.json_writer import Json, present

if TYPE_CHECKING:
    from tollint.lint.context import Check
    from tollint.project.checking import Report


def check(report: "Report") -> Json:
    return {
        "findings": [_finding(item) for item in report.findings],
        "files": list(report.files),
        "without_names": list(report.without_names),
        "left_out": list(report.left_out),
        "old_findings": report.old_findings,
        "remarks": list(report.remarks),
    }


def checks(some: "Iterable[Check]") -> Json:
    fields = ("name", "severity", "summary", "explanation", "names")
    return {"checks": [{field: getattr(check, field).strip() for field in fields} for check in some]}


def _finding(item: Finding) -> Json:
    end = item.source.position(item.span.end)
    related = [
        {"path": item.path, **item.source.position(span.start)._asdict(), "message": message}
        for span, message in item.related
    ]
    return {
        "check": item.check,
        "severity": item.severity,
        "path": item.path,
        **item.position._asdict(),
        "end_line": end.line,
        "end_column": end.column,
        "message": item.sentence,
        **({} if item.filter is None else {"filter": item.filter}),
        "suggestions": item.suggestions,
        "related": related,
        **({} if item.proved is None else {"proved": item.proved}),
        **present(fix=item.fix and {"title": item.fix.title, "safe": item.fix.safe}),
    }
