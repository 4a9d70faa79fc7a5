"""Prints a report of findings, for `check` and the hook: as text with excerpts, as lines, or as JSON."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from tollint.findings import SEVERITIES, Finding
from tollint.output import console
from tollint.output.json_writer import Json, dump, inert_json
from tollint.output.page import Page, Styled, visible
from tollint.project.checking import Report
from tollint.source import Source, Span
from tollint.wording import command_line, count, listed


def show_report(
    report: Report, form: str, *, verbose: bool, with_notes: bool, root: Path | None = None
) -> None:
    """Print a report in the format `form`. CI formats give paths from `root`."""
    console.remark(report.remarks)
    if form == "json":
        console.emit(dump(_report_fields(report)))
    elif form == "concise":
        console.emit_lines(_concise_lines(report, with_notes=verbose or with_notes))
    elif form == "text":
        page = console.page()
        _add_report(page, report, verbose=verbose, with_notes=with_notes)
        console.show(page)
    else:
        _show_to_site(report, form, root, with_notes=verbose or with_notes)


def _show_to_site(report: Report, form: str, root: Path | None, *, with_notes: bool) -> None:
    """Print a report in the format of a CI site: `github`, `sarif` or `gitlab`."""
    from tollint.lint.fingerprints import place
    from tollint.output import ci_formats

    placed = list(place(report.findings, root))
    if form == "github":
        console.emit(ci_formats.github_annotations(placed, with_notes=with_notes))
        page = console.page()
        _add_summary(page, report, notes_listed=with_notes)
        console.show(page)
    else:
        document = (
            ci_formats.sarif_log(report, placed) if form == "sarif" else ci_formats.gitlab_issues(placed)
        )
        console.emit([inert_json(json.dumps(document, indent=2)), "\n"])


_MOST_PER_CHECK = 25


def _add_report(page: Page, report: Report, *, verbose: bool, with_notes: bool = False) -> None:
    """Add an excerpt for each finding, and the summary.

    Notes are only counted, and a flood from one check is cut, unless `verbose`.
    """
    seen: Counter[str] = Counter()
    excerpts: dict[object, list[Finding]] = defaultdict(list)
    for index, finding in enumerate(report.findings):
        if finding.severity == "note" and not (verbose or with_notes):
            continue
        seen[finding.check] += 1
        if seen[finding.check] > _MOST_PER_CHECK and not verbose:
            continue
        if finding.plural and finding.block:  # such findings in one entry share an excerpt
            excerpts[finding.path, finding.block, finding.plural].append(finding)
        else:
            excerpts[index].append(finding)
    for findings in excerpts.values():
        _add_findings(page, findings)
        page.gap()
    for check, number in seen.items():
        if number > _MOST_PER_CHECK and not verbose:
            page.line(f"{number - _MOST_PER_CHECK:,} more of {check} are not shown; --verbose lists them.")
    _add_summary(page, report, notes_listed=verbose or with_notes)


def _concise_lines(report: Report, *, with_notes: bool) -> Iterator[str]:
    """Yield one line for each finding, in the form that editors read."""
    for finding in report.findings:
        if with_notes or finding.severity != "note":
            line, column = finding.position
            yield f"{finding.path}:{line}:{column}: {finding.check} {finding.sentence}"


def _add_summary(page: Page, report: Report, *, notes_listed: bool) -> None:
    """Add the last lines of a report: the totals, what --fix can mend, and the checks that did not run."""
    totals = Counter(finding.severity for finding in report.findings)
    new = "new " if report.old_findings or report.is_partial else ""
    found = listed(count(totals[severity], new + severity) for severity in SEVERITIES if totals[severity])
    files = count(len(report.files), "file")
    hint = " --verbose lists notes." if totals["note"] and not notes_listed else ""
    if totals["error"] or totals["warning"]:
        page.line((f"Found {found} in {files}.", "bold"), hint)
    elif found:
        page.line((f"No {new}problems in {files}, and {found}.", "good"), hint)
    else:
        page.line((f"No {new}problems in {files}.", "good"))
    if report.old_findings and not report.is_partial:
        page.line(f"{count(report.old_findings, 'older finding')} not shown.")
    fixable = _fixable(report)
    if fixable:
        page.line(fixable)
    if report.left_out:
        which = ""
        if len(report.without_names) != len(report.files):
            which = f" for {listed(report.without_names, most=2)}"
        page.line(f"No test names{which}, so these checks did not run: {', '.join(report.left_out)}.")
        page.line("Give --tests FILE, --bundles DIR or --sources DIR, or run `tollint init`.")


def _fixable(report: Report) -> str:
    """Say how many findings each form of --fix would mend, or return an empty string if none."""
    fixes = Counter(finding.fix.safe for finding in report.findings if finding.fix)
    offers = []
    for is_safe, flags in ((True, ["--fix"]), (False, ["--fix", "--unsafe-fixes"])):
        if fixes[is_safe]:
            command = command_line("tollint", "check", *flags, *report.flags, paths=report.paths)
            offers.append(f"{fixes[is_safe]:,} with {command}")
    return f"Fixable: {listed(offers)}." if offers else ""


_WIDEST = 120


class _Mark(NamedTuple):
    """A span to underline in an excerpt, with the words to put beside it."""

    span: Span
    sign: str
    """`^` for the finding's own span, and `-` for a related one."""
    message: str


