"""What the report says. `test_report_browser` is about how it behaves."""

import html
import json
import os
import re

import pytest

from tests.support import Project, config, override, skip, sweep, validator

NOW = {"SOURCE_DATE_EPOCH": "1798761600"}  # the start of 2027
LOCKED = {"gpu_architecture": "gfx942", "reference_source": "gpu"}


def page(project, *arguments, env=None):
    run = project.run("report", "-o", "-", *arguments, env=NOW | (env or {}))
    assert run.status == 0, run.err
    return run.out


def words(markup):
    """The page as a screen reader might give it: a line for each block, without the drawings."""
    markup = re.sub(r"(?s)<(head|script|svg|template)\b.*?</\1>", "", markup)
    markup = re.sub(r"</t[dh]>", " | ", " ".join(markup.split()))
    markup = re.sub(r"</(h\d|tr|li|figcaption|div|article|header)>", "\n", markup)
    lines = (" ".join(html.unescape(re.sub(r"<[^>]*>", " ", line)).split()) for line in markup.split("\n"))
    return "\n".join(filter(None, lines))


def part(project, heading, *arguments):
    """The words under one heading."""
    return words(page(project, *arguments).split(f">{heading}</h2>")[1].split("<h2")[0].split("</main>")[0])


def commit(repo, month, *entries):
    repo.write("E.toml", config(*entries))
    repo.git("add", "--all")
    repo.git("commit", "--quiet", "--date", f"2026-{month:02}-01T00:00:00Z", "--message", f"month {month}")


def births(project):
    return re.findall(r"(?:≥ )?\d+ \w+ \d{4}-\d\d(?=-\d\d \|)|uncommitted(?= \|)", part(project, "Rules"))


def test_the_whole_audit(repo, snapshot):
    for name in ("loose", "tight", "mixed", "rms", "plain", "some", "never"):
        graph = {
            "nodes": [{"type": "MatmulAttributes", "outputs": {"c_tensor_uid": 1}}],
            "tensors": [{"uid": 1, "name": "C", "data_type": "half"}],
        }
        repo.write(f"bundles/quick/{name}.json", json.dumps(graph))
    others = [
        override("quick.tight", atol=0.001, rtol=0.001),
        override("quick.mixed", atol=0, rtol=0.02) + "# see https://example.invalid/bugs/7.\n",
        override("Smoke/Conv.*"),
        validator("quick.rms"),
        skip("quick.some", archs=["gfx90a"], platforms=["windows"], reason="owner/repo#12 and #13"),
        skip("quick.never", "quick.gone"),
    ]
    commit(repo, 1, override("quick.loose", "quick.some", atol=0.02, rtol=0.01))
    commit(repo, 6, "\n# Sums in another order" + override("quick.loose", "quick.some", rtol=0.01), *others)
    repo.write("broken.toml", "[meta]\nversion = 2\n" + override("*"))
    repo.write("empty.toml", config())
    repo.write("test_categories_integration.yaml", "test_categories: {all: {test_patterns: ['*']}}\n")
    assert words(page(repo, "--bundles", "bundles")) == snapshot


def test_without_names_or_git(project, snapshot):
    project.write("E.toml", config(override("*_bfp16_*"), skip("Pool.*", archs=["gfx110"])))
    assert words(page(project)) == snapshot


def test_unknown_parameters_make_a_count_the_least(project):
    project.write("src/a.cpp", "TEST_P(Conv, Run) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Conv, shapes());\n")
    project.write("E.toml", config(skip("Smoke/*")))
    text = words(page(project, "--sources", "src"))
    assert "Smoke/* | ≥ 1 |" in text and "only a build can tell counts once" in text


def test_a_rule_keeps_its_age_through_edits(repo):
    commit(repo, 1, override("quick_Conv.*"), skip("Pool.a"), override("Norm.*"))
    commit(repo, 2, skip("Pool.a", "Pool.b", reason="other"), override("quick_Conv.*", atol=1))
    commit(repo, 3, "[broken")
    kept = [skip("Pool.b"), override("*_Conv.*", atol=1), override("*_Conv.big"), override("Norm.*")]
    commit(repo, 4, *kept[:2])
    commit(repo, 5, *kept)
    repo.git("mv", "E.toml", "F.toml")
    repo.commit()
    repo.write("F.toml", config(*kept, skip("New.*")))
    old, new = "11 months 2026-01", "8 months 2026-05"
    assert births(repo) == [old, old, new, new, "uncommitted"]


