"""Shows a finding in its file's text, as compilers do."""

from tollint.findings import Finding
from tollint.output.text.page import Page, visible
from tollint.source import Source, Span

_WIDEST = 120


def add_finding(page: Page, finding: Finding) -> None:
    source, (line, column) = finding.source, finding.position
    marks = sorted([(finding.span, "^", ""), *((span, "-", message) for span, message in finding.related)])
    width = len(str(source.position(marks[-1][0].start).line + 1))
    page.line((f"{finding.severity}[{finding.check}]", finding.severity), (f": {finding.message}", "bold"))
    page.line((f"{'':{width}}--> ", "frame"), f"{source.path}:{line}:{column}")

    def row(number: int | str, *parts: str | tuple[str, str]) -> None:
        page.line((f"{number:>{width}} |", "frame"), " ", *parts)

    row("")
    last, last_text = 0, ""
    for span, mark, message in marks:
        number = source.position(span.start).line
        before, marked, after = _cut(source, span)
        if last and number > last + 1:
            page.line(("...", "frame"))
        if (number, before + marked + after) != (last, last_text):
            row(number, before + marked + after)
        row(
            "",
            " " * len(before),
            (f"{mark * max(1, len(marked))} {message}", finding.severity if mark == "^" else "frame"),
        )
        last, last_text = number, before + marked + after
        if marked.startswith("[[") and (
            filters := _filters_below(source, number)
        ):  # a header alone says little
            row(last := number + 1, filters)
    if finding.remedy:
        page.line((f"{'':{width}} = ", "frame"), ("help: ", "bold"), finding.remedy)


def _cut(source: Source, span: Span) -> tuple[str, str, str]:
    """The span's first line: before, within and after the span. A long line is cut around it."""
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
