"""Tier files as libraries other than hipDNN write them."""

import pytest

FILE = "test_categories.yaml"


@pytest.fixture
def library(repo):
    repo.names("Pear.Ripe", "Pear.Soft", "Plum.Ripe")
    return repo


def write(project, keys, rest="", path=FILE):
    project.write(path, f"test_categories:\n  quick: {{{keys}}}\n{rest}")


def listed(project):
    return project.run("tiers", FILE, "--tier", "quick", "--platform", "linux", "--list").out.split()


def test_each_pattern_between_colons_is_checked_in_its_own_place(library):
    write(library, "test_patterns: ['Pear.*:Fig.*:Plum.*:Lime']")
    assert listed(library) == ["Pear.Ripe", "Pear.Soft", "Plum.Ripe"]
    assert [(one["check"], one["severity"], one["column"]) for one in library.findings()] == [
        ("dialect-key", "warning", 27),
        ("dead-filter", "warning", 35),
        ("unmatchable", "error", 48),
    ]


@pytest.mark.parametrize(
    ("path", "keys"),
    [
        ("test_categories_integration.yaml", "test_patterns: ['Pear.*:Plum.*']"),
        ("test_categories_graph_capture.yaml", "test_patterns: ['Pear.*:Plum.*']"),
        (FILE, "test_patterns: ['Pear.*: Plum.*']"),
        (FILE, "test_patterns: ['*'], labels: ['a:b']"),
    ],
)
def test_colons_that_no_parser_takes(library, path, keys):
    write(library, keys, path=path)
    assert "invalid-config" in library.checks(path)


def test_no_fix_edits_a_part_of_an_item(library):
    write(library, "test_patterns: ['*:Pear.*', 'Plum.*:Plum.Ripe'], exclude: ['Pear.Soft:-Plum.*']")
    before = library.read(FILE)
    assert {"redundant-filter", "unmatchable"} <= set(library.checks())
    library.run("check", "--fix", "--unsafe-fixes")
    assert library.read(FILE) == before


@pytest.mark.parametrize(
    ("keys", "kind"),
    [
        ("test_patterns: [pear_smoke, 'pear_[a-z]+_pytest']", "CTest regexes"),
        ("test_patterns: [pear_smoke, pear_unit]", "CTest names"),
        ("test_paths: [checks/unit]", "pytest paths"),
        ("runs: [{test_paths: [checks/unit]}]", "pytest paths"),
    ],
)
def test_files_for_other_programs_are_passed_over(library, keys, kind):
    write(library, keys)
    run = library.run("check")
    assert (run.status, run.err) == (0, f"note: {FILE} holds {kind}, and is passed over\n")


def test_a_pattern_without_a_dot_needs_no_names(project):
    write(project, "test_patterns: ['*'], exclude: [Full/Pear, Pear*, Plum.Ripe]")
    [finding] = project.findings()
    assert (finding["check"], finding["filter"]) == ("unmatchable", "Full/Pear")


def test_a_redundant_pattern_is_a_note_unless_the_settings_say_otherwise(library):
    write(library, "test_patterns: ['*', Pear.*]")
    assert [one["severity"] for one in library.findings()] == ["note"]
    library.write("tollint.toml", 'severity = { redundant-filter = "error" }')
    assert [one["severity"] for one in library.findings()] == ["error"]


@pytest.mark.parametrize(
    "arguments", ["[--quick, '--gtest_filter=*.Ripe-Pear.*']", "'-v --gtest_filter=Plum.*'"]
)
def test_a_filter_in_extra_args_replaces_the_patterns(library, arguments):
    write(library, f"test_patterns: [Pear.*], exclude: [Plum.*], extra_args: {arguments}")
    assert listed(library) == ["Plum.Ripe"]


