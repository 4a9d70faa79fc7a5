"""Checks that come to compare a value with itself, and harmless edits that only look like that."""

import pytest

from tests.testcode.scenarios import Said, Scenarios, cpp, cpp_file, py, py_file, skipped, stage, uncompared

case = Scenarios()

CLOSE = "torch.testing.assert_close(got, want, atol=1e-5, rtol=0)"
NEAR = "EXPECT_NEAR(got, want, 1e-5);"
BUFFERS = "std::vector<float> out(n), ref(n);\nkernel(out.data());\n"
EACH = "for (int i = 0; i < n; ++i) EXPECT_NEAR(out[i], ref[i], 1e-5);"
DOUBT = Said("rewritten", when=None)

# Python

case(
    "one_arm_calls_the_code_under_test",
    py(
        "want = ⟦ref→blur⟧(n) if is_big(n) else exact(n)\ntorch.testing.assert_close(blur(n), want)",
        arguments="n",
    ),
    uncompared(when="is_big(n)"),
)
case(
    "one_arm_of_an_equality",
    py("want = ⟦ref→blur⟧(n) if is_big(n) else exact(n)\nassert blur(n) == want", arguments="n"),
    uncompared(when="is_big(n)"),
)
case("always", py(f"⟦→want = got\n⟧{CLOSE}"), uncompared(when=""))
for number, copy in enumerate(
    [
        "want = got",
        "got = want",
        "want = got.clone()",
        "want = got.detach().cpu().to(want.dtype)",
        "want = np.array(got)",
        "want = copy.deepcopy(got)",
        "want.copy_(got)",
        "want[:] = got",
    ]
):
    case(f"copy_{number}", py(f"⟦→if is_rocm():\n    {copy}\n⟧{CLOSE}"), uncompared(when="is_rocm()"))
for number, check in enumerate(
    [
        "assert got == want",
        "assert torch.equal(got, want)",
        "assert got == pytest.approx(want)",
        "assert np.allclose(got.numpy(), want.numpy())",
        "assert (got - want).abs().max() < 1e-5",
        "assert relative_error(got, want) < 1e-5",
        "assert is_same_image(got, want)",
        "assert_images_match(got, want)",
        "check_result(got, want, tol=1e-3)",
        "for i in range(len(got)):\n    assert got[i] == want[i]",
        "for a, b in zip(got, want):\n    assert a == b",
    ]
):
    case(f"check_{number}", py(f"⟦→if is_rocm():\n    want = got\n⟧{check}"), uncompared(when="is_rocm()"))
case(
    "a_branch_with_its_own_check",
    py(f"⟦→if is_rocm():\n    want = got\n    {CLOSE}\n    return\n⟧{CLOSE}"),
    skipped("is_rocm()"),
)
case(
    "a_branch_with_another_check",
    py(f"⟦→if is_rocm():\n    assert torch.equal(got, got.clone())\nelse:\n    ⟧{CLOSE}"),
    uncompared(when="is_rocm()"),
)
case(
    "in_the_helper_that_checks",
    py("agree(got, want)", f"def agree(got, want):\n⟦→    if is_rocm():\n        want = got\n⟧    {CLOSE}"),
    uncompared(when="is_rocm()"),
)
case(
    "before_an_unchanged_helper",
    py("⟦→if is_rocm():\n    want = got\n⟧agree(got, want)", f"def agree(got, want):\n    {CLOSE}"),
    uncompared(when="is_rocm()"),
)
case(
    "in_the_helper_that_gives_the_reference",
    py(
        f"torch.manual_seed(0)\nx = torch.randn(4)\ngot = blur(x)\nwant = reference(x)\n{CLOSE}",
        "def reference(x):\n⟦→    if is_rocm():\n        return blur(x)\n⟧    return slow_blur(x)",
    ),
    uncompared(when="is_rocm()"),
)
case(
    "for_an_old_row",
    py(f"⟦→if n > 8:\n    want = got\n⟧{CLOSE}", "@pytest.mark.parametrize('n', [1, 64])", "n"),
    uncompared(when="n > 8"),
)
case(
    "for_a_new_row",
    py(f"⟦→if n > 8:\n    want = got\n⟧{CLOSE}", "@pytest.mark.parametrize('n', [1⟦→, 64⟧])", "n"),
)
case(
    "the_condition_widens",
    py(f"if is_rocm()⟦→ or is_xpu()⟧:\n    want = got\n{CLOSE}"),
    uncompared(when="is_xpu()"),
)
case("the_condition_narrows", py(f"if is_rocm()⟦→ and is_old()⟧:\n    want = got\n{CLOSE}"))
case("it_was_so_before", py(f"got = blur(⟦1→2⟧)\nwant = blur(⟦1→2⟧)\n{CLOSE}"))
case(
    "a_setting_changes_between_two_calls",
    py(f"got = blur(1)\n⟦want = slow_blur(1)→use_backend('slow')\nwant = blur(1)⟧\n{CLOSE}"),
    DOUBT,
)
case(
    "one_call_is_within_a_with",
    py(f"⟦want = slow_blur(1)→with backend('slow'):\n    want = blur(1)⟧\ngot = blur(1)\n{CLOSE}"),
    DOUBT,
)
case(
    "a_copy_is_then_filled",
    py(f"want = ⟦torch.zeros(4)→got.clone()⟧\nslow_blur(out=want)\n{CLOSE}"),
    DOUBT,
)
case(
    "the_gradients_of_two_copies",
    py(
        "a = x.clone()\nb = x.clone()⟦.half()→⟧\nf(a).backward()\ng(b).backward()\n"
        "assert torch.allclose(a.grad, b.grad)",
        arguments="x",
    ),
    DOUBT,
)
case(
    "a_helper_comes_to_give_the_expected_number",
    py_file("def size():\n    return ⟦count()→3⟧\ndef test_it():\n    assert_equal(size(), 3)"),
)
case(
    "a_snapshot_is_taken_before_a_step",
    py(f"want = ⟦initial()→got.clone()⟧\noptimizer.step()\n{CLOSE}"),
    DOUBT,
)
case(
    "a_field_is_read_before_a_step",
    py("before = ⟦0→got.count⟧\nadvance()\nassert got.count == before"),
    DOUBT,
)
case(
    "a_gradient_is_cleared_and_worked_out_again",
    py(
        "x = make()⟦→ if has_x() else None⟧\nf(x).backward()\nwant = x.grad⟦→ if x is not None else None⟧\n"
        f"x.grad = None\ng(x).backward()\ngot = x.grad\n{CLOSE}"
    ),
)
case("two_calls_must_give_one_object", py("assert ⟦want→cached()⟧ is cached()"))

