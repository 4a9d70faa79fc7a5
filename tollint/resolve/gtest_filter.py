"""A `--gtest_filter` that selects the tests which some rules skip or loosen.

GoogleTest reads `WANTED-UNWANTED`, each a list of patterns joined by `:`. Only `*` and `?` are
wildcards, nothing escapes them, and the first `-` divides the two lists.
"""

import math
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import product

from pyroaring import BitMap

from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.matching.dialects import FNMATCH, GOOGLETEST, parse
from tollint.matching.pattern import BYTES, STAR, Token, byte_text, from_byte_text
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.match_table import MatchTable
from tollint.resolve.partition import union
from tollint.rules.model import Rule
from tollint.wording import quoted

NOTHING = "-*"
"""An empty filter selects nothing too, but a script that passes it on would take it for no filter."""

_MOST_SPELLINGS = 100
_LONGEST_ARGUMENT = 30_000
"""Windows allows a whole command line 32,767 characters."""
_NOT_LITERAL = "-:*?"


def filter_for_skipped(evaluation: Evaluation) -> tuple[str, list[str]]:
    """Return a `--gtest_filter` for the tests that are skipped on the only target, and remarks on it."""
    table = evaluation.table
    target = evaluation.targets[0]
    texts = [text for skip in evaluation.skips_on(target) for text, _ in skip.filters]
    own, unspelled, _ = _own_patterns(table, texts, target.platform, evaluation.liveness.may_match_others)
    skipped = evaluation.skips(target).taken | table.name_index.locked_out_of(target.device)
    wanted = [*own, *_by_name(evaluation, skipped, skipped - _selected(table, own))]
    selected = _selected(table, wanted)
    unwanted = [spelled(name, but=":*?") for name in table.named(selected - skipped)]
    selected -= _selected(table, unwanted)
    if wrong := selected ^ skipped:
        raise _inexact(table, wrong)
    text = (":".join(wanted) or NOTHING) + (f"-{':'.join(unwanted)}" if unwanted else "")
    return text, _remarks(text, unspelled, "skip")


def filter_for_rules(evaluation: Evaluation, rules: Sequence[Rule], extra: str) -> tuple[str, list[str]]:
    """Return a filter for the tests that some rules match and for one more test, and remarks on it."""
    table = evaluation.table
    texts = [text for rule in rules for text, _ in rule.filters]
    own, unspelled, covered = _own_patterns(table, texts, "linux", evaluation.liveness.may_reach_others)
    matched = union(evaluation.matches(rule, dialect) for rule in rules for dialect in evaluation.dialects)
    rest = table.named(matched - covered)
    patterns = [*own, *(spelled(re.sub(r"[\[{].*[\]}]", "*", name), but="-:") for name in [*rest, extra])]
    text = ":".join(dict.fromkeys(patterns))
    return text, _remarks(text, unspelled, "match")


def _remarks(text: str, unspelled: Sequence[str], verb: str) -> list[str]:
    """Warn of the filters that GoogleTest cannot spell, and of a filter that is too long."""
    remarks = []
    for glob in unspelled:
        remarks.append(f"{quoted(glob)} may {verb} tests that the sources lack, which are not selected")
    if len(text) > _LONGEST_ARGUMENT:
        remarks.append("the filter may be too long for a command line: pass it in a --gtest_flagfile")
    return remarks


def _selected(table: MatchTable, patterns: Sequence[str]) -> BitMap:
    """Return the tests that any of some GoogleTest patterns match."""
    return union(table.match([parse(text, GOOGLETEST) for text in patterns])) if patterns else BitMap()


def _inexact(table: MatchTable, wrong: BitMap) -> TollintError:
    """Return the error for tests that no filter can tell from others."""
    if opened := wrong & table.sample_rows:
        return _needs_listing(table.example(opened))
    return TollintError(
        f"no GoogleTest filter tells {quoted(table.example(wrong))} from a test with a similar name",
        "`--skipped --format json` lists the tests",
    )


def _needs_listing(label: str) -> TollintError:
    return TollintError(
        f"which of the tests {quoted(label)} are skipped depends on parameters that only a build can tell",
        "give a listing with --tests",
    )


# The rules' own filters: short, and right for tests that the name sources lack too


def _own_patterns(
    table: MatchTable, texts: Sequence[str], platform: Platform, reaches_further: Callable[[str], bool]
) -> tuple[list[str], list[str], BitMap]:
    """Translate a config's filters into GoogleTest patterns, leaving out those that add no test.

    Return the patterns, the filters that cannot be translated, and the tests that the patterns select.
    """
    patterns, unspelled, covered = [], [], BitMap()
    for text in dict.fromkeys(texts):
        spellings = _translated(text, platform)
        rows = table.matching(text, FNMATCH)
        if spellings is None and reaches_further(text):
            unspelled.append(text)
        elif spellings and (reaches_further(text) or rows - covered or rows & table.sample_rows):
            patterns += spellings
            covered |= rows
    return list(dict.fromkeys(patterns)), unspelled, covered


def _translated(text: str, platform: Platform) -> list[str] | None:
    """Return GoogleTest patterns for what a filter matches, or None if there are none, or many."""
    if platform == "windows" and (re.search(r"[\[\\;]", text) or text.startswith(" ")):
        return None
    spellings: list[str] = []
    for pattern in parse(text).patterns:
        choices = list(map(_choices, pattern.tokens))
        if not 0 < math.prod(map(len, choices)) <= _MOST_SPELLINGS:
            return None
        spellings += (from_byte_text("".join(chars)) for chars in product(*choices))
    return list(filter(None, spellings)) if all(map(str.isprintable, spellings)) else None


def _choices(token: Token) -> Sequence[str]:
    """List the characters that a token takes, or none if GoogleTest cannot spell one of them."""
    if token == STAR:
        return "*"
    if token == BYTES:
        return "?"
    is_spellable = all(char not in _NOT_LITERAL and (char.isascii() or char == token) for char in token)
    return sorted(token) if is_spellable else ()


# The names of the tests that are left


def _by_name(evaluation: Evaluation, skipped: BitMap, rows: BitMap) -> Iterator[str]:
    """Yield patterns that name some tests: a shared prefix if all its tests are skipped, else each name."""
    table = evaluation.table
    others = table.named(table.rows - skipped) if rows else []
    groups: dict[str, list[str]] = {}
    for name in table.named(rows - table.sample_rows):
        starts = (start for start in _starts(name) if not _any_starts_with(others, start))
        start = next(
            (start for start in starts if not evaluation.liveness.known_tests.blind_spot(start)), None
        )
        groups.setdefault(start or name, []).append(name)
    for start, names in groups.items():
        yield f"{spelled(start)}*" if len(names) > 1 else spelled(names[0])
    for label in table.named(rows & table.sample_rows):
        if re.search(r"[\[{]", label) or _selected(table, [label]) - skipped:
            raise _needs_listing(label)
        yield label


def _starts(name: str) -> Iterator[str]:
    """Yield the starts of a name: its suite, and then its test without the parameter."""
    suite, dot, test = name.partition(".")
    if dot:
        yield suite + dot
    if "/" in test:
        yield name[: name.rindex("/") + 1]


def _any_starts_with(names: Sequence[str], start: str) -> bool:
    index = bisect_left(names, start)
    return index < len(names) and names[index].startswith(start)


def spelled(name: str, but: str = _NOT_LITERAL) -> str:
    """Spell a name with a `?` for each byte that cannot stand for itself."""
    return "".join(
        char if char.isprintable() and char not in but else "?" * len(byte_text(char)) for char in name
    )
