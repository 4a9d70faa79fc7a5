"""Reads the two ways to write a filter."""

import re

from tollint.findings import Finding
from tollint.formats.filters.model import Exclude, Filter, FilterFile, Include
from tollint.rules.lines import faults_of_saving, source_as_saved
from tollint.rules.model import Skip, Written
from tollint.source import Source, Span
from tollint.syntax.toml import decode_leniently
from tollint.wording import phrase

_SPACE = " \t\r\v\f"
"""The launcher trims these, and no other white space."""
_LINE = re.compile(rf"^[{_SPACE}]*(?P<sign>-?)(?P<pattern>[^#\n]*)(?P<comment>#[^\r\n]*)?", re.MULTILINE)
_FLAG = "--gtest_filter="
_PATTERN = re.compile(r"[^:]+")


def load_file(path: str, content: bytes | None) -> FilterFile:
    """Read a filter file, which has a pattern on each line and a `-` before each exclude."""
    source = source_as_saved(path, content)
    if unreadable := faults_of_saving(source):
        return FilterFile(source, faults=unreadable, fatal_faults=unreadable)
    rules, comments, faults = [], [], []
    for line in _LINE.finditer(source.text):
        text, start = line["pattern"].rstrip(_SPACE), line.start("pattern")
        span = Span(start, start + len(text))
        if line["comment"]:
            comments.append(Span(*line.span("comment")))
        if text.startswith("//") and not line["sign"]:
            message = phrase("`//` does not start a comment in a filter file")
            faults.append(Finding("invalid-config", source, span, message, phrase("write `#` instead"), text))
        elif text:
            rules.append((Exclude if line["sign"] else Include).of(source, Written(text, span)))
    blocks = [rule.header for rule in rules]
    return FilterFile(
        source, skips=rules, blocks=blocks, comments=comments, faults=faults, fatal_faults=faults
    )


def load_string(path: str, content: bytes | None) -> Filter:
    """Read the value of `--gtest_filter`, in which only the first `-` starts the excludes.

    It may start with the flag's name, and end with a line end.
    """
    source = Source(path, decode_leniently(content or b"").rstrip("\r\n"))
    start = len(_FLAG) if source.text.startswith(_FLAG) else 0
    positive, minus, _ = source.text[start:].partition("-")
    end = start + len(positive)
    includes = _patterns(source, start, end)
    if not includes and (positive or not minus):
        # Only a wholly empty text before a `-` stands for `*`. Any other selects nothing.
        includes = [Written(positive, Span(start, end))]
    rules: list[Skip] = [Include.of(source, written) for written in includes]
    rules += [Exclude.of(source, written) for written in _patterns(source, end + 1, len(source.text))]
    return Filter(source, skips=rules, blocks=[rule.header for rule in rules])


def _patterns(source: Source, start: int, end: int) -> list[Written]:
    return [Written(found[0], Span(*found.span())) for found in _PATTERN.finditer(source.text, start, end)]
