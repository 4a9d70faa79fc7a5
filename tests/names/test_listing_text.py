import codecs
import gzip

import pytest

from tollint.errors import TollintError
from tollint.googletest import decoding
from tollint.names.listing import read_listing
from tollint.names.model import Family

LISTING = """\
Norm.
  Forward
  Übergröße
Smoke/Conv.
  Check/0  # GetParam() = (1, 16)
  Check/1  # GetParam() = ticket #5  # GetParam() = twice.
Wide/Cast/0.  # TypeParam = unsigned int
  DISABLED_Rounds
quick_Gemm_Default.
  4_4_fp16
  net.v2
"""
NAMES = [
    "Norm.Forward",
    "Norm.Übergröße",
    "Smoke/Conv.Check/0",
    "Smoke/Conv.Check/1",
    "Wide/Cast/0.DISABLED_Rounds",
    "quick_Gemm_Default.4_4_fp16",
    "quick_Gemm_Default.net.v2",
]
PLAIN = "".join(f"{name}\n" for name in NAMES)
VALUES = {"Smoke/Conv.Check/0": "(1, 16)", "Smoke/Conv.Check/1": "ticket #5  # GetParam() = twice."}
LOG = """\
[==========] Running 2 tests from 1 test suite.
[----------] 2 tests from Norm
[ RUN      ] Norm.Forward
Result.
  wrong
[  FAILED  ] Norm.Forward (3 ms)
[ DISABLED ] Norm.DISABLED_Slow
50%\x1b[0;32m[ RUN      ] \x1b[mNorm.Backward
[       OK ] Norm.Backward (1 ms)
[==========] 2 tests from 1 test suite ran. (4 ms total)
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Norm.Forward
"""
STAMP = "2026-03-04T05:06:07.1234567Z "


def read(content):
    return read_listing(content if isinstance(content, bytes) else content.encode(), "tests.txt")


def names(content):
    return sorted(read(content).names)


def each_line(text, before="", after=""):
    return "".join(f"{before}{line}{after}\n" for line in text.splitlines())


WAYS_TO_SAVE = {
    "as printed": str,
    "no last line end": str.rstrip,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "empty lines": lambda text: each_line(text, after="\n"),
    "spaces after": lambda text: each_line(text, after=" \t"),
    "indented": lambda text: each_line(text, before="    "),
    "tabs": lambda text: text.replace("\n  ", "\n\t"),
    "no-break spaces": lambda text: text.replace(" ", "\xa0"),
    "title and comment": lambda text: f"Tests of the nightly build\n# see Old.Name\n\n{text}",
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16 LE": lambda text: text.encode("utf-16-le"),
    "UTF-16 BE": lambda text: text.encode("utf-16-be"),
    "UTF-16 LE with BOM": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "UTF-16 BE with BOM": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "gzip of UTF-16": lambda text: gzip.compress(text.encode("utf-16")),
    "twice, each with a BOM": lambda text: text.encode("utf-8-sig") * 2,
    "colour": lambda text: each_line(text, "\x1b[0;32m", "\x1b[m"),
    "CTest": lambda text: each_line(text, "12: "),
    "CI": lambda text: each_line("Start 12: unit\n" + each_line(text, "12: "), STAMP),
    "gh run view": lambda text: each_line(text, f"build (linux)\tList tests\t{STAMP}"),
}


@pytest.mark.parametrize("save", WAYS_TO_SAVE.values(), ids=WAYS_TO_SAVE)
@pytest.mark.parametrize("text", [LISTING, PLAIN], ids=["gtest", "plain"])
def test_the_way_a_list_was_saved_changes_nothing(text, save):
    source = read(save(text))
    assert (source.kind, sorted(source.names), source.remarks) == ("listing", NAMES, [])
    assert source.parameters() == (VALUES if text == LISTING else {})


