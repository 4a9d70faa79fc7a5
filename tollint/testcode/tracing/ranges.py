"""Lists the numbers of a small range, so that it can be compared with a list of cases."""

from tollint.testcode import terms
from tollint.testcode.terms import Term

_MOST_LISTED = 32
_RANGES = ("range", "arange", "Range")


def numbers_in(values: Term) -> list[Term] | None:
    """List the items of a small `range` of whole numbers, or return None for any other value."""
    while values.op == "call" and values.args[0].name in ("list", "tuple") and len(values.args) == 2:
        values = values.args[1]
    if values.op != "call" or values.args[0].last_name not in _RANGES or not 2 <= len(values.args) <= 4:
        return None
    limits = []
    for limit in map(terms.amount, values.args[1:]):
        if limit is None or not float(limit).is_integer():
            return None
        limits.append(int(limit))
    if limits[2:] == [0] or range(*limits)[_MOST_LISTED:]:
        return None
    edits = tuple(terms.edits_in(values))
    return [terms.number(number).through(edits) for number in range(*limits)]


def with_ranges_listed(values: Term) -> list[Term]:
    """List the items of a collection, with the numbers of each small range in its place."""
    entries = []
    for entry in terms.items_of(values):
        condition, bare = terms.without_condition(entry)
        numbers = numbers_in(bare.args[0]) if bare.op == "spread" else None
        entries += [entry] if numbers is None else [terms.only(condition, number) for number in numbers]
    return entries
