"""Each side of a comparison is read with its own settings, through links and submodules."""

import json
import os
import re
import shutil

import pytest

from tests.support import Project, config, override, skip, summary, sweep

CONFIG = "config/E.toml"
TIERS = "test_categories_integration.yaml"
SETTINGS = 'configs = ["config"]\nbundles = ["bundles"]\nsources = ["src"]\n'
LOOSE = config(override("*.a", atol=2.5))
LOOSENED = [("loosened", ["quick_Gemm.a"])]

needs_links = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")


def lay_out(repo, folder="."):
    repo.write(f"{folder}/tollint.toml", SETTINGS)
    repo.write(f"{folder}/{CONFIG}", config(override("*.a")))
    repo.write(f"{folder}/src/scan.cpp", "TEST(Scan, Up) {}\nTEST(Scan, Down) { down(); }\n")
    sweep(repo, f"{folder}/bundles/quick/Gemm", "a", {"id": "b", "dtype": "float"})


def add_tiers(repo, *patterns, path=TIERS, exclude=(), settings="tollint.toml"):
    tier = {"test_patterns": patterns, "exclude": exclude, "labels": ["quick"]}
    repo.write(path, json.dumps({"test_categories": {"quick": tier}}))
    if "tiers" not in repo.read(settings):
        repo.write(settings, repo.read(settings) + f'tiers = ["{os.path.basename(path)}"]\n')


@pytest.fixture
def small(repo):
    lay_out(repo)
    repo.commit()
    return repo


def everywhere(repo):
    """The changes, once the work tree, the index and the range from both its ends have agreed on them."""
    old, answers = repo.git("rev-parse", "HEAD"), [repo.changes()]
    repo.git("add", "--all")
    answers.append(repo.changes("--staged"))
    new = repo.commit()
    answers.append(repo.changes(f"{old}..{new}"))
    repo.git("checkout", "-q", old)
    answers.append(repo.changes(f"{old}..{new}"))
    repo.git("checkout", "-q", "main")
    assert answers == [answers[0]] * 4
    return answers[0]


def gate(repo, *arguments):
    return repo.run("diff", "--fail-on", "weakened", *arguments).status


# Moves


def test_a_config_that_moves_out_of_the_settings_is_followed(small):
    small.write("config/Other.toml", config())
    small.commit()
    (small.root / CONFIG).unlink()
    small.write("engines/E.toml", LOOSE)
    assert summary(everywhere(small)) == LOOSENED


def test_a_config_that_moves_with_the_settings(small):
    shutil.rmtree("config")
    small.write("engines/E.toml", LOOSE)
    small.write("tollint.toml", SETTINGS.replace('"config"', '"engines"'))
    assert summary(everywhere(small)) == LOOSENED


@pytest.mark.parametrize("move", ["config/new/{}", "config/{}2"])
def test_moved_namesakes_are_not_paired_crosswise(small, move):
    (small.root / CONFIG).unlink()
    small.write("config/alpha/E.toml", config(override("*.a")))
    small.write("config/omega/E.toml", LOOSE)
    small.commit()
    shutil.rmtree("config")
    small.write(f"{move.format('alpha')}/E.toml", LOOSE)
    small.write(f"{move.format('omega')}/E.toml", "# moved\n" + LOOSE)
    [change] = everywhere(small)
    assert (change["config"], change["kind"]) == (f"{move.format('alpha')}/E.toml", "loosened")


def test_a_project_folder_that_moves_is_read_from_any_folder(repo):
    lay_out(repo, "one")
    add_tiers(repo, "*", path="one/tiers.yaml", settings="one/tollint.toml")
    repo.commit()
    shutil.move("one", "two")
    repo.write(f"two/{CONFIG}", LOOSE)
    add_tiers(repo, "quick_*", "Scan.Up", path="two/tiers.yaml", settings="two/tollint.toml")
    changes = everywhere(repo)
    assert summary(changes) == [*LOOSENED, ("deselected", ["Scan.Down"])]
    assert repo.changes("HEAD~..HEAD", cwd="two/src") == changes


def test_a_source_that_only_a_flag_names_is_followed(small):
    (small.root / "tollint.toml").unlink()
    small.commit()
    shutil.move("bundles", "graphs")
    sweep(small, "graphs/quick/Gemm", "a", "b")
    changes = small.changes("--bundles", "graphs")
    assert summary(changes) == [("loosened", ["quick_Gemm.b"])]
    small.commit()
    assert small.changes("HEAD~..HEAD", "--bundles", "graphs") == changes


