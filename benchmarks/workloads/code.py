"""Test code in Python and in C++, whose tolerances lie in the tests, in a helper and in a header."""

import re
from random import Random

_PYTHON_HEAD = """\
import pytest
import torch

from kernels import ops, is_navi3

BOUNDS = {{torch.float32: 1e-5, torch.float16: 1e-3, torch.bfloat16: 1e-2}}


def make_input(rows, columns, dtype):
    return torch.randn(rows, columns, device="cuda").to(dtype)


def check_result(actual, expected, dtype):
    bound = BOUNDS[dtype] * {helper}
    torch.testing.assert_close(actual.float(), expected.float(), atol=bound, rtol=bound)
"""
_PYTHON_TEST = """

@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("rows, columns", {shapes})
def test_op{number}(rows, columns, dtype):
    if is_navi3() and columns > {widest}:
        pytest.skip("needs more shared memory")
    x = make_input(rows, columns, dtype).requires_grad_()
    weight = make_input(1, columns, dtype)
    reference = x.detach().float().requires_grad_()

    actual = ops.op{number}(x, weight, eps=1e-6)
    expected = ops.reference{number}(reference, weight.float(), eps=1e-6)
    assert actual.shape == expected.shape
    assert actual.dtype == dtype
    check_result(actual, expected, dtype)

    upstream = make_input(rows, columns, dtype)
    actual.backward(upstream)
    expected.backward(upstream.float())
    error = (x.grad.float() - reference.grad).abs().max()
    assert error < {own} * 1e-3
"""
_HEADERS = {
    "bounds.hpp": """\
#pragma once
template <typename T> struct Precision { static constexpr double value = 1e-6; };
template <> struct Precision<half> { static constexpr double value = 1e-3; };
""",
    "inputs.hpp": """\
#pragma once
#include <vector>
template <typename T> std::vector<T> make_input(int size, int seed) {
  std::vector<T> values(size);
  for (int i = 0; i < size; ++i) values[i] = T((i * seed) % 17) / T(17);
  return values;
}
""",
    "device.hpp": """\
#pragma once
#include <gtest/gtest.h>
#define HIP_CHECK(call) ASSERT_EQ(call, hipSuccess)
inline std::string arch() { return device_properties().gcnArchName; }
""",
}
_CPP_HEAD = """\
#include "bounds.hpp"
#include "device.hpp"
#include "inputs.hpp"
#include "kernels/ops.hpp"

template <typename T> void check_result(const std::vector<T>& actual, const std::vector<T>& expected) {{
  const double bound = Precision<T>::value * {helper};
  ASSERT_EQ(actual.size(), expected.size());
  for (size_t i = 0; i < actual.size(); ++i) ASSERT_NEAR(actual[i], expected[i], bound);
}}
"""
_CPP_TEST = """
TEST(Ops, Op{number}) {{
  const int size = {widest};
  if (arch() == "gfx1100" && size > shared_memory()) {{
    GTEST_SKIP() << "needs more shared memory";
  }}
  auto x = make_input<float>(size, {number});
  auto weight = make_input<float>(size, 3);
  float* device = nullptr;
  HIP_CHECK(hipMalloc(&device, size * sizeof(float)));
  HIP_CHECK(hipMemcpy(device, x.data(), size * sizeof(float), hipMemcpyHostToDevice));

  std::vector<float> actual(size);
  ops::op{number}(device, weight.data(), size, 1e-6f);
  HIP_CHECK(hipMemcpy(actual.data(), device, size * sizeof(float), hipMemcpyDeviceToHost));
  auto expected = ops::reference{number}(x, weight, 1e-6f);
  check_result(actual, expected);

  const double total = ops::sum(actual);
  EXPECT_NEAR(total, ops::sum(expected), {own} * 1e-3);
  HIP_CHECK(hipFree(device));
}}
"""
_NEW_NAMES = {"actual": "result", "expected": "wanted", "upstream": "gradient", "check_result": "verify"}


def files(
    rng: Random, language: str, *, count: int, tests: int, helper: int = 2, first: int = 2
) -> dict[str, str]:
    """Return the text of `count` files with `tests` tests each, and of their headers, by path.

    `helper` scales the bound that all the tests share, and `first` one of the first test in each file.
    """
    is_python = language == "Python"
    head, template = (_PYTHON_HEAD, _PYTHON_TEST) if is_python else (_CPP_HEAD, _CPP_TEST)
    headers = {} if is_python else _HEADERS
    texts = {f"tests/{name}": text for name, text in headers.items()}
    for file in range(count):
        parts = [head.format(helper=helper)]
        for index in range(tests):
            shapes = [(rng.randint(1, 64), 64 * rng.randint(1, 64)) for _ in range(3)]
            own, widest = 2 if index else first, 1024 * rng.randint(1, 4)
            parts.append(template.format(number=file * tests + index, shapes=shapes, widest=widest, own=own))
        texts[f"tests/test_ops{file}.{'py' if is_python else 'cpp'}"] = "".join(parts)
    return texts


def rewritten(rng: Random, text: str) -> str:
    """Return a Python file that checks the same, with other names throughout and its tests reordered."""
    text = re.sub(r"\w+", lambda word: _NEW_NAMES.get(word[0], word[0]), text)
    text = text.replace("def test_op", "def test_kernel")
    head, *tests = text.rstrip().split("\n\n\n@")
    rng.shuffle(tests)
    return "\n\n\n@".join([head, *tests]) + "\n"