def test_merged_skips_keep_the_older_age(repo):
    commit(repo, 1, skip("A.*"), skip("*.big"))
    commit(repo, 6, skip("B.*"), skip("A.*"), skip("*.big"))
    commit(repo, 12, skip("B.*", "A.*"), skip("*.big"))
    assert births(repo) == ["11 months 2026-01"] * 2


def test_a_deleted_rule_lends_no_age_to_one_that_stays(repo):
    commit(repo, 1, skip("A.x"))
    commit(repo, 6, skip("A.x"), skip("A.*"))
    commit(repo, 12, skip("A.*"))
    assert births(repo) == ["7 months 2026-06"]


def test_an_unknown_default_is_explained_and_is_no_share_of_zero(project):
    project.names("Conv.a", "Conv.b")
    project.write("E.toml", config(override("Conv.a")))
    text = words(page(project))
    assert "cannot tell how much 1 override loosens" in text and "the defaults setting" in text
    assert "1 overridden, default unknown (50.0%)" in text and "loosened" not in text
    project.write("tollint.toml", 'defaults = [{ filters = ["*"], atol = 0.01, rtol = 0.01 }]\n')
    text = words(page(project))
    assert "1 loosened (50.0%)" in text and "cannot tell" not in text


def test_a_cpp_test_shows_the_default_of_its_ported_bundle(project):
    sweep(project, "bundles/quick/Gemm", {"id": "a", "former": "Smoke/Gemm.Run/0"})
    project.names("Smoke/Gemm.Run/0")
    project.write("E.toml", config(override("Smoke/Gemm.*")))
    text = part(project, "Rules", "--bundles", "bundles", "--tests", "tests.txt")
    assert "| 1 | 10 times inferred |" in text and "inferred default for half: atol 0.01, rtol 0.01" in text


def test_engines_are_ranked_and_count_only_the_tests_that_they_run(repo, snapshot):
    sweep(repo, "bundles/quick/Conv", "a", "b", "c", "d")
    sweep(repo, "bundles/quick/Norm", "a", "b")
    sweep(repo, "bundles/quick/Pool", "a")
    repo.write("tollint.toml", 'bundles = ["bundles"]\narchs = ["gfx942", "gfx1100", "gfx1101"]\n')
    engines = {
        "A": ("Norm", override("*.a", atol=0.5)),
        "B": ("Conv", override("*.a") + skip("*.b") + skip("*.a", "*.c", archs=["gfx11"])),
    }
    for name, (suite, entries) in engines.items():
        repo.write(f"{name}/config/{name}.toml", config(entries))
        tiers = f"test_categories:\n  quick:\n    test_patterns: ['quick_{suite}.*']\n    labels: [quick]\n"
        repo.write(f"{name}/test_categories_integration.yaml", tiers)
    repo.write("C/config/C.toml", config(skip("*.a")))
    repo.commit()
    assert f"{part(repo, 'Engines')}\n{part(repo, 'Coverage')}" == snapshot


def tiers(*patterns):
    return f"test_categories:\n  quick:\n    test_patterns: {list(patterns)}\n    labels: [quick]\n"


def test_it_says_what_never_runs_on_each_arch_and_that_all_else_runs(repo):
    repo.names("Conv.a", "Conv.b", "Norm.a")
    repo.write("tollint.toml", 'archs = ["gfx942", "gfx1100", "gfx1201"]\n')
    repo.write("A.toml", config(skip("Conv.*", archs=["gfx1"])))
    on_windows = skip("Conv.b", archs=["gfx12"], platforms=["windows"])
    repo.write("B.toml", config(skip("Conv.a", archs=["gfx12"]), on_windows))
    assert part(repo, "Coverage").split("gfx1201\n", 1)[1].splitlines()[:5] == [
        "Every test runs somewhere.",
        "1 test never runs on gfx1201 . Conv.a",
        "2 tests never run on gfx1201 on Windows . Conv.a",
        "Conv.b",
        "Every test runs on gfx942 and gfx1100 .",
    ]