def test_a_source_that_is_gone_is_gone(small):
    add_tiers(small, "*")
    small.commit()
    shutil.rmtree("bundles")
    assert ("deselected", ["quick_Gemm.a", "quick_Gemm.b"]) in summary(everywhere(small))


# Settings


def test_a_change_cannot_pick_its_defaults_or_drop_a_target(small):
    small.write("tollint.toml", SETTINGS + 'archs = ["gfx90a", "gfx942"]')
    small.commit()
    lax = 'archs = ["gfx942"]\ndefaults = [{ node = "Matmul", atol = 0.5, rtol = 0.5 }]'
    small.write("tollint.toml", SETTINGS + lax)
    small.write(CONFIG, config(override("*.a", "*.b"), skip("Scan.Up", archs=["gfx90a"])))
    assert summary(everywhere(small)) == [("loosened", ["quick_Gemm.b"]), ("skipped", ["Scan.Up"])]


def test_a_source_that_leaves_or_joins_the_settings_is_read_on_both_sides(small):
    small.write("tollint.toml", SETTINGS.replace('sources = ["src"]', ""))
    small.write(CONFIG, config(override("*.a"), skip("Scan.Up")))
    assert summary(everywhere(small)) == [("skipped", ["Scan.Up"]), ("undecided", [])]
    small.write("tollint.toml", SETTINGS)
    small.write(CONFIG, config(override("*.a"), skip("Scan.*")))
    assert summary(everywhere(small)) == [("skipped", ["Scan.Down"])]


def test_a_new_listing_does_not_make_its_tests_new(repo):
    repo.write("E.toml", config(override("A.*")))
    repo.commit()
    repo.names("A.x")
    repo.write("E.toml", config(override("A.*", atol=1)))
    assert summary(everywhere(repo)) == [("loosened", ["A.x"])]


def test_settings_that_git_does_not_track_serve_both_sides(small):
    small.git("rm", "-q", "--cached", "tollint.toml")
    small.git("commit", "-qm", "untrack")
    small.write(CONFIG, LOOSE)
    small.git("commit", "-qam", "loosen")
    assert summary(small.changes("HEAD~..HEAD")) == LOOSENED


@pytest.mark.parametrize("broken", ["tollint.toml", "bundles/quick/Gemm/sweep.json"])
def test_an_old_side_that_cannot_be_read_is_undecided(small, broken):
    small.write(broken, "{")
    small.commit()
    lay_out(small)
    [change] = small.changes()
    assert change["kind"] == "undecided" and broken.startswith(change["config"])
    assert gate(small) == 1


# What git does not track or hold


def test_ignored_bundles_serve_both_sides(small):
    small.write(".gitignore", "bundles/made\n")
    sweep(small, "bundles/made/Gemm", "c")
    small.commit()
    assert small.changes() == []
    small.write(CONFIG, config(override("*.a"), skip("made_*")))
    small.git("add", "--all")
    assert small.run("hook").status == 0
    assert summary(everywhere(small)) == [("skipped", ["made_Gemm.c"])]


def clone(repo, *flags):
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", "-q", *flags, repo.root.as_uri(), "../clone")
    return Project(repo.root.parent / "clone")


def as_in_a_fresh_clone(repo):
    """The changes of the last commit, once a fresh clone has printed just the same."""
    arguments = ["diff", "--fail-on", "weakened", "HEAD~..HEAD"]
    assert repo.run(*arguments) == clone(repo).run(*arguments)
    return summary(repo.changes("HEAD~..HEAD"))


@pytest.mark.parametrize("ignore_file", [".gitignore", ".git/info/exclude"])
@pytest.mark.parametrize(
    ("path", "tests"),
    [
        ("bundles/full", ["full_Gemm.c"]),
        ("bundles/full/Gemm/sweep.json", ["full_Gemm.c"]),
        ("bundles", ["full_Gemm.c", "quick_Gemm.a", "quick_Gemm.b"]),
        ("src/scan.cpp", ["Scan.Down", "Scan.Up"]),
    ],
)
def test_what_leaves_git_is_deleted_though_it_stays_on_disk(small, ignore_file, path, tests):
    sweep(small, "bundles/full/Gemm", {"id": "c", "size": 9})
    small.write("src/sort.cpp", "TEST(Sort, Keys) {}\n")
    small.commit()
    small.write(ignore_file, f"/{path}\n")
    small.git("rm", "-rq", "--cached", path)
    changes = everywhere(small)
    assert sorted(test for kind, some in summary(changes) if kind == "dropped" for test in some) == tests


