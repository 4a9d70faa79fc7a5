"""The line end that programs which split a file at line feeds do not see."""

import re

from tollint.findings import Finding
from tollint.source import Source, Span


def bare_returns(source: Source) -> list[Finding]:
    """Report the first carriage return that stands between two lines without a line feed."""
    found = re.search(r"\r(?=[^\r\n])", source.text)
    message = "this line ends in a carriage return alone, so the test program joins it to the next"
    remedy = "save the file with LF or CRLF line ends"
    return [Finding("invalid-config", source, Span(*found.span()), message, remedy, "CR")] if found else []
