"""Recognises a test whose body has become a helper, which a new test of a like name calls."""

from collections import Counter
from collections.abc import Hashable

from tollint.testcode import vocabulary
from tollint.testcode.compare.checks import stops_the_test
from tollint.testcode.compare.likeness import likeness, tokens
from tollint.testcode.compare.self_comparisons import when_idle
from tollint.testcode.model import Behaviour, Entry
from tollint.testcode.program import Definition
from tollint.testcode.spelling import spelled

_LEAST_LIKENESS = 0.8
_FEWEST_WORDS = 12


def has_a_like_name(old: str, new: str) -> bool:
    """Tell whether the words of one test's name are all in another's."""
    fewer, more = sorted(({*vocabulary.words(name)} - {"test"} for name in (old, new)), key=len)
    return bool(fewer) and fewer <= more


def was_extracted(old: Entry, before: Behaviour, new: Entry, after: Behaviour) -> bool:
    """Tell whether a new test calls an old one's body, and is seen to check no less and to skip no more."""
    body = _body(old.definition)
    if len(body) < _FEWEST_WORDS or before.is_cut_short or after.is_cut_short:
        return False
    called = [found for found in after.followed if found.name in new.definition.words]
    helper = next((found for found in called if likeness(body, _body(found)) >= _LEAST_LIKENESS), None)
    if helper is None or _fractions(body) != _fractions([*_body(helper), *_body(new.definition)]):
        return False
    is_cut_into_slices = new.file.path.suffix == ".in"  # the build makes a source for each arm of an `#if`
    stops = [skip for skip in after.skips if stops_the_test(skip) or skip.ends_the_test]
    skips = {spelled(skip.condition) for skip in stops if skip.how != "build" or not is_cut_into_slices}
    if not skips <= {spelled(skip.condition) for skip in before.skips}:
        return False
    return _assertions(before) <= _assertions(after) and _rows(before) <= _rows(after)


def _body(definition: Definition) -> list[str]:
    """List the words of a definition that come after its parameters."""
    return tokens(definition.text.partition(b")")[2].decode(errors="replace"))


def _fractions(words: list[str]) -> set[str]:
    return {word for word in words if word[0].isdigit() and not word.isdigit()}


def _assertions(behaviour: Behaviour) -> Counter[Hashable]:
    asserted = [check for check in behaviour.checks if check.bounds or not check.is_incidental]
    return Counter(
        (check.written, check.guard, when_idle(check, surely=False), *check.bounds.items())
        for check in asserted
    )


def _rows(behaviour: Behaviour) -> set[Hashable]:
    return {row for table in behaviour.tables if table.noun != "loop" for row in table.rows}
