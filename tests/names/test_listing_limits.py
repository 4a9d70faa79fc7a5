import gzip
import random

import pytest

from tollint.errors import TollintError
from tollint.googletest import limits
from tollint.names.listing import read_listing


@pytest.mark.parametrize(
    ("limit", "value", "content", "cause"),
    [
        ("MAX_LISTING_BYTES", 10, b"A.b\nA.c\nA.d\n", "MiB"),
        ("MAX_LISTING_BYTES", 100, gzip.compress(b"A.b\n" * 100), "MiB"),
        ("MAX_NAMES", 2, b"A.b\nA.c\nA.d\n", "more than 2 names"),
        ("MAX_NAMES", 2, b"A.\n  b\n  c\n  d\n", "more than 2 names"),
        ("MAX_NAMES", 2, b"A.b/*\nA.c/*\nA.d/*\n", "more than 2 names"),
        ("MAX_NAME_LENGTH", 6, b"Suite.\n  b\n", '"Suite.b" has more than 6 characters'),
        ("MAX_NAME_CHARACTERS", 20, b"Suite.\n  a\n  b\n  c\n", "20 characters in all"),
        ("MAX_LINE_LENGTH", 100, b"A.b\n" + b"x" * 300_000, "a line of more than 100"),
        ("GZIP_ALLOWANCE", 0, gzip.compress(b"#" * 500_000 + b"\nA.b"), "expands more than 250 times"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_past_a_limit_is_refused(monkeypatch, limit, value, content, cause):
    assert read_listing(content, "big").kind == "listing"
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(TollintError, match=f"^big: over the limit.*{cause}"):
        read_listing(content, "big")


def test_a_very_regular_listing_is_no_gzip_bomb(monkeypatch):
    monkeypatch.setattr(limits, "GZIP_ALLOWANCE", 0)
    lines = (f"  Check/{index}  # GetParam() = {'0' * 250}...\n" for index in range(20_000))
    assert len(read_listing(gzip.compress(f"A.\n{''.join(lines)}".encode()), "big").names) == 20_000


SEEDS = [
    b"Smoke/A.\n  b/0  # GetParam() = 1\nT/0.  # TypeParam = int\n  c\n",
    b"A.b\nSmoke/A.B/*\nT/*.c  # note\n",
    b"2026-01-01T00:00:00Z 1: [ RUN      ] A.b\n1: [==========] 1 test from 1 test suite ran.\n",
    b'{"tests": 1, "testsuites": [{"name": "A", "testsuite": [{"name": "b", "value_param": "1"}]}]}',
    b'{"kind": "ctestInfo", "tests": [{"name": "x", "command": ["t", "--gtest_filter=A.b"]}]}',
    b'<testsuites><testsuite name="A"><testcase name="b" value_param="1"/></testsuite></testsuites>',
]
SPLINTERS = [
    *(bytes([byte]) for byte in b'\n\r\0\t\x0b\x1c\x1b .#*/"[]{}<>,:1\x85\xc3\xff'),
    *(
        b"\\n",
        b"\\u0000",
        b"\\ud800",
        b"&#10;",
        b"null",
        b"[]",
        b"\xc2\x85",
        b"\xe2\x80\xa8",
        b"\xef\xbb\xbf",
    ),
]


def mutated(rng, content):
    for _ in range(rng.randint(0, 3)):
        at = rng.randint(0, len(content))
        splinter = rng.choice([*SPLINTERS, b"", rng.choice(SEEDS)])
        content = content[:at] + splinter + content[at + rng.choice([0, 0, 1, 3]) :]
    return content


@pytest.mark.parametrize("seed", range(3))
def test_any_bytes_give_sound_names_or_a_refusal(seed):
    rng = random.Random(seed)
    accepted = 0
    for _ in range(3000):
        content = mutated(rng, rng.choice(SEEDS))
        if rng.random() < 0.2:
            content = mutated(
                rng, rng.choice([gzip.compress(content, mtime=0), content.decode("latin-1").encode("utf-16")])
            )
        try:
            source = read_listing(content, "fuzz")
        except TollintError as refusal:
            assert refusal.message.startswith("fuzz: ") and refusal.hint, content
            continue
        accepted += 1
        assert source.names or source.families, content
        assert len(set(source.names)) == len(source.names), content
        for name in source.names:
            assert name.splitlines() == [name] and b"\0" not in name.encode() and "." in name, content
        assert all(isinstance(value, str) for value in source.parameters().values()), content
    assert accepted > 1000
