"""The workloads are what the benchmarks take them for. Nothing here is timed."""

import json
from random import Random

import pytest

from benchmarks.bench import git, write_lines
from benchmarks.code import COMMITS, is_right, write_rewrite
from benchmarks.history import is_right as is_right_log
from benchmarks.workloads import bundles, configs, history, macros, repository, tiers
from benchmarks.workloads.shapes import HIPDNN, ROCBLAS, tangled_filters
from tests.support import match_all
from tollint.formats.hipdnn.load import load_config
from tollint.matching.dialects import parse
from tollint.names.bundles import read_bundles
from tollint.names.cpp import read_sources
from tollint.tree.disk import Disk

each_shape = pytest.mark.parametrize("shape", [HIPDNN, ROCBLAS], ids=lambda shape: shape.title)


@each_shape
def test_a_seed_gives_the_same_distinct_names(shape):
    names = shape.names(Random(1), 500)
    assert len(set(names)) == 500
    assert names == shape.names(Random(1), 500)


@each_shape
def test_a_config_loads_and_only_its_misspelt_filters_are_dead(shape):
    rng = Random(1)
    names = shape.names(rng, 500)
    config = configs.realistic(rng, shape, names, 100, dead=10)
    loaded = load_config("E.toml", config.toml().encode())
    assert (len(loaded.filter_texts), loaded.faults) == (100, [])
    matched = match_all(map(parse, config.filters), names)
    assert {text for text in config.filters if not matched[parse(text)]} == set(config.dead)


def test_an_edit_changes_a_tenth_of_the_overrides():
    rng = Random(1)
    old = configs.of_filters(rng, tangled_filters(rng, 200))
    new = configs.edited(rng, old)
    assert len(set(new.overrides) - set(old.overrides)) == len(old.overrides) // 10


def test_a_bundle_tree_has_the_promised_tests_and_graphs(tmp_path):
    names = bundles.write_tree(tmp_path, [f"quick_Matmul_Default.{n}_2_3_4_fp16_nchw" for n in range(60)])
    source = read_bundles(Disk(), tmp_path, {})
    assert sorted(source.names) == sorted(source.facts()) == sorted(names)


def test_the_sources_declare_the_promised_tests(tmp_path):
    files, names = macros.sources(Random(1), 12)
    for path, text in files.items():
        write_lines(tmp_path / path, [text])
    assert sorted(read_sources(Disk(), [tmp_path], {}).labels) == sorted(names)


def test_a_tier_file_selects_what_tollint_says(project):
    _, file = tiers.two_versions(Random(1))
    excludes = [*file.excludes["quick"], *file.excludes["gfx950"]]
    names = {
        f"Short/{text.strip('*')}.Run/1" for text in excludes if text.startswith("*") and "." not in text
    }
    names |= {"HOST_Sum.Run", "Other.Run"}
    project.names(*names)
    project.write("test_categories.yaml", file.yaml())
    run = project.run("tiers", "--tier", "quick", "--arch", "gfx950", "--platform", "linux", "--list")
    assert set(run.out.split()) == {name for name in names if file.selects(name, "quick", "gfx950")}


def test_git_imports_the_files_of_a_repository(repo):
    files = repository.other_files(Random(1), 400)
    git(repo.root, ["fast-import", "--force"], given="\n".join(repository.first_commit(files)))
    assert repo.git("ls-tree", "-r", "--name-only", "main").split() == sorted(files)


def test_the_log_of_a_history_lists_the_commits_that_loosen_a_test(repo):
    lines, loosening = history.history(Random(1), 12)
    git(repo.root, ["fast-import", "--force"], given="\n".join(lines))
    commits = json.loads(repo.run("log", "--since", "HEAD~12", "--format", "json").out)["commits"]
    assert len(loosening) == 2
    assert is_right_log(commits, loosening)


def test_a_rewrite_loosens_just_one_test(repo):
    write_rewrite(repo.root, 5)
    assert is_right(repo.changes("HEAD~..HEAD"), COMMITS["median"])
