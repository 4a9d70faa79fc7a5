"""Explains why a value in a rule file can never match."""

import re
import unicodedata
from typing import NamedTuple

from tollint.findings import Finding
from tollint.rules.model import Written
from tollint.source import Source
from tollint.syntax.edits import replacement
from tollint.wording import character, listed, phrase, quoted

_NEVER_IN_A_NAME = re.compile(r"""^[+@%&<>]|[=!~^|;"'`]|,$|\$$|,(?=[\w/*]+\.)""")
"""A comma counts only where it ends a name, since the name of a typed test may hold one."""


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


def diagnose_characters(text: str) -> Diagnosis | None:
    """Diagnose a pattern that holds a character which no test's name does. Return None for any other."""
    for char in text:
        if char in " \t\r\n":
            return Diagnosis("no test name holds a space, a tab or a line end", [], "remove the white space")
        if not char.isascii() and unicodedata.category(char)[0] in "CPZ":
            return Diagnosis(f"no test name holds {character(char)}", [], "type the pattern anew")
    # Java's runners put any text in brackets after a test's name.
    if sign := _NEVER_IN_A_NAME.search(text.partition("[")[0]):
        cause = phrase("{} has no meaning here, and no test name holds one", quoted(sign[0]))
        return Diagnosis(cause, [], phrase("write the name as the program lists it, with `*` for any text"))
    return None


def diagnose_ends(text: str) -> Diagnosis | None:
    """Diagnose a GoogleTest pattern that lacks the start or the end of a name. Return None for any other."""
    cause = "a pattern must match a whole name, and no name {} with `{}`"
    if text.startswith((".", "/")):
        return Diagnosis(phrase(cause, "starts", text[0]), [], "write the name from its start")
    if text.endswith((".", "/")):
        return Diagnosis(phrase(cause, "ends", text[-1]), [f"{text}*"])
    return None
