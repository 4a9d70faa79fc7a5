"""Explains why a value in a rule file can never match, and finds the faults that several formats share."""

import re
from typing import NamedTuple

from tollint.findings import Finding
from tollint.rules.model import Written
from tollint.source import Source, Span
from tollint.syntax.edits import replacement
from tollint.wording import listed, phrase, quoted


class Diagnosis(NamedTuple):
    """Why a value can never match, and the values that were probably meant."""

    cause: str
    meant: list[str]
    remedy: str = ""
    """For when nothing in particular seems to be meant."""

    def finding(self, source: Source, what: str, written: Written, *, is_filter: bool = False) -> Finding:
        """Return the `unmatchable` finding for a value. `what` is its noun, such as "filter"."""
        return Finding(
            "unmatchable",
            source,
            written.span,
            phrase("the {} {} can never match: {}", what, quoted(written.text), self.cause),
            phrase("did you mean {}?", listed(map(quoted, self.meant))) if self.meant else self.remedy,
            subject=f"{what} {written.text}",
            filter=written.text if is_filter else None,
            suggestions=tuple(self.meant),
            fix=replacement(written.span, self.meant) if self.meant else None,
        )


def diagnose_dotless(text: str) -> Diagnosis | None:
    """Diagnose a GoogleTest pattern that has neither a `.` nor a wildcard. Return None for any other."""
    if not text or any(char in text for char in ".*?"):
        return None
    return Diagnosis(
        phrase("a pattern must match a whole name, and every GoogleTest name has a `.` after its suite"),
        [],
        phrase("write {} for a suite, or {} for a test", quoted(f"{text}.*"), quoted(f"*.{text}")),
    )


def bare_returns(source: Source) -> list[Finding]:
    """Report the first carriage return that stands between two lines without a line feed."""
    found = re.search(r"\r(?=[^\r\n])", source.text)
    if not found:
        return []
    message = "this line ends in a carriage return alone, so the test program joins it to the next"
    remedy = "save the file with LF or CRLF line ends"
    return [Finding("invalid-config", source, Span(*found.span()), message, remedy, "CR")]
