import gc
import hashlib
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support import LAUNCHER, Project

try:
    import fcntl
except ImportError:  # on Windows each worker builds its own programs
    fcntl = None

GIT_SETTINGS = """
[core]
fsync = none
[maintenance]
auto = false
[init]
templateDir =
"""
"""No waiting for the disk, no second process after each commit, and no sample hooks to copy."""


def pytest_collection_finish():
    """Keeps the cycle collector from walking through pytest's own objects again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


def pytest_sessionfinish():
    LAUNCHER.close()


@pytest.fixture(scope="session")
def _git_settings(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("git")).write("config", GIT_SETTINGS)


@pytest.fixture(autouse=True)
def _plain_environment(monkeypatch, _git_settings):
    """No test may depend on the developer's git settings, or on running under CI."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "GITHUB_", "PRE_COMMIT")) or name in ("NO_COLOR", "FORCE_COLOR"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(_git_settings))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "tests")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tests@example.invalid")
        monkeypatch.setenv(f"GIT_{role}_DATE", "2026-01-01T12:00:00Z")


@pytest.fixture
def project(tmp_path, monkeypatch):
    """An empty folder, which is also the current one."""
    root = tmp_path.resolve() / "project"
    root.mkdir()
    monkeypatch.chdir(root)
    return Project(root)


@pytest.fixture
def repo(project):
    """A git repository without a commit."""
    project.git("init", "--quiet", "--initial-branch=main")
    return project


@pytest.fixture(scope="session")
def googletest(tmp_path_factory, request):
    """Builds a program from C++ text, once for all workers, and gives its path."""
    probe = ["g++", "-E", "-xc++", "-"]
    if (
        not shutil.which("g++")
        or subprocess.run(probe, input=b"#include <gtest/gtest.h>", capture_output=True).returncode
    ):
        pytest.skip("needs g++ and GoogleTest (on Debian: libgtest-dev)")
    own = tmp_path_factory.getbasetemp()
    shared = own.parent if fcntl and hasattr(request.config, "workerinput") else own

    def build(source, *flags):
        program = shared / f"googletest-{hashlib.sha256(repr((source, flags)).encode()).hexdigest()[:12]}"
        command = ["g++", "-std=c++17", "-w", "-xc++", "-", "-o", program, *flags, "-lgtest", "-pthread"]
        with open(f"{program}.lock", "w") as lock:
            if fcntl:
                fcntl.flock(lock, fcntl.LOCK_EX)
            if not program.exists():
                subprocess.run(command, input=source.encode(), check=True)
        return program

    return build


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("TOLLINT_CORPUS")
    if not folder:
        pytest.skip("TOLLINT_CORPUS does not name a folder of real hipDNN data")
    return Path(folder).resolve()
