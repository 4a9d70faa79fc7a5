import codecs
import random
from contextlib import closing

import pytest

from tollint.names.cpp import read_sources
from tollint.names.model import Family
from tollint.tree.disk import Disk
from tollint.tree.repo import Repo
from tollint.tree.revisions import commit_tree, sides

WAY_OUT = "; unless they are bundles, `external-tests` can declare them"
UNKNOWN_MACRO = "a macro makes tests whose names cannot be worked out at "


def read(project, main="", others=None):
    for path, content in {"main.cpp": main, **(others or {})}.items():
        project.write(f"src/{path}", content)
    return read_sources(Disk(), [project.root / "src"], {})


def found(project, main="", others=None):
    """Names and families in one string, with `#` for digits and `*` for a word. Expects no remarks."""
    source = read(project, main, others)
    assert source.remarks == []
    open_names = [head + {"digits": "#", "word": "*"}[kind] + tail for head, kind, tail in source.families]
    return " ".join([*source.names, *open_names])


def test_plain_tests(project):
    code = "TEST(A, a) {} TEST_F (\n  A,\n  2d /* why */\n) {}\nGTEST_TEST(B, DISABLED_b) {} TEST(A, a) {}"
    assert found(project, code + " int MY_TEST(x, y), TESTS(x, y), z = TEST(1);") == "A.2d A.a B.DISABLED_b"


@pytest.mark.parametrize(
    "noise",
    [
        "// TEST(No, no)\n",
        "// goes on \\\nTEST(No, no)\n",
        "/* TEST(No, no)\n#if 0\n*/",
        'auto s = "TEST(No, no) \\" /*";',
        'auto s = "\\\\";',
        'auto s = u8R"x(\n)" TEST(No, no)\n#if 0\n)x";',
        'auto s = FOOR"(";',
        "char c = '\"', d = '\\'', e = L'\"', f = u8'a';",
        "int n = 1'000;",
        "int n = 0xF'F'F + 1'2'3'4;",
        "switch (c) { case'a': case'\"':; }",
        "#error don't /* stop\n",
        "#include <a/*.h>\n",
        "#define UNUSED TEST(No, no) \\\n TEST(No, no)\n",
    ],
)
def test_only_code_counts(project, noise):
    assert found(project, noise + " TEST(A, a) {}") == "A.a"


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("if 0", "else", "S.b"),
        ("if (0) // off", "elif X", "S.b"),
        ("if 0 && X", "elif 0", ""),
        ("if 0 && X || Y", "elif false", "S.a"),
        ("if 1", "else", "S.a"),
        ("ifdef X", "else", "S.a S.b"),
        ("if X", "elif 1", "S.a S.b"),
    ],
)
def test_arms_that_may_be_compiled(project, first, second, expected):
    code = f"#{first}\n#if Y\n#else\nTEST(S, a)\n#endif\n  # {second}\nTEST(S, b)\n#endif\n"
    assert found(project, code) == expected


def test_instantiations_may_be_in_any_file_of_any_root(project):
    tests = project.write("one/tests.txt", "TEST_P(S, a) {} TEST_P(S, ) {}")
    project.write(
        "two/x.cc", "INSTANTIATE_TEST_SUITE_P(P, S, Values(1)); INSTANTIATE_TEST_CASE_P(, S, V, N());"
    )
    source = read_sources(Disk(), [tests, project.root / "two", project.root / "none"], {})
    assert (source.kind, source.names, source.remarks) == ("sources", [], [])
    assert source.families == [
        Family("P/S.", "digits"),
        Family("P/S.a/", "digits"),
        Family("S.", "word"),
        Family("S.a/", "word"),
    ]


@pytest.mark.parametrize(
    ("arguments", "parameter"),
    [
        ("Values(1, 2 < 3)", "#"),
        ("Values(1),", "#"),
        ("Cases<int, Pair<a, b>>()", "#"),
        ('ValuesIn([] { int a, b; return f(",", a); }())', "#"),
        ("Values(1,\n#if X\n2,\n#else\n3,\n#endif\n4)", "#"),
        ("Cases<int, char>(), PrintToStringParamName()", "*"),
        ("Values(1), [a, b](const auto& i) -> std::string { return i.a < 2; }", "*"),
        ("BOTH", "*"),
    ],
)
def test_a_name_generator_makes_the_parameter_a_word(project, arguments, parameter):
    code = f"#define BOTH Values(1), Name\nTEST_P(S, a) {{}} INSTANTIATE_TEST_SUITE_P(P, S, {arguments});"
    assert found(project, code) == f"P/S.a/{parameter}"


