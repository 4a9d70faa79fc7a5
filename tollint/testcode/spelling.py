"""Spells values and conditions for people, in the words of the source code where it has some."""

import re
from functools import lru_cache

from tollint.testcode.terms import Term, Written, amount
from tollint.wording import number

_LONGEST = 160
_BINDING = {
    "or": 1,
    "and": 2,
    "==": 3,
    "<": 3,
    "in": 3,
    "|": 4,
    "&": 4,
    "+": 5,
    "-": 5,
    "*": 6,
    "/": 6,
    "**": 7,
}
_DEEPEST = 8


def source_text(written: Written | None) -> str:
    """Return a piece of source code on one line."""
    return _on_one_line(written.text or b"") if written else ""


@lru_cache(maxsize=4096)
def _on_one_line(code: bytes) -> str:
    text = code.decode(errors="replace")
    return re.sub(r"(?<=[(\[{]) | (?=[)\]}])", "", " ".join(text.replace("\\\n", " ").split()))


def shortened(text: str, most: int = _LONGEST) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def spelled(term: Term) -> str:
    """Spell a value or a condition on one short line."""
    return shortened(_spelled(term, 0, 0))


def _spelled(term: Term, binding: int, depth: int) -> str:
    """Spell a term, in brackets if it binds less tightly than the operator around it."""
    text = _bare(term, depth)
    is_loose = _BINDING.get(term.op, 9) < binding and " " in text
    return f"({text})" if is_loose and not _is_one_word(text) else text


def _is_one_word(text: str) -> bool:
    return bool(re.fullmatch(r"[\w.:<>]*\([^()]*\)", text))


def _bare(term: Term, depth: int) -> str:
    if term.written is not None:
        text = source_text(term.written)
        is_long = len(text) > _LONGEST // 4 and term.op in ("call", "other", "index") and depth > 0
        return term.label if is_long and term.label else text
    if depth > _DEEPEST:
        return term.label or "..."

    def each(binding: int = 0) -> list[str]:
        return [_spelled(arg, binding, depth + 1) for arg in term.args[:20]]

    match term.op:
        case "number":
            return number(amount(term) or 0)
        case "string":
            return f'"{term.name}"'
        case "not":
            return _negated(term.args[0], depth)
        case "-" | "/" | "**":
            left = _spelled(term.args[0], _BINDING[term.op], depth + 1)
            return f"{left} {term.op} {_spelled(term.args[1], _BINDING[term.op] + 1, depth + 1)}"
        case op if op in _BINDING:
            return f" {op} ".join(each(_BINDING[op]))
        case "max" | "min" | "abs":
            return f"{term.op}({', '.join(each())})"
        case "choice":
            condition, then, otherwise = each(2)
            return f"({then} if {condition} else {otherwise})"
        case "attribute":
            return f"{each(9)[0]}.{term.name}"
        case "keyword":
            return f"{term.name}={each()[0]}"
        case "call":
            return f"{each()[0]}({', '.join(each()[1:])})"
        case "list" | "record":
            return f"{term.name}({', '.join(each())})"
        case "spread" | "only":
            return each()[-1]
        case "parameter":
            return term.label or term.name.partition("#")[0]
        case "other":
            return (term.label or each()[0]) if term.args else term.name
    return term.label or term.name or "..."


def _negated(term: Term, depth: int) -> str:
    text = _spelled(term, 0, depth + 1)
    for op, opposite in ((" == ", " != "), (" != ", " == "), (" is not ", " is ")):
        if text.count(op) == 1 and not re.search(r"\b(and|or|not|if)\b|&&|\|\||\?", text.replace(op, " ")):
            return text.replace(op, opposite)
    if re.fullmatch(r"(not |!)[\w.:<>]+(\([^()]*\))?", text):
        return text.removeprefix("not ").removeprefix("!")
    return f"not {text}" if " " not in text or _is_one_word(text) else f"not ({text})"