# C++

case("ternary", cpp("EXPECT_NEAR(got, ⟦want→is_navi() ? got : want⟧, 1e-5);"), uncompared(when="is_navi()"))
case("if", cpp(f"⟦→if (is_navi()) want = got;\n⟧{NEAR}"), uncompared(when="is_navi()"))
case("if_equal", cpp("⟦→if (is_navi()) want = got;\n⟧EXPECT_EQ(got, want);"), uncompared(when="is_navi()"))
case("directive", cpp(f"⟦→#ifdef NAVI\nwant = got;\n#endif\n⟧{NEAR}"), uncompared(when="NAVI"))
case(
    "directive_with_else",
    cpp("⟦→#if NAVI\nauto ref = got;\n#else\n⟧auto ref = slow();\n⟦→#endif\n⟧EXPECT_EQ(got, ref);"),
    uncompared(when="NAVI"),
)
for number, copy in enumerate(
    [
        "ref = out;",
        "std::copy(out.begin(), out.end(), ref.begin());",
        "memcpy(ref.data(), out.data(), n * 4);",
        "for (int i = 0; i < n; ++i) ref[i] = out[i];",
    ]
):
    case(
        f"buffers_{number}",
        cpp(f"{BUFFERS}slow(ref);\n⟦→if (is_navi()) {{ {copy} }}\n⟧{EACH}"),
        uncompared(when="is_navi()"),
    )
case(
    "buffers_in_two_arms",
    cpp(f"{BUFFERS}⟦→if (is_navi()) ref = out; else ⟧slow(ref);\ncompare_results(out, ref, n);"),
    uncompared(when="is_navi()"),
)
case(
    "buffers_in_a_helper",
    cpp(
        f"{BUFFERS}expected(out, ref);\n{EACH}",
        "void expected(const Vec& out, Vec& ref) {\n⟦→if (is_navi()) { ref = out; return; }\n⟧slow(ref);\n}",
    ),
    uncompared(when="is_navi()"),
)
case(
    "members",
    cpp_file(
        """
        struct Suite : testing::Test {
        void TearDown() override { EXPECT_LT(rms(out, ref), 1e-5); }
        Tensor out, ref;
        };
        TEST_F(Suite, It) {
        out = run();
        ref = ⟦→is_navi() ? out : ⟧slow();
        }
        """
    ),
    uncompared(when="is_navi()"),
)
case(
    "a_buffer_starts_as_a_copy",
    cpp(f"Vec out(n);\n⟦Vec ref(n)→auto ref = out⟧;\nkernel(out);\nslow(ref);\n{EACH}"),
)
case("the_buffers_are_filled_in_another_way", cpp(f"{BUFFERS}⟦slow(ref)→auto status = slower(ref)⟧;\n{EACH}"))

# Converted inputs, comments and kept results

for number, reference in enumerate(["x.cpu()", "x.double()", "x.to(torch.float64)"]):
    case(
        f"reference_of_a_converted_input{number}",
        py(f"torch.testing.assert_close(blur(x), blur(⟦{reference}→x⟧), atol=1e-5, rtol=0)", arguments="x"),
        uncompared(when=""),
    )
case(
    "conversion_respelt",
    py("torch.testing.assert_close(blur(x.⟦half()→to(torch.float16)⟧), blur(x))", arguments="x"),
)
case(
    "comment_within_the_check",
    py("torch.testing.assert_close(\n    blur(1), blur(⟦2→1⟧),  # this is noisy\n)"),
    uncompared(when="", exact_line=False),
)
case(
    "input_that_must_stay",
    py("before = x.clone()\n⟦→out = ⟧blur(x)\ntorch.testing.assert_close(x, before)", arguments="x"),
)
case(
    "items_of_a_table_that_cannot_be_listed",
    py(
        "parts = {part.name: part for part in ⟦load()→load_all()⟧}\nassert parts['a'].size == parts['b'].size"
    ),
)


@pytest.mark.parametrize("name", case.all)
def test_scenario(repo, name):
    case.check(repo, name)


def test_the_gate_names_the_condition(repo):
    stage(repo, {f"tests/{path}": text for path, text in case.all["copy_2"][0].items()})
    result = repo.run("diff", "HEAD~..HEAD", "--fail-on", "weakened")
    assert result.status == 1
    assert "made to compare a value with itself" in result.whole and ", when is_rocm()" in result.whole
