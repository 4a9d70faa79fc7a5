"""Holds the readers to what a real GoogleTest binary says of itself."""

import os
import re
import subprocess
from pathlib import Path

import pytest

from tollint.names.cpp import read_sources
from tollint.names.listing import read_listing
from tollint.tree.disk import Disk

PROGRAM = Path(__file__).resolve().with_name("program.cpp")
MAIN = r"""
#include <gtest/gtest.h>
#include <cstdio>

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc == 1) return RUN_ALL_TESTS();
  const auto& all = *testing::UnitTest::GetInstance();
  for (int s = 0; s < all.total_test_suite_count(); ++s) {
    const auto& suite = *all.GetTestSuite(s);
    for (int t = 0; t < suite.total_test_count(); ++t)
      std::printf("%s.%s\n", suite.name(), suite.GetTestInfo(t)->name());
  }
}
"""


@pytest.fixture(scope="module")
def binary(googletest):
    return googletest(MAIN, "-include", PROGRAM)


def run(binary, *arguments):
    plain = {name: value for name, value in os.environ.items() if not name.startswith("GTEST_")}
    return subprocess.run([binary, *arguments], capture_output=True, check=True, env=plain).stdout


@pytest.fixture(scope="module")
def truth(binary):
    """The names as GoogleTest's API gives them, so that no reader is judged by another."""
    return set(run(binary, "names").decode().split())


def test_sources(truth):
    source = read_sources(Disk(), [PROGRAM], {})
    assert source.remarks == []
    covered = set(source.names)
    for head, parameter, tail in source.families:
        pattern = re.escape(head) + r"(\w+)" + re.escape(tail)
        members = [found for name in truth if (found := re.fullmatch(pattern, name))]
        assert {"digits" if found[1].isdigit() else "word" for found in members} == {parameter}, head
        covered.update(found[0] for found in members)
    assert covered == truth


def test_text_listing(binary, truth):
    source = read_listing(run(binary, "--gtest_list_tests"), "listing")
    assert (source.kind, set(source.names)) == ("listing", truth)


@pytest.mark.parametrize("format", ["json", "xml"])
def test_listing_files(binary, truth, tmp_path, format):
    file = tmp_path / f"listing.{format}"
    run(binary, "--gtest_list_tests", f"--gtest_output={format}:{file}")
    source = read_listing(file.read_bytes(), file.name)
    assert (source.kind, set(source.names)) == ("listing", truth)


@pytest.mark.parametrize("colour", ["no", "yes"])
def test_run_log(binary, truth, colour):
    source = read_listing(run(binary, "--gtest_also_run_disabled_tests", f"--gtest_color={colour}"), "log")
    assert (source.kind, set(source.names)) == ("log", truth)
