"""A reader who does what a finding says must not end up worse off."""

import pytest

from tests.support import config, override, skip, sweep

TIERS = "test_categories_integration.yaml"


def tier(*patterns, **lists):
    more = "".join(f"    {key}: {value}\n" for key, value in lists.items())
    return f"test_categories:\n  quick:\n    test_patterns: {list(patterns)}\n{more}"


# Renamed tests


@pytest.fixture
def renaming(repo):
    """Commits some files, and then stages a new name for a sweep's folder."""

    def rename(files, to="quick/Norm/Tiled"):
        repo.write("tollint.toml", 'bundles = ["bundles"]')
        sweep(repo, "bundles/quick/Norm/Plain", "wide", "tall")
        sweep(repo, "bundles/quick/Gemm/Tiled", "wide", outputs=["D"])
        for path, text in files.items():
            repo.write(path, text)
        repo.commit()
        (repo.root / "bundles" / to).parent.mkdir(parents=True, exist_ok=True)
        repo.git("mv", "bundles/quick/Norm/Plain", f"bundles/{to}")
        return repo

    return rename


def test_a_renamed_folder_gives_the_filter_for_the_new_name(renaming, snapshot):
    repo = renaming({"E.toml": config(override("*_Norm_Plain.wide"))})
    since = repo.run("check", "--since", "HEAD")
    assert since.whole == snapshot
    assert repo.run("hook") == since
    assert "*_Norm_Tiled.wide" in repo.run("diff", "--format", "markdown").out.replace("\\", "")


@pytest.mark.parametrize(
    ("text", "to", "suggestions"),
    [
        ("quick_Norm_Plain.*", "full/Norm/Plain", ["full_Norm_Plain.*"]),
        ("*Norm_Plain.t*", "quick/Norm/Old/Plain", ["*Norm_Old_Plain.t*"]),
        ("*Plain*", "quick/Norm/Tiled", ["quick_Norm_Tiled.*"]),  # *Tiled* would take the Gemm test too
    ],
)
def test_the_new_filter_matches_only_the_renamed_tests(renaming, text, to, suggestions):
    [finding] = renaming({"E.toml": config(skip(text))}, to).findings("--since", "HEAD")
    assert (finding["check"], finding["suggestions"]) == ("dead-filter", suggestions)


def test_an_exclude_follows_a_rename_too(renaming):
    [finding] = renaming({TIERS: tier("quick_*", exclude=["*_Plain.tall"])}).findings("--since", "HEAD")
    assert finding["suggestions"] == ["*_Tiled.tall"]


def test_a_renamed_cpp_suite_keeps_the_parameters_that_a_filter_chose(repo):
    source = "TEST_P(Conv, Run) { run(); }\nINSTANTIATE_TEST_SUITE_P(Smoke, Conv, Values(1));"
    repo.write("src/test.cpp", source)
    repo.write("E.toml", config(override("Smoke/Conv.*"), skip("*Conv.Run/14")))
    repo.commit()
    repo.write("src/test.cpp", source.replace("Conv", "Fold"))
    findings = repo.findings("--since", "HEAD", "--sources", "src")
    assert [finding["suggestions"] for finding in findings] == [["Smoke/Fold.*"], ["Smoke/Fold.Run/14"]]


# Dead filters


def test_an_entry_without_a_live_filter_goes_whole(project, snapshot):
    project.names("Conv.Run")
    project.write("E.toml", config(skip("Gone.*"), skip("Lost.*", "Past.*"), override("Conv.*", "Old.*")))
    project.write(TIERS, tier("Conv.*", exclude=["Gone.*"]))
    assert project.run("check").whole == snapshot


def test_an_entry_stays_if_another_of_its_filters_can_be_mended(project):
    project.names("Conv.Run")
    project.write("E.toml", config(skip("Gone.*", "Cnov.*"), override("Lost.*", "Conv.*:Gemm.*")))
    run = project.run("check", "--format", "concise")
    assert run.out.count("remove the filter") == 2 and "whole entry" not in run.out


def test_an_entry_stays_if_another_of_its_filters_is_kept_on_purpose(project):
    project.names("Conv.Run")
    filters = '[\n  "Gone.*",\n  "Soon.*",  # tollint: ignore[dead-filter] arrives next week\n]'
    project.write("E.toml", config(f'[[test_skips]]\nfilters = {filters}\nreason = "r"'))
    [finding] = project.findings()
    assert "remove the filter" in finding["message"]


def test_the_dead_filters_of_one_entry_share_an_excerpt(project, snapshot):
    project.names("Conv.Run", "Gemm.Run")
    lines = "".join(f'  "Gone{n}.*", "Lost{n}.*",\n' for n in range(5))
    project.write(
        "E.toml", config(f'[[test_skips]]\nfilters = [\n{lines}  "Conv.*", "Gemm",\n]\nreason = "r"')
    )
    assert project.run("check").whole == snapshot
    assert project.checks() == ["dead-filter"] * 11


@pytest.mark.parametrize(
    ("text", "suggestions"),
    [
        ("Large3d/*Norm*", []),
        ("Large3d/Norm.*", []),
        ("Full/*Norm*", []),
        ("*bsrmv*", []),
        ("*Csrmm*", []),
        ("*gecsrmv*", []),
        ("quick/bsrmv.*", []),
        ("*getrs*", []),
        ("Nightly/Norm.*", ["*/Norm.*"]),
        ("*csmrv*", ["*csrmv*"]),
        ("*Convolusion*", ["*Convolution*"]),
    ],
)
def test_only_a_likely_slip_gets_a_guess(project, text, suggestions):
    project.names("Smoke/Norm.Run/0", "quick/csrmv.level2/0", "Lu.getrf", "Convolution.Run")
    project.write("E.toml", config(skip(text)))
    [finding] = project.findings()
    assert (finding["check"], finding["suggestions"]) == ("dead-filter", suggestions)