def test_an_engine_without_a_tier_file_is_not_in_ci(repo):
    repo.write("A/config/A.toml", config())
    repo.write("A/test_categories_integration.yaml", tiers("*"))
    repo.write("B/config/B.toml", config(skip("Conv.a")))
    repo.names("Conv.a")
    for names in ([], ["--tests", "tests.txt"]):
        first, last = part(repo, "Engines", *names).split("B/config/B.toml")
        assert "Not in CI" not in first and "Not in CI" in last and "0 tests" not in last
        assert "B not in CI line 4" in part(repo, "Rules", *names)


def test_a_skip_is_credited_only_with_the_tests_that_it_keeps_from_running(repo):
    repo.names("Conv.a", "Conv.b", "Norm.a")
    repo.write("tollint.toml", 'tests = ["tests.txt"]\narchs = ["gfx942", "gfx1100", "gfx1201"]\n')
    entries = [
        skip("Conv.a", archs=["gfx12"]),
        skip("Conv.a", archs=["gfx1"]),  # on gfx1201 the first skip has its test
        skip("Norm.*"),  # in no tier
    ]
    repo.write("config/E.toml", config(*entries))
    repo.write("test_categories_integration.yaml", tiers("Conv.*"))
    assert part(repo, "Coverage").splitlines()[-3:] == [
        "gfx942 | 2 run 1 in no tier |",
        "gfx1100 | 1 run 1 skipped 1 by line 9 1 in no tier |",
        "gfx1201 | 1 run 1 skipped 1 by line 4 1 in no tier |",
    ]


def test_no_skip_is_credited_with_a_test_that_its_metadata_locks_out(repo):
    sweep(repo, "bundles/quick/Conv", "a", {"id": "b", "metadata": LOCKED})
    repo.write("tollint.toml", 'bundles = ["bundles"]\narchs = ["gfx1201"]\n')
    repo.write("E.toml", config(skip("*.a")))
    assert "2 skipped 1 by line 4 1 locked to gfx942 by metadata" in part(repo, "Coverage")


def test_coverage_names_the_engines_that_it_could_not_count(project):
    project.names("Conv.a")
    project.write("A.toml", config(skip("Conv.a")))
    project.write("B.toml", "[meta]\nversion = 2\n" + override("*"))
    assert "These figures leave out B," in part(project, "Coverage")


def test_coverage_says_when_it_counts_only_some_engines_or_targets(project):
    project.names("Conv.a")
    project.write("E.toml", config())
    assert "only for" not in part(project, "Coverage")
    assert "These counts are only for E.toml and gfx942." in part(
        project, "Coverage", "E.toml", "--arch", "gfx942"
    )


def test_engines_that_share_a_config_have_none_or_have_several_tier_files(repo, snapshot):
    for suite in ("Conv", "Norm", "Pool", "Rope"):
        sweep(repo, f"bundles/quick/{suite}", "a", "b")
    repo.write("config/both.toml", config(skip("*.a", archs=["gfx12"])))
    for name in ("Conv", "Norm", "Pool", "Rope"):
        repo.write(f"{name}.yaml", tiers(f"quick_{name}.*"))
    repo.write(
        "tollint.toml",
        """bundles = ["bundles"]
archs = ["gfx942", "gfx1201"]
engines = [
  { name = "small", config = "config/both.toml", tiers = ["Conv.yaml"] },
  { name = "large", config = "config/both.toml", tiers = ["Norm.yaml", "Pool.yaml"] },
  { name = "generated", tiers = ["Rope.yaml"] },
]
configs = ["config"]
""",
    )
    repo.commit()
    assert words(page(repo)) == snapshot
    assert "quick_Conv.a" in part(repo, "Coverage", "small") and "large" not in words(page(repo, "small"))
    assert repo.run("report", "-o", "audit.html").out == "Wrote the audit of 3 engines to audit.html.\n"


def test_tier_files_alone_make_a_page_without_rules(repo):
    repo.names("Conv.a", "Norm.a")
    repo.write("test_categories.yaml", tiers("Conv.*"))
    text = words(page(repo, "--tests", "tests.txt"))
    assert "Engines Coverage Findings" in text and "1 test runs nowhere" in text


