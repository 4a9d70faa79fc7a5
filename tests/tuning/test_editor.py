"""Edits touch only the bytes that they must, however the config is laid out."""

import tomllib

import pytest

from tollint.formats import loader_of
from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.editor import Editor
from tollint.rules.model import Tolerance

META = "[meta]\nversion = 1\n"
A, B = (f'[[tolerance_overrides]]\nfilters = ["{name}.*"]\natol = 1\nrtol = 1\n' for name in "AB")
SKIP = '[[test_skips]]\nfilters = ["S.*"]\nreason = "r"\n'
PARKED = '# Wait for the new kernel.\n# [[test_skips]]\n# filters = ["P.*"]\n'
NEW = '# why\n[[tolerance_overrides]]\nfilters = ["N.n"]\natol = 0.5\nrtol = 1e-5\n'


def edited(text, edit):
    rules = loader_of(CONFIGS)("E.toml", text.encode())
    editor = Editor(rules.source)
    edit(editor, rules)
    assert not loader_of(CONFIGS)("E.toml", editor.text().encode()).fatal_faults
    return editor.text()


def add(editor, rules):
    editor.add_override("why", ["N.n"], Tolerance(0.5, 1e-5))


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "gone", "after"),
    [
        (f"{META}\n# a\n{A}\n# b\n{B}", [0], f"{META}\n# b\n{B}"),
        (f"{META}\n# a\n{A}\n# b\n{B}", [1], f"{META}\n# a\n{A}"),
        (f"{META}\n# a\n{A}\n# b\n{B}", [0, 1], META),
        (f"{META}\n# both\n{A}\n{B}", [0], f"{META}\n# both\n{B}"),
        (f"{META}\n# both\n{A}\n{B}\n{SKIP}", [0, 1], f"{META}\n{SKIP}"),
        (f"{META}\n# both\n# tollint: ignore[no-effect]\n{A}\n{B}", [0], f"{META}\n# both\n{B}"),
        (f"{META}\n# -- Overrides --\n{A}\n# b\n{B}", [0], f"{META}\n# -- Overrides --\n\n# b\n{B}"),
        (
            f"{META}\n# apart\n\n# a\n{A}# below a\n\n# b\n{B}",
            [0],
            f"{META}\n# apart\n\n# below a\n\n# b\n{B}",
        ),
        (f"{META}\n# a\n{A}# tollint: ignore[no-effect]\n\n# b\n{B}", [0], f"{META}\n# b\n{B}"),
        (f"{META}\n{PARKED}{A}# Keep these sorted.\n", [0], f"{META}\n{PARKED}# Keep these sorted.\n"),
        (f"{META}\n# All of these.\n#\n# a\n{A}", [0], f"{META}\n# All of these.\n#\n"),
        (f"{META}\n# a\n{A}# b\n{B}", [0], f"{META}\n# b\n{B}"),
        (f"# licence\n{A}\n{META}", [0], f"# licence\n\n{META}"),
    ],
)
def test_a_rule_goes_with_the_comments_that_are_about_it_alone(before, gone, after, newline):
    def remove(editor, rules):
        for index in gone:
            editor.remove(rules.overrides[index])

    assert edited(before.replace("\n", newline), remove) == after.replace("\n", newline)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        (META, f"{META}\n{NEW}"),
        (META.rstrip(), f"{META}\n{NEW}"),
        (f"{META}\n{A}\n# skips\n{SKIP}", f"{META}\n{A}\n{NEW}\n# skips\n{SKIP}"),
        (f"{META}\n{A}# below a\n\n{SKIP}", f"{META}\n{A}# below a\n\n{NEW}\n{SKIP}"),
    ],
)
def test_a_new_override_follows_the_last_one(before, after, newline):
    assert edited(before.replace("\n", newline), add) == after.replace("\n", newline)


@pytest.mark.parametrize(
    "items",
    ["", '{filters = ["A.*"], atol = 1, rtol = 1}', '\n{filters = ["A.*"], atol = 1, rtol = 1}, # a, b\n'],
)
def test_overrides_are_added_to_an_inline_array_in_order(items):
    def add_two(editor, rules):
        add(editor, rules)
        editor.add_override("why", ["M.m"], Tolerance(1, 1))

    entries = tomllib.loads(edited(f"tolerance_overrides = [{items}]\n{META}", add_two))[
        "tolerance_overrides"
    ]
    assert [entry["filters"] for entry in entries] == [*([["A.*"]] if items else []), ["N.n"], ["M.m"]]


def test_an_inline_skip_is_narrowed_and_another_removed():
    def edit(editor, rules):
        editor.set_strings(rules.skips[0], "archs", ["gfx90a"])
        editor.replace_item(rules.skips[0].filters[1], [])
        editor.replace_item(rules.skips[0].filters[2], [])
        editor.remove(rules.skips[1])

    before = 'test_skips = [{filters = ["a", "b", "c"], reason = "r"}, {filters = ["d"], reason = "r"}]\n'
    after = 'test_skips = [{archs = ["gfx90a"], filters = ["a"], reason = "r"}]\n'
    assert edited(before + META, edit) == after + META
