"""Shows a finding in its file's text, as compilers do."""

from collections.abc import Sequence
from itertools import groupby

from tollint.findings import Finding
from tollint.output.page import Page, Styled, visible
from tollint.source import Source, Span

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
