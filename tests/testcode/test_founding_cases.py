"""Look-alikes of the changes in PyTorch, MIOpen, hipBLAS and IREE that tollint was made to see."""

import json

import pytest

from tests.testcode.scenarios import Scenarios, cpp_file, file, loosened, py_file, skipped, stage

case = Scenarios(alone=True)

MEMBERS = """
    from unittest import TestCase
    from gpu_tools import is_navi3_arch

    ⟦→def with_members(members):
        def decorate(test):
            def wrapper(self, *args):
                for name, value in members.items():
                    setattr(self, name, value)
                return test(self, *args)
            return wrapper
        return decorate⟧

    class TestSplit(TestCase):
    ⟦→    def __init__(self, method="runTest"):
            super().__init__(method)
            self.atol = 1e-3
            self.rtol = 1e-3
    ⟧
        def agree(self, ours, theirs, ⟦rtol=1e-3, atol=1e-3→rtol=None, atol=None⟧):
    ⟦→        if rtol is None:
                rtol = self.rtol
            if atol is None:
                atol = self.atol
    ⟧        for key in ours:
                self.assertTrue(torch.allclose(ours[key], theirs[key], rtol=rtol, atol=atol))

        def test_batched(self):
            self.agree(batched(), reference("batched"))

    %s
        def test_linear(self):
            self.agree(linear(), reference("linear"))

    %s
        def test_mixed(self):
            self.agree(mixed(), reference("mixed"))
    """
RAISED = """⟦→    @with_members({
            "atol": 2e-3 if is_navi3_arch() else 1e-3,
            "rtol": 2e-3 if is_navi3_arch() else 1e-3,
        })⟧"""
case("defaults_move_to_members", py_file(MEMBERS % ("", "")))


def test_a_decorator_with_a_dict_loosens_two_tests_on_one_gpu(repo):
    stage(repo, py_file(MEMBERS % (RAISED, RAISED)))
    changes = repo.changes("HEAD~1..HEAD")
    assert {(change["kind"], change.get("condition"), change.get("factor")) for change in changes} == {
        ("loosened", "is_navi3_arch()", 2)
    }
    assert sorted(test for change in changes for test in change["tests"]) == [
        "test_it.py::TestSplit::test_linear",
        "test_it.py::TestSplit::test_mixed",
    ]
    for change in changes:
        assert sorted((bound["name"], bound["old"], bound["new"]) for bound in change["bounds"]) == [
            ("atol", 1e-3, 2e-3),
            ("rtol", 1e-3, 2e-3),
        ]


SOLVER = """
    #include "solver_fixture.hpp"
    namespace {
    SolverParams MakeParams() {
        Gpu supported_gpus = Gpu::gfx908%s;
        auto p = SolverParams(supported_gpus);
        p.Tunable(3);%s
        return p;
    }
    }
    using Winograd = SolverFixture;
    TEST_P(Winograd, Backward) { this->RunTest(WinogradSolver{}); }
    INSTANTIATE_TEST_SUITE_P(Smoke, Winograd, testing::Values(MakeParams()));
    """
FIXTURE = file(
    "solver_fixture.hpp",
    """
    struct SolverParams {
        SolverParams(Gpu gpus) : supported(gpus) {}
        void Tunable(int rounds);
        void SetTolerance(Gpu gpu, miopenDataType_t type, float value) { factors[{gpu, type}] = value; }
        float Factor(Gpu gpu, miopenDataType_t type) const {
            return factors.count({gpu, type}) ? factors.at({gpu, type}) : 1.0f;
        }
        Gpu supported;
        std::map<std::pair<Gpu, miopenDataType_t>, float> factors;
    };
    struct SolverFixture : testing::TestWithParam<SolverParams> {
        void SetUp() override {
            if (!(GetParam().supported & CurrentGpu())) GTEST_SKIP();
        }
        void RunTest(const Solver& solver) {
            EXPECT_LT(solver.Error(), 1e-3 * GetParam().Factor(CurrentGpu(), solver.Type()));
        }
    };
    """,
)
BOTH = " | Gpu::gfx90A"
SETTER = "\n        p.SetTolerance(Gpu::gfx90A, miopenHalf, %s);"
case(
    "setter_rises",
    cpp_file(SOLVER % (BOTH, SETTER % "⟦30.0f→60.0f⟧")),
    loosened(30, 60, when="gfx90A", tests=None),
)
for name, header in [("with", FIXTURE), ("without", {})]:
    case(
        f"gpu_leaves_{name}_the_header",
        cpp_file(SOLVER % (f"⟦{BOTH}→⟧", "")) | header,
        skipped("gfx90A", tests=None),
    )
    case(
        f"tuning_changes_{name}_the_header",
        cpp_file((SOLVER % (BOTH, "")).replace("(3)", "(⟦3→5⟧)")) | header,
    )


