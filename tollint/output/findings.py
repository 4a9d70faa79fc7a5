"""Prints a report of findings, for `check` and the hook: as text with excerpts, as lines, or as JSON."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

from tollint.findings import SEVERITIES, Finding
from tollint.output import console
from tollint.output.json_writer import Json, dump, inert_json, present
from tollint.output.page import Page, Styled, visible
from tollint.project.checking import Report
from tollint.source import Source, Span
from tollint.wording import command_line, count, listed


def show_report(
    report: Report, form: str, *, verbose: bool, with_notes: bool, root: Path | None = None
) -> None:
    console.remark(report.remarks)
    if form == "json":
        console.emit(dump(_report_fields(report)))
    elif form == "concise":
        console.emit_lines(concise(report, with_notes=verbose or with_notes))
    elif form == "text":
        add_report(page := console.page(), report, verbose=verbose, with_notes=with_notes)
        console.show(page)
    else:
        _show_to_site(report, form, root, with_notes=verbose or with_notes)


def _show_to_site(report: Report, form: str, root: Path | None, *, with_notes: bool) -> None:
    import json

    from tollint.lint.fingerprints import place
    from tollint.output import ci_formats

    placed = list(place(report.findings, root))
    if form == "github":
        console.emit(ci_formats.annotations(placed, with_notes=with_notes))
        add_summary(page := console.page(), report, notes_listed=with_notes)
        console.show(page)
    else:
        document = ci_formats.log(report, placed) if form == "sarif" else ci_formats.issues(placed)
        console.emit([inert_json(json.dumps(document, indent=2)), "\n"])


_MOST_PER_CHECK = 25


def add_report(page: Page, report: Report, *, verbose: bool, with_notes: bool = False) -> None:
    """Notes are only counted, and a flood from one check is cut, unless `verbose`."""
    seen: Counter[str] = Counter()
    excerpts: dict[object, list[Finding]] = defaultdict(list)
    for index, finding in enumerate(report.findings):
        if verbose or with_notes or finding.severity != "note":
            seen[finding.check] += 1
            if verbose or seen[finding.check] <= _MOST_PER_CHECK:
                is_shared = finding.plural and finding.block
                excerpts[(finding.path, finding.block, finding.plural) if is_shared else index].append(
                    finding
                )
    for findings in excerpts.values():
        add_findings(page, findings)
        page.gap()
    for check, number in seen.items():
        if number > _MOST_PER_CHECK and not verbose:
            page.line(f"{number - _MOST_PER_CHECK:,} more of {check} are not shown; --verbose lists them.")
    add_summary(page, report, notes_listed=verbose or with_notes)


def concise(report: Report, *, with_notes: bool) -> Iterator[str]:
    """Yield one line for each finding, in the form that editors read."""
    for finding in report.findings:
        if with_notes or finding.severity != "note":
            line, column = finding.position
            yield f"{finding.path}:{line}:{column}: {finding.check} {finding.sentence}"


def add_summary(page: Page, report: Report, *, notes_listed: bool) -> None:
    totals = Counter(finding.severity for finding in report.findings)
    new = "new " if report.old_findings or report.is_partial else ""
    found = listed(count(totals[severity], new + severity) for severity in SEVERITIES if totals[severity])
    files = count(len(report.files), "file")
    hint = " --verbose lists notes." if totals["note"] and not notes_listed else ""
    if totals["error"] or totals["warning"]:
        page.line((f"Found {found} in {files}.", "bold"), hint)
    else:
        page.line((f"No {new}problems in {files}{f', and {found}' if found else ''}.", "good"), hint)
    if report.old_findings and not report.is_partial:
        page.line(f"{count(report.old_findings, 'older finding')} not shown.")
    if fixable := _fixable(report):
        page.line(fixable)
    if report.left_out:
        which = (
            ""
            if len(report.without_names) == len(report.files)
            else f" for {listed(report.without_names, most=2)}"
        )
        page.line(f"No test names{which}, so these checks did not run: {', '.join(report.left_out)}.")
        page.line("Give --tests FILE, --bundles DIR or --sources DIR, or run `tollint init`.")


def _fixable(report: Report) -> str:
    fixes = Counter(finding.fix.safe for finding in report.findings if finding.fix)
    ways = [(fixes[True], ["--fix"]), (fixes[False], ["--fix", "--unsafe-fixes"])]
    offers = [
        f"{number:,} with {command_line('tollint', 'check', *flags, *report.flags, paths=report.paths)}"
        for number, flags in ways
        if number
    ]
    return f"Fixable: {listed(offers)}." if offers else ""


_WIDEST = 120


def add_findings(page: Page, findings: Sequence[Finding]) -> None:
    """Add one excerpt. Several findings in it must say the same of different filters of one entry."""
    first = findings[0]
    if len(findings) == 1:
        marks = [(first.span, "^", ""), *((span, "-", message) for span, message in first.related)]
        _add_excerpt(page, first, sorted(marks))
        return
    usual = next((finding.remedy for finding in findings if not finding.suggestions), "")
    marks = [(one.span, "^", "" if one.remedy == usual else one.remedy) for one in findings]
    remedy = f"for the others, {usual}" if usual and any(text for _, _, text in marks) else usual
    message = f"{len(findings):,} filters of this entry {first.plural}"
    _add_excerpt(page, first._replace(message=message, remedy=remedy), marks)


def _add_excerpt(page: Page, finding: Finding, marks: Sequence[tuple[Span, str, str]]) -> None:
    source, (line, column) = finding.source, finding.position
    width = len(str(source.position(marks[-1][0].start).line + 1))
    page.line((f"{finding.severity}[{finding.check}]", finding.severity), (f": {finding.message}", "bold"))
    page.line((f"{'':{width}}--> ", "frame"), f"{source.path}:{line}:{column}")

    def row(number: int | str, *parts: Styled) -> None:
        page.line((f"{number:>{width}} |", "frame"), " ", *parts)

    row("")
    last = 0
    cuts = [(source.position(span.start).line, _cut(source, span), mark, text) for span, mark, text in marks]
    for (number, shown), group in groupby(cuts, lambda cut: (cut[0], "".join(cut[1]))):
        if last and number > last + 1:
            page.line(("...", "frame"))
        row(last := number, shown)
        underlines: list[tuple[str, str]] = []
        for _, (before, marked, _), mark, message in group:
            # A mark without words leaves room for the next one on its row.
            has_room = mark == "^" and underlines and underlines[-1][0].endswith("^")
            start = (underlines.pop()[0] if has_room else "").ljust(len(before))
            underline = f"{start}{mark * max(1, len(marked))} {message}".rstrip()
            underlines.append((underline, finding.severity if mark == "^" else "frame"))
        for underline, style in underlines:
            row("", underline[: len(underline) - len(underline.lstrip())], (underline.lstrip(), style))
        if shown.lstrip().startswith("[[") and (filters := _filters_below(source, number)):
            row(last := number + 1, filters)  # a header alone says little
    if finding.remedy:
        page.line((f"{'':{width}} = ", "frame"), ("help: ", "bold"), finding.remedy)


def _cut(source: Source, span: Span) -> tuple[str, str, str]:
    """Divide a span's first line into before, within and after. A long line is cut around the span."""
    line, column = source.position(span.start)
    text, start = source.line_text(line), column - 1
    end = start + min(span.end - span.start, _WIDEST)
    before, marked, after = text[:start], text[start:end], text[end:]
    room = max(20, _WIDEST - len(marked))
    if len(before) + len(after) > room:
        before = before if len(before) <= room // 2 else "..." + before[-room // 2 :]
        after = after if len(after) <= room // 2 else after[: room // 2] + "..."
    return _shown(before), _shown(marked), _shown(after)


def _filters_below(source: Source, line: int) -> str:
    text = source.line_text(line + 1)
    if not text.lstrip().startswith("filters") or "]" not in text:
        return ""
    return _shown(text if len(text) <= _WIDEST else text[:_WIDEST] + "...")


def _shown(text: str) -> str:
    return visible(text.replace("\t", "    "))


def _report_fields(report: Report) -> Json:
    return {
        "findings": [_finding_fields(item) for item in report.findings],
        "files": list(report.files),
        "without_names": list(report.without_names),
        "left_out": list(report.left_out),
        "old_findings": report.old_findings,
        "remarks": list(report.remarks),
    }


def _finding_fields(item: Finding) -> Json:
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
