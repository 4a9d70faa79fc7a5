"""Every way of running tollint, in a repository that has test code and no rule file or settings."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from benchmarks import code
from tests.github.server import NUMBER, REPOSITORY, TOKEN, GitHub
from tests.support import NEW_PROCESS, ROOT
from tollint import api

PATH = "tests/test_sum.py"
TEST = "import numpy as np\n\n\ndef test_sum():\n    np.testing.assert_allclose(f(), g(), rtol=1e-3)\n"
LOOSER = TEST.replace("1e-3", "1e-2")


@pytest.fixture
def loosened(repo):
    repo.write(PATH, TEST)
    repo.commit()
    repo.write(PATH, LOOSER)
    return repo


def test_diff_shows_the_change_and_the_gate_judges_it(loosened):
    [change] = loosened.changes()
    assert (change["kind"], change["origin"], change["config"]) == ("loosened", "code", PATH)
    assert change["bounds"] == [{"name": "rtol", "old": 1e-3, "new": 1e-2, "factor": 10}]
    gates = ["--fail-on=weakened", "--max-factor=9", "--max-factor=11"]
    assert [loosened.run("diff", gate).status for gate in gates] == [1, 1, 0]


def test_a_file_that_does_not_parse_fails_only_a_gate_that_names_rewritten(loosened):
    loosened.write(PATH, TEST.replace("():", "(:"))
    assert [change["kind"] for change in loosened.changes()] == ["rewritten"]
    assert [loosened.run("diff", "--fail-on", kind).status for kind in ("weakened", "rewritten")] == [0, 1]


def test_an_empty_list_turns_test_code_off_once_both_sides_have_it(loosened):
    loosened.write("tollint.toml", "test-code = []\n")
    assert [change["kind"] for change in loosened.changes()] == ["loosened", "undecided"]
    loosened.commit()
    loosened.write(PATH, TEST)
    assert loosened.changes() == []


def test_the_hook_prints_what_diff_prints(loosened):
    loosened.git("add", "--all")
    run = loosened.run("hook", "--diff")
    assert run == loosened.run("diff", "--staged") and run.out.startswith("loosened: ")
    assert loosened.run("hook") == (0, "", "")
    loosened.commit()
    ends = {"PRE_COMMIT_FROM_REF": "HEAD~", "PRE_COMMIT_TO_REF": "HEAD"}
    assert loosened.run("hook", "--diff", env=ends) == run


def test_pre_commit_runs_the_hook_for_any_file():
    hooks = {hook["id"]: hook for hook in yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_bytes())}
    assert hooks["tollint-diff"]["always_run"] and hooks["tollint-diff"]["verbose"]


def test_comment_posts_the_change(loosened):
    with GitHub() as github:
        env = {"GITHUB_API_URL": github.url, "GITHUB_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
        run = loosened.run("comment", "--repo", REPOSITORY, "--pr", NUMBER, "--fail-on=weakened", env=env)
        [body] = github.bodies
    assert run.status == 1 and "1 test loosened by 10 times" in body


@pytest.mark.skipif(sys.platform == "win32", reason="the bash on PATH may not be the runner's")
def test_the_action_takes_a_path_of_test_code_on_each_line(loosened, tmp_path):
    others = ["my checks/sum.py", "verify/sum.py"]
    for text in (TEST, LOOSER):
        loosened.commit()
        for path in [PATH, *others]:
            loosened.write(path, text)
    step = yaml.safe_load((ROOT / "action.yml").read_bytes())["runs"]["steps"][-1]
    assert step["env"]["TEST_CODE"] == "${{ inputs.test-code }}"

    def paths_in_the_comment(test_code):
        saved = tmp_path / "comment.md"
        env = {"PYTHON": sys.executable, "ID": "default", "TEST_CODE": test_code, "RENDER_TO": str(saved)}
        env["GITHUB_STEP_SUMMARY"] = str(tmp_path / "summary")
        command = [shutil.which("bash"), "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]]
        subprocess.run(command, env=os.environ | env, check=True)
        return [path for path in [PATH, *others] if path in saved.read_text()]

    assert paths_in_the_comment("") == [PATH]
    assert paths_in_the_comment("my checks\n\nverify\n") == others


def test_the_api_gives_the_change(loosened):
    [change] = api.diff().changes
    assert (change.kind, change.factor) == ("loosened", pytest.approx(10))
    assert list(change.tests) == [f"{PATH}::test_sum"]
    loosened.write("verify/sum.py", TEST)
    assert api.diff(test_code="verify").changes == []
    with pytest.raises(api.TollintError, match="is source code"):
        api.diff_files(PATH, "verify/sum.py")


@pytest.mark.parametrize("flags", [[], ["--dry-run"]])
def test_init_writes_nothing_and_says_what_to_do(loosened, flags, snapshot):
    loosened.write("src/fold_test.cc", "TEST(Fold, Empty) {}\n")
    loosened.write("third_party/zlib/test/example.c", "int main() {}\n")
    before = loosened.git("status", "--porcelain")
    assert loosened.run("init", *flags).whole == snapshot
    assert loosened.git("status", "--porcelain") == before


def test_init_with_nothing_to_read_says_how_to_name_tests(repo, snapshot):
    repo.write("verify/sum.py", TEST)
    assert repo.run("init").whole == snapshot


@pytest.mark.parametrize(
    "command",
    [f"diff --no-index {PATH} {PATH}", "log", f"log {PATH}", "report -o a.html", f"report {PATH} -o a.html"],
)
def test_what_needs_a_rule_file_says_so(loosened, command, snapshot):
    run = loosened.run(*command.split())
    assert run.status == 2 and run.whole == snapshot
    assert not (loosened.root / "a.html").exists()


@pytest.mark.parametrize("command", ["diff", "hook --diff", "comment --dry-run"])
def test_only_a_commit_to_test_code_imports_a_parser(loosened, command):
    def imported():
        loosened.git("add", "--all")
        run = loosened.run(*command.split(), env=NEW_PROCESS | {"PYTHONPROFILEIMPORTTIME": "1"})
        modules = {line.rpartition("|")[2].strip() for line in run.err.splitlines()}
        assert run.status == 0 and "click" in modules
        return modules & {"tree_sitter", "tree_sitter_cpp", "tree_sitter_python", "tollint.testcode.tracing"}

    assert imported() == {"tree_sitter", "tree_sitter_python", "tollint.testcode.tracing"}
    loosened.commit()
    loosened.write("src/sum.py", LOOSER)
    assert imported() == set()


@pytest.mark.parametrize("language", code.LANGUAGES)
@pytest.mark.parametrize("name", code.COMMITS)
def test_each_commit_of_the_benchmarks_does_what_its_row_says(project, name, language):
    commit = code.COMMITS[name]._replace(files=min(code.COMMITS[name].files, 2), tests=3)
    code.write_history(project.root, commit, language)
    assert code.is_right(project.changes("HEAD~..HEAD"), commit)
