"""What the formats share that have one rule on each line, and whose programs read plain bytes."""

import re

from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.matching.dialects import LONGEST_GLOB
from tollint.rules.model import Written
from tollint.source import Source, Span

BYTE_ORDER_MARK = "\ufeff"
WITHOUT_THE_MARK = "save the file as UTF-8 without a byte order mark"


def source_as_saved(path: str, content: bytes | None) -> Source:
    """Return a file's text as its program sees it, with any byte order mark left in."""
    return Source(path, (content or b"").decode("utf-8", "replace"))


def faults_of_saving(source: Source) -> list[Finding]:
    """Report a file that is saved in such a way that its program cannot tell its lines."""
    if "\0" in source.text:
        message = "this file holds NUL bytes, as UTF-16 does, so the test program cannot read its lines"
        return [Finding("invalid-config", source, Span(0, 1), message, WITHOUT_THE_MARK, "NUL")]
    if found := re.search(r"\r(?=[^\r\n])", source.text):
        message = "this line ends in a carriage return alone, so the test program joins it to the next"
        remedy = "save the file with LF or CRLF line ends"
        return [Finding("invalid-config", source, Span(*found.span()), message, remedy, "CR")]
    return []


def within_limit(source: Source, pattern: Written) -> Written:
    """Return a pattern, or raise an error if it is so long that proofs about it could stall a run."""
    if len(pattern.text) > LONGEST_GLOB:
        line = source.position(pattern.span.start).line
        raise TollintError(
            f"{source.path}:{line}: a pattern is longer than the limit of {LONGEST_GLOB:,} characters"
        )
    return pattern
