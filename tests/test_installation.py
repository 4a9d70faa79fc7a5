"""tollint as users get it: from a wheel, and through pre-commit from a git URL. Both need a package index."""

import os
import shutil
import subprocess
import sys
import venv

import pytest

from tests.support import ROOT, Project, config, override, skip, sweep


@pytest.fixture(autouse=True)
def _no_compiling(monkeypatch):
    """Python compiles the few modules that are used. pip would compile all, which takes most of its time."""
    monkeypatch.setenv("PIP_COMPILE", "0")


@pytest.fixture
def source(tmp_path):
    """The files as they are now, in a repository of their own."""
    copy = Project(tmp_path / "tollint")
    for folder in ("tollint", "schemas"):
        shutil.copytree(ROOT / folder, copy.root / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".pre-commit-hooks.yaml"):
        shutil.copy(ROOT / name, copy.root)
    copy.git("init", "--quiet")
    copy.commit()
    return copy


def run(*command, **options):
    done = subprocess.run(
        list(map(str, command)), capture_output=True, encoding="utf-8", errors="replace", **options
    )
    return done.returncode, done.stdout + done.stderr


def test_a_wheel_built_from_a_git_url_works_outside_the_checkout(source, project, tmp_path):
    status, output = run(
        sys.executable,
        "-m",
        "pip",
        "wheel",
        "--no-deps",
        "-w",
        tmp_path / "dist",
        f"git+{source.root.as_uri()}",
    )
    assert status == 0, output
    venv.create(tmp_path / "venv")
    scripts = tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    status, output = run(
        sys.executable, "-m", "pip", "--python", tmp_path / "venv", "install", *(tmp_path / "dist").iterdir()
    )
    assert status == 0, output
    project.write("E.toml", config(skip("A.*", arch=["gfx90a"])))
    status, output = run(scripts / "tollint", "check")
    assert status == 1 and "did you mean `archs`?" in output
    for arguments in (["--help"], ["report", "-o", "audit.html"], ["schema", "settings"]):
        assert run(scripts / "tollint", *arguments)[0] == 0


def test_the_hooks_through_pre_commit(source, repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    revision = source.git("rev-parse", "HEAD")
    hooks = f"- repo: {source.root.as_uri()}\n  rev: '{revision}'\n  hooks: [id: tollint, id: tollint-diff]\n"
    repo.write(".pre-commit-config.yaml", f"exclude: ^bundles/\nrepos:\n{hooks}")
    repo.write("tollint.toml", 'configs = ["E.toml"]\nbundles = ["bundles"]')
    repo.write("E.toml", config(override("quick_Conv.a", "quick_Gone.*")))
    sweep(repo, "bundles/quick/Conv", "a")
    repo.commit()
    assert run(sys.executable, "-m", "pre_commit", "install")[0] == 0

    status, output = run(sys.executable, "-m", "pre_commit", "run", "--all-files")
    assert status == 1 and '"quick_Gone.*" matches no test' in output

    repo.write("E.toml", config(override("quick_Conv.a", "quick_Gone.*", atol=0.6)))
    status, output = run("git", "commit", "-am", "loosen")
    assert status == 0 and "1 test loosened by 6 times" in output

    repo.git("mv", "bundles/quick/Conv", "bundles/quick/Convolution")
    status, output = run("git", "commit", "-m", "rename")
    assert status == 1 and '"quick_Conv.a" matches no test' in output and "(was quick_Conv.a)" in output
