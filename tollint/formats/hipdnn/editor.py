"""Edits a config's rules, so that every byte that an edit does not need stays."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, takewhile

from tollint.formats.hipdnn.keys import OVERRIDES, RULE_TABLES
from tollint.rules.model import Rule, Tolerance, Written
from tollint.source import Edit, Source, Span
from tollint.syntax import toml
from tollint.syntax.comments import is_preface
from tollint.syntax.edits import remove_item, toml_comment, toml_strings
from tollint.wording import number

_WIDTH = 100
_BLANK_LINE = re.compile(r"[ \t\r]*\n")
_PARKED_CODE = re.compile(r"""\s*#+\s*(?:\[\[|\w+\s*=\s*[\["'\d]|["'].*["'],?\s*$|\]\s*$)""")
"""A line of TOML that someone has commented out."""


class Editor:
    """Collects edits to a config, which all refer to its original text. `text` returns the result."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._document = document = toml.parse(source)
        self._paths = {
            document.place((table, index)).value: (table, index)
            for table in RULE_TABLES
            for index, _ in document.entries(table)
        }
        self._headers = {path: header for header, path in self._paths.items()}
        self._blocks = _outermost(document.layout.blocks)
        self._newline = "\r\n" if "\r\n" in source.text else "\n"
        self._replacements: dict[Span, str] = {}
        self._removed_items: list[Span] = []
        self._removed_entries: set[Span] = set()

    def text(self) -> str:
        """Return the text with all the edits."""
        edits = list(self._entry_removals())
        inner: dict[Span, dict[Span, str | None]] = defaultdict(dict)
        for item in self._removed_items:
            inner[self._lines_around(item)][item] = None
        for span, text in self._replacements.items():
            lines = self._lines_around(span)
            if lines in inner and lines.start < span.start < lines.end:
                inner[lines][span] = text
            else:
                edits.append(Edit(span, text))
        edits += (Edit(lines, self._edited_block(lines, own)) for lines, own in inner.items())
        return self._source.edited(edits)

    def replace_item(self, item: Written, texts: Sequence[str]) -> None:
        """Put other strings, or none, in the place of an array's item."""
        if texts:
            self._put(item.span, toml_strings(texts))
        else:
            self._removed_items.append(item.span)

    def set_tolerance(self, rule: Rule, old: Tolerance, new: Tolerance) -> None:
        """Rewrite those of an override's values that differ."""
        for key, before, after in zip(Tolerance._fields, old, new, strict=True):
            if before != after:
                self._set(rule, key, number(after))

    def set_strings(self, rule: Rule, key: str, texts: Sequence[str]) -> None:
        """Give one of a rule's keys an array of strings."""
        self._set(rule, key, f"[{toml_strings(texts)}]")

    def remove(self, rule: Rule) -> None:
        """Remove a rule, along with the comment that is about it alone."""
        if self._is_inline(rule.header):
            self._removed_items.append(rule.header)
        else:
            self._removed_entries.add(rule.header)

    def comment(self, rule: Rule, sentence: str) -> None:
        """Add a comment just above a rule, if the rule starts its line."""
        start = self._source.line_span(rule.line).start
        indent = self._source[Span(start, rule.header.start)]
        if not indent.strip():
            self._put(Span(start, start), "".join(f"{indent}{line}\n" for line in toml_comment(sentence)))

    def add(self, table: str, comment: str, filters: Sequence[str], **values: str) -> None:
        """Add an entry below the others of its table. The values are TOML already."""
        items = toml_strings(filters)
        if len(items) > _WIDTH and len(filters) > 1:
            items = "".join(f"\n    {toml_strings([text])}," for text in filters) + "\n"
        pairs = [f"filters = [{items}]", *(f"{key} = {value}" for key, value in values.items())]
        entries = self._document.data.get(table)
        last = self._headers[table, len(entries) - 1] if entries else None
        if entries is not None and (last is None or self._is_inline(last)):
            at = self._document.place((table,)).value.end - 1
            if last:
                self._close_with_comma(last, at)
            lines = ["", *toml_comment(comment), f"{{ {', '.join(pairs)} }},"]
            self._put(Span(at, at), "\n  ".join(lines) + "\n")
            return
        at = self._end_with_comments(last) if last else len(self._source.text)
        lines = ["", *toml_comment(comment), f"[[{table}]]", *pairs]
        is_ended = self._source.text.endswith("\n", 0, at) or Span(at, at) in self._replacements
        self._put(Span(at, at), "\n".join(lines if is_ended else ["", *lines]) + "\n")

    def add_override(self, comment: str, filters: Sequence[str], tolerance: Tolerance) -> None:
        self.add(OVERRIDES, comment, filters, atol=number(tolerance.atol), rtol=number(tolerance.rtol))

    def _put(self, span: Span, text: str) -> None:
        """Put text in the place of a span, after any that is already to go there."""
        self._replacements[span] = self._replacements.get(span, "") + text.replace("\n", self._newline)

    def _set(self, rule: Rule, key: str, value: str) -> None:
        """Replace the value of one of a rule's keys, or add the key before `filters`."""
        path, places = self._paths[rule.header], self._document.layout.places
        if place := places.get((*path, key)):
            self._put(place.value, value)
            return
        at = places[(*path, "filters")].key.start
        indent = self._source.text[self._source.text.rfind("\n", 0, at) + 1 : at]
        separator = ", " if self._is_inline(rule.header) else f"\n{indent}"
        self._put(Span(at, at), f"{key} = {value}{separator}")

    def _close_with_comma(self, item: Span, array_end: int) -> None:
        """Put a comma after an array's last item, unless it has one."""
        has_comma = "," in re.sub("#.*", "", self._source[Span(item.end, array_end)])
        if not has_comma and Span(item.end, item.end) not in self._replacements:
            self._put(Span(item.end, item.end), ",")

    def _is_inline(self, header: Span) -> bool:
        return self._source.text[header.start] == "{"

    def _line_of(self, offset: int) -> int:
        return self._source.position(offset).line

    def _lines_around(self, span: Span) -> Span:
        """Return the whole lines of the last table or top-level key that starts at a span or before it."""
        block = self._blocks[
            max(0, bisect_right(self._blocks, span.start, key=lambda block: block.start) - 1)
        ]
        first, last = (self._source.line_span(self._line_of(offset)) for offset in block)
        return Span(first.start, last.end)

    def _edited_block(self, lines: Span, changes: dict[Span, str | None]) -> str:
        """Return some lines with the changes made. A change to None removes an array's item and its comma."""
        block = Source(self._source.path, self._source[lines])
        for (start, end), text in sorted(changes.items(), reverse=True):
            span = Span(start - lines.start, end - lines.start)
            edits = _without_item(block, span) if text is None else [Edit(span, text)]
            block = Source(block.path, block.edited(edits))
        return block.text

    # The lines of an entry, with the comments that are about it alone

    def _entry_removals(self) -> Iterator[Edit]:
        """Yield an edit that deletes each run of adjacent removed entries, and a blank line beside it."""
        source = self._source
        rows: list[tuple[Span, bool]] = []
        for header in sorted(self._removed_entries):
            (start, end), is_shared = self._own_lines(header)
            if rows and not source[Span(rows[-1][0].end, start)].strip():
                (start, _), is_shared = rows.pop()
            rows.append((Span(start, end), is_shared))
        for (start, end), is_shared in rows:
            above = source.line_span(max(1, self._line_of(start) - 1))
            has_gap_above = above.start > 0 and _BLANK_LINE.fullmatch(source[above])
            gap_below = _BLANK_LINE.match(source.text, end)
            if has_gap_above and end == len(source.text):
                start = above.start
            elif gap_below and (has_gap_above or is_shared):
                end = gap_below.end()
            yield Edit(Span(start, end), "")

    def _own_lines(self, header: Span) -> tuple[Span, bool]:
        """Return the lines to delete with an entry, and whether a later entry shares the comment above it.

        That comment stays if it is shared, opens the file, introduces the table or holds commented-out rules.
        Of a comment below, only an ignore comment is the entry's own.
        """
        source, line = self._source, self._line_of(header.start)
        above = self._comment_lines(range(line - 1, 0, -1))
        texts = list(map(source.line_text, above))
        is_shared = bool(above) and not self._removed_entries.issuperset(self._sharers(header))
        if is_shared or 1 in above or is_preface(texts) or any(map(_PARKED_CODE.match, texts)):
            own_above = list(takewhile(_is_ignore_comment, texts))
        else:
            own_above = list(takewhile(lambda text: text.strip() != "#", texts))
        last = self._line_of(self._lines_around(header).end - 1)
        below = map(source.line_text, self._comment_below(last))
        last += len(list(takewhile(_is_ignore_comment, below)))
        return Span(source.line_span(line - len(own_above)).start, source.line_span(last).end), is_shared

    def _sharers(self, header: Span) -> Iterator[Span]:
        """Yield the next entries of the same table that have no comment of their own."""
        table, index = self._paths[header]
        for later in count(index + 1):
            other = self._headers.get((table, later))
            if other is None or self._comment_lines([self._line_of(other.start) - 1]):
                return
            yield other

    def _end_with_comments(self, header: Span) -> int:
        """Return the offset at which an entry ends, with the comments just below it."""
        last = self._line_of(self._lines_around(header).end - 1)
        return self._source.line_span(last + len(self._comment_below(last))).end

    def _comment_below(self, line: int) -> list[int]:
        """List the comment lines just below an entry's last line, unless they lead up to something else."""
        below = self._comment_lines(count(line + 1))
        touches_the_next = self._source.line_text(line + len(below) + 1).strip()
        return [] if touches_the_next or is_preface(map(self._source.line_text, below)) else below

    def _comment_lines(self, lines: Iterable[int]) -> list[int]:
        return list(takewhile(lambda line: self._source.line_text(line).lstrip().startswith("#"), lines))


def _is_ignore_comment(line: str) -> bool:
    return "tollint:" in line


def _outermost(blocks: Sequence[Span]) -> list[Span]:
    """Keep the blocks that lie in no other, such as an array without the tables in it."""
    kept: list[Span] = []
    for block in blocks:
        if not kept or not kept[-1].holds(block):
            kept.append(block)
    return kept


def _without_item(source: Source, item: Span) -> Iterable[Edit]:
    """Return the edits that remove an array's item. A comment beside it stays, marked as left behind."""
    line = source.line_span(source.position(item.start).line)
    beside = re.match(r"[ \t]*,?[ \t]*(?=#)", source.text[item.end : line.end])
    if not beside or source[Span(line.start, item.start)].strip():
        return remove_item(source, item)
    return [Edit(Span(item.start, item.end + beside.end()), "# On an item that was removed: ")]