@pytest.mark.parametrize("way", ["as printed", "CRLF", "UTF-16 LE", "gzip", "CI", "indented"])
def test_the_size_of_a_piece_changes_nothing(monkeypatch, way):
    for size in range(4, 80):
        monkeypatch.setattr(decoding, "_PIECE_SIZE", size)
        source = read(WAYS_TO_SAVE[way]("A.b\n1x.c\n" + LISTING))
        assert (sorted(source.names), source.parameters()) == (["1x.c", "A.b", *NAMES], VALUES), size


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A.b", ["A.b"]),
        ("Smoke/A.B/0\n", ["Smoke/A.B/0"]),
        ("A.\n  b", ["A.b"]),
        ("Our tests.\nA.b\n", ["A.b"]),
        ("Tests.\nA.b\n", ["A.b"]),
        ("  A.b  # flaky\n\tA.c\nA.b\n", ["A.b", "A.c"]),
        ("A.\n  b\nB.\n  b\nA.\n  b\n  c\n", ["A.b", "A.c", "B.b"]),
        ("A.\n  b\nA.b\nC.d\nE.\n  f\n", ["A.b", "C.d", "E.f"]),
        ("Cast/long double.  # TypeParam = long double\n  Up\n", ["Cast/long double.Up"]),
        ("A.\n0: gfx942\n  b\n", ["A.b"]),
        ("Check.\n  Unused<Suite>\n", ["Check.Unused<Suite>"]),
        ('{"level": "info"}\nA.\n  b\n', ["A.b"]),
        ("A.\n  b/0  # GetParam() = [ RUN      ] C.d\n  b/1\n", ["A.b/0", "A.b/1"]),
        ("A.\n  b/0  # GetParam() = \0\n  c\0d\n", ["A.b/0"]),
    ],
)
def test_small_lists(text, expected):
    assert names(text) == expected


@pytest.mark.parametrize(
    "noise",
    [
        "blas version: 4.1.0.",
        "4.1.0.",
        "4.1.0",
        "Loading...",
        "Found 2 devices.",
        "  [warn] no cache",
        "  done.",
        "  ------",
        "libblas.so.4",
        "engine.toml",
        "\t\n",
    ],
)
def test_noise_neither_names_a_test_nor_ends_a_suite(noise):
    source = read(each_line(f"\n{LISTING}", after=f"\n{noise}"))
    assert (source.kind, sorted(source.names), source.remarks) == ("listing", NAMES, [])


def test_one_suite_is_found_in_a_long_log():
    chatter = "Building the next target\n" * 500
    assert names(f"{chatter}A.\n  b\n{chatter}") == ["A.b"]


def test_programs_that_ctest_ran_at_once_keep_their_own_suites():
    assert names("1: A.\n1:   a\n2: B.\n1:   b\n2:   c\n  stray\n1:\n1:   d\n") == [
        "A.a",
        "A.b",
        "A.d",
        "B.c",
    ]


def test_a_value_may_be_cut_inside_a_character():
    source = read(b"A.\n  b/0  # GetParam() = \xc3\xa9\xe2\x82...\n  b/1  # GetParam() = \n")
    assert source.parameters()["A.b/0"].startswith("é")
    assert source.parameters()["A.b/1"] == ""


def test_invalid_bytes_outside_the_names_do_no_harm():
    assert names("Gerät wird geöffnet\nA.\n  b/0  # GetParam() = café\n".encode("cp1252")) == ["A.b/0"]


def test_a_plain_list_may_have_values():
    assert read("A.b/0  # GetParam() = 4\nA.c  # slow\n").parameters() == {"A.b/0": "4"}


def test_an_open_parameter_is_a_family():
    source = read("Smoke/A.B/*\nTyped/*.Test  # by type\nSmoke/A.B/*\n")
    assert (source.kind, source.names) == ("listing", [])
    assert source.families == [Family("Smoke/A.B/", "word"), Family("Typed/", "word", ".Test")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Note: Google Test filter = A.*\nA.\n  b\n", 'the filter "A.*"'),
        ("$ ./tests --gtest_list_tests --gtest_filter='*Conv*'\nA.\n  b\n", 'the filter "*Conv*"'),
        ("Note: This is test shard 1 of 4.\nA.\n  b\n", "one shard"),
        ("A.\n  b\nNo HIP devices available; skipping\n", "No HIP devices"),
        ("A.b\nA.c A.d\n", '"A.c A.d"'),
        ("A.b\nA.*\n", '"A.*"'),
        ("A.b\nT/*.B/*\n", '"T/*.B/*"'),
    ],
)
def test_a_list_that_shows_a_gap_is_partial_and_says_why(text, cause):
    source = read(text)
    assert (source.kind, source.names, source.families) == ("log", ["A.b"], [])
    [remark] = source.remarks
    assert remark.startswith("tests.txt: ") and cause in remark


def test_a_filter_that_takes_everything_leaves_no_gap():
    assert read("Note: Google Test filter = *\nA.\n  b\n").kind == "listing"


@pytest.mark.parametrize("way", ["as printed", "CRLF", "UTF-16 LE with BOM", "gzip", "CI", "gh run view"])
def test_a_run_log_gives_the_tests_that_it_announces(way):
    source = read(WAYS_TO_SAVE[way](LOG))
    assert (source.kind, source.remarks) == ("log", [])
    assert sorted(source.names) == ["Norm.Backward", "Norm.DISABLED_Slow", "Norm.Forward"]