# Ported tests


def ported(project, *entries):
    cases = [{"id": f"case{n}", "former": f"Smoke/Norm.Run/{n}"} for n in range(5)]
    sweep(project, "bundles/quick/Norm", *cases, "healthy")
    project.write("tollint.toml", 'bundles = ["bundles"]\nseverity = { unported-rule = "error" }')
    project.write("E.toml", config(*entries))


@pytest.mark.parametrize("entry", [skip, override])
def test_a_rule_that_was_ported_to_some_tests_is_a_note_without_a_fix(project, entry, snapshot):
    ported(project, entries := entry("Smoke/Norm.*", "quick_Norm.case1"))
    assert project.run("check", "--fix", "--unsafe-fixes", "--verbose").whole == snapshot
    assert project.read("E.toml") == config(entries)


def test_the_fix_for_a_port_takes_no_other_test(project):
    ported(project, skip("Smoke/Norm.*"))
    assert project.run("check", "--fix", "--unsafe-fixes").status == 0
    running = [test["name"] for test in project.json("resolve")["tests"] if not test["skip"]]
    assert running == ["quick_Norm.healthy"]


# Tests in no tier


def test_tests_that_another_engine_runs_are_in_a_tier(project):
    project.names("Conv.Run", "Gemm.Run", "Gemm.Slow", "Scan.Run", path="all.txt")
    project.write("tollint.toml", 'tests = ["all.txt"]')
    for name, text in {"conv": tier("Conv.*"), "gemm": tier("Gemm.*", exclude=["*.Slow"])}.items():
        project.write(f"{name}/config/{name}.toml", config())
        project.write(f"{name}/{TIERS}", text)
    assert [finding["suggestions"] for finding in project.findings()] == [["Gemm.*", "Scan.*"], ["Scan.*"]]
    project.write(f"gemm/{TIERS}", tier("Gemm.*", "Scan.*"))
    assert project.checks() == project.checks(f"conv/{TIERS}") == []


def test_an_engine_with_other_tests_does_not_run_ours(project):
    for name, names, pattern in (("conv", ["Conv.Run", "Scan.Run"], "Conv.*"), ("gemm", ["Gemm.Run"], "*")):
        project.names(*names, path=f"{name}/tests.txt")
        project.write(f"{name}/{name}.toml", config())
        project.write(f"{name}/{TIERS}", tier(pattern))
    assert [finding["suggestions"] for finding in project.findings()] == [["Scan.*"]]


@pytest.mark.parametrize(
    ("lists", "expected"),
    [
        ({"exclude": ["*Flaky*"]}, []),
        ({"exclude_linux": ["*Flaky*"], "exclude_windows": ["Flaky.*"]}, []),
        ({"exclude_windows": ["*Flaky*"]}, ["untiered-tests"]),
        ({"exclude": ["*"]}, ["untiered-tests"]),
    ],
)
def test_tests_that_are_excluded_by_name_need_no_tier(project, lists, expected):
    project.names("Conv.Run", "Flaky.Run")
    project.write(TIERS, tier("Conv.*", **lists))
    assert project.checks() == expected


# YAML aliases


@pytest.mark.parametrize("item", ['"*slow"', "*slow"], ids=["quoted", "nested"])
def test_an_alias_among_patterns_is_reported_where_it_is_used(project, item, snapshot):
    project.names("Conv.Run", "Conv.Big", "Conv.Odd")
    project.write(TIERS, '_slow: &slow ["*.Big"]\n' + tier("Conv.*", exclude=f'[{item}, "*.Odd"]'))
    assert project.run("check").whole == snapshot


# C++ sources


def test_beside_bundles_register_test_is_mentioned_only_on_request(repo):
    repo.write("tollint.toml", 'bundles = ["bundles"]\nsources = ["src"]')
    repo.write("src/main.cpp", "TEST(Api, Opens) {}\nvoid add() { testing::RegisterTest(suite, name); }")
    sweep(repo, "bundles/quick/Norm", "wide")
    repo.write("E.toml", config())
    repo.commit()
    repo.write("E.toml", config(skip("Api.*")))
    repo.git("add", "E.toml")

    def mentions(command):
        run = repo.run(*command.split())
        assert run.status == 0, run.err
        return "RegisterTest" in run.whole

    quiet = ["check", "hook", "diff", "diff --format markdown", "resolve", "coverage", "log"]
    asking = ["names", "check --verbose", "diff --verbose"]
    assert list(filter(mentions, quiet + asking)) == asking


def test_tests_that_ci_does_not_build_can_be_left_out(repo):
    repo.write("src/api_test.cpp", "TEST(Api, Opens) {}")
    repo.write("src/graphs/conv_test.cpp", "TEST(Conv, Run) {}")
    repo.write("E.toml", config(skip("Conv.*")))
    assert "CI does not build" in repo.run("init").out and repo.checks() == []
    repo.write("tollint.toml", repo.read("tollint.toml").replace('"src"', '"src/api_test.cpp"'))
    assert repo.checks() == ["dead-filter"]


@pytest.mark.parametrize("text", ["!Conv.Forward", "=Conv.Forward", "+Conv.Forward"])
def test_advice_never_drops_a_sign_that_may_turn_a_filter_around(project, text):
    project.names("Conv.Forward", "Conv.Backward")
    project.write("ENGINE.toml", config(skip(text)))
    [finding] = project.findings("ENGINE.toml", "--tests", "tests.txt")
    assert finding["suggestions"] == []
