import random

import pytest

from tests.matching.oracles import random_text, windows_reference
from tests.support import match_all
from tollint.matching.dialects import FNMATCH, WINDOWS, parse

PIECES = [*"ab/.*?*[[]]!^-\\:=A1", "[:digit:]", "[:alpha:]", "[:no:]", "[.a.]", "[=b=]", "[a-c]", "[!a]", "é"]
LETTERS = "aaabbc/.[]!^-\\:=A1é"


@pytest.mark.parametrize("seed", range(4))
def test_linux_globs_equal_the_c_library(fnmatch, seed):
    rng = random.Random(seed)
    matched = 0
    for _ in range(6000):
        glob = random_text(rng, PIECES, 7)
        near = ["".join(char for char in glob if rng.random() < keep) for keep in (1, 0.8, 0.6, 0.4, 0.3)]
        for name in [*near, *LETTERS, *(random_text(rng, LETTERS, 4) for _ in range(10))]:
            expected = fnmatch(glob, name)
            matched += expected
            assert parse(glob).matches(name) == expected, (glob, name)
    assert matched > 5000


def test_windows_globs_equal_a_naive_matcher():
    rng = random.Random(0)
    for _ in range(20000):
        mask, name = random_text(rng, "aAb.**?; [\\é", 6), "a" + random_text(rng, "aABb.[\\é", 3)
        assert parse(mask, WINDOWS).matches(name) == windows_reference(mask, name), (mask, name)


@pytest.mark.parametrize(
    ("glob", "name", "linux", "windows"),
    [
        ("*Fp16*", "ConvBfp16.Run", False, True),
        ("A.x[0-9]", "A.x4", True, False),
        ("A.x[^a]", "A.xb", True, False),
        ("A.x[[:digit:]]", "A.x4", True, False),
        ("A.x[", "A.x[", True, True),
        ("A\\.x", "A.x", True, False),
        ("A.x\\", "A.x\\", False, True),
        ("B.*; A.*", "A.x", False, True),
        ("*.*", "Ax", False, True),
        ("S?A?x*", "S/A.x/1", True, True),
        ("A.*:B.*", "A.x", False, False),
        ("-A.*", "B.x", False, False),
        ("A.Gr??e", "A.Gröe", True, True),
        ("A.x\0ignored", "A.x", True, True),
    ],
)
def test_platform_differences(glob, name, linux, windows):
    assert (parse(glob, FNMATCH).matches(name), parse(glob, WINDOWS).matches(name)) == (linux, windows)


@pytest.mark.parametrize(("seed", "size"), [(0, 3), (1, 400), (2, 400), (3, 70000)])
def test_matching_in_bulk_equals_matching_one_by_one(seed, size):
    rng = random.Random(seed)
    words = ["Conv", "conv", "Fp16", "Bfp16", "_", "/", ".", "1", "14", "é"]
    names = ["x" * rng.randint(0, 1) + rng.choice(words) + random_text(rng, words, 4) for _ in range(size)]
    texts = [random_text(rng, [*words, *"*****?;", "[0-9]"], 5) for _ in range(300 if size < 1000 else 25)]
    globs = [parse(text, dialect) for text in [*texts, *names[:3], "*"] for dialect in (FNMATCH, WINDOWS)]
    for glob, rows in match_all(globs, names).items():
        assert list(rows) == [row for row, name in enumerate(names) if glob.matches(name)], glob


def test_many_stars_do_not_backtrack():
    assert not parse("*a" * 30 + "*b").matches("a" * 100_000)
    assert not parse("*a?" * 30 + "*b").matches("a" * 100_000)
