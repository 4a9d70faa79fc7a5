"""What needs no test names."""

import pytest

from tests.support import config, override, skip, validator


def findings(project, *entries):
    project.write("E.toml", config(*entries))
    return project.findings("E.toml")


def test_a_catch_all_hides_a_specific_rule(project, snapshot):
    specific, broad = override("*Conv*.big_*", atol=0.5), override("*Conv*")
    assert findings(project, broad, specific) == []
    assert [finding["proved"] for finding in findings(project, specific, broad)] == [True]
    assert project.run("check", "E.toml").whole == snapshot


@pytest.mark.parametrize(
    ("entries", "line", "winners"),
    [
        ([override("A.*", "B.*"), override("A*"), override("B*")], 4, [9, 14]),
        ([override("A.x*"), override("A.x"), override("A.x?*")], 4, [9, 14]),
        ([override("A.x[0-3]"), override("A.x[0-1]", "A.x[!01]")], 4, [9]),
        ([validator("A.*", tensors=["*::O"]), validator("*", tensors=["*"])], 4, [10]),
        (
            [
                validator("A.*", tensors=["O", "S"]),
                validator("A*", tensors=["O"]),
                validator("*", tensors=["S"]),
            ],
            4,
            [10, 16],
        ),
        ([skip("A*", archs=["gfx11"]), skip("A.*", archs=["gfx1100"])], 9, [4]),
        ([skip("A*", platforms=["linux"]), skip("A*", platforms=["windows"]), skip("A.*")], 14, [4, 9]),
    ],
    ids=range(7),
)
def test_shadowing_is_proved(project, entries, line, winners):
    [finding] = findings(project, *entries)
    assert (finding["check"], finding["line"], finding["proved"]) == ("shadowed-rule", line, True)
    assert [related["line"] for related in finding["related"]] == winners


@pytest.mark.parametrize(
    "entries",
    [
        [override("A.*", "B.*"), override("A*")],
        [override("A.x*"), override("A.x?*")],
        [override("A.x1"), override("A.x[0-9]")],  # the first still wins on Windows
        [override("a.*"), override("A.*")],
        [validator("A.*", tensors=["*"]), validator("*", tensors=["O"])],
        [skip("A*", archs=["gfx1100"]), skip("A.*", archs=["gfx11"])],
        [skip("A*", platforms=["linux"]), skip("A.*")],
        [skip("*"), override("A.*")],
    ],
    ids=range(8),
)
def test_a_rule_that_can_win_is_not_shadowed(project, entries):
    assert findings(project, *entries) == []


def test_a_finding_says_whether_the_values_differ(project):
    assert "same values" in findings(project, override("A.*"), override("*"))[0]["message"]
    assert "different values" in findings(project, override("A.*"), override("*", atol=1))[0]["message"]


@pytest.mark.parametrize(
    ("filters", "redundant"),
    [
        (["A.*", "A.*"], ["A.*"]),
        (["A.x*", "A.*"], ["A.x*"]),
        (["A.*", "A.**"], ["A.**"]),
        (["A.x*", "A.x", "A.x?*"], ["A.x", "A.x?*"]),
        (["A.x1", "A.x[0-9]"], []),
        (["A.*", "a.*"], []),
    ],
)
def test_redundant_filters(project, filters, redundant):
    assert [finding["filter"] for finding in findings(project, skip(*filters))] == redundant


def test_a_proof_past_its_budget_is_a_note(project):
    tail = "?" * 40
    pairs = [override(f"*[{chars}]{tail}") for chars in ("ab", "!ab")] + [
        override(f"*{c}{tail}{c}") for c in "cdefg"
    ]
    project.write("tollint.toml", 'platforms = ["linux"]')
    [finding] = [
        f for f in findings(project, override(f"*?{tail}"), *pairs[2:], *pairs[:2]) if f["line"] == 4
    ]
    assert (finding["check"], finding["severity"]) == ("unverified-filter", "note")
    assert "undecided" in finding["message"]


def test_what_a_dropped_setting_shadows_is_no_second_mistake(project):
    found = findings(project, skip("A.*", arch=["gfx942"]), skip("A.*", archs=["gfx90a"]))
    assert [finding["check"] for finding in found] == ["ignored-setting"]