def test_each_tally_leads_to_the_findings_that_it_counts(repo):
    repo.names("Conv.a", "Conv.b")
    repo.write("A/config/A.toml", config(skip("Conv.a", "Gone.*")))
    repo.write("B/config/B.toml", config(skip("Conv.a", "Lost.*", "Past.*")))
    repo.write("A/test_categories_integration.yaml", tiers("Conv.*"))
    repo.write("B/test_categories_integration.yaml", tiers("Conv.*", "Old.*"))
    markup = page(repo, "--tests", "tests.txt")
    found = []
    for address, tally in re.findall(r'<a href="#(findings-.*?)">(.*?)</a>', markup):
        section = words(markup.split(f'<section id="{address}">')[1].split("</section>")[0])
        found.append((tally, section.splitlines()[0], re.findall(r'"(\w+)\.\*" matches no', section)))
    assert found == [
        ("1 warning", "A/config/A.toml", ["Gone"]),
        ("2 warnings", "B/config/B.toml", ["Lost", "Past"]),
        ("1 warning", "B/test_categories_integration.yaml", ["Old"]),
    ]


def test_a_rule_shows_its_own_findings(project):
    project.names("Conv.a", "Conv.b")
    project.write("E.toml", config(skip("Conv.a", "Gone.*"), skip("Conv.b"), override("Lost.*")))
    first, second, third = part(project, "Rules").split("E line ")[1:]
    assert "1 warning" in first and '"Gone.*" matches no test' in first and "Lost" not in first
    assert "warning" not in second and '"Lost.*" matches no test' in third


def test_no_plot_is_drawn_of_nothing(repo):
    repo.names("A.a", "B.a")
    commit(repo, 1, override("A.*"), override("B.a"), override("Gone.*"))
    commit(repo, 2, override("A.*", atol=0.2), override("B.*"), override("Gone.*"))
    edited, widened, idle = part(repo, "Rules").split("E line ")[1:]
    assert "Tolerance over time" in edited and "Tolerance over time" not in widened
    assert "wins no test" in idle and "unknown" not in idle and "Allowed error" not in idle


