"""Puts users' text into Markdown so that it stays text.

Backslashes cannot do that. GitHub finds `@team`, `#12`, commit ids and `:emoji:` after the Markdown has been
parsed, and passes over only code. So whatever is not plainly a word or a number becomes code.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from tollint.output.page import visible
from tollint.wording import parts_of

_LONGEST = 300
_TOO_MANY_TICKS = re.compile("(`{40})`+")
"""cmark-gfm takes no code span whose delimiter is longer than 80."""
_WORD = r"(?![0-9a-fA-F]{7}|www\.)[A-Za-z0-9]+(?:['-][a-z]+)*"
_NUMBER = r"[0-9]{1,3}(?:,[0-9]{3})*(?:\.[0-9]{1,6})?(?:e-?[0-9]{1,3})?"
_PLAIN = re.compile(rf"\(?(?:{_WORD}|{_NUMBER})?[,.;:?)]*")
_BEFORE_CODE = re.compile(r"(?:\A| )\(?\Z")
_AFTER_CODE = re.compile(r"[,.;:?)]*(?: |\Z)")
"""Code must stand as a word of its own, or its backticks could join those of the prose beside it."""


def code(value: str, most: int = _LONGEST) -> str:
    """Return a value as a code span that nothing in it can end, cut short after `most` characters."""
    content = _shortened(value, most) or '""'
    ticks = _more_ticks_than(content)
    padding = " " if content.strip(" ") and (content[0] in "` " or content[-1] in "` ") else ""
    return f"{ticks}{padding}{content}{padding}{ticks}"


def text(value: str, most: int = _LONGEST) -> str:
    """Escape prose, with every character kept. It must not start a line, where `1.` would start a list."""
    runs = groupby(_shortened(value, most).split(" "), key=lambda word: bool(_PLAIN.fullmatch(word)))
    return " ".join(" ".join(words) if plain else _span(" ".join(words), 2 * most) for plain, words in runs)


def _span(words: str, most: int) -> str:
    """Return some words as code, leaving out the punctuation that ends a clause."""
    name = words.rstrip(",;") or words
    return code(name, most) + words[len(name) :]


def sentence(value: str) -> str:
    """Escape one of tollint's own messages. The marked parts of a `Message` become code."""
    most = 3 * _LONGEST
    escaped = []
    prose_start = end = 0
    for part in parts_of(value):
        start = end
        end += len(part.text) + 2 * len(part.mark)
        prose = value[prose_start:start]
        if part.mark and end <= most and _BEFORE_CODE.search(prose) and _AFTER_CODE.match(value, end):
            escaped += [text(prose, most), code(part.text)]
            prose_start = end
    return "".join([*escaped, text(value[prose_start:], most - prose_start)])


def block(lines: Sequence[str], language: str = "", most: int = 2 * _LONGEST) -> str:
    """Return lines as a fenced block that nothing in them can end."""
    content = "\n".join(_shortened(line, most) for line in lines)
    fence = _more_ticks_than(content, least=3)
    return f"{fence}{language}\n{content}\n{fence}"


def folded(summary: str, content: str) -> str:
    """Fold content away under a summary, which is HTML and so must hold no user's text."""
    return f"<details><summary>{summary}</summary>\n\n{content}\n\n</details>"


def _shortened(value: str, most: int) -> str:
    """Return a value with its hidden characters spelt out, cut short after `most` characters."""
    shown = _TOO_MANY_TICKS.sub(r"\1...", visible(value[: most + 1]))
    return shown if len(shown) <= most else f"{shown[:most]}..."


def _more_ticks_than(content: str, least: int = 1) -> str:
    """Return a run of backticks that is longer than any in the content."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", content))])
