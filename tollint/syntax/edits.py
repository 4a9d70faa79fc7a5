"""Text edits that fixes share."""

import re
from collections.abc import Sequence

from tollint.findings import Fix
from tollint.source import Edit, Source, Span
from tollint.wording import listed, quoted

_GAP = r"(?>(?:\s++|#[^\n]*+)*)"
_COMMA_AFTER = re.compile(_GAP + ",")
_BLANKS = re.compile(r"[ \t]*")


def toml_strings(texts: Sequence[str]) -> str:
    """Spell some strings as the items of a TOML array."""
    if all(re.fullmatch(r"[\w*?/.:+-]*", text, re.ASCII) for text in texts):
        return ", ".join(f'"{text}"' for text in texts)
    import tomlkit

    return ", ".join(tomlkit.string(text).as_string() for text in texts)


def toml_comment(sentence: str) -> list[str]:
    """Spell any text as comment lines. Nothing in it can end the comment, or start an ignore comment."""
    import textwrap

    plain = "".join(map(_harmless, sentence))
    plain = re.sub(r"(?i)(tollint\s*):", r"\1\\x3a", plain)
    return [f"# {line}" for line in textwrap.wrap(plain, 98, break_long_words=False, break_on_hyphens=False)]


def _harmless(char: str) -> str:
    """Return a character as it is if it can stand in a comment, or else its escape."""
    if char == "#":
        return r"\x23"
    return char if char.isprintable() else char.encode("unicode_escape").decode()


def replacement(span: Span, texts: Sequence[str]) -> Fix:
    """Return the fix that puts other strings in the place of an array's item."""
    return Fix(f"write {listed(map(quoted, texts))}", (Edit(span, toml_strings(texts)),))


def remove_item(source: Source, item: Span) -> tuple[Edit, ...]:
    """Return the edits that take an item and its comma out of an array that has others. Comments stay."""
    text = source.text
    comma = _COMMA_AFTER.match(text, item.end)
    if comma is None:
        before = text[: item.start].rstrip(" \t")
        if before.endswith(","):  # on an earlier line the comma can stay, as a trailing one
            return (remove_text(source, Span(len(before) - 1, item.end)),)
        spans = [item]
    elif comma[0].strip(" \t") == ",":
        spans = [Span(item.start, comma.end())]
    else:
        spans = [item, Span(comma.end() - 1, comma.end())]
    return tuple(remove_text(source, Span(start, _past_blanks(text, end))) for start, end in spans)


def remove_yaml_item(source: Source, item: Span) -> tuple[Edit, ...]:
    """Return the edit that takes out `- item`, or none unless that starts its line."""
    start = source.line_span(source.position(item.start).line).start
    dash = re.fullmatch(r" *(- +)", source.text[start : item.start])
    if not dash:
        return ()
    span = Span(start + dash.start(1), _past_blanks(source.text, item.end))
    return (remove_text(source, span),)


def remove_text(source: Source, span: Span) -> Edit:
    """Return the edit that removes a span, with its line if that is left empty, and with trailing blanks."""
    start = source.line_span(source.position(span.start).line).start
    end = source.line_span(source.position(span.end).line).end
    before = source.text[start : span.start]
    after = source.text[span.end : end]
    if after.strip():
        return Edit(span, "")
    if before.strip():
        return Edit(Span(start + len(before.rstrip(" \t")), span.end), "")
    return Edit(Span(start, end), "")


def _past_blanks(text: str, offset: int) -> int:
    blanks = _BLANKS.match(text, offset)
    return blanks.end() if blanks else offset
