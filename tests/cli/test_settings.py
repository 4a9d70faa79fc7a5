"""Finding configs, names and settings, and `init`."""

import pytest

from tests.support import config, skip, sweep


def test_a_folder_yields_only_configs(project):
    project.write("a/Rules.toml", skip("A.*"))
    project.write("a/deep/Empty.toml", config())
    project.write("a/Broken.toml", "[meta\nversion = 1\n")
    project.write("a/E.supported.toml", "[meta]\nversion = 6\n")
    project.write("a/pyproject.toml", "[project\n")
    project.write("a/other.toml", "[server]\nport = \n")
    project.write("a/book.toml", '[book]\ntitle = "t"\n')
    project.write("a/build/CMakeCache.txt", "")
    project.write("a/build/Copy.toml", config())
    assert project.json("check", "a", "a/E.supported.toml")["files"] == [
        "a/Broken.toml",
        "a/Rules.toml",
        "a/deep/Empty.toml",
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["check", "empty"], "no config found in empty"),
        (["check", "E.supported.toml"], "no config found"),
        (["check", "nowhere"], "nowhere does not exist"),
        (["check", "E.toml", "--tests", "nowhere.txt"], "nowhere.txt does not exist"),
        (["check", "E.toml", "--tests", "empty"], "is a folder"),
        (["check", "E.toml", "--bundles", "empty"], "gives no test names"),
        (["check", "E.toml", "--sources", "empty"], "gives no test names"),
        (["check", "E.toml", "--arch", "MI300"], "no device name"),
        (["check", "E.toml", "--settings", "nowhere.toml"], "nowhere.toml does not exist"),
        (["resolve", "E.toml"], "no source of test names"),
        (["explain", "empty", "A.x"], "is a folder"),
        (["names"], "no source of test names"),
        (["diff"], "needs a git repository"),
        (["diff", "--no-index", "E.toml"], "takes two files"),
    ],
    ids=str,
)
def test_what_cannot_be_done_is_status_2(project, arguments, message):
    project.write("empty/README", "")
    project.write("E.toml", config())
    project.write("E.supported.toml", config())
    run = project.run(*arguments)
    assert (run.status, run.out) == (2, "") and message in run.err


def test_the_only_config_need_not_be_named(project):
    project.names("A.x")
    project.write("E.toml", config(skip("A.*")))
    assert project.json("resolve")["config"] == "E.toml"
    project.write("F.toml", config())
    assert project.run("resolve").err == "error: name a config\nhelp: choose from E.toml or F.toml\n"
    project.write("other.toml", 'configs = ["F.toml"]')
    assert project.json("resolve", "--settings", "other.toml")["config"] == "F.toml"


def test_the_listing_beside_a_config(project):
    for name in "AB":
        project.write(f"configs/{name}.toml", config(skip("Own.*")))
    project.names("Own.x", path="configs/A.tests.txt")
    project.names("Shared.x", path="configs/tests.txt")
    assert [finding["path"] for finding in project.findings("configs")] == ["configs/B.toml"]


SETTINGS = """
configs = ["providers/*/config"]
tests = ["shared.txt"]

[[per-config]]
configs = ["providers/two"]
tests = ["two.txt"]
"""


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tollint.toml", SETTINGS),
        ("tollint.toml", SETTINGS.replace("\n", "\r\n").encode("utf-16")),
        ("tollint.toml", SETTINGS.replace("providers/*/", "**/").encode("utf-8-sig")),
        ("pyproject.toml", "[tool.tollint]" + SETTINGS.replace("[[", "[[tool.tollint.")),
    ],
    ids=range(4),
)
def test_settings_are_found_upwards_and_flags_win(repo, name, content):
    repo.write(name, content)
    repo.write("providers/pyproject.toml", "[tool.other]\n")
    for provider in ("one", "two"):
        repo.write(f"providers/{provider}/config/E.toml", config(skip("Two.*")))
    repo.write("elsewhere/E.toml", "[meta]\nversion = 2\n")
    repo.names("Shared.x", path="shared.txt")
    repo.names("Two.x", path="two.txt")
    assert [finding["path"] for finding in repo.findings(cwd="providers")] == ["one/config/E.toml"]
    assert repo.findings("--tests", "two.txt") == []


