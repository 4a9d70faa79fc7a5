"""What the comment says."""

import pytest

from tests.support import config, override, skip, validator
from tollint.output.markdown.comment import NO_NEWS

SITE = {"GITHUB_SERVER_URL": "https://forge.example", "GITHUB_REPOSITORY": "acme/engines"}
NAMES = [
    f"{suite}.{size}_{dtype}"
    for suite in ("Conv", "Gemm", "Norm", "Pool")
    for size in ("big", "small")
    for dtype in ("fp16", "fp32")
]


def markdown(project, *arguments, **options):
    run = project.run("diff", "--format", "markdown", *arguments, **options)
    assert (run.status, run.err) == (0, "")
    return run.out


@pytest.fixture
def edited(repo):
    """Makes a change of most kinds, and leaves it in the work tree."""
    repo.write(
        "config/E.toml",
        config(
            override("Conv.*", atol=0.2, rtol=0.2),
            override("Gemm.big_*", atol=1.6, rtol=0.2),
            override("Gemm.small_*", atol=0.5),
            override("Pool.big_*"),
            skip("Pool.small_*", reason="hangs"),
        ),
    )
    repo.commit()
    repo.write(
        "config/E.toml",
        config(
            override("Conv.*", atol=1.2, rtol=0.2),
            override("Gemm.big_*", atol=1.2, rtol=0.3),
            override("Gemm.small_*", atol=0.25),
            override("Norm.big_fp32", "Attention.*"),
            validator("Norm.small_*"),
            skip("Norm.big_fp16", archs=["gfx90a"], reason="wrong sums, see #12"),
        ),
    )
    return repo


def test_with_names(edited, snapshot):
    edited.names(*NAMES, path="config/tests.txt")
    edited.commit()
    assert markdown(edited, "HEAD^..HEAD", env=SITE) == snapshot


def test_without_names(edited, snapshot):
    assert markdown(edited) == snapshot


def test_two_files_need_no_repository(project, snapshot):
    project.names(*NAMES)
    project.write("old.toml", config(override("Conv.big_*", atol=0, rtol=0.2), override("Old.*")))
    project.write("new.toml", config(override("Conv.big_*", atol=0.2, rtol=0), override("Old.*", "Nwe.*")))
    assert markdown(project, "--no-index", "old.toml", "new.toml", env=SITE) == snapshot


def test_staged_reads_findings_from_the_index(repo):
    repo.names(*NAMES)
    repo.write("E.toml", config())
    repo.commit()
    repo.write("E.toml", config(skip("Staged.*")))
    repo.git("add", "E.toml")
    repo.write("E.toml", config(skip("Unstaged.*")))
    body = markdown(repo, "--staged")
    assert "`Staged.*` matches no test" in body and "Unstaged" not in body


def test_renamed_tests_and_a_rule_that_died_in_an_untouched_file(repo, snapshot):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    repo.write("bundles/Conv/Default/a.json", '{"nodes": [], "tensors": []}')
    repo.write("config/E.toml", config(override("Conv_Default.*"), override("LongDead.*")))
    repo.commit()
    repo.git("mv", "bundles/Conv/Default", "bundles/Conv/Plain")
    assert markdown(repo, cwd="config") == snapshot


def test_base_tests_tell_which_findings_are_new(repo):
    repo.write("E.toml", config(skip("Conv.*"), skip("Gone.*")))
    repo.commit()
    repo.names("Conv.A", path="new.txt")
    repo.names("Conv.A", "Gone.A", path="old.txt")
    assert "dead-filter" not in markdown(repo, "--tests", "new.txt")
    assert "dead-filter" in markdown(repo, "--tests", "new.txt", "--base-tests", "old.txt")


def test_findings_that_cannot_be_had_are_said_to_be_unknown(repo):
    repo.write("tollint.toml", 'tests = ["names.txt"]\n')
    repo.names(*NAMES, path="names.txt")
    repo.write("E.toml", config(skip("Conv.*")))
    repo.commit()
    repo.git("rm", "names.txt")
    body = markdown(repo)
    assert "new findings unknown" in body and NO_NEWS not in body


def test_windows_groups_and_added_and_removed_tests(repo, snapshot):
    repo.names("ConvFp16.A", "ConvBfp16.A", "Pool.Old")
    repo.write("E.toml", config(skip("Pool.*", "Norm.*", platforms=["linux"])))
    repo.commit()
    repo.names("ConvFp16.A", "ConvBfp16.A", "Norm.Fresh")
    repo.write("E.toml", config(skip("Pool.*", "Norm.*", platforms=["linux"]), override("*Fp16*")))
    assert markdown(repo) == snapshot


