"""The action and the example workflows: linted, and their own shell run on a real repository."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from tests.github.server import NUMBER, REPOSITORY, TOKEN, GitHub
from tests.support import ROOT, config, override

ACTION = yaml.safe_load((ROOT / "action.yml").read_text("utf-8"))
WORKFLOWS = sorted((ROOT / "examples" / "workflows").glob("*.yml"))


def program(name):
    found = shutil.which(name, path=os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]]))
    return found or pytest.skip(f"{name} is not on PATH")


def lint(*command, cwd=ROOT):
    done = subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8")
    return done.returncode, done.stdout + done.stderr


def test_zizmor_finds_nothing():
    status, said = lint(program("zizmor"), "--offline", "--persona=pedantic", "action.yml", *WORKFLOWS)
    assert status == 0, said


def test_actionlint_finds_nothing(repo):
    """As a local action, so that it checks `action.yml` too, and the inputs that the workflows give."""
    repo.write("action.yml", (ROOT / "action.yml").read_bytes())
    for path in WORKFLOWS:
        repo.write(f".github/workflows/{path.name}", path.read_text().replace("OWNER/tollint@main", "./"))
    assert lint(program("actionlint"), cwd=repo.root) == (0, "")


def test_shellcheck_finds_nothing(tmp_path):
    for step in ACTION["runs"]["steps"]:
        if "run" in step:
            (tmp_path / step["id"]).write_text(step["run"], newline="\n")
    assert lint(program("shellcheck"), "--shell=bash", *tmp_path.iterdir()) == (0, "")


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def action(repo, github, tmp_path):
    """Runs the last step as the runner would, on a change that loosens a test six times."""
    if sys.platform == "win32":
        pytest.skip("the bash on PATH may not be the runner's")
    repo.names("Conv.A")
    repo.write("my configs/E.toml", config(override("Conv.*")))
    repo.commit()
    repo.write("my configs/E.toml", config(override("Conv.*", atol=0.6)))
    step = ACTION["runs"]["steps"][-1]

    def run(inputs, installed=()):
        values = (
            {name: spec["default"] for name, spec in ACTION["inputs"].items()} | {"token": TOKEN} | inputs
        )
        known = {f"${{{{ inputs.{name} }}}}": value for name, value in values.items()}
        known["${{ steps.install.outputs.python }}"] = sys.executable
        known["${{ steps.install.outputs.libraries }}"] = os.environ.get("LD_LIBRARY_PATH", "")
        known |= {f"${{{{ steps.install.outputs.{name} }}}}": value for name, value in installed}
        env = {name: known[expression] for name, expression in step["env"].items()} | {
            "GITHUB_API_URL": github.url,
            "GITHUB_REPOSITORY": REPOSITORY,
            "GITHUB_STEP_SUMMARY": str(tmp_path / "summary"),
            "GITHUB_WORKSPACE": str(repo.root),
            "RUNNER_TEMP": str(tmp_path),
            "no_proxy": "127.0.0.1",
        }
        command = [program("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        return subprocess.run(command, env=os.environ | env, check=False).returncode

    return run


def test_it_posts_and_gates(action, github):
    arguments = f"--pr={NUMBER}\n--\nmy configs\n"
    assert action({"arguments": arguments}) == 0
    assert action({"arguments": arguments, "max-factor": "2", "id": "strict"}) == 1
    assert action({"arguments": arguments, "fail-on": "weakened"}) == 1
    assert [body.split()[1] for body in github.bodies] == ["tollint:default", "tollint:strict"]


def test_it_annotates_each_edit_at_its_line(action, capfd):
    assert action({"render-to": "comment.md", "max-factor": "2"}) == 1
    assert "::error title=tollint%3A loosened,file=my configs/E.toml,line=4::" in capfd.readouterr().err


@pytest.mark.parametrize("has_global_file", [True, False])
def test_it_trusts_a_workspace_that_another_user_owns(action, repo, monkeypatch, tmp_path, has_global_file):
    if not has_global_file:
        monkeypatch.delenv("GIT_CONFIG_GLOBAL")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "dubious ownership" in repo.run("diff").err
    assert [action({"render-to": "comment.md"}) for _ in range(2)] == [0, 0]
    assert "6 times" in repo.read("comment.md")
    assert "dubious ownership" in repo.run("diff").err


def test_the_recipe_for_forks(action, github, tmp_path):
    saved = tmp_path / "comment.md"
    assert (action({"render-to": str(saved), "max-factor": "2"}), github.requests) == (1, [])
    assert action({"body-file": str(saved), "arguments": f"--pr={NUMBER}"}) == 0
    assert [f"{body}\n" for body in github.bodies] == [saved.read_text()]
    assert (tmp_path / "summary").read_text() == saved.read_text()


def test_a_failed_render_leaves_no_file(action, repo):
    planted = repo.write("comment.md", "All is well.")
    assert action({"render-to": "comment.md", "arguments": "no-such-revision"}) == 2
    assert not planted.exists()


def test_nothing_in_the_checkout_runs(action, repo, tmp_path):
    saved = tmp_path / "comment.md"
    for path in ("tollint/__init__.py", "tollint/__main__.py", "click.py", "git.py", "sitecustomize.py"):
        repo.write(path, "open('ran', 'w')\n")
    assert action({"render-to": str(saved)}) == 0 and "6 times" in saved.read_text()
    repo.write("list-tests", "#!/bin/sh\ntouch ran\n").chmod(0o755)
    repo.write("tollint.toml", 'tests = ["list-tests"]\n')
    assert action({"render-to": str(saved)}) == 2
    assert not (repo.root / "ran").exists()


NEEDY_PYTHON = """#!/bin/sh
[ "$LD_LIBRARY_PATH" = "{lib}" ] || exit 127
case "$3" in
  venv) mkdir -p "$4/bin" && cp "$0" "$4/bin/python" ;;
  pip) ;;
  *) LD_LIBRARY_PATH="{usual}" exec "{real}" "$@" ;;