@pytest.mark.parametrize(
    ("before", "reason"),
    [
        ("# See the bug.\n#\n# Sums drift:\n#   by 2 steps", "See the bug.\n\nSums drift:\n  by 2 steps"),
        ("# What the file is for.\n# ------\n# One.\n#\n#\n# Two.\n# ------", "One.\n\nTwo."),
        ("# Each entry has\n#   filters: globs\n#\n# Sums drift.", "Sums drift."),
        ("# -- Overrides --\n# Sums drift.\n#", "Sums drift."),
        ("# Each entry has\n#   filters: globs\n#   atol: a number", ""),
        ("# About the file.\n", ""),
        ("# Sums drift." + override("B.*"), "Sums drift.\n(shared with the entry on line 4)"),
        ("# Sums drift." + override("B.*") + "\n# The end of those.\n", ""),
        ("# tollint: ignore[dead-filter] not yet written" + override("B.*"), ""),
        ("# Hangs." + skip("B.*"), ""),
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_page_and_explain_give_a_rule_the_same_reason(project, before, reason, line_end):
    project.write("E.toml", config(before + override("A.*")).replace("\n", line_end))
    assert [rule["comment"] for rule in project.json("explain", "E.toml", "A.a")["rules"]] == [reason]
    why = page(project).rpartition('<td class="why')[2]
    assert re.findall(r'(?s)<p class="comment">(.*?)</p>', why) == ([reason] if reason else [])


def test_the_worst_finding_comes_first_and_links_to_its_rule(project):
    project.names("A.a", "B.a")
    entries = [
        skip("Gone.*", "Lost.`x`"),
        override("A.a"),
        override("A.*", atol=0.2),
        skip("B.a", arch="gfx90a"),
    ]
    project.write("E.toml", config(*entries))
    project.write("tollint.toml", 'severity = { ignored-setting = "error", dead-filter = "warning" }\n')
    markup = page(project)
    findings = markup.split(">Findings</h2>")[1].split("<script")[0]
    links = re.findall(r'<b>([\w-]+)</b> in <a href="#(.*?)"', findings)
    rules = re.findall(r'<tbody id="(.*?)"', markup)
    assert [(check, rules.index(address)) for check, address in links] == [
        ("ignored-setting", 3),
        ("shadowed-rule", 1),
        ("dead-filter", 0),
        ("dead-filter", 0),
    ]
    assert "<code>archs</code>" in findings and "`" not in findings.replace("Lost.`x`", "")
    assert '"Lost.`x`"' in words(findings)


def test_a_shallow_clone_gives_the_least_age(repo):
    commit(repo, 1, skip("A.*"))
    commit(repo, 11, skip("A.*"), "# comment\n")
    commit(repo, 12, skip("A.*"), skip("B.*"))
    repo.git("clone", "--quiet", "--depth=2", repo.root.as_uri(), "../clone")
    shallow = Project(repo.root.parent / "clone")
    assert births(shallow) == ["≥ 2 months 2026-11", "31 days 2026-12"]
    assert "this clone is shallow" in page(shallow)


def test_without_the_git_program(repo):
    commit(repo, 1, skip("A.*"))
    assert "ages are unknown, since git is not on PATH" in page(repo, env={"PATH": ""})


def test_plots_stay_in_their_frames_at_any_tolerance(repo):
    extremes = [(0, 0), (0, 0.1), (0.1, 0), (1e-46, 1e-44), (3e38, 3e38)]
    repo.write("tollint.toml", 'defaults = [{ filters = ["*"], atol = 0, rtol = 0 }]\n')
    for month, values in ((2, extremes[::-1]), (1, extremes)):
        commit(repo, month, *(override(f"{i}_fp16", atol=a, rtol=r) for i, (a, r) in enumerate(values)))
    plots = re.findall(r'(?s)<svg viewBox="0 0 (\d+) (\d+)" role="img"(.*?)</svg>', page(repo))
    assert len(plots) == 2 * len(extremes) - 1  # the middle rule never changed, so it has no history plot
    for width, height, drawing in plots:
        paths = re.findall(r'class="curve[^"]*" d="M([^"]+)"', drawing)
        points = [tuple(map(float, point.split(","))) for path in paths for point in path.split()]
        assert len(paths) >= 2 and all(0 <= x <= int(width) and 0 <= y <= int(height) for x, y in points)


def test_the_page_does_not_grow_with_the_tests(project):
    project.write("E.toml", config(override("A.*"), skip("*1")))
    project.names(*(f"A.t{index}" for index in range(100)))
    small = len(page(project))
    project.names(*(f"A.t{index}" for index in range(100_000)))
    assert len(page(project)) < small + 500


def test_a_name_that_the_search_knows_costs_a_few_bytes(project):
    project.write("E.toml", config(override("Smoke/*")))
    project.names("Smoke/Conv.Run/0")
    small = len(page(project))
    project.names(*(f"Smoke/Conv.Run/{index}" for index in range(10_000)))
    assert len(page(project)) < small + 80_000


def test_it_writes_and_replaces_a_page(project):
    project.write("E.toml", config())
    for name in ("audit.html", "audit.html", "audit", "audit"):
        run = project.run("report", "-o", name, env=NOW)
        assert run == (0, f"Wrote the audit of 1 config to {name}.\n", "")
        assert project.read(name) == page(project)


@pytest.mark.parametrize(
    "target", ["E.toml", "other.toml", "new.toml", "tests.txt", "link.html", "odd.html", ".", "no/audit.html"]
)
def test_it_writes_over_nothing_else(project, target, snapshot):
    for name in ("E.toml", "other.toml", "odd.html"):
        project.write(name, config())
    project.names("A.a")
    os.symlink("other.toml", "link.html")
    before = {file: file.read_bytes() for file in project.root.iterdir()}
    assert project.run("report", "E.toml", "odd.html", "-o", target).whole == snapshot
    assert {file: file.read_bytes() for file in project.root.iterdir()} == before


@pytest.mark.parametrize(
    ("arguments", "env", "message"),
    [
        (["absent.toml"], {}, "does not exist"),
        (["notes"], {}, "no config found"),
        (["--tests", "absent.txt"], {}, "does not exist"),
        ([], {"SOURCE_DATE_EPOCH": "today"}, "not a time"),
    ],
)
def test_bad_input(project, arguments, env, message):
    project.write("E.toml", config())
    project.write("notes/a.txt", "")
    run = project.run("report", "-o", "audit.html", *arguments, env=env)
    assert run.status == 2 and message in run.err
    assert not (project.root / "audit.html").exists()