def _add_findings(page: Page, findings: Sequence[Finding]) -> None:
    """Add one excerpt. Several findings in it must say the same of different filters of one entry."""
    first = findings[0]
    if len(findings) == 1:
        marks = [_Mark(first.span, "^", "")]
        marks += [_Mark(span, "-", message) for span, message in first.related]
        _add_excerpt(page, first, sorted(marks))
        return
    usual = next((finding.remedy for finding in findings if not finding.suggestions), "")
    marks = []
    for finding in findings:
        own_remedy = "" if finding.remedy == usual else finding.remedy
        marks.append(_Mark(finding.span, "^", own_remedy))
    remedy = usual
    if usual and any(mark.message for mark in marks):
        remedy = f"for the others, {usual}"
    message = f"{len(findings):,} filters of this entry {first.plural}"
    _add_excerpt(page, first._replace(message=message, remedy=remedy), marks)


def _add_excerpt(page: Page, finding: Finding, marks: Sequence[_Mark]) -> None:
    """Show a finding as compilers do: its message, its lines with the marks below them, and its remedy."""
    source = finding.source
    line, column = finding.position
    width = len(str(source.position(marks[-1].span.start).line + 1))
    page.line((f"{finding.severity}[{finding.check}]", finding.severity), (f": {finding.message}", "bold"))
    page.line((f"{'':{width}}--> ", "frame"), f"{source.path}:{line}:{column}")

    def row(number: int | str, *parts: Styled) -> None:
        page.line((f"{number:>{width}} |", "frame"), " ", *parts)

    def marked_line(mark: _Mark) -> tuple[int, str]:
        return source.position(mark.span.start).line, "".join(_cut(source, mark.span))

    row("")
    last = 0
    for (number, text), on_line in groupby(marks, marked_line):
        if last and number > last + 1:
            page.line(("...", "frame"))
        row(number, text)
        last = number
        for underline, style in _underlines(finding, on_line):
            signs = underline.lstrip()
            row("", underline.removesuffix(signs), (signs, style))
        if text.lstrip().startswith("[["):  # a header alone says little
            filters = _filters_below(source, number)
            if filters:
                last = number + 1
                row(last, filters)
    if finding.remedy:
        page.line((f"{'':{width}} = ", "frame"), ("help: ", "bold"), finding.remedy)


def _underlines(finding: Finding, marks: Iterable[_Mark]) -> list[tuple[str, str]]:
    """Return the rows that go below one line of an excerpt, each with its style."""
    rows: list[tuple[str, str]] = []
    for span, sign, message in marks:
        before, marked, _ = _cut(finding.source, span)
        start = ""
        if sign == "^" and rows and rows[-1][0].endswith("^"):
            start, _ = rows.pop()  # a mark without words leaves room for the next one on its row
        underline = f"{start.ljust(len(before))}{sign * max(1, len(marked))} {message}".rstrip()
        rows.append((underline, finding.severity if sign == "^" else "frame"))
    return rows


def _cut(source: Source, span: Span) -> tuple[str, str, str]:
    """Divide a span's first line into before, within and after. A long line is cut around the span."""
    line, column = source.position(span.start)
    text = source.line_text(line)
    start = column - 1
    end = start + min(span.end - span.start, _WIDEST)
    before, marked, after = text[:start], text[start:end], text[end:]
    room = max(20, _WIDEST - len(marked))
    if len(before) + len(after) > room:
        if len(before) > room // 2:
            before = "..." + before[-room // 2 :]
        if len(after) > room // 2:
            after = after[: room // 2] + "..."
    return _printable(before), _printable(marked), _printable(after)


def _filters_below(source: Source, line: int) -> str:
    """Return the next line if it holds an entry's whole list of filters, or else an empty string."""
    text = source.line_text(line + 1)
    if not text.lstrip().startswith("filters") or "]" not in text:
        return ""
    return _printable(text if len(text) <= _WIDEST else text[:_WIDEST] + "...")


def _printable(text: str) -> str:
    """Return a file's text with tabs as spaces, and control characters spelled out."""
    return visible(text.replace("\t", "    "))


def _report_fields(report: Report) -> Json:
    """Return the JSON fields of a report."""
    return {
        "findings": [_finding_fields(finding) for finding in report.findings],
        "files": list(report.files),
        "without_names": list(report.without_names),
        "left_out": list(report.left_out),
        "old_findings": report.old_findings,
        "remarks": list(report.remarks),
    }


def _finding_fields(finding: Finding) -> Json:
    """Return the JSON fields of one finding."""
    end = finding.source.position(finding.span.end)
    fields: Json = {
        "check": finding.check,
        "severity": finding.severity,
        "path": finding.path,
        **finding.position._asdict(),
        "end_line": end.line,
        "end_column": end.column,
        "message": finding.sentence,
    }
    if finding.filter is not None:
        fields["filter"] = finding.filter
    fields["suggestions"] = finding.suggestions
    fields["related"] = [
        {"path": finding.path, **finding.source.position(span.start)._asdict(), "message": message}
        for span, message in finding.related
    ]
    if finding.proved is not None:
        fields["proved"] = finding.proved
    if finding.fix:
        fields["fix"] = {"title": finding.fix.title, "safe": finding.fix.safe}
    return fields