esac
"""


def test_a_python_that_cannot_find_its_library_starts(action, repo, tmp_path):
    """The path must have no empty entry either, since that would load libraries from the checkout."""
    home, usual = tmp_path / "tool cache", os.environ.get("LD_LIBRARY_PATH", "")
    python = repo.write(
        home / "bin" / "python", NEEDY_PYTHON.format(lib=home / "lib", usual=usual, real=sys.executable)
    )
    python.chmod(0o755)
    env = {
        "PATH": os.environ["PATH"],
        "PYTHON": str(python),
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(tmp_path / "outputs"),
    }
    subprocess.run([program("bash"), "-e", "-c", ACTION["runs"]["steps"][1]["run"]], env=env, check=True)
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert action({"render-to": "comment.md"}, outputs.items()) == 0
    assert lint(outputs["program"], "--version")[1].startswith("tollint")


def test_an_input_names_another_python(repo, tmp_path):
    """That one needs no help to find its library, and a bare name must add no relative folder to the path."""
    if sys.platform == "win32":
        pytest.skip("the bash on PATH may not be the runner's")
    script = NEEDY_PYTHON.format(lib="", usual=os.environ.get("LD_LIBRARY_PATH", ""), real=sys.executable)
    repo.write(tmp_path / "bin" / "python3.12", script).chmod(0o755)
    env = {
        "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}",
        "OWN_PYTHON": "python3.12",
        "RUNNER_OS": "Linux",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_OUTPUT": str(tmp_path / "outputs"),
    }
    setup, install, _ = ACTION["runs"]["steps"]
    assert setup["if"] == "${{ !inputs.python }}"
    subprocess.run([program("bash"), "-e", "-c", install["run"]], env=env, check=True)
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    assert outputs["libraries"] == ""
    assert lint(outputs["program"], "--version")[1].startswith("tollint")


def test_no_pinned_action_is_built_for_node_20():
    first_on_node_24 = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "download-artifact": 7}
    text = "".join(path.read_text("utf-8") for path in [ROOT / "action.yml", *WORKFLOWS])
    pins = re.findall(r"uses: actions/([\w-]+)@[0-9a-f]{40} # v(\d+)", text)
    assert len(pins) == text.count("uses: actions/")
    assert [name for name, major in pins if int(major) < first_on_node_24[name]] == []