def test_typed_tests(project):
    code = """
        TYPED_TEST_SUITE(A, Types<int, char>); TYPED_TEST(A, a) {}
        TYPED_TEST_CASE(B, All, Namer); TYPED_TEST(B, b) {}
        TYPED_TEST(DeclaredElsewhere, c) {}
        TYPED_TEST_SUITE_P(D); TYPED_TEST_P(D, d) {} REGISTER_TYPED_TEST_SUITE_P(D, d);
        INSTANTIATE_TYPED_TEST_SUITE_P(P, D, All); INSTANTIATE_TYPED_TEST_CASE_P(Q, D, All, Namer);
    """
    assert found(project, code) == "A/#.a B/*.b DeclaredElsewhere/*.c P/D/#.d Q/D/*.d"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("TEST(S, N)\n#define N a\nTEST(S, N)\n#undef N\nTEST(T, N)", "S.N S.a T.N"),
        ("#define N M\n#define M N\nTEST(N, M)", "N.M"),
        ("#define N(x) x\nTEST(S, N)", "S.N"),
        ("#if 0\n#define N a\n#endif\n// #define N b\nTEST(S, N)", "S.N"),
        (
            "#if X\n#define N a\nTEST(T, N)\n#else\n#define N b\nTEST(U, N)\n#endif\nTEST(S, N)",
            "S.a S.b T.a U.b",
        ),
        ("#define N a\n#if X\n#undef N\n#define N b\n#endif\nTEST(N, N)", "a.a b.b"),
        ("#ifndef N\n#define N a\n#endif\nTEST(S, N)", "S.a"),
        ("#define Alias TEST_F\nAlias(S, a) {}", "S.a"),
        ("#define both(n) TEST(S, n##_x) { f(#n); } \\\n TEST(n, y)\nboth(a) {}", "S.a_x a.y"),
        ("#define MAKE(n) TEST(S, n) {}\n#define EACH(p, f) f(p##a) f(p##b)\nEACH(, MAKE)", "S.a S.b"),
        ("#define MAKE(...) TEST(S __VA_OPT__(,) __VA_ARGS__)\nMAKE(a)", "S.a"),
        ("#define MAKE(rest...) TEST(S, ## rest)\nMAKE(a)", "S.a"),
        ("#ifndef TEST\n#define TEST(a, b) void a##b()\n#endif\n#define N a\nTEST(S, N)", "S.a"),
        ("#define OTHER_TEST(n) void n()\nOTHER_TEST(a) {}", ""),
    ],
)
def test_macros(project, code, expected):
    assert found(project, code) == expected


def test_macros_come_from_the_headers_that_a_file_includes(project):
    others = {
        "lib/include/lib/names.hpp": '#pragma once\n#include "../../deep.h"\n#include <lib/names.hpp>\n',
        "lib/deep.h": "#ifndef DEEP\n#define DEEP\n#define N a\n#define Case(n) TEST(S, n)\n#endif\n",
        "apart.cpp": "TEST(T, N) {}",
    }
    code = '#include <lib/names.hpp>\nCase(N) {}\n#undef N\n#include "lib/deep.h"\nCase(N) {}'
    assert found(project, code, others) == "S.N S.a T.N"


def test_a_header_takes_its_names_from_each_includer(project):
    code = '#define N a\n#include "tests.inc"\n#undef N\n#define N b\n#include "tests.inc"\n'
    others = {"tests.inc": "TEST(S, N) {}", "c.cpp": '#define N c\n#include "tests.inc"'}
    assert found(project, code, others) == "S.a S.b S.c"


def test_each_header_that_may_be_meant_counts(project):
    others = {"x/n.h": "#define N a", "y/n.h": "#define N b", "y/y.cpp": '#include "n.h"\nTEST(Y, N)'}
    assert found(project, '#include "n.h"\nTEST(S, N)', others) == "S.a S.b Y.b"


def test_headers_that_only_include_each_other_are_read(project):
    others = {"a.h": '#pragma once\n#include "b.h"\nTEST(S, N)', "b.h": '#define N a\n#include "a.h"'}
    assert found(project, "", others) == "S.a"


def test_a_build_folder_is_passed_over(project):
    assert found(project, "TEST(S, a)", {"build/CMakeCache.txt": "", "build/x.cc": "TEST(No, no)"}) == "S.a"


@pytest.mark.parametrize(
    "code",
    [
        "TEST(S, JOIN(a, b)) {}",
        "GPU_TEST_F(S, b) {}",
        "Wrapped(b)",
        "INSTANTIATE_GPU_TESTS(S);",
        "TEST(S, b {}",
        "TEST(S, AT(__LINE__)) {}",
    ],
)
def test_a_test_that_cannot_be_named_is_remarked(project, code):
    others = {"not_included.h": "#define Wrapped(n) TEST(S, n)"}
    source = read(project, f"#define AT(n) \\\n  at##n\n/*\n*/\n{code}\nTEST(S, a) {{}}", others)
    assert (source.names, source.remarks) == (["S.a"], [f"{UNKNOWN_MACRO}src/main.cpp:5{WAY_OUT}"])


