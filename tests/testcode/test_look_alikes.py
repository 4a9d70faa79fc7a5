"""Real weakenings that look like one of the harmless edits which the gate lets pass."""

import pytest

CHECK = "assert_close(run(n), ref(n), atol=1e-5, rtol=0)"
HEAD = "import pytest\nfrom torch.testing import assert_close\n"
LOOP = HEAD + "{}\n\n\n\n\n\ndef test_a():\n    for n in {}:\n        {}\n        " + CHECK
ROWS = HEAD + "@pytest.mark.parametrize('n', {})\ndef test_a(n):\n    {}\n    " + CHECK
GRID = "".join(f"@pytest.mark.parametrize('{name}', {list(range(30))})\n" for name in "mnk")
MANY = HEAD + GRID + "def test_a(m, n, k):\n    {}\n    " + CHECK
NESTED = """
def inner{0}(n):
    run_accuracy_test(n)
def outer{0}(n):
    inner{0}(n)
def test_a():
    {1}outer{0}(64)
"""
NEAR = "TEST(A, B) {{\n  auto config = Load();\n  {}\n  EXPECT_NEAR(run(config), 1.0, 1e-5);\n}}\n"
GLOB = "file(GLOB SOURCES *.cpp)\n{}\nadd_executable(all ${{SOURCES}})\nadd_test(NAME all COMMAND all)\n"
OPTION = """
function(add_gpu_test)
  cmake_parse_arguments(ARG "{0}" "NAME" "" ${{ARGN}})
  add_test(NAME ${{ARG_NAME}} COMMAND ${{ARG_NAME}})
endfunction()
add_gpu_test(NAME blur {0})
"""
BODY = "  auto out = run();\n  auto want = ref();\n"

CASES = {
    "another object has IsSkipped": {
        "a.cpp": (NEAR.format(""), NEAR.format("if (config.IsSkipped()) GTEST_SKIP();"))
    },
    "another object has HasFailure": {
        "a.cpp": (NEAR.format(""), NEAR.format("if (config.HasFailure()) return;"))
    },
    "a source whose tests come from a macro leaves the build": {
        "CMakeLists.txt": (GLOB.format(""), GLOB.format("list(REMOVE_ITEM SOURCES gemm_test.cpp)")),
        "gemm_test.cpp": ("GEMM_CASE(f32, 128)\n",) * 2,
    },
    "a source that is not named like a test leaves the build": {
        "CMakeLists.txt": (GLOB.format(""), GLOB.format("list(REMOVE_ITEM SOURCES gemm.cpp)")),
        "gemm.cpp": (NEAR.format(""),) * 2,
    },
    "an option turns into its opposite": {
        "CMakeLists.txt": (OPTION.format("NAVI_ENABLED"), OPTION.format("SKIP_NAVI"))
    },
    "a slice keeps one case": {
        "test_a.py": (LOOP.format("", "[1, 64, 4096]", ""), LOOP.format("", "[1, 64, 4096][:1]", ""))
    },
    "only a comment names the skipped value": {
        "test_a.py": (
            LOOP.format("", "kinds()", ""),
            LOOP.format('# "bf16" is broken', "kinds()", 'if n == "bf16": continue'),
        )
    },
    "the rows are wrapped, and one is skipped": {
        "test_a.py": (
            ROWS.format("['a', 'b']", ""),
            ROWS.format("[Opt('a'), Opt('b')]", "if n.mode == 'b': pytest.skip()"),
        )
    },
    "a skip lies beyond the cases that are compared one by one": {
        "test_a.py": (MANY.format(""), MANY.format("if m == 29 and n > 2 and k > 2: pytest.skip()"))
    },
    "two helpers are renamed, and their call gains a guard": {
        "test_a.py": (NESTED.format("", ""), NESTED.format("2", "if not is_rocm(): "))
    },
    "a port checks nothing": {
        "gemm_test.cpp": (f"int main() {{\n{BODY}  assert(std::abs(out - want) < 1e-5);\n}}\n", None),
        "gtest/gemm_smoke.cpp": (None, f"TEST(Gemm, Smoke) {{\n{BODY}}}\n"),
    },
    "a macro declares the test, and skips it": {
        "a.cpp": (
            NEAR.format(""),
            "#define DECLARE_TEST(S) static int x_##S = 0; TEST(S, B) { GTEST_SKIP(); }\nDECLARE_TEST(A);\n",
        )
    },
}


@pytest.mark.parametrize("files", CASES.values(), ids=CASES)
def test_the_gate_stops_it(repo, files):
    for side in (0, 1):
        for path, texts in files.items():
            file = repo.write(f"tests/{path}", texts[side] or "")
            if texts[side] is None:
                file.unlink()
        repo.commit()
    assert repo.run("diff", "HEAD~..HEAD", "--fail-on", "weakened").status == 1
