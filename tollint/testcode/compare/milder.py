"""Recognises a check that asks less than it did, though none of its bounds has moved."""

import re

from tollint.testcode import terms, vocabulary
from tollint.testcode.model import Check
from tollint.testcode.terms import FALSE, TRUE, ZERO, Term

_LESS_THAN_A_MAXIMUM = {"mean", "median", "min", "nanmax", "percentile", "quantile"}
_FLOAT_EQUALITIES = {"EXPECT_FLOAT_EQ", "ASSERT_FLOAT_EQ"}
_MILDER_WORDS = {
    "max": _LESS_THAN_A_MAXIMUM,
    "amax": _LESS_THAN_A_MAXIMUM,
    "all": {"any"},
    "EXPECT_DOUBLE_EQ": _FLOAT_EQUALITIES,
    "ASSERT_DOUBLE_EQ": _FLOAT_EQUALITIES,
}
_LAX_MATCHER = re.compile(r"_|AnyOf\w*|Unordered\w+")
_LOSSY_STEP = re.compile(
    r"clamp|clip|nan_to_num|a?round|sort(ed)?|unique|set|abs|sum|mean|norm|shape|size|len|real|sign|argmax"
)


def asks_less(old: Check, new: Check) -> bool:
    """Tell whether a check has gained an excuse, is put in milder words, or sees less of its data."""
    if (old.written, old.operands, old.options) == (new.written, new.operands, new.options):
        return False
    is_comparable = _callee(old.written) == _callee(new.written) or "Raises" in _callee(new.written)
    had = _excuses(old)
    has_an_excuse = is_comparable and "Exception" not in had and bool(_excuses(new) - had)
    return has_an_excuse or _has_a_milder_word(old, new) or _sees_less(old, new)


def trades_a_floor(old: Check, new: Check) -> bool:
    """Tell whether a floor takes the place of another kind of comparison, or gives way to one.

    The bounds of two such checks measure different things, so they cannot be ordered.
    """
    return old.sort == new.sort == "comparison" and old.has_a_floor != new.has_a_floor


def _excuses(check: Check) -> set[str]:
    """Name the options with which a check lets more pass, such as `equal_nan` or a choice of exceptions."""
    options = check.written.keywords | dict(check.options)
    for value in check.operands:
        options |= value.keywords if value.op == "record" else {}
    found = {name for name, value in options.items() if _is_an_excuse(name, value)}
    for expected in (value for value in check.operands if (value.op, value.name) == ("other", "raises")):
        found.update(error.name for errors in expected.args if errors.op == "list" for error in errors.args)
        if "match" not in options and "Regex" not in _callee(check.written):
            found.add("any message")
    if _callee(check.written).endswith("_THAT"):
        matcher = check.written.args[-1]
        found.update(filter(_LAX_MATCHER.fullmatch, [_callee(matcher) or matcher.last_name]))
    return found


def _is_an_excuse(option: str, value: Term) -> bool:
    if value in (FALSE, ZERO):
        is_a_demand = vocabulary.is_assertion(option) or vocabulary.words(option)[:1] == ("exact",)
        return is_a_demand and not vocabulary.is_skip(option)
    return value == TRUE and (option == "equal_nan" or vocabulary.words(option)[:1] == ("skip",))


def _callee(value: Term) -> str:
    return value.args[0].last_name if value.op == "call" else ""


def _has_a_milder_word(old: Check, new: Check) -> bool:
    if old.sort == "plain" and new.sort == "named" and not new.bounds:  # such as `identical` and `allclose`
        return True
    before, after = _outer_words(old), _outer_words(new)
    return any(_MILDER_WORDS.get(word, set()) & (after - before) for word in before - after)


def _outer_words(check: Check) -> set[str]:
    """Return the name of a check, and those of the last steps that make its operands."""
    words = {_callee(check.written)}
    for value in check.operands:
        step, inner = _last_step(value)
        words.update([step, _last_step(inner)[0]])  # as in `.max().item()`
    return words


def _last_step(value: Term) -> tuple[str, Term]:
    """Name the method, function or operator that made a value, and return what it was applied to."""
    if value.op != "call":
        return value.name if value.op == "attribute" else value.op, next(iter(value.args), value)
    function, *given = value.args
    return function.last_name, function.args[0] if function.op == "attribute" else next(iter(given), value)


def _sees_less(old: Check, new: Check) -> bool:
    """Tell whether both sides now lose something in the same way, or a loop takes a slice of its values."""
    if len(old.operands) == len(new.operands) > 1:
        losses = set(map(_loss, old.operands, new.operands))
        if len(losses) == 1 and None not in losses:
            return True
    before, after = (
        {part.args[0] for part in terms.parts(*check.operands) if part.op == "each"} for check in (old, new)
    )
    cut = [part for part in after - before if part.op == "index" and part.args[1].name == "slice"]
    return any(_loss(whole, part) for whole in before - after for part in cut)


def _loss(whole: Term, part: Term) -> Term | None:
    """Return the slice, the mask or the function by which one value holds less than another, if it does."""
    if part.op == "choice" and whole in part.args[1:]:
        return _loss(whole, part.args[2] if part.args[1] == whole else part.args[1])
    step, inner = _last_step(part)
    if part == whole:
        return None
    if _keeps_all(step):
        former_step, former_inner = _last_step(whole)
        return _loss(former_inner if former_step == step else whole, inner) if inner != part else None
    if _is_a_shorter_slice(whole, part):
        return part.args[1]
    if inner != whole:
        return None
    if (part.op, part.name) == ("other", "changed") and terms.is_literal(part.args[-1]):
        return part.args[-1]  # as in `both[is_nan] = 0`
    if part.op != "index":
        return terms.name(step) if _LOSSY_STEP.fullmatch(step) else None
    key = part.args[1]
    picks_a_result = terms.is_literal(key) or key.op == "each" or (key.has_parameter and key.name != "slice")
    return None if picks_a_result else key


def _keeps_all(step: str) -> bool:
    return vocabulary.copies(step) or vocabulary.converts(step) or step == "values"


def _is_a_shorter_slice(whole: Term, part: Term) -> bool:
    """Tell whether two values are the first items of one list, and the second has fewer."""
    if not whole.op == part.op == "index" or whole.args[0] != part.args[0]:
        return False
    match whole.args[1].args, part.args[1].args:
        case [start, Term(op="number") as old_end, _], [new_start, Term(op="number") as new_end, _]:
            return start == new_start and 0 < float(new_end.name) < float(old_end.name)
    return False
