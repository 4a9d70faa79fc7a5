"""A change cannot take tests out of tollint's sight in silence, and harmless work needs no record."""

import pytest

from tests.support import config, override, sweep

SETTINGS = {
    "configs": '["config/A.toml", "config/B.toml"]',
    "tiers": '["tiers.yaml"]',
    "bundles": '["bundles", "more"]',
    "sources": '["src", "extra"]',
    "tests": '["listed.txt"]',
}


def settings(**changed):
    values = SETTINGS | {key.replace("_", "-"): value for key, value in changed.items()}
    return "".join(f"{key} = {value}\n" for key, value in values.items() if value is not None)


@pytest.fixture
def watched(repo):
    repo.write("tollint.toml", settings())
    for name in "AB":
        repo.write(f"config/{name}.toml", config(override("*Blur*")))
    repo.write("tiers.yaml", "test_categories:\n  quick: {test_patterns: ['*'], labels: [quick]}\n")
    sweep(repo, "bundles/quick/Blur/Plan", "a", "b")
    sweep(repo, "more/quick/Crop/Plan", "a")
    repo.write("src/a.cpp", "TEST(A, One) {}\n")
    repo.write("extra/b.cpp", "TEST(B, One) {}\n")
    repo.names("A.One", "Listed.One", path="listed.txt")
    repo.write("tests/test_a.py", "def test_a():\n    assert a() == 1\n")
    repo.commit()
    return repo


NARROWER = [
    ("configs", settings(configs='["config/A.toml"]')),
    ("tiers", settings(tiers=None)),
    ("bundles", settings(bundles='["bundles"]')),
    ("sources", settings(sources='["src"]')),
    ("tests", settings(tests=None)),
    ("test-code", settings(test_code="[]")),
    ("test-code", settings(test_code='["src", "extra"]')),
    ("bundles", settings() + '[[per-config]]\nconfigs = ["config/B.toml"]\nbundles = []\n'),
]


@pytest.mark.parametrize(("key", "text"), NARROWER)
def test_narrower_settings_stop_any_gate_until_they_are_accepted(watched, key, text):
    watched.write("tollint.toml", text)
    found = [(change["config"], change["kind"], change["key"]) for change in watched.changes()]
    assert found == [("tollint.toml", "undecided", key)]
    for gate in (["--fail-on", "weakened"], ["--fail-on", "skipped"], ["--max-factor", "9"]):
        assert watched.run("diff", *gate).status == 1
    watched.run("accept", "--reason", "they moved to another repository")
    assert watched.run("diff", "--fail-on", "weakened").status == 0


def test_what_the_user_sees(watched, snapshot):
    watched.write("tollint.toml", settings(configs='["config/A.toml"]', test_code='["src", "extra"]'))
    runs = [watched.run("diff", "--fail-on", "weakened", "--format", form) for form in ("text", "github")]
    assert "\n".join(run.whole for run in runs) == snapshot


def test_a_record_lapses_when_more_leaves(watched):
    watched.write("tollint.toml", settings(bundles='["bundles"]'))
    watched.run("accept", "--reason", "x")
    watched.write("tollint.toml", settings(bundles=None))
    assert watched.run("diff", "--fail-on", "weakened").status == 1


def test_a_record_lapses_when_another_config_loses_the_same(watched):
    entry = "[[per-config]]\nconfigs = {}\nbundles = []\n"
    watched.write("tollint.toml", settings() + entry.format('["config/A.toml"]'))
    watched.run("accept", "--reason", "x")
    watched.write("tollint.toml", settings() + entry.format('["config/A.toml", "config/B.toml"]'))
    assert watched.run("diff", "--fail-on", "weakened").status == 1


def test_each_librarys_own_settings_are_blamed(repo):
    for library in "ab":
        repo.write(f"{library}/tollint.toml", 'bundles = ["bundles"]\n')
        repo.write(f"{library}/E.toml", config())
        sweep(repo, f"{library}/bundles/quick/Blur", "one")
    repo.commit()
    repo.write("a/tollint.toml", 'bundles = ["bundles"]\narchs = ["gfx942"]\n')
    repo.write("b/tollint.toml", "")
    assert [change["config"] for change in repo.changes()] == ["b/tollint.toml"]