def test_one_remark_for_each_cause(project):
    code = (
        "TEST_P(Lonely, a) {}\nINSTANTIATE_TEST_SUITE_P(P, Empty, V);\n" + "testing::RegisterTest(a);\n" * 9
    )
    code += "TEST_P(Spare, a) {} GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Spare);"
    assert [remark.removesuffix(WAY_OUT) for remark in read(project, code).remarks] == [
        "RegisterTest names tests at run time at src/main.cpp:3, src/main.cpp:4, src/main.cpp:5 and 6 more",
        "parameterised tests have no instantiation in the sources at src/main.cpp:1",
        "an instantiated suite has no tests in the sources at src/main.cpp:2",
    ]


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be"])
def test_files_as_editors_save_them(project, encoding, line_end):
    code = "#define N \\\n a // café\nTEST(S, N) {}\n".replace("\n", line_end)
    assert found(project, code.encode(encoding)) == "S.a"


def chain(link, length):
    return "".join(link.format(n=n, next=n + 1) + "\n" for n in range(length))


HOSTILE = {
    "doubling": chain("#define M{n} M{next} M{next}", 60) + "TEST(S, M0)\n" * 3,
    "pasting": "#define C(a) a##a\n#define D(a) C(a)\nTEST(S, " + "D(" * 60 + "a" + ")" * 61,
    "nesting": "#define F(a) a\nTEST(S, " + "F(" * 20_000 + ")" * 20_001,
    "choices": chain("#if X\n#define M{n} M{next}\n#else\n#define M{n} M{next} b\n#endif", 60)
    + "TEST(S, M0)",
    "unclosed calls": "TEST(S, " * 30_000,
}


@pytest.mark.parametrize("name", HOSTILE)
def test_hostile_macros_end_in_a_remark(project, name):
    source = read(project, "TEST(S, a) {}\n" + HOSTILE[name], {"other.cpp": "TEST(T, a) {}"})
    assert source.names == ["S.a", "T.a"]
    assert [remark.startswith(UNKNOWN_MACRO) for remark in source.remarks] == [True]


@pytest.mark.parametrize("piece", ["/* ", 'R"(', '"\\', "'", "#include <", "\n#if X\n#define A", "\n", "\\ "])
def test_long_runs_of_what_never_closes(project, piece):
    assert found(project, "#define N a\nTEST(S, N) {}\n" + piece * 50_000) == "S.a"


def test_headers_that_double_at_each_level(project):
    others = {f"{n}.h": f'#include "{n + 1}.h"\n' * 2 for n in range(150)}
    assert found(project, '#include "0.h"\n#define N a\nTEST(S, N)', others) == "S.a"


def test_each_revision_has_its_own_macros(repo):
    repo.write("src/main.cpp", '#include "n.h"\nTEST(S, N) {}\nint x = RegisterTest();')
    repo.write("src/n.h", "#define N old")
    repo.commit()
    repo.write("src/n.h", "#define N new")
    cache = {}
    with closing(Repo(repo.root)) as git:
        old, new = (read_sources(tree, [repo.root / "src"], cache) for tree in sides(git))
        alone = read_sources(commit_tree(git, "HEAD"), [repo.root / "src/main.cpp"], cache)
    assert (old.names, new.names, alone.names) == (["S.old"], ["S.new"], ["S.N"])
    assert "src/main.cpp:3 (in HEAD);" in old.remarks[0]


def test_real_miopen_source(corpus):
    source = read_sources(Disk(), [corpus / "miopen"], {})
    expected = (corpus / "miopen" / "expected-names.txt").read_text().split()
    assert source.families == sorted({Family(name.rstrip("0123456789"), "digits") for name in expected})
    assert (source.names, source.remarks) == ([], [])


WORDS = r"""
    TEST( TEST_P( GTEST_TEST_( TYPED_TEST( INSTANTIATE_TEST_SUITE_P( TEST(A,B) A B F F( __VA_OPT__(
    ( ) ) , , # ## ... __VA_ARGS__ " ' /* */ // R"( < > { \ é
"""
PIECES = [
    *WORDS.split(),
    *(f"\n#{line}" for line in ["define A ", "define B", "define F(A,...) ", "undef A\n", 'include "a.h"\n']),
    *(f"\n#{line}\n" for line in ["if 0", "if A", "else", "endif", "pragma once"]),
    *"\n\n\n\0",
]


def test_fuzz(project):
    chance, names = random.Random(1), set()
    for _ in range(500):
        main, header = (" ".join(chance.choices(PIECES, k=40)).encode() for _ in range(2))
        start = chance.choice([b"", b"", b"", b"\xff", codecs.BOM_UTF16_LE])
        source = read(project, start + main, {"a.h": header})
        assert all(name.count(".") == 1 and " " not in name for name in source.names)
        names.update(source.names)
    assert "A.B" in names
