"""Why a value in a rule file can never match. Each format knows its own causes."""

from typing import NamedTuple

from tollint.findings import Finding
from tollint.rules.model import Written
from tollint.source import Source
from tollint.syntax.edits import replacement
from tollint.wording import listed, quoted


class Diagnosis(NamedTuple):
    cause: str
    meant: list[str]
    remedy: str = ""
    """For when nothing in particular seems to be meant."""

    def finding(self, source: Source, what: str, written: Written, *, is_filter: bool = False) -> Finding:
        return Finding(
            "unmatchable",
            source,
            written.span,
            f"the {what} {quoted(written.text)} can never match: {self.cause}",
            f"did you mean {listed(map(quoted, self.meant))}?" if self.meant else self.remedy,
            subject=f"{what} {written.text}",
            filter=written.text if is_filter else None,
            suggestions=tuple(self.meant),
            fix=replacement(written.span, self.meant) if self.meant else None,
        )