@pytest.mark.parametrize("header", [FIXTURE, {}], ids=["with_the_header", "without_the_header"])
def test_parameters_gain_a_tolerance_for_one_gpu(repo, header):
    files = cpp_file(SOLVER % (BOTH, f"⟦→{SETTER % '30.0f'}⟧")) | header
    stage(repo, {f"test/{path}": text for path, text in files.items()})
    [change] = repo.changes("HEAD~1..HEAD")
    assert change["kind"] in ("loosened", "overridden")
    assert "gfx90A" in change["condition"] and "miopenHalf" in change["condition"]
    assert change["new_lines"] == [8]
    assert [test for test in change["tests"] if "Winograd.Backward" in test] == change["tests"] != []
    assert repo.run("diff", "HEAD~1..HEAD", "--fail-on", "weakened").status == 1


def test_a_removed_multiplication_by_less_than_one_loosens(repo):
    stage(
        repo,
        file(
            "clients/common/nearness.cpp",
            """
        static const double sqrthalf = 0.7071067811865475244;
        #define EACH_NEAR(n, cpu, gpu, err, CHECK) \\
            do { for (int i = 0; i < n; i++) CHECK(cpu[i], gpu[i], err); } while (0)
        #define COMPLEX_NEAR(a, b, err) \\
            do { ASSERT_NEAR(a.real(), b.real(), err); ASSERT_NEAR(a.imag(), b.imag(), err); } while (0)
        template <>
        void check_near(int n, float* cpu, float* gpu, double abs_error) {
            EACH_NEAR(n, cpu, gpu, abs_error, ASSERT_NEAR);
        }
        template <>
        void check_near(int n, Complex* cpu, Complex* gpu, double abs_error) {
        ⟦    abs_error *= sqrthalf;
        →⟧    EACH_NEAR(n, cpu, gpu, abs_error, COMPLEX_NEAR);
        }
        """,
        ),
    )
    [change] = repo.changes("HEAD~1..HEAD")
    assert (change["kind"], change["tests"], change["old_lines"]) == ("loosened", [], [12])
    assert "check_near" in change["function"]
    assert change["factor"] == pytest.approx(2**0.5, rel=5e-3)
    assert "1.41 times" in repo.run("diff", "HEAD~1..HEAD").out


def test_a_narrower_range_of_inputs_is_rewritten(repo):
    stage(
        repo,
        file(
            "runtime/tooling/fill.c",
            """
        static void input_range(element_t type, int32_t* min, int32_t* max) {
          switch (type) {
            case ELEMENT_INT8:
              *min = -8;
              *max = +8;
              break;
            case ELEMENT_FLOAT16:
        ⟦    case ELEMENT_BFLOAT16:
        →⟧      *min = -4;
              *max = +4;
              break;
        ⟦→    case ELEMENT_BFLOAT16:
              *min = -2;
              *max = +2;
              break;
        ⟧    default:
              *min = -16;
              *max = +16;
          }
        }
        void fill_randomly(element_t type, float* out, int n, uint32_t* state) {
          int32_t min = 0, max = 0;
          input_range(type, &min, &max);
          for (int i = 0; i < n; ++i) out[i] = (int32_t)pseudorandom_range(state, max - min + 1) + min;
        }
        """,
        ),
    )
    assert repo.changes("HEAD~1..HEAD") == []
    arguments = "HEAD~1..HEAD", "--test-code", "runtime/tooling"
    [change] = repo.changes(*arguments)
    assert change["kind"] == "rewritten" and "ELEMENT_BFLOAT16" in change["condition"]
    run = repo.run("diff", *arguments, "--fail-on", "weakened")
    assert run.status == 0
    for shown in (json.dumps(change), run.out):
        assert "-4" in shown and "-2" in shown


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)
