"""Reads the two ways to write a filter."""

import re

from tollint.findings import Finding
from tollint.formats.filters.model import Exclude, Filter, Include
from tollint.rules.diagnosis import bare_returns
from tollint.rules.model import Written
from tollint.source import Source, Span
from tollint.syntax.toml import decode_leniently
from tollint.wording import phrase

_LINE = re.compile(r"^[^\S\n]*(?P<sign>-?)(?P<pattern>[^#\n]*)(?P<comment>#[^\r\n]*)?", re.MULTILINE)
_STRING = re.compile(r"(?:--gtest_filter=)?(?P<positive>[^-]*)-?(?P<negative>.*)", re.DOTALL)
_PATTERN = re.compile(r"[^:]+")


def load_file(path: str, content: bytes | None) -> Filter:
    """Read a filter file, which has a pattern on each line and a `-` before each exclude."""
    source = Source(path, decode_leniently(content or b""))
    if unsplit := bare_returns(source):
        return Filter(source, faults=unsplit, fatal_faults=unsplit)
    rules, comments, faults = [], [], []
    for line in _LINE.finditer(source.text):
        text, start = line["pattern"].rstrip(), line.start("pattern")
        span = Span(start, start + len(text))
        if line["comment"]:
            comments.append(Span(*line.span("comment")))
        if text.startswith("//"):
            message = phrase("`//` does not start a comment in a filter file")
            faults.append(Finding("invalid-config", source, span, message, phrase("write `#` instead"), text))
        elif text:
            rules.append((Exclude if line["sign"] else Include).of(source, Written(text, span)))
    blocks = [rule.header for rule in rules]
    return Filter(source, skips=rules, blocks=blocks, comments=comments, faults=faults, fatal_faults=faults)


def load_string(path: str, content: bytes | None) -> Filter:
    """Read the value of `--gtest_filter`, in which only the first `-` starts the excludes.

    It may start with the flag's name, and end with a line end.
    """
    source = Source(path, decode_leniently(content or b"").rstrip("\r\n"))
    rules = [
        kind.of(source, Written(found[0], Span(*found.span())))
        for halves in _STRING.finditer(source.text)
        for kind, half in ((Include, "positive"), (Exclude, "negative"))
        for found in _PATTERN.finditer(source.text, *halves.span(half))
    ]
    return Filter(source, skips=rules, blocks=[rule.header for rule in rules])
