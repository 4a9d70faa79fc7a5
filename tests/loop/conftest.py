import subprocess

import pytest

from tests.loop.standin import FLAGS, SOURCE, StandIn


@pytest.fixture(scope="session")
def standin(googletest):
    """The stand-in harness, built once."""
    probe = ["g++", "-std=c++17", "-E", "-xc++", "-"]
    if subprocess.run(probe, input=b"#include <toml++/toml.h>", capture_output=True).returncode:
        pytest.skip("needs toml++ (on Debian: libtomlplusplus-dev)")
    return StandIn(googletest(SOURCE.read_text("utf-8"), *FLAGS))
