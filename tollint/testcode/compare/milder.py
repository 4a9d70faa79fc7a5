"""Recognises a check that asks less than it did, though none of its bounds has moved."""

from tollint.testcode import terms
from tollint.testcode.model import Check
from tollint.testcode.terms import FALSE, TRUE, Term

_MILDER_WORDS = {
    "max": {"mean", "median", "min", "nanmax", "percentile", "quantile"},
    "all": {"any"},
    "EXPECT_DOUBLE_EQ": {"EXPECT_FLOAT_EQ"},
    "ASSERT_DOUBLE_EQ": {"ASSERT_FLOAT_EQ"},
}


def asks_less(old: Check, new: Check) -> bool:
    """Tell whether a check has gained an excuse, sums up errors more mildly, or sees less of its data."""
    if old.written == new.written and old.operands == new.operands:
        return False
    return bool(_excuses(new) - _excuses(old)) or _has_a_milder_word(old, new) or _sees_a_part(old, new)


def _excuses(check: Check) -> set[str]:
    """Name the options with which a check lets more pass, such as `equal_nan` or a choice of exceptions."""
    options = check.written.keywords
    found = {name for name, value in options.items() if name.startswith("check_") and value == FALSE}
    if options.get("equal_nan") == TRUE:
        found.add("equal_nan")
    for expected in (value for value in check.operands if (value.op, value.name) == ("other", "raises")):
        found.update(error.name for errors in expected.args if errors.op == "list" for error in errors.args)
        if "match" not in options and "Regex" not in check.written.args[0].name:
            found.add("any message")
    return found


def _has_a_milder_word(old: Check, new: Check) -> bool:
    before, after = _outer_words(old), _outer_words(new)
    return any(_MILDER_WORDS.get(word, set()) & (after - before) for word in before - after)


def _outer_words(check: Check) -> set[str]:
    """Return the name of a check, and those of the last steps that make its operands."""
    words = {check.written.args[0].last_name} if check.written.op == "call" else set()
    for value in check.operands:
        for _ in range(2):  # as in `.max().item()`
            if value.op != "call":
                words.add(value.op)
                break
            function = value.args[0]
            words.add(function.last_name)
            value = function.args[0] if function.op == "attribute" else value.args[-1]
    return words


def _sees_a_part(old: Check, new: Check) -> bool:
    """Tell whether both sides are now cut by one slice or mask, or a loop takes a slice of its values."""
    if len(old.operands) != len(new.operands):
        return False
    keys = [_cut(before, after) for before, after in zip(old.operands, new.operands, strict=True)]
    if len(keys) > 1 and len(set(keys)) == 1 and keys[0] is not None and not terms.is_literal(keys[0]):
        return keys[0].op != "each" and not keys[0].has_parameter
    loops = [
        {part.args[0] for part in terms.parts(*check.operands) if part.op == "each"} for check in (old, new)
    ]
    cuts = (_cut(before, after) for before in loops[0] - loops[1] for after in loops[1] - loops[0])
    return any(key is not None and key.name == "slice" for key in cuts)


def _cut(whole: Term, part: Term) -> Term | None:
    """Return the key by which one value is taken from another, if it is."""
    return part.args[1] if part.op == "index" and part.args[0] == whole else None
