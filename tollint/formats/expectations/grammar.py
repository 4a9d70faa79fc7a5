"""Tells why ANGLE refuses the words of a line."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.formats.expectations.runners import RESULTS, Runner
from tollint.formats.expectations.tags import TAGS
from tollint.rules.lines import BYTE_ORDER_MARK, WITHOUT_THE_MARK
from tollint.wording import listed, phrase, quoted

FORM = phrase("write `BUG TAG... : PATTERN = RESULT`")
_KEYWORDS = {*TAGS, *RESULTS, ":", "="}


class Refusal(NamedTuple):
    """Why ANGLE refuses a line, and what to do about it."""

    cause: str
    remedy: str


def refusal_of(words: Sequence[str], runner: Runner, *, is_cut_short: bool) -> Refusal | None:
    """Return why ANGLE refuses a line, or None if it does not.

    ANGLE reads from the left and stops at a comment. So a line that `is_cut_short` need only start well.
    """
    if is_cut_short:
        words = _completed(words)
    refusal = _of_form(words) or _of_words(words, runner)
    if refusal and (words[0] == BYTE_ORDER_MARK or words[0].startswith(f"{BYTE_ORDER_MARK}//")):
        return Refusal("it takes the byte order mark at the start for a part of this line", WITHOUT_THE_MARK)
    if refusal and words[0].startswith("#") and not words[0][1:].isdigit():
        return Refusal(phrase("`#` does not start a comment"), phrase("write `//` instead"))
    return refusal


def _completed(words: Sequence[str]) -> list[str]:
    """Add to the start of a line whatever it still lacks."""
    ending = [":", "Suite.Test", "=", "SKIP"]
    written = len(words) - words.index(":") if ":" in words else 0
    return [*words, *ending[written:]]


def _of_form(words: Sequence[str]) -> Refusal | None:
    """Return the fault of a line whose `:` and `=` are not in their places."""
    if words[0] == ":":
        return Refusal("this line does not start with a bug", FORM)
    if words.count(":") != 1 or words.count("=") != 1:
        return Refusal(phrase("this line needs one `:` and one `=`, each with spaces around it"), FORM)
    if words.index("=") != words.index(":") + 2:
        return Refusal(phrase("this line needs exactly one pattern between `:` and `=`"), FORM)
    if words[-2] != "=":
        remedy = f"write one of {listed(RESULTS, last='or')}"
        return Refusal(phrase("this line needs exactly one result after `=`"), remedy)
    return None


def _of_words(words: Sequence[str], runner: Runner) -> Refusal | None:
    """Return the fault of a line that has the right form, but a word where it cannot stand."""
    bug, *tags, _, pattern, _, result = words
    if bug.upper() in _KEYWORDS:
        noun = "tag" if bug.upper() in TAGS else "result"
        return Refusal(f"this line starts with the {noun} {bug}, not with a bug", FORM)
    for tag in tags:
        if not (tag.isascii() and tag.isidentifier()) or tag.upper() in RESULTS:
            remedy = "write one bug, and then only tags with spaces between them"
            return Refusal(phrase("{} is not a tag", quoted(tag)), remedy)
    if pattern.upper() in _KEYWORDS:
        return Refusal(phrase("{} is a word of ANGLE's own, and cannot be a pattern", quoted(pattern)), FORM)
    allowed = listed(runner.actions, last="or")
    if result.upper() not in RESULTS:
        return Refusal(phrase("{} is not a result", quoted(result)), f"write {allowed}")
    if result.upper() not in runner.actions:
        return Refusal(f"its {runner.name} tests do not allow {result.upper()}", f"write {allowed}")
    return None
