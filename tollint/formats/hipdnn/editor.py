"""Edits a config's rules, so that every byte that an edit does not need stays."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import takewhile

from tollint.formats.hipdnn.keys import OVERRIDES, RULE_TABLES
from tollint.rules.model import Rule, Tolerance, Written
from tollint.source import Edit, Source, Span
from tollint.syntax import toml
from tollint.syntax.comments import is_preface
from tollint.syntax.edits import remove_item, toml_comment, toml_strings
from tollint.wording import number

_WIDTH = 100


class Editor:
    """Collects edits. `text` makes them from the last to the first, so that none moves another's place."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._document = document = toml.parse(source)
        self._paths = {
            document.place((table, index)).value: (table, index)
            for table in RULE_TABLES
            for index, _ in document.entries(table)
        }
        self._newline = "\r\n" if "\r\n" in source.text else "\n"
        self._steps: list[tuple[int, Callable[[Source], Iterable[Edit]]]] = []
        self._removed: set[Span] = set()

    def text(self) -> str:
        source = self._source
        steps = [*self._steps, *map(self._removal, self._removed)]
        for _, step in sorted(steps, key=lambda step: step[0])[::-1]:
            source = Source(source.path, source.edited(step(source)))
        return source.text

    def replace_item(self, item: Written, texts: Sequence[str]) -> None:
        """Put other strings, or none, in the place of an array's item."""
        if texts:
            self._put(item.span, toml_strings(texts))
        else:
            self._steps.append((item.span.start, lambda source: _without_item(source, item.span)))

    def set_tolerance(self, rule: Rule, old: Tolerance, new: Tolerance) -> None:
        for key, before, after in zip(Tolerance._fields, old, new, strict=True):
            if before != after:
                self._set(rule, key, number(after))

    def set_strings(self, rule: Rule, key: str, texts: Sequence[str]) -> None:
        self._set(rule, key, f"[{toml_strings(texts)}]")

    def remove(self, rule: Rule) -> None:
        self._removed.add(rule.header)

    def comment(self, rule: Rule, sentence: str) -> None:
        """Add a comment just above a rule, if the rule starts its line."""
        start = self._source.line_span(rule.line).start
        if not (indent := self._source[Span(start, rule.header.start)]).strip():
            self._put(Span(start, start), "".join(f"{indent}{line}\n" for line in toml_comment(sentence)))

    def add(self, table: str, comment: str, filters: Sequence[str], **values: str) -> None:
        """Add an entry below the others of its table. The values are TOML already."""
        items = toml_strings(filters)
        if len(items) > _WIDTH and len(filters) > 1:
            items = "".join(f"\n    {toml_strings([text])}," for text in filters) + "\n"
        pairs = [f"filters = [{items}]", *(f"{key} = {value}" for key, value in values.items())]
        headers = [header for header, path in self._paths.items() if path[0] == table]
        if table in self._document.data and (not headers or self._is_inline(headers[-1])):
            at = self._document.place((table,)).value.end - 1
            self._close_with_comma(headers[-1:], at)
            lines = ["", *toml_comment(comment), f"{{ {', '.join(pairs)} }},"]
            self._put(Span(at, at), "\n  ".join(lines) + "\n")
            return
        at = self._end_of(headers[-1]) if headers else len(self._source.text)
        lines = ["", *toml_comment(comment), f"[[{table}]]", *pairs]
        is_ended = self._source.text.endswith("\n", 0, at) or any(start == at for start, _ in self._steps)
        self._put(Span(at, at), "\n".join(lines if is_ended else ["", *lines]) + "\n")

    def add_override(self, comment: str, filters: Sequence[str], tolerance: Tolerance) -> None:
        self.add(OVERRIDES, comment, filters, atol=number(tolerance.atol), rtol=number(tolerance.rtol))

    def _put(self, span: Span, text: str) -> None:
        self._steps.append((span.start, lambda _: [Edit(span, text.replace("\n", self._newline))]))

    def _set(self, rule: Rule, key: str, value: str) -> None:
        path, places = self._paths[rule.header], self._document.layout.places
        if place := places.get((*path, key)):
            self._put(place.value, value)
            return
        at = places[(*path, "filters")].key.start
        indent = self._source.text[self._source.text.rfind("\n", 0, at) + 1 : at]
        self._put(
            Span(at, at), f"{key} = {value}" + (", " if self._is_inline(rule.header) else f"\n{indent}")
        )

    def _close_with_comma(self, items: Sequence[Span], end: int) -> None:
        for _, at in items:
            has_comma = "," in re.sub("#.*", "", self._source[Span(at, end)])
            if not has_comma and not any(start == at for start, _ in self._steps):
                self._put(Span(at, at), ",")

    def _is_inline(self, header: Span) -> bool:
        return self._source.text[header.start] == "{"

    # The lines of an entry, with the comments that are about it alone

    def _removal(self, header: Span) -> tuple[int, Callable[[Source], Iterable[Edit]]]:
        """The comment above stays if it introduces the table, or if an entry that stays shares it."""
        if self._is_inline(header):
            return header.start, lambda source: remove_item(source, header)
        source, line = self._source, self._source.position(header.start).line
        comment = self._comment_lines(range(line - 1, 0, -1))
        is_shared = bool(comment) and not self._removed.issuperset(self._sharers(header))
        if is_shared or 1 in comment or is_preface(map(source.line_text, comment)):
            comment = list(takewhile(lambda at: "tollint:" in source.line_text(at), comment))
        start, end = source.line_span(line - len(comment)).start, self._end_of(header)

        def remove(source: Source) -> list[Edit]:
            """One of the gaps around the entry goes with it."""
            above, below = re.search(r"(?<=\n)[ \t\r]*\n\Z", source.text[:start]), source.text[end:]
            gap = re.match(r"[ \t\r]*\n", below)
            if above and not below:
                return [Edit(Span(above.start(), end), "")]
            return [Edit(Span(start, end + gap.end() if gap and (above or is_shared) else end), "")]

        return start, remove

    def _sharers(self, header: Span) -> Iterable[Span]:
        """Yield the next entries of the same table that have no comment of their own."""
        table = self._paths[header][0]
        later = (other for other, path in self._paths.items() if other > header and path[0] == table)
        return takewhile(
            lambda one: not self._comment_lines([self._source.position(one.start).line - 1]), later
        )

    def _end_of(self, header: Span) -> int:
        """A comment below belongs to the entry if it touches no other."""
        source = self._source
        line = source.position(
            next(one for one in self._document.layout.blocks if one.holds(header)).end
        ).line
        below = self._comment_lines(range(line + 1, line + len(source.text)))
        if source.line_text(line + len(below) + 1).strip() or is_preface(map(source.line_text, below)):
            below = []
        return source.line_span(line + len(below)).end

    def _comment_lines(self, lines: Iterable[int]) -> list[int]:
        return list(takewhile(lambda line: self._source.line_text(line).lstrip().startswith("#"), lines))


def _without_item(source: Source, item: Span) -> Iterable[Edit]:
    """A comment beside an item stays. Left alone on its line, it must not read as the next item's."""
    line = source.line_span(source.position(item.start).line)
    beside = re.match(r"[ \t]*,[ \t]*(?=#)", source.text[item.end : line.end])
    if not beside or source[Span(line.start, item.start)].strip():
        return remove_item(source, item)
    return [Edit(Span(item.start, item.end + beside.end()), "# On an item that was removed: ")]
