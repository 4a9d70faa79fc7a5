"""Each way to match in bulk must give the answers of the C library, and of matching one name at a time."""

import random
import subprocess
import sys
import threading

import pytest

from tests.matching.oracles import random_text, windows_reference
from tollint import progress
from tollint.matching import bulk, finder, scan
from tollint.matching.dialects import FNMATCH, GOOGLETEST, WINDOWS, parse
from tollint.matching.pattern import FRESH, byte_text

NEVER = 10**9
WAYS = {
    "all pairs": [(bulk, "_FEW_PATTERNS", NEVER)],
    "words": [],
    "scan": [(bulk, "_MANY_NAMES", 0)],
    "scan in small chunks": [(bulk, "_MANY_NAMES", 0), (scan, "_CHUNK", 400), (finder, "_LANE", 56)],
}
VOCABULARIES = {
    "words": ["Conv", "conv", "Fp16", "Bfp16", "_", "/", ".", "1", "14", "é", "Ã", "\n"],
    "one spelling": ["Conv", "Fp16", "NT", "_", ".", "1", "14"],
    "overlaps": ["a", "a", "ab", "aba", "b", "_"],
    "long literals": ["Abcdefg_" * 7, "abcdefg_" * 7, "x" * 27, "x", "X"],
}


@pytest.fixture(params=WAYS)
def way(request, monkeypatch):
    for module, name, value in [(bulk, "_FEW_PATTERNS", 0), (bulk, "_FEW_PAIRS", 0), *WAYS[request.param]]:
        monkeypatch.setattr(module, name, value)


def matched(texts, names, dialects=(FNMATCH, WINDOWS)):
    keys = [(text, dialect) for text in texts for dialect in dialects]
    found = bulk.match_byte_texts([parse(*key) for key in keys], list(map(byte_text, names)))
    return dict(zip(keys, map(list, found), strict=True))


def assert_as_one_by_one(texts, names):
    for key, rows in matched(texts, names, (FNMATCH, WINDOWS, GOOGLETEST)).items():
        assert rows == [row for row, name in enumerate(names) if parse(*key).matches(name)], key


@pytest.mark.parametrize("exact_cost", [0.1, NEVER], ids=["exact names sought", "exact names looked up"])
@pytest.mark.parametrize("vocabulary", VOCABULARIES)
def test_random_globs_match_as_in_the_c_library(way, vocabulary, exact_cost, fnmatch, monkeypatch):
    monkeypatch.setattr(bulk, "_EXACT_COST", exact_cost)
    rng, words = random.Random(f"{vocabulary}{exact_cost}"), VOCABULARIES[vocabulary]
    names = ["", *(random_text(rng, words, 6) for _ in range(120)), ""]
    signs = [*"*" * len(words), "?", "[0-9]", "[!a]", ";"]
    texts = [*(random_text(rng, [*words, *signs], 6) for _ in range(150)), *names[:9], names[1].upper(), "*"]
    for (text, dialect), rows in matched(texts, names).items():
        if dialect is FNMATCH:
            assert rows == [row for row, name in enumerate(names) if fnmatch(text, name)], text
        else:
            assert rows == [row for row, name in enumerate(names) if parse(text, WINDOWS).matches(name)], text


def test_folding_equals_a_naive_matcher(way):
    rng = random.Random(0)
    names = ["a" + random_text(rng, "aABb.éÃ", 3) for _ in range(60)]
    masks = [random_text(rng, "aAb.***?éã", 4) for _ in range(100)]
    for (mask, _), rows in matched(masks, names, [WINDOWS]).items():
        assert rows == [row for row, name in enumerate(names) if windows_reference(mask, name)], mask


def test_literals_neither_overlap_nor_reach_into_the_next_name(way):
    texts = ["ab*ba", "*aba*aba*", "a*a", "*a*b*", "*b*a", "a*", "*a", "*aa*aa*", "*a*a*a*"]
    assert_as_one_by_one(texts, ["aba", "a", "b", "a", "abba", "ababa", "", "abaaba", "aaa", "aaaa", "b"])


def test_the_words_of_proofs_may_hold_the_sign_for_an_edge(way):
    names = [f"x{FRESH}a{FRESH}y", "a", FRESH, f"a{FRESH}", f"{FRESH}{FRESH}a"]
    assert_as_one_by_one(["a", "a*", "*a", "*a*", "x*a*y", "", "?", "*"], names)


def test_a_name_may_be_longer_than_a_chunk(way):
    names = ["A.b", "x" * 5_000 + "Needle" + "y" * 5_000, "Needle", "x" * 10_000]
    assert_as_one_by_one(["*Needle*", "x*xNeedley*y", "*needle*", f"*{'x' * 5_001}*", names[1], "*e"], names)


@pytest.mark.parametrize("length", [55, 56, 57])
def test_one_capital_tells_long_literals_apart(way, length):
    for at in (0, 1, length - 1):
        literal = "a" * at + "B" + "c" * (length - at - 1)
        names = ["_" * shift + literal for shift in range(9)]
        assert_as_one_by_one([f"*{literal}*", f"*{literal.lower()}*", f"*z{literal[1:]}*"], names)


@pytest.mark.parametrize("texts", [[], ["*"], ["?*"], ["a*"]])
@pytest.mark.parametrize("names", [[], [""], ["a"]])
def test_next_to_nothing(way, texts, names):
    assert_as_one_by_one(texts, names)


def test_a_scan_tells_its_progress_and_leaves_no_thread_when_interrupted(monkeypatch):
    def watch(label, done, total):
        told.append((label, done))
        if done == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(scan, "_CHUNK", 10_000)
    told, threads, token = [], threading.active_count(), progress.watcher.set(watch)
    with pytest.raises(KeyboardInterrupt):
        matched(["a*", "*b*", "*c"], ["abcdefghi"] * bulk._MANY_NAMES)
    progress.watcher.reset(token)
    assert told == [("matching", done) for done in (0, 1, 2, 3, 30)]
    assert threading.active_count() == threads


def test_only_long_lists_import_numpy():
    program = """if True:
        import sys
        from tollint.matching import bulk, dialects
        for size in (bulk._MANY_NAMES - 1, bulk._MANY_NAMES):
            bulk.match_byte_texts([dialects.parse(f"*{digit}*") for digit in range(10)], ["A.b"] * size)
            print("numpy" in sys.modules)
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["False", "True"]