def test_deleted_settings(watched):
    (watched.root / "tollint.toml").unlink()
    assert {change["key"] for change in watched.changes()} == {"tiers", "bundles", "sources", "tests"}


def test_new_settings_deeper_down(watched):
    watched.write("config/tollint.toml", "")
    assert {change["config"] for change in watched.changes()} == {"config/tollint.toml"}


@pytest.mark.parametrize(
    "text",
    [
        settings(configs='["config"]'),
        settings(configs='["config/*.toml"]', bundles='["more", "./bundles"]'),
        settings(test_code='["src", "extra", "tests"]'),
        settings(archs='["gfx942"]'),
    ],
)
def test_settings_that_keep_all_in_sight_pass(watched, text):
    watched.write("tollint.toml", text)
    assert watched.changes() == []


def test_files_that_move_along_with_their_setting_pass(watched):
    watched.git("mv", "more", "further")
    watched.git("mv", "config/B.toml", "B.toml")
    moved = settings(bundles='["bundles", "further"]', configs='["config/A.toml", "B.toml"]')
    watched.write("tollint.toml", moved)
    assert watched.run("diff", "--fail-on", "weakened").status == 0


# Exact duplicates

CHECK = "    assert_allclose(blur(n), want(n), rtol=1e-5)\n"
PYTHON = "import pytest\n@pytest.mark.parametrize('n', {})\ndef test_blur(n):\n" + CHECK
CPP = "TEST_P(Blur, Runs) {{ EXPECT_TRUE(Run(GetParam())); }}\n"
CPP += "INSTANTIATE_TEST_SUITE_P(All, Blur, Values({}));\n"
TABLE = "std::vector<Case> Cases() {{\n  return {{\n{}  }};\n}}\n" + CPP.replace(
    "Values({})", "ValuesIn(Cases())"
)
ROW, OTHER_ROW = "    {1, 2, 3},\n", "    {4, 5, 6},\n"
YAML = "Tests:\n- name: blur\n  category: quick\n  N: {}\n"


@pytest.mark.parametrize(
    ("path", "old", "without_copy", "without_other"),
    [
        ("test_a.py", PYTHON.format([1, 2, 1]), PYTHON.format([1, 2]), PYTHON.format([1, 1])),
        (
            "test_a.py",
            PYTHON.format("[\n(1, 2),\n(1, 2),\n(3, 4),\n]"),
            PYTHON.format("[\n(1, 2),\n# (1, 2),\n(3, 4),\n]"),
            PYTHON.format("[\n(1, 2),\n(1, 2),\n]"),
        ),
        ("a.cpp", CPP.format("1, 2, 1"), CPP.format("1, 2"), CPP.format("1, 1")),
        (
            "a.cpp",
            TABLE.format(ROW + OTHER_ROW + ROW),
            TABLE.format(ROW + OTHER_ROW),
            TABLE.format(ROW + ROW),
        ),
        ("blur_gtest.yaml", YAML.format([1, 2, 1]), YAML.format([1, 2]), YAML.format([1, 1])),
    ],
)
def test_removing_an_exact_duplicate_passes(repo, path, old, without_copy, without_other):
    repo.write(f"tests/{path}", old)
    repo.commit()
    statuses = []
    for text in (without_copy, without_other):
        repo.write(f"tests/{path}", text)
        statuses.append(repo.run("diff", "--fail-on", "weakened").status)
    assert statuses == [0, 1]


def test_a_whole_test_is_no_duplicate_of_one_with_the_same_body(repo):
    """A fixture, a filter or a tier may go by its name."""
    test = "TEST_F(Golden, {}) {{\n  CompareWithFile();\n}}\n"
    repo.write("tests/a.cpp", test.format("Small") + test.format("Large"))
    repo.commit()
    repo.write("tests/a.cpp", test.format("Small"))
    assert repo.run("diff", "--fail-on", "weakened").status == 1
