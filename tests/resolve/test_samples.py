import itertools
import random

import pytest

from tollint.matching.dialects import FNMATCH, WINDOWS, parse
from tollint.names.model import Family
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex


@pytest.mark.parametrize(
    ("family", "alphabet"),
    [
        (Family("a/b1.a/", "digits"), "012"),
        (Family("a/b.a/", "word"), "ab12"),
        (Family("b/", "digits", ".a1"), "012"),
    ],
    ids=["index", "name", "type"],
)
def test_a_filter_is_dead_exactly_when_no_member_matches(family, alphabet):
    rng = random.Random(0)
    parameters = (
        "".join(chars) for size in range(1, 6) for chars in itertools.product(alphabet, repeat=size)
    )
    members = [family.head + parameter + family.tail for parameter in parameters]
    outcomes = set()
    for _ in range(600):
        text = "".join(rng.choices([*"ab12/.***?", "[1a]"], k=rng.randint(1, 5)))
        table = MatchTable((text,), (FNMATCH, WINDOWS), NameIndex([]), [family])
        alive = any(map(parse(text).matches, members))
        assert (bool(table.matching(text, FNMATCH)) or text in table.may_match) == alive, text
        outcomes.add(alive)
    assert outcomes == {True, False}