def test_the_hook_sees_tests_leave_git(small, snapshot):
    sweep(small, "bundles/full/Gemm", "c")
    small.write(CONFIG, config(skip("full_*")))
    small.commit()
    small.write(".gitignore", "bundles/full\n")
    small.git("rm", "-rq", "--cached", "bundles/full")
    assert small.run("hook").whole == snapshot
    small.commit()
    assert as_in_a_fresh_clone(small) == [("dropped", ["full_Gemm.c"]), ("removed", ["full_Gemm.c"])]


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("src/attic/scan.cpp", "TEST(Scan, Down) { down(); }\n"),
        ("src/scan_old.cpp", "TEST(Scan, Down) { down(); }\n"),
        ("bundles/scratch/Gemm/graph.json", "{"),
        ("bundles/quick/Gemm/support.json", "{"),
        ("config/tollint.toml", 'archs = ["gfx942"]'),
        ("lists/mine.txt", "Mine.Test\n"),
    ],
)
@pytest.mark.parametrize("is_ignored", [True, False])
def test_stray_files_do_not_change_what_two_commits_did(small, path, content, is_ignored):
    small.write("tollint.toml", SETTINGS + 'tests = ["lists/*.txt"]')
    small.names("Scan.Up", path="lists/all.txt")
    small.commit()
    small.write("src/scan.cpp", "TEST(Scan, Up) {}\n")
    small.write(CONFIG, config(override("*.a"), skip("*", archs=["gfx90a"])))
    small.git("add", "--all")
    small.write(path, content)
    small.write(".git/info/exclude", path if is_ignored else "")
    staged = summary(small.changes("--staged"))
    small.git("commit", "-qm", "change")
    assert ("dropped", ["Scan.Down"]) in staged and as_in_a_fresh_clone(small) == staged


def test_a_stray_listing_beside_a_config_hides_nothing(repo):
    repo.write("E.toml", config())
    repo.commit()
    repo.write("E.toml", config(skip("New.*")))
    repo.commit()
    repo.names("Old.Test")
    assert [kind for kind, _ in as_in_a_fresh_clone(repo)] == ["skipped"]


def test_a_generated_listing_serves_two_commits(repo):
    repo.write("tollint.toml", 'tests = ["build/tests.txt"]')
    repo.write("E.toml", config())
    repo.commit()
    repo.write("E.toml", config(skip("A.*")))
    repo.commit()
    repo.names("A.x", path="build/tests.txt")
    assert summary(repo.changes("HEAD~..HEAD")) == [("skipped", ["A.x"])]


@pytest.mark.parametrize("flags", [[], ["--sparse"], ["--no-checkout"]])
def test_a_treeless_clone_fetches_what_it_lacks(small, flags):
    small.write(CONFIG, LOOSE)
    small.commit()
    treeless = clone(small, "--filter=tree:0", *flags)
    assert treeless.run("diff", "HEAD~..HEAD") == small.run("diff", "HEAD~..HEAD")


def test_a_treeless_clone_without_its_remote_does_not_pass(small):
    small.write(CONFIG, LOOSE)
    small.commit()
    treeless = clone(small, "--filter=tree:0")
    treeless.git("remote", "set-url", "origin", (small.root.parent / "gone").as_uri())
    run = treeless.run("diff", "HEAD~..HEAD")
    assert run.status == 2 and "with access to its remote" in run.err


def test_a_shallow_clone_does_not_guess_the_merge_base(small, snapshot):
    small.git("switch", "-qc", "topic")
    small.commit("topic")
    small.git("switch", "-q", "main")
    small.write(CONFIG, LOOSE)
    small.commit()
    shallow = clone(small, "--depth=1", "--no-single-branch")
    refs = {"PRE_COMMIT_FROM_REF": "main", "PRE_COMMIT_TO_REF": "origin/topic"}
    assert shallow.run("hook", env=refs) == shallow.run("diff", "main...origin/topic")
    assert shallow.run("hook", env=refs).whole == snapshot