def test_moved_deleted_and_repaired_files(repo, snapshot):
    repo.write("Moved.toml", config(skip("Conv.*")))
    repo.write("Deleted.toml", config(override("Gemm.*")))
    repo.write("Repaired.toml", "[meta]\nversion = 2\n")
    repo.commit()
    repo.git("mv", "Moved.toml", "Elsewhere.toml")
    repo.git("rm", "Deleted.toml")
    repo.write("Repaired.toml", config())
    assert markdown(repo, env=SITE) == snapshot


def test_tiers(repo, snapshot):
    tier = 'test_categories:\n  quick:\n    test_patterns: ["{}", "Pool.*"]\n    labels: [quick]\n'
    repo.write("tollint.toml", 'tiers = ["tiers.yaml"]\nignore = ["untiered-tests"]\n')
    repo.names(*NAMES)
    repo.write("tiers.yaml", tier.format("Conv.*"))
    repo.commit()
    repo.write("tiers.yaml", tier.format("Gemm.big_*"))
    assert markdown(repo) == snapshot


def test_edits_to_settings_and_ignore_comments(repo, snapshot):
    kept, moved = "# tollint: ignore[dead-filter] kept\n", "# tollint: ignore[dead-filter] moved\n"
    repo.names(*NAMES)
    repo.write("tollint.toml", 'ignore = ["dtype-bleed", "below-ulp"]\nceiling.half = { atol = 0.5 }\n')
    repo.write(
        "E.toml",
        config(skip("A.*"), kept, skip("B.*"), moved, skip("C.*"), "# tollint: ignore[dead-filter] gone\n"),
    )
    repo.commit()
    repo.write(
        "tollint.toml",
        'ignore = ["below-ulp", "shadowed-rule"]\nceiling.half = { atol = 5 }\n'
        'defaults = [{ filters = ["Conv.*"], atol = 1, rtol = 0.5 }]\n',
    )
    repo.write(
        "E.toml",
        config(
            "\n", skip("A.*"), kept, skip("B.*"), "# tollint: ignore[dead-filter] new\n", skip("C.*"), moved
        ),
    )
    assert markdown(repo) == snapshot


def test_settings_that_appear_or_vanish_are_edits(repo):
    repo.write("E.toml", config())
    repo.commit()
    repo.write("tollint.toml", 'ignore = ["dead-filter"]\n')
    repo.commit()
    assert '- `ignore` gained `"dead-filter"`.' in markdown(repo, "HEAD^..HEAD")
    assert '- `ignore` lost `"dead-filter"`.' in markdown(repo, "HEAD..HEAD^")


def test_the_order_of_settings_counts_only_among_tables(repo):
    first, second = (f'{{ filters = ["{glob}"], atol = 1, rtol = 0 }}' for glob in ("A*", "AB*"))
    repo.write("E.toml", config())
    repo.write("tollint.toml", f'archs = ["gfx90a", "gfx942"]\ndefaults = [{first}, {second}]\n')
    repo.commit()
    repo.write("tollint.toml", f'archs = ["gfx942", "gfx90a"]\ndefaults = [{second}, {first}]\n')
    body = markdown(repo)
    assert "`defaults`" in body and "`archs`" not in body


def test_others_mess_is_no_news(repo):
    repo.names(*NAMES)
    repo.write("E.toml", config(skip("Dead.*")))
    repo.write("Broken.toml", "[meta]\nversion = 2\n")
    repo.commit()
    repo.write("E.toml", "# a comment\n" + config(skip("Dead.*")))
    assert (
        markdown(repo)
        == f"**No effective change.**\n\n<sub>Compared 2 configs on 16 tests.</sub>\n\n{NO_NEWS}\n"
    )
    repo.names(*NAMES, "Conv.new")
    assert NO_NEWS in markdown(repo)


def test_only_committed_lines_are_linked(repo):
    repo.write("a b#(1).toml", config())
    repo.commit()
    repo.write("a b#(1).toml", config(skip("Conv.*")))
    assert "<sub>`a b#(1)` line 4</sub>" in markdown(repo, env=SITE)
    head = repo.commit()
    assert f"/acme/engines/blob/{head}/a%20b%23%281%29.toml#L4)" in markdown(repo, "HEAD^", env=SITE)
    gitlab = {"CI_PROJECT_URL": "https://lab.example/group/engines"}
    assert f"(https://lab.example/group/engines/-/blob/{head}/" in markdown(repo, "HEAD^", env=gitlab)


def test_a_very_long_run_of_backticks_stays_text(project):
    import cmarkgfm

    project.write("old.toml", config())
    project.write("new.toml", config(skip("A.*", reason="`" * 80 + "<b>x</b>")))
    body = project.run("diff", "--format", "markdown", "--no-index", "old.toml", "new.toml").out
    assert "&lt;b&gt;x&lt;/b&gt;" in cmarkgfm.github_flavored_markdown_to_html(body)