def test_a_listing_before_a_run_counts_too():
    source = read("A.\n  b\n[ RUN      ] C.d\n  crashed\n")
    assert (source.kind, sorted(source.names)) == ("log", ["A.b", "C.d"])


@pytest.mark.parametrize(
    ("content", "cause", "way_out"),
    [
        ("", "empty", "--gtest_list_tests"),
        ("# nothing yet\n\n", "only comments", "--gtest_list_tests"),
        ("No HIP devices available; skipping\n", "without a GPU", "--bundles"),
        (f"{STAMP}3: No HIP devices available\n", "without a GPU", "--bundles"),
        ("Test project /b\n  Test #1: A.b\n\nTotal Tests: 1\n", "CTest's names", "--show-only=json-v1"),
        ("[  FAILED  ] A.b (0 ms)\n[==========] 9 tests from 2 test suites ran.\n", "brief", "--gtest_brief"),
        ("[ RUN      ] Fake.One\n[==========] 9 tests from 2 test suites ran.\n", "brief", "--gtest_brief"),
        ("[==========] Running 0 tests from 0 test suites.\n", "no `[ RUN", "--gtest_list_tests"),
        ('[meta]\nversion = 1\n[[test_skips]]\nfilters = [\n  "A.b",\n]\n', "not a listing", "PROGRAM"),
        ("TEST(A, b) {\n  auto x =\n    y.z\n    + 1;\n  x.run();\n}\n", "not a listing", "PROGRAM"),
        ("Read this first.\nThe tests are described on\nexample.org\n", "not a listing", "PROGRAM"),
        ("It takes two\nsteps.\n\n  make\n" + "and so on\n" * 9, "not a listing", "PROGRAM"),
        ("src/a.cpp\nsrc/a.hpp\nREADME.md\n", "list of files", "PROGRAM"),
        ("1.5\n2.25\n", "not a listing", "PROGRAM"),
        ("A.b:C.d\n", "not a listing", "PROGRAM"),
        (b"\x7fELF\2\1\1" + bytes(9) + b"\nA.b\n" * 9, "binary", "PROGRAM"),
        (PLAIN.encode() + "C.d\r\n".encode("utf-16-le"), "mixes UTF-16", "PROGRAM"),
        (LISTING.encode("cp1252"), '"Norm.\ufffdbergr\ufffd\ufffde" has a byte that is not UTF-8', "UTF-8"),
        ("A.b\nÜbung.c\n".encode("cp1252"), "not UTF-8", "save"),
        ("A.\n  b\nÜbung.\n  c\n".encode("cp1252"), "not UTF-8", "save"),
        ("[ RUN      ] A.b\n[ RUN      ] Übung.c\n".encode("cp1252"), "not UTF-8", "save"),
        (b"PK\3\4\x14\0\0\0", "archive", "unpack"),
        (gzip.compress(PLAIN.encode(), mtime=0)[:-9], "gzip data is damaged", "again"),
        (b"\x1f\x8b not gzip at all", "gzip data is damaged", "again"),
    ],
)
def test_refusals_give_the_place_the_cause_and_the_way_out(content, cause, way_out):
    with pytest.raises(TollintError) as refusal:
        read(content)
    assert refusal.value.message.startswith("tests.txt: ")
    assert cause in refusal.value.message
    assert way_out in refusal.value.hint


@pytest.mark.parametrize("prefix", ["[12:00:01] ", "#12 3.456 ", "runner-1  | ", "[gpu] 12:00:01 7: "])
def test_a_log_may_have_any_prefix(prefix):
    log = each_line(LOG.replace("50%", ""), prefix)
    assert (read(log).kind, names(log)) == ("log", names(LOG))


def test_a_banner_in_a_parameter_is_no_prefix():
    listing = "A.\n" + "".join(f"  b/{index}  # GetParam() = [ RUN      ] x\n" for index in range(2))
    assert (read(listing).kind, names(listing)) == ("listing", ["A.b/0", "A.b/1"])


@pytest.mark.parametrize(
    "lines", ["Ge\xa0mm.\n  Big", "Gemm\xa0.\n  Big", "Gemm.\n  Bi\xa0g", "Ge\xa0mm.Big"]
)
def test_a_name_that_a_no_break_space_splits_is_not_lost_without_a_word(project, lines):
    project.write("listing.txt", f"Conv.\n  Forward\n{lines}\n")
    run = project.run("names", "--tests", "listing.txt")
    assert run.status == 2
    assert "holds U+00A0 (no-break space)" in run.err
