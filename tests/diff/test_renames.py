"""What `diff` makes of a change to the tests."""

import shutil

import pytest

from tests.support import config, override, skip, summary, sweep


@pytest.fixture
def bundled(repo):
    repo.write("tollint.toml", 'configs = ["E.toml"]\nbundles = ["bundles"]')
    sweep(repo, "bundles/quick/Conv/Default", "a", "b")
    return repo


def test_a_folder_that_is_renamed_under_a_rule(bundled, snapshot):
    bundled.write("E.toml", config(override("quick_Conv_Default.a")))
    bundled.commit()
    bundled.git("mv", "bundles/quick/Conv/Default", "bundles/quick/Conv/Plain")
    [change] = bundled.changes()
    assert (change["kind"], change["renamed"]) == (
        "tightened",
        {"quick_Conv_Plain.a": "quick_Conv_Default.a"},
    )
    assert bundled.changes("--staged") == [change]
    assert bundled.run("diff").whole == snapshot
    assert bundled.checks("--since", "HEAD") == ["dead-filter"]
    bundled.commit()
    shutil.rmtree("bundles")
    assert bundled.changes("HEAD~..HEAD") == [change]


def test_a_rename_that_keeps_its_treatment_is_no_change(bundled):
    bundled.write("E.toml", config(override("quick_Conv_Default.a")))
    bundled.commit()
    sweep(bundled, "bundles/quick/Conv/Default", "c", "b")
    bundled.write("E.toml", config(override("quick_Conv_Default.c")))
    assert bundled.run("diff").out == "No effective change.\nCompared 1 config on 2 tests.\n"


def test_what_is_not_certain_is_added_and_removed(bundled):
    bundled.write("E.toml", config(skip("*.a", "*.c")))
    bundled.commit()
    sweep(bundled, "bundles/quick/Conv/Default", {"id": "c", "size": 0}, "b", {"id": "d", "size": 0})
    assert summary(bundled.changes()) == [
        ("dropped", ["quick_Conv_Default.a"]),
        ("added", ["quick_Conv_Default.c"]),
        ("removed", ["quick_Conv_Default.a"]),
    ]


@pytest.mark.parametrize(
    ("flag", "path", "before", "after"),
    [
        ("--tests", "all.txt", "Smoke/Norm.Check/0\nA.x\n", "A.x\n"),
        (
            "--sources",
            "a.cpp",
            "TEST(A, x) {}\nTEST_P(Norm, Check) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, Norm, V);",
            "TEST(A, x) {}",
        ),
    ],
    ids=["listing", "sources"],
)
def test_a_port_is_compared_with_its_former_self(bundled, flag, path, before, after):
    bundled.write("E.toml", config(skip("Smoke/Norm.Check/*")))
    bundled.write(path, before)
    bundled.commit()
    bundled.write(path, after)
    sweep(
        bundled, "bundles/quick/Norm/Default", {"id": "a", "former": "Smoke/Norm.Check/0"}, node="Layernorm"
    )
    [change] = bundled.changes(flag, path)
    assert (change["kind"], change["renamed"]) == (
        "unskipped",
        {"quick_Norm_Default.a": "Smoke/Norm.Check/0"},
    )


def listing(*parameters):
    return "Smoke/Conv.\n" + "".join(
        f"  Check/{n}  # GetParam() = {text}\n" for n, text in enumerate(parameters)
    )


def test_a_new_parameter_shifts_the_indices(repo):
    repo.write("E.toml", config(override("Smoke/Conv.Check/1")))
    repo.write("tests.txt", listing("small", "large"))
    repo.commit()
    repo.write("tests.txt", listing("small", "medium", "large"))
    moved, newcomer = repo.changes()
    assert (moved["kind"], moved["renamed"]) == ("restored", {"Smoke/Conv.Check/2": "Smoke/Conv.Check/1"})
    assert summary([newcomer]) == [("added", ["Smoke/Conv.Check/1"])]


def test_an_untracked_listing_serves_both_sides_unless_the_old_has_its_own(repo):
    repo.write("E.toml", config(skip("A.*")))
    repo.commit()
    repo.names("A.x", "A.y", path="../new.txt")
    repo.names("A.x", path="../old.txt")
    assert repo.changes("--tests", "../new.txt") == []
    assert summary(repo.changes("--tests", "../new.txt", "--base-tests", "../old.txt")) == [
        ("added", ["A.y"])
    ]


def test_a_source_that_moves_with_the_settings(bundled):
    bundled.write("E.toml", config(skip("*.a", "*.c")))
    bundled.commit()
    bundled.git("mv", "bundles", "graphs")
    bundled.write("tollint.toml", 'configs = ["E.toml"]\nbundles = ["graphs"]')
    sweep(bundled, "graphs/quick/Conv/Default", "a", "b", "c")
    assert summary(bundled.changes()) == [("added", ["quick_Conv_Default.c"])]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (("s", "m", "l"), ("s", "other", "l"), ["added", "removed"]),
        (("0x10", "0x20", "0x30"), ("0x40", "0x50", "0x60"), []),
    ],
)
def test_an_index_with_other_text(repo, before, after, expected):
    repo.write("E.toml", config(override("Smoke/Conv.Check/1")))
    repo.write("tests.txt", listing(*before))
    repo.commit()
    repo.write("tests.txt", listing(*after))
    assert [change["kind"] for change in repo.changes()] == expected


def test_an_id_that_passes_to_another_case(bundled):
    bundled.write("E.toml", config(skip("*.a")))
    bundled.commit()
    sweep(bundled, "bundles/quick/Conv/Default", "c", "b", "a")
    assert summary(bundled.changes()) == [
        ("added", ["quick_Conv_Default.a"]),
        ("unskipped", ["quick_Conv_Default.c"]),
    ]
    sweep(bundled, "bundles/quick/Conv/Default", {"id": "a", "size": 9}, "b", "c")
    assert bundled.changes() == []


def test_a_test_that_was_ported_before_is_not_ported_again(bundled):
    bundled.write("E.toml", config(skip("S/A.B/*")))
    sweep(bundled, "bundles/quick/M", *({"id": case, "former": "S/A.B/0"} for case in "ab"))
    bundled.commit()
    sweep(bundled, "bundles/quick/M", *({"id": case, "former": "S/A.B/0", "size": case} for case in "cd"))
    assert summary(bundled.changes()) == [("dropped", ["quick_M.a", "quick_M.b"])]