@pytest.mark.parametrize("has_remote", [True, False])
def test_a_partial_clone_gives_one_answer_every_time(small, has_remote):
    for dtype in ("float", "half"):
        for number in range(25):
            sweep(small, f"bundles/full/Gemm{number}", {"id": "c", "dtype": dtype, "size": number})
        small.commit()
    partial = clone(small, "--filter=blob:none")
    if not has_remote:
        partial.git("remote", "set-url", "origin", (small.root.parent / "gone").as_uri())
    [change] = partial.changes("HEAD~..HEAD")
    assert (change["kind"], len(change["tests"])) == (("loosened", 25) if has_remote else ("undecided", 0))
    assert partial.changes("HEAD~..HEAD") == [change]


@pytest.fixture
def submodule(small):
    library = Project(small.root.parent / "library")
    sweep(library, "Gemm", {"id": "c", "dtype": "float"})
    library.git("init", "-q")
    library.commit()
    small.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", "../library", "bundles/full")
    small.commit()
    return Project(small.root / "bundles/full")


def test_a_submodule_is_read_through(small, submodule):
    sweep(submodule, "Gemm", "c")
    expected = [("loosened", ["full_Gemm.c"])]
    assert summary(small.changes()) == expected
    submodule.commit()
    small.commit()
    assert summary(small.changes("HEAD~..HEAD")) == expected
    small.git("submodule", "deinit", "-q", "--all")
    assert summary(small.changes("HEAD~..HEAD")) == expected and small.changes() == []


def test_a_submodule_that_the_clone_lacks(small, submodule):
    small.write(CONFIG, config(override("*.a"), skip("full_*")))
    small.commit()
    sweep(submodule, "Gemm", "c")
    submodule.commit()
    small.commit()
    bare = clone(small)
    assert bare.checks() == ["unverified-filter"] and bare.changes() == []
    assert [(one["config"], one["kind"]) for one in bare.changes("HEAD~..HEAD")] == [
        ("bundles/full", "undecided")
    ]
    assert gate(bare, "HEAD~2..HEAD~") == 1


@needs_links
def test_a_link_that_is_pointed_elsewhere(small):
    shutil.move("config", "one")
    small.write("two/E.toml", LOOSE)
    os.symlink("one", "config")
    small.commit()
    os.unlink("config")
    os.symlink("two", "config")
    assert summary(everywhere(small)) == LOOSENED


@needs_links
def test_the_hook_sees_an_edit_behind_a_link(small):
    sweep(small, "elsewhere/Gemm", "c", "d")
    os.symlink("../elsewhere", "bundles/full")
    small.write(CONFIG, config(skip("full_Gemm.c")))
    small.commit()
    assert small.checks() == []
    sweep(small, "elsewhere/Gemm", "d")
    small.git("add", "--all")
    assert "dead-filter" in small.run("hook").out


# Commands that must agree


@pytest.mark.parametrize("settings", ['bundles = ["bundles"]\n', SETTINGS + 'external-tests = ["Smoke/*"]\n'])
@pytest.mark.parametrize("pattern", ["*", "*Inclusive*"])
def test_an_exclude_of_tests_that_the_sources_may_lack_stops_the_gate(small, settings, pattern):
    small.write("tollint.toml", settings)
    add_tiers(small, "quick_*", pattern)
    small.commit()
    add_tiers(small, "quick_*", pattern, exclude=["Smoke/Scan.*"])
    assert gate(small) == 1
    assert [(one["kind"], one["filters"]) for one in small.json("diff")["dormant"]] == [
        ("deselected", ["Smoke/Scan.*"])
    ]


@pytest.mark.parametrize(("generator", "text"), [("", "1*"), ("", "???*"), (", Name", "*big*")])
def test_explain_and_log_know_the_names_that_resolve_prints(small, generator, text):
    small.write(
        "src/conv.cpp", f"TEST_P(Conv, Run) {{}}\nINSTANTIATE_TEST_SUITE_P(Smoke, Conv, V(){generator});"
    )
    small.write(CONFIG, config(skip(f"Smoke/Conv.Run/{text}")))
    small.commit("skip")
    tests = [test for test in small.json("resolve")["tests"] if test["name"].startswith("Smoke")]
    assert {bool(test["skip"]) for test in tests} == {True, False}
    for test in tests:
        assert bool(small.json("explain", CONFIG, test["name"])["skipped_on"]) == bool(test["skip"])
        assert len(small.json("log", CONFIG, test["name"])["commits"]) == bool(test["skip"])


