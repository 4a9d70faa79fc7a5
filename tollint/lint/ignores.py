"""Ignore comments: `# tollint: ignore[check, ...] reason`."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tollint.findings import Finding
from tollint.rules.ruleset import RuleSet
from tollint.source import Source, Span
from tollint.syntax.comments import described_block, stands_alone

DIRECTIVE = re.compile(
    r"(?:#|//)\s*tollint\s*:\s*(?:ignore\b(?:\s*\[([^\]]*)\])?|disable|noqa)", re.IGNORECASE
)


class Ignore(NamedTuple):
    """One ignore comment, with the checks that it names and the part of the file that it covers."""

    comment: Span
    directive: Span
    """From the comment's mark to the `]`."""
    checks: tuple[str, ...]
    scope: Span

    def silences(self, finding: Finding) -> bool:
        """Tell whether this comment covers a finding.

        A comment on the winner covers a shadowed entry too, since that may be generated and unable to keep
        one.
        """
        others = finding.related if finding.check == "shadowed-rule" else ()
        return finding.check in self.checks and any(
            self.scope.holds(span) for span in [finding.span, *(related.span for related in others)]
        )


def find_ignores(rules: RuleSet) -> Iterator[Ignore]:
    """Yield a file's ignore comments. Each covers the filters beside it, or else its entry."""
    source = rules.source
    directives = []
    for comment in rules.comments:
        directive = DIRECTIVE.search(source.text, *comment)
        if directive:
            directives.append((comment, directive))
    if not directives:
        return
    by_line: dict[int, list[Span]] = {}
    for entry in rules.entries:
        for _, span in entry.filters:
            by_line.setdefault(source.position(span.end).line, []).append(span)
    for comment, directive in directives:
        checks = tuple(re.findall(r"[^\s,]+", directive[1] or ""))
        scope = _filters_beside(source, comment, by_line) or described_block(source, rules.blocks, comment)
        yield Ignore(comment, Span(*directive.span()), checks, scope or comment)


def _filters_beside(source: Source, comment: Span, by_line: dict[int, list[Span]]) -> Span | None:
    """Return the span of the filters on a comment's line, if their array has more lines than that."""
    line = source.position(comment.start).line
    if stands_alone(source, comment) or line not in by_line:
        return None
    span = Span(min(by_line[line]).start, max(by_line[line]).end)
    opens = "[" in source.text[source.line_span(line).start : span.start]
    closes = "]" in source.text[span.end : comment.start]
    return None if opens and closes else span
