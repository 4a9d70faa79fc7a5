"""`resolve --skipped`, with each filter held to what a real GoogleTest binary selects."""

import random
import subprocess

import pytest

from tests.support import config, override, skip
from tollint import api
from tollint.commands.resolve import skipped_filter
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace

PROGRAM = r"""
#include <gtest/gtest.h>
#include <fstream>

struct Recorder : testing::Test {
  void TestBody() override {
    const auto& test = *testing::UnitTest::GetInstance()->current_test_info();
    std::ofstream("ran.txt", std::ios::app) << test.test_suite_name() << '.' << test.name() << '\n';
  }
};

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  std::ifstream names("all.txt");
  for (std::string suite, test; std::getline(names, suite, '.') && std::getline(names, test);)
    testing::RegisterTest(suite.c_str(), test.c_str(), nullptr, nullptr, __FILE__, __LINE__,
                          [] { return new Recorder; });
  return RUN_ALL_TESTS();
}
"""
NAMES = [
    *(f"Smoke/Conv{dtype}.Run/{index}" for dtype in ("Fp16", "Bfp16") for index in (0, 1, 2, 10)),
    *("Net.a-b", "Net.a_b", "Net.c:d", "Net.c_d", "Net.e*", "Net.ef", "Net.größe", "Pool.a", "Pool.b"),
]
SOURCE = "TEST_P(Conv, Run) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Conv, shapes());\nTEST(Pool, a) {}\n"
FILTER = ("--skipped", "--format", "gtest-filter")


@pytest.fixture(scope="module")
def binary(googletest):
    return googletest(PROGRAM)


@pytest.fixture
def selected(project, binary):
    """Gives those of some tests that GoogleTest runs under a filter."""

    def run(text, names):
        project.names(*names, path="all.txt")
        project.write("ran.txt", "")
        subprocess.run([binary, f"--gtest_filter={text}"], check=True, capture_output=True, env={})
        return sorted(project.read("ran.txt").splitlines())

    return run


def listing(project, names):
    project.write("tests.txt", "".join("{}.\n  {}\n".format(*name.split(".", 1)) for name in names))


def skipped(**flags):
    return [name for name, _ in api.resolve("E.toml", skipped=True, **flags).tests]


@pytest.mark.parametrize("form", ["text", "json", "csv", "gtest-filter"])
def test_formats(project, form, snapshot):
    project.names("Conv.a", "Conv.b", "Norm.a", "Pool.a")
    project.write("E.toml", config(override("*"), skip("Conv.*", archs=["gfx90a"]), skip("Pool.a")))
    assert (
        project.run("resolve", "E.toml", "--skipped", "--arch", "gfx90a", "--format", form).whole == snapshot
    )


@pytest.mark.parametrize(
    ("filters", "platform", "expected"),
    [
        (["*Fp16*", "Pool.?"], "linux", "*Fp16*:Pool.?"),
        (["Pool.*", "Pool.a", "Dead.*"], "linux", "Pool.*"),
        (["*Fp16.Run/[01]"], "linux", "*Fp16.Run/0:*Fp16.Run/1"),
        (["Pool.[!x]"], "linux", "Pool.*"),
        (["Pool.[!a]"], "linux", "Pool.b"),
        (["*-*"], "linux", "Net.a?b-Net.a_b"),
        (["Net.c:d", "Net.c_d"], "linux", "Net.c_d:Net.c?d"),
        (["Net.e\\*"], "linux", "Net.e?-Net.ef"),
        (["Net.gr??ße"], "linux", "Net.gr??ße"),
        (["Pool.a:Pool.b", "-Pool.a", ""], "linux", "-*"),
        (["*Fp16*"], "windows", "*Fp16*:Smoke/ConvBfp16.*"),
        (["pool.a;net.EF", "*/[01]"], "windows", "Net.ef:Pool.a"),
        (["*"], "linux", "*"),
    ],
)
def test_filters(project, selected, filters, platform, expected):
    listing(project, NAMES)
    project.write("E.toml", config(skip(*filters)))
    run = project.run("resolve", "E.toml", *FILTER, "--platform", platform)
    assert (run.status, run.out) == (0, f"{expected}\n")
    assert selected(expected, NAMES) == skipped(platform=platform)


def test_random_skips(project, selected):
    listing(project, NAMES)
    chance = random.Random(0)
    pieces = ["*", "*", "*", "?", "[!a0]", "[a-c1]", "-", ":", ";", "\\*", ".", "fp16", "Net", "a", "b", "/1"]
    sizes = set()
    for platform in ["linux", "windows"] * 75:
        filters = ["*" + "".join(chance.choices(pieces, k=chance.randint(1, 3))) for _ in range(2)]
        project.write("E.toml", config(skip(*filters)))
        with Workspace(Options(platforms=[platform])) as workspace:
            ran = selected(skipped_filter(workspace.now, "E.toml")[0], NAMES)
        assert ran == skipped(platform=platform), filters
        sizes.add(len(ran))
    assert {0, 1, len(NAMES)} < sizes


@pytest.mark.parametrize(
    ("text", "platform", "indices"),
    [
        ("*Conv*", "linux", [1, 14, 2]),
        ("*.Run/1*", "linux", [1, 14]),
        ("Smoke/Conv.Run/[12]", "linux", [1, 2]),
        ("*conv*", "windows", [1, 14, 2]),
    ],
)
def test_tests_whose_parameters_only_a_build_can_tell(project, selected, text, platform, indices):
    project.write("src/conv.cpp", SOURCE)
    project.write("E.toml", config(skip(text)))
    run = project.run("resolve", "E.toml", *FILTER, "--sources", "src", "--platform", platform)
    built = ["Pool.a", *(f"Smoke/Conv.Run/{index}" for index in (1, 2, 14))]
    assert selected(run.out.strip(), built) == [f"Smoke/Conv.Run/{index}" for index in indices]


def test_it_does_not_guess_at_parameters(project, snapshot):
    project.write("src/conv.cpp", SOURCE)
    project.write("E.toml", config(skip("Smoke/Conv.Run/[!1]")))
    assert project.run("resolve", "E.toml", *FILTER, "--sources", "src").whole == snapshot


def test_tests_that_the_sources_lack(project, snapshot):
    project.write("bundles/quick/a.json", "{}")
    project.write("E.toml", config(skip("quick.*", "Smoke/Conv.*", "Full/[!A]*")))
    assert project.run("resolve", "E.toml", *FILTER, "--bundles", "bundles").whole == snapshot


def test_names_that_no_filter_tells_apart(project, snapshot):
    listing(project, ["Net.a:b", "Net.a*b"])
    project.write("E.toml", config(skip("*:*")))
    assert project.run("resolve", "E.toml", *FILTER).whole == snapshot


@pytest.mark.parametrize(
    "arguments",
    [FILTER, (*FILTER, "--arch", "gfx942"), ("--skipped", "--arch", "gfx942"), FILTER[1:]],
    ids=" ".join,
)
def test_nothing_to_retry(project, arguments, snapshot):
    project.names("Conv.a")
    project.write("E.toml", config(skip("Conv.*", archs=["gfx90a"])))
    assert project.run("resolve", "E.toml", *arguments).whole == snapshot


def test_a_filter_too_long_for_a_command_line(project):
    project.names(*(f"Suite.test_{index}" for index in range(4000)))
    project.write("E.toml", config(skip("*[!0]")))
    run = project.run("resolve", "E.toml", *FILTER)
    assert run.out.count(":") + 1 == 3600 and "--gtest_flagfile" in run.err