def test_the_hook_and_since_agree_when_the_settings_go(repo):
    repo.write("E.toml", config(override("A.*", rtol=2)))
    repo.write("pyproject.toml", '[tool.tollint]\nconfigs = ["E.toml"]\nignore = ["vacuous-tolerance"]\n')
    repo.commit()
    repo.write("pyproject.toml", "")
    repo.git("add", "--all")
    assert repo.run("hook").status == repo.run("check", "--since", "HEAD").status == 1


def test_the_hook_sees_the_sources_of_nested_settings(repo):
    lay_out(repo, "one")
    repo.commit()
    sweep(repo, "one/bundles/quick/Gemm", "b")
    repo.git("add", "--all")
    assert "dead-filter" in repo.run("hook").out


@pytest.mark.parametrize("settings", ["tollint.toml", "pyproject.toml"])
@pytest.mark.parametrize("on_disk", ["as staged", "edited", "sparse"])
def test_the_hook_sees_sources_that_lie_outside_their_settings(repo, settings, on_disk):
    header = "[tool.tollint]\n" if settings == "pyproject.toml" else ""
    repo.write("tollint.toml", 'configs = ["providers"]')
    repo.write(f"providers/a/{settings}", f'{header}bundles = ["../../bundles"]')
    repo.write("providers/a/E.toml", config(override("*.a")))
    sweep(repo, "bundles/quick/Gemm", "a")
    repo.commit()
    if on_disk == "sparse":
        repo.git("sparse-checkout", "set", "bundles")
    sweep(repo, "bundles/quick/Gemm", "b")
    repo.git("add", "--all")
    if on_disk == "edited":
        repo.write(f"providers/a/{settings}", header)
    run = repo.run("hook")
    assert run.status == 1 and "dead-filter" in run.out


@pytest.mark.parametrize("unstaged", ['configs = ["config"]', "{"])
def test_unstaged_settings_do_not_blind_the_hook(small, unstaged):
    sweep(small, "bundles/quick/Gemm", "b")
    small.git("add", "--all")
    small.write("tollint.toml", unstaged)
    assert "dead-filter" in small.run("hook").out


@needs_links
def test_the_hook_sees_an_edit_to_a_listing_that_is_a_link(repo):
    repo.write("config/E.toml", config(skip("A.x")))
    repo.names("A.x", path="names.list")
    os.symlink("../names.list", "config/tests.txt")
    repo.commit()
    repo.names("B.y", path="names.list")
    repo.git("add", "--all")
    assert "dead-filter" in repo.run("hook").out


def test_resolve_answers_for_the_platform_in_the_settings(small):
    small.write("tollint.toml", SETTINGS + 'platforms = ["windows"]')
    assert small.json("resolve")["platform"] == "windows"
    assert "this is for Windows" in small.run("resolve").err


def test_a_file_that_is_only_marked_for_adding_is_not_in_the_index(small):
    sweep(small, "bundles/full/Gemm", "a")
    small.git("add", "--intent-to-add", ".")
    assert small.changes("--staged") == []


def test_a_second_copy_of_an_old_mistake_is_new(small):
    small.write(CONFIG, config(skip("Gone.*", archs=["gfx90a"])))
    small.commit()
    small.write(CONFIG, config(skip("Gone.*", archs=["gfx90a"]), skip("Gone.*", archs=["gfx942"])))
    assert [(one["check"], one["line"]) for one in small.findings("--since", "HEAD")] == [("dead-filter", 10)]


def test_log_reads_tier_files(small, snapshot):
    add_tiers(small, "*")
    small.commit("add a tier")
    add_tiers(small, "*", exclude=["Scan.*"])
    small.commit("leave scans out")
    commits = small.json("log", TIERS, "Scan.Up")["commits"]
    assert [summary(commit["changes"]) for commit in commits] == [
        [("deselected", ["Scan.Up"])],
        [("selected", ["Scan.Up"])],
    ]
    assert re.sub("(?m)^[0-9a-f]{12}", "COMMIT", small.run("log", TIERS).out) == snapshot


def test_a_move_to_where_nobody_looks_is_pointed_out(small):
    small.git("mv", CONFIG, "E.toml")
    [file] = small.json("diff")["files"]
    assert file["remarks"] == ["it has moved to where `tollint check` does not look"]
