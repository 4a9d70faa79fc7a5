"""Guesses what a dead filter was meant to be. A guess is offered only if it matches a test."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from tollint.matching.dialects import Dialect, parse
from tollint.memo import memoized
from tollint.resolve.match_table import MatchTable

_SAMPLE = 20_000
"""Names from which words are taken, besides one of each suite."""
_WORD = re.compile(r"[A-Za-z0-9]+")
_NOISE = re.compile(r"[0-9a-fx]*[0-9][0-9a-fx]*")
"""Sizes and hashes: many, and never what a typo was aiming for."""
_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Za-z])(?=[0-9])|(?<=[A-Z])(?=[A-Z][a-z])|^|$")
_PREFIX = re.compile(r"^(?:\w+/|[a-z]+_)")
_IN_A_TIER = re.compile(r"(?i)(?:smoke|quick|standard|comprehensive|full|nightly)([/_][a-z].*)")
"""A named suite may have moved to another tier. Any other prefix says which tests are meant, so it stays."""
_PART = re.compile(r"[A-Z]?[a-z]+|[A-Z]{2,}(?![a-z])")
_WELL_KNOWN_PARTS = {"fwd", "bwd", "wrw", "fp", "bfp"}
"""They name real tests even where the names at hand have none of them."""
_REGEX_SIGNS = re.compile(r"^\.\*|^\^|\$$|\\[.dw]|\.\+")
_SIGN = re.compile(r"[^\w*?\[^./\\]")
"""A sign before a filter may be meant to turn it around, so a guess without that could say the opposite."""


class Repair(NamedTuple):
    """A filter that a dead one was probably meant to be, and the number of tests that it matches."""

    text: str
    tests: int


def best_repairs(texts: Sequence[str], table: MatchTable, dialect: Dialect) -> dict[str, Repair]:
    """Return, for each dead filter, the likeliest guess that matches a test, if there is one."""
    vocabulary = _Vocabulary(table.names)
    guesses = {text: [guess for guess in _guesses(text, vocabulary) if _WORD.search(guess)] for text in texts}
    tried = list(dict.fromkeys(guess for some in guesses.values() for guess in some))
    counts = dict(zip(tried, map(len, table.match([parse(guess, dialect) for guess in tried])), strict=True))
    alive = {text: [guess for guess in some if counts[guess]] for text, some in guesses.items()}
    return {text: Repair(some[0], counts[some[0]]) for text, some in alive.items() if some}


def _guesses(text: str, vocabulary: "_Vocabulary") -> Iterator[str]:
    """Guess what a filter was meant to be, the likeliest guess first."""
    if _SIGN.match(text):
        return
    if _REGEX_SIGNS.search(text):
        text = _from_regex(text)
        yield text
    yield from _completed(text)
    for respelled in vocabulary.respellings(text):
        yield respelled
        yield from _completed(respelled)
    yield from vocabulary.in_nearest_suites(text)
    if prefixed := _IN_A_TIER.match(text):
        yield f"*{prefixed[1]}"
    yield from (
        f"{text.rstrip('*')}*",
        f"*{text.lstrip('*')}",
        f"*{text.strip('*')}*",
        text.replace(".*", "*"),
    )


def _from_regex(text: str) -> str:
    """Turn a regular expression into the glob that was probably meant."""
    for regex, glob in (
        (r"^\^|\$$", ""),
        (r"(?<!\\)\.[*+]|\\[dw][*+]", "*"),
        (r"\\[dw]", "?"),
        (r"\\\.", "."),
    ):
        text = re.sub(regex, glob, text)
    return text


def _completed(text: str) -> Iterator[str]:
    """Complete a filter with the parts of a full name that it leaves out."""
    if "." not in text and not text.endswith("*"):
        yield from (f"{text}.*", f"*/{text}.*", f"{text}/*", f"*.{text}", f"*.{text}/*")
        return
    if not text.endswith("*"):
        yield text + ("*" if text.endswith((".", "/")) else "/*")
    if not text.startswith("*"):
        yield f"*/{text}"
        yield f"*/{text}/*"


def _is_typo_of(written: str, real: str) -> bool:
    """Tell whether a word is within a typo or two of a real one. Other digits mean another test."""
    allowed = 1 if len(written) <= 5 else 2
    close = OSA.distance(written.lower(), real.lower(), score_cutoff=allowed) <= allowed
    return close and sorted(re.findall("[0-9]", written)) == sorted(re.findall("[0-9]", real))


def _is_slip(written: str, real: str) -> bool:
    """Tell whether a word is a typo of a real one, and not another name, as `bsrmv` is beside `csrmv`."""
    if set(written) == set(real) and OSA.distance(written, real) == 1:  # swapped or doubled letters
        return True
    lacks_a_letter = len(real) == len(written) + 1 and not set(written).isdisjoint("aeiou")
    return written[0] == real[0] and OSA.distance(written, real) == 1 and (lacks_a_letter or len(real) >= 8)


def _parts(text: str) -> set[str]:
    """Return the words and CamelCase parts of a text in lower case, with one spelling for bfloat16."""
    return {"bfp" if part == "bf" else part for part in map(str.lower, _PART.findall(text))}


class _Vocabulary:
    """The words and suites of the known tests, from which to correct a filter's spelling."""

    def __init__(self, names: Sequence[str]) -> None:
        self._names = names

    @cached_property
    def _suites(self) -> dict[str, str]:
        """One name of each suite."""
        return {name.partition(".")[0]: name for name in self._names}

    @cached_property
    def _words(self) -> list[str]:
        sample = [*self._suites.values(), *self._names[:: len(self._names) // _SAMPLE + 1]]
        return sorted(word for word in set(_WORD.findall(" ".join(sample))) if not _NOISE.fullmatch(word))

    def respellings(self, text: str) -> Iterator[str]:
        """Respell a filter: first with one word corrected, then with every word that occurs nowhere."""
        for word in _WORD.finditer(text):
            for real in self._corrections(word[0]):
                yield text[: word.start()] + real + text[word.end() :]
        yield _WORD.sub(
            lambda word: (
                word[0] if self._occurs(word[0]) else next(iter(self._corrections(word[0])), word[0])
            ),
            text,
        )

    @cached_property
    def _text(self) -> str:
        return " ".join(self._words)

    def _occurs(self, word: str) -> bool:
        return word in self._text

    @cached_property
    def _real_parts(self) -> set[str]:
        return _parts(self._text) | _WELL_KNOWN_PARTS

    def _names_another_test(self, written: str, real: str) -> bool:
        """Tell whether two words differ by a whole part, such as `Bwd` and `Fwd`, which is no typo."""
        gone, come = _parts(written) - _parts(real), _parts(real) - _parts(written)
        if not come or written.lower() == real.lower():
            return False
        alike = [[other for other in come if OSA.distance(part, other) <= 2] for part in gone]
        return bool(gone & self._real_parts) or any(
            others and not any(_is_slip(part, other) for other in others)
            for part, others in zip(gone, alike, strict=True)
        )

    @memoized
    def _corrections(self, word: str) -> list[str]:
        """Return the real words, or runs of their CamelCase parts, that `word` may be a typo of."""
        if len(word) < 3 or _NOISE.fullmatch(word):
            return []
        if self._occurs(word):  # a typo only if it is a word cut short, as in `Suite.Chec/0`
            return [] if f" {word} " in f" {self._text} " else self._typos(word, self._near(word, fuzz.ratio))
        holders = {*self._near(word, fuzz.ratio), *self._near(word, fuzz.partial_ratio)}
        cuts = {holder: [hump.start() for hump in _HUMP.finditer(holder)] for holder in holders}
        parts = {
            holder[i:j] for holder, at in cuts.items() for i in at for j in at if abs(j - i - len(word)) <= 2
        }
        return self._typos(word, [part for part in parts if part])

    def _near(self, word: str, scorer: Any) -> list[str]:
        long_enough = [real for real in self._words if len(real) >= len(word) - 2]
        found = process.extract(
            word, long_enough, scorer=scorer, processor=str.lower, limit=8, score_cutoff=60
        )
        return [real for real, _, _ in found]

    def _typos(self, word: str, reals: list[str]) -> list[str]:
        """Return the three of some real words that `word` is most likely a typo of."""
        close = (real for real in reals if real != word and _is_typo_of(word, real))
        typos = [real for real in close if not self._names_another_test(word, real)]
        typos.sort(key=lambda real: (OSA.distance(word.lower(), real.lower()), -len(real), real))
        return typos[:3]

    def in_nearest_suites(self, text: str) -> Iterator[str]:
        """Guess filters for a test whose suite is gone, by trying the suites with the most similar names."""
        suite, dot, test = text.partition(".")
        if dot and "*" not in suite and suite not in self._suites:
            cutoff = 85 if test == "*" else 70  # a test's name that still fits is evidence of its own
            for real, _, _ in process.extract(
                suite, list(self._suites), scorer=fuzz.ratio, limit=3, score_cutoff=cutoff
            ):
                stems = (_PREFIX.sub("", name) for name in (suite, real))  # tests do move between tiers
                same_digits = re.findall("[0-9]+", real) == re.findall("[0-9]+", suite)
                if same_digits and not self._names_another_test(*stems):
                    yield f"{real}.{test}"