@pytest.mark.parametrize(("value", "checks"), [("few.yaml", []), ("null", ["empty-tier"])])
def test_a_data_file_can_take_the_place_of_patterns(project, value, checks):
    write(project, f"test_yaml: {value}, labels: [quick, smoke]")
    findings = project.findings()
    assert [one["check"] for one in findings] == checks
    assert all("newer parsers refuse the whole file" in one["message"] for one in findings)


@pytest.mark.parametrize(("pattern", "checks"), [("*", []), ("Pear.*", ["empty-tier"])])
def test_an_arch_that_is_switched_off_need_not_list_every_tier(library, pattern, checks):
    block = f"exclude_gpu:\n  exclude_gpu_gfx90a: {{test_patterns: ['{pattern}'], labels: [ex_gpu_gfx90a]}}"
    write(library, "test_patterns: ['*']", block)
    assert library.checks() == checks


@pytest.mark.parametrize(
    ("excludes", "checks"),
    [
        ("exclude: [Plum.*]", []),
        ("exclude_linux: [Plum.*], exclude_windows: [Plum.*]", []),
        ("exclude_windows: [Plum.*]", ["untiered-tests"]),
    ],
)
def test_a_test_that_is_excluded_by_name_everywhere_is_not_untiered(library, excludes, checks):
    write(library, f"test_patterns: [Pear.*], {excludes}")
    assert library.checks() == checks


def test_each_edit_gets_an_example_of_its_own_that_a_test_could_be_called(project):
    write(project, "test_patterns: ['Smoke/*', 'Nightly/*']", path="old.yaml")
    write(project, "test_patterns: ['Smoke/*'], exclude: ['*Plum*']", path="new.yaml")
    lines = project.run("diff", "--no-index", "old.yaml", "new.yaml").out.splitlines()
    examples = sorted(line.split()[1] for line in lines if "Example:" in line)
    assert examples == ["Nightly/x.x", "Smoke/xPlumx.x"]


@pytest.mark.parametrize(("exclude", "example"), [("*Plum*", "Smoke/xPlumx.x"), ("Smoke/Plum", None)])
def test_json_gives_an_example_only_if_a_test_could_be_called_so(project, exclude, example):
    write(project, "test_patterns: ['Smoke/*']", path="old.yaml")
    write(project, f"test_patterns: ['Smoke/*'], exclude: ['{exclude}']", path="new.yaml")
    [change] = project.changes("--no-index", "old.yaml", "new.yaml")
    assert change.get("example") == example


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_lines_are_counted_and_comments_end_at_any_line_end(library, end):
    lines = ["# Tiers", "test_categories:", "  quick:", "    test_patterns:", "    - P*", "    - Fig.*"]
    library.write(FILE, end.join([*lines, "    - Lime.*  # tollint: ignore[dead-filter]", ""]))
    assert [(one["check"], one["line"], one["column"]) for one in library.findings()] == [
        ("dead-filter", 6, 7)
    ]


def test_the_dead_patterns_of_an_empty_tier_say_that_it_is_empty(library):
    write(library, "test_patterns: [Fig.*, Lime.*]")
    findings = library.findings("--ignore", "untiered-tests")
    assert [(one["check"], one["message"].partition(";")[0]) for one in findings] == [
        ("dead-filter", f'"{text}" matches no test, and the tier quick runs nothing')
        for text in ("Fig.*", "Lime.*")
    ]


@pytest.mark.parametrize("settings", ['ignore = ["dead-filter"]', 'severity = {empty-tier = "error"}'])
def test_an_empty_tier_is_reported_unless_its_dead_patterns_weigh_as_much(library, settings):
    write(library, "test_patterns: [Fig.*]")
    library.write("tollint.toml", settings)
    assert "empty-tier" in library.checks()


def test_an_old_dead_pattern_is_new_again_once_its_tier_is_empty(library):
    write(library, "test_patterns: [Fig.*, P*]")
    library.commit()
    write(library, "test_patterns: [Fig.*]")
    assert library.checks("--since", "HEAD", "--ignore", "untiered-tests") == ["dead-filter"]