def test_settings_above_the_repository_are_not_ours(repo):
    repo.write("../tollint.toml", "nonsense = 1")
    repo.write("E.toml", config())
    assert repo.run("check").status == 0


def test_bad_settings_are_named_line_by_line(project, snapshot):
    project.write("E.toml", config())
    project.write(
        "tollint.toml",
        """bundle = ["b"]
tests = "a.txt"
archs = ["MI300"]
ignore = ["dead-filters"]
severity = { dead-filter = "fatal" }
ceiling = { fp32 = { atol = nan } }
defaults = [{ atol = 1, rtol = 1 }, { filters = ["*"], node = "N", atol = 1, rtol = 1 }]

[[per-config]]
tests = []
""",
    )
    assert project.run("check").whole == snapshot


def test_a_path_in_the_settings_that_names_nothing(project):
    project.write("E.toml", config())
    project.write("tollint.toml", 'configs = ["E.toml", "provders/*"]')
    assert project.run("check").err == "error: tollint.toml names provders/*, which does not exist\n"


@pytest.fixture
def monorepo(repo):
    repo.write("dnn-providers/one/config/ONE.toml", config(skip("Smoke/Conv.*", "quick_Conv_Default.a")))
    repo.write(
        "dnn-providers/one/test_categories_integration.yaml", 'test_categories: {all: {test_patterns: ["*"]}}'
    )
    repo.write(
        "dnn-providers/tests/src/conv.cpp",
        "TEST_P(Conv, Check) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Conv, V);",
    )
    sweep(repo, "dnn-providers/tests/integration-test-bundles/quick/Conv/Default", "a")
    repo.write("projects/blas/test/gemm.cpp", "TEST(Gemm, Works) {}")
    repo.write("projects/blas/requirements-tests.txt", "pytest>=8\n")
    return repo


def test_init_finds_everything(monorepo, snapshot):
    assert monorepo.run("init", cwd="projects").whole == snapshot
    assert monorepo.run("check").out == "No problems in 2 files.\n"
    monorepo.write("dnn-providers/two/config/TWO.toml", skip("*").replace("test_skips", "test_skip"))
    monorepo.write("dnn-providers/two/TWO_test_categories_integration.yaml", "")
    assert len(monorepo.json("check")["files"]) == 4
    run = monorepo.run("init")
    assert run.status == 2 and "already has settings" in run.err


def test_init_keeps_the_rest_of_a_pyproject(repo):
    before = "# ours\r\n[[tool.a]]\r\nx = 1\r\n[project]\r\n[[tool.a]]\r\nx  =  2"
    repo.write("pyproject.toml", before)
    for name in "AB":
        repo.write(f"configs/{name}.toml", config(skip(f"{name}.*")))
        repo.names(f"{name}.x", path=f"configs/{name}.tests.txt")
    assert repo.run("init", "--dry-run").status == 0 and repo.read("pyproject.toml") == before
    assert repo.run("init").status == 0
    assert repo.read("pyproject.toml").startswith(before + "\r\n\r\n[tool.tollint]\r\n")
    assert repo.run("check").out == "No problems in 2 files.\n"


def test_each_file_has_its_nearest_settings(repo):
    for folder, name in (("a", "A.x"), ("b", "Z.z")):
        repo.write(f"{folder}/E.toml", config(skip("Z.*")))
        repo.write(f"{folder}/tollint.toml", 'tests = ["all.txt"]')
        repo.names(name, path=f"{folder}/all.txt")
    for paths in (["a", "b"], ["b", "a"], []):
        assert [finding["path"] for finding in repo.findings(*paths)] == ["a/E.toml"]


def test_a_per_config_severity_keeps_the_others(project):
    project.names("A.x")
    project.write("E.toml", config(skip("B.*", owner="x")))
    own = '[[per-config]]\nconfigs = ["E.toml"]\nseverity = { unknown-key = "note" }'
    project.write("tollint.toml", f'severity = {{ dead-filter = "error" }}\n{own}')
    assert [finding["severity"] for finding in project.findings()] == ["error", "note"]
