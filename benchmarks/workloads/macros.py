"""C++ sources like rocWMMA's: many small files, whose tests come from macros in a web of headers."""

from random import Random

_KERNELS = 10
_HEADERS = 120
_SHARED_HEADERS = 40
_NOTICE = (
    "/*\n"
    + " * Every file begins with the terms of its licence, which run to some two dozen lines.\n" * 24
    + " */\n"
)
_SUITE_MACROS = r"""
#define PARAMETERS(name, base, ...) \
    struct name : base { \
        using Lists = typename Combined<__VA_ARGS__>::Result; \
        static auto kernels() { return Generator<Lists>::generate(); } \
    };
#define COMBINATIONS(parameters) \
    ::testing::Combine(::testing::ValuesIn(parameters::kernels()), \
                       ::testing::ValuesIn(parameters::blocks()), \
                       ::testing::ValuesIn(parameters::sizes()), \
                       ::testing::ValuesIn(parameters::scales()))
#define ANY_SUITE(prefix, suite, fixture, method, combine, parameters) \
    class suite : public fixture {}; \
    TEST_P(suite, method) { this->method(); } \
    INSTANTIATE_TEST_SUITE_P(prefix, suite, combine(parameters));
#define KERNEL_SUITE(prefix, suite, parameters) \
    ANY_SUITE(prefix, suite, KernelTest, Launch, COMBINATIONS, parameters)
"""


def sources(rng: Random, tests: int) -> tuple[dict[str, str], list[str]]:
    """The text of each file by its path, and the names of the tests. Each test has a file of its own."""
    files = {"shared/suites.hpp": _header("SUITES", [], _SUITE_MACROS)}
    for number in range(_HEADERS):
        earlier = rng.sample(range(min(number, _SHARED_HEADERS)), min(number, 4))
        body = "".join(_dispatcher(f"{number}_{case}") for case in range(20))
        files[f"shared/part{number}.hpp"] = _header(f"PART{number}", [f"part{n}.hpp" for n in earlier], body)
    for kernel in range(_KERNELS):
        parts = [f"part{number}.hpp" for number in range(kernel, _HEADERS, _KERNELS)]
        files[f"kernel{kernel}/test/all.hpp"] = _header("ALL", [*parts, "suites.hpp"], "")
    names = []
    for number in range(tests):
        kernel, suite = number % _KERNELS, f"Block{rng.choice((16, 32, 64))}_{number}"
        files[f"kernel{kernel}/test/blocks/{suite}.cpp"] = (
            f'{_NOTICE}#include "test/all.hpp"\n\n'
            f"namespace kernels {{\nPARAMETERS(Chosen, Common, Types, Layouts, Sizes{number});\n}}\n\n"
            f"KERNEL_SUITE(Kernel{kernel}, {suite}, kernels::Chosen);\n"
        )
        names.append(f"Kernel{kernel}/{suite}.Launch/*")
    return files, names


def _header(guard: str, includes: list[str], body: str) -> str:
    lines = "".join(f'#include "{name}"\n' for name in includes)
    return f"{_NOTICE}#ifndef {guard}_HPP\n#define {guard}_HPP\n#include <vector>\n{lines}{body}#endif\n"


def _dispatcher(name: str) -> str:
    """Two macros that declare no test, and code that uses them."""
    return f"""
#define CASE_{name}(label, body) \\
    case label: {{ body(label); }} break;
#define SWITCH_{name}(value, body) \\
    switch(value) {{ CASE_{name}(16, body) CASE_{name}(32, body) default:; }}
#if HAS_WAVE64
template <typename Data, int Size>
void dispatch_{name}(std::vector<Data> const& input, int block)
{{
    // Chooses the kernel for a size of block.
    static_assert(Size > 0, "a block cannot be empty");
    SWITCH_{name}(block, launch<Data>);
}}
#endif
"""
