"""Sparing the files that a change to the tests does not bear on must never change an answer."""

import random

import pytest

from tests.support import config, override, skip, summary, sweep
from tollint.project import affected_files
from tollint.project.changes import diff_of
from tollint.project.checkout import Options
from tollint.project.comparison import compare_revisions
from tollint.project.new_findings import check_change
from tollint.project.workspace import Workspace

WORDS = ("a", "b"), ("fp16", "bfp16", "fp32", "FP16")
DTYPES = {"fp16": "half", "FP16": "half", "bfp16": "bfloat16", "fp32": "float"}
GLOBS = [
    "*",
    "*fp16*",
    "*_fp16_*",
    "*_fp32_*",
    "*.a_*",
    "*.b_*",
    "*_1",
    "q_A.*",
    "q_B.*",
    "*Old.T/1",
    "*Old*",
]


def random_case(chance):
    size, dtype = map(chance.choice, WORDS)
    case = {"id": f"{size}_{dtype}_{chance.randrange(4)}", "dtype": DTYPES[dtype], "size": chance.random()}
    if chance.random() < 0.1:
        case["former"] = f"Smoke/Old.T/{chance.randrange(3)}"
    if chance.random() < 0.1:
        case["dtype"] = "float"
    if chance.random() < 0.03:
        case["metadata"] = {"format_version": None}
    return case


def write_engines(repo, chance):
    def globs():
        return chance.sample(GLOBS, chance.randint(1, 2))

    for number in range(8):
        entries = [
            override(*globs(), atol=chance.choice([0.01, 0.1]), rtol=chance.choice([1e-4, 0.01]))
            for _ in "ab"
        ]
        repo.write(
            f"config/E{number}.toml",
            config(*entries[: chance.randint(1, 2)], *[skip(*globs())] * (number % 2)),
        )
    for number in range(3):
        tiers = f"test_categories:\n  quick:\n    test_patterns: {globs()}\n    labels: [quick]\n"
        repo.write(f"E{number}_test_categories_integration.yaml", tiers)
    repo.write("tollint.toml", 'bundles = ["bundles"]\nceiling = { float = { atol = 0.05 } }\n')


def answers(*, sparing):
    """The new findings and the changes, and how many files had no findings looked for."""
    with Workspace(Options()) as workspace, pytest.MonkeyPatch.context() as patch:
        if not sparing:
            patch.setattr(affected_files, "changed_tests", lambda new, old: None)
        comparison = compare_revisions(workspace, "HEAD")
        spared = len(affected_files.files_without_new_findings(comparison))
        findings = check_change([comparison], comparison.pairs).findings
        changes = [(file.path, file.changes) for file in diff_of(comparison).files]
        return ([(one.path, one.check, one.message) for one in findings], changes), spared


@pytest.mark.parametrize("seed", range(4))
def test_the_answers_are_those_of_a_full_comparison(repo, seed):
    chance, spared_files, new_findings = random.Random(seed), 0, 0
    write_engines(repo, chance)
    suites = {
        name: {case["id"]: case for case in (random_case(chance) for _ in range(size))}
        for name, size in (("A", 20), ("B", 2))
    }
    for _ in range(16):
        for name, cases in suites.items():
            sweep(repo, f"bundles/q/{name}", *cases.values())
        if not (repo.root / ".git/index").exists():
            repo.commit()
        (quick, spared), (full, _) = answers(sparing=True), answers(sparing=False)
        assert quick == full
        spared_files, new_findings = spared_files + spared, new_findings + len(full[0])
        repo.commit()
        cases, case = suites[chance.choice("AB")], random_case(chance)
        if len(cases) > 1 and chance.random() < 0.5:
            del cases[chance.choice(sorted(cases))]
        else:
            cases[case["id"]] = case
    assert spared_files and new_findings


def test_the_hook_does_not_call_a_spared_file_clean(repo):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    repo.write("E.toml", config(override("*.gone")))
    sweep(repo, "bundles/q/A", "a")
    repo.commit()
    sweep(repo, "bundles/q/A", "a", "b")
    repo.git("add", ".")
    assert repo.run("hook").out == "No new problems in 1 file.\n"


@pytest.mark.parametrize("spelling", ['"*.a"', "'*.a'", '"*.\\u0061"', '"""*.a"""', '\n# it\'s\n"*.a"'])
def test_a_filter_is_seen_however_it_is_quoted(repo, spelling):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    repo.write("E.toml", config(f'[[test_skips]]\nreason = "#\'"\nfilters = [{spelling}]\n'))
    sweep(repo, "bundles/q/A", "a", "b")
    repo.commit()
    sweep(repo, "bundles/q/A", {"id": "b", "size": 1})
    repo.git("add", ".")
    assert "dead-filter" in repo.run("hook").out


def test_a_default_by_name_bears_on_a_config_that_matches_nothing(repo):
    defaults = "".join(
        f'[[defaults]]\nfilters = ["{suite}.*"]\natol = {value}\nrtol = {value}\n'
        for suite, value in (("Conv", 0.001), ("Conv2d", 0.1))
    )
    repo.write("tollint.toml", f'sources = ["src"]\n{defaults}')
    repo.write("E.toml", config(skip("Pool.Max")))
    source = "TEST(Conv, Forward) { run(1); }\nTEST(Pool, Max) { run(2); }\n"
    repo.write("src/a.cpp", source)
    repo.commit()
    repo.write("src/a.cpp", source.replace("Conv", "Conv2d"))
    assert summary(repo.changes()) == [("loosened", ["Conv2d.Forward"])]


@pytest.mark.parametrize("also_adds_a_test", [False, True])
def test_a_tier_file_gains_a_finding_when_its_fellow_goes(repo, also_adds_a_test):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    for name in "AB":
        repo.write(f"config/{name}.toml", config())
        tiers = f"test_categories:\n  quick:\n    test_patterns: [q_{name}.*]\n    labels: [quick]\n"
        repo.write(f"{name}_test_categories_integration.yaml", tiers)
        sweep(repo, f"bundles/q/{name}", "a")
    repo.commit()
    repo.git("rm", "config/B.toml", "B_test_categories_integration.yaml")
    sweep(repo, "bundles/q/A", *("ab" if also_adds_a_test else "a"))
    repo.git("add", ".")
    assert "untiered-tests" in repo.run("hook").out


def test_a_digit_after_the_dtype_makes_no_false_equivalent(repo):
    repo.write("E.toml", config(override("*fp16*")))
    repo.names("Conv.fp163x3")
    repo.commit()
    repo.names("Conv.fp163x3", "Conv.bfp163x3")
    repo.git("add", ".")
    assert "dtype-bleed" in repo.run("hook").out


@pytest.mark.parametrize(
    "keys",
    [
        "test_patterns: [X.*:*.a]",
        'test_patterns: ["*.\\x61"]',
        'test_patterns: [""]',
        'test_patterns: ["-X.*"]',
        "test_patterns:\n      - -X.*",
        "test_patterns: [X.*]\n    extra_args: [--gtest_filter=]",
    ],
)
def test_a_tier_is_seen_to_lose_a_test_however_it_selected_that(repo, keys):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    repo.write("test_categories_integration.yaml", f"test_categories:\n  quick:\n    {keys}\n")
    sweep(repo, "bundles/q/A", "a", "b")
    repo.commit()
    sweep(repo, "bundles/q/A", {"id": "b", "size": 1})
    assert answers(sparing=True)[0] == answers(sparing=False)[0]
