"""Before 3.11.5, Python matches wrongly where a group has a possessive quantifier, as in `(?:ab?c)*+`.

`(?>(?:ab?c)*)` means the same and is right on every version. So is a possessive quantifier on one character.
"""

import ast
import re

import pytest

from tests.support import ROOT, config, skip

_ESCAPE_OR_CLASS = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]", re.DOTALL)
_POSSESSIVE_GROUP = re.compile(r"\)(?:[*+?]|\{[\d,]+\})\+")


def text_of(node):
    """Give the text of a string in the code. A field of an f-string may hold a group, and counts as one."""
    if isinstance(node, ast.JoinedStr):
        return "".join(text_of(part) for part in node.values)
    if isinstance(node, ast.FormattedValue):
        is_one_character = ast.unparse(node.value).endswith("CHARACTER")
        return "x" if is_one_character else "(x)"
    if isinstance(node, ast.Constant) and isinstance(node.value, bytes):
        return node.value.decode("latin-1")
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def lines_with_possessive_groups(code):
    lines = set()
    for node in ast.walk(ast.parse(code)):
        if _POSSESSIVE_GROUP.search(_ESCAPE_OR_CLASS.sub("x", text_of(node))):
            lines.add(node.lineno)
    return sorted(lines)


@pytest.mark.parametrize(
    ("code", "is_found"),
    [
        ('"(?:ab)*+"', True),
        ('b"(a|b)++"', True),
        ('"(ab){1,500}+"', True),
        ('f"{group}?+"', True),
        ('"(?>(?:a++b)*)"', False),
        (r'r"\)*+[^()]++[)*+]"', False),
    ],
)
def test_the_search_for_possessive_groups(code, is_found):
    assert bool(lines_with_possessive_groups(code)) == is_found


def test_no_group_has_a_possessive_quantifier():
    found = []
    for path in sorted((ROOT / "tollint").rglob("*.py")):
        lines = lines_with_possessive_groups(path.read_text("utf-8"))
        found += [f"{path.relative_to(ROOT)}:{line}" for line in lines]
    assert found == []


def test_a_family_in_a_list_of_names(project):
    project.write("E.toml", config(skip("Smoke/Scan.Sum/3")))
    project.names("Smoke/Scan.Sum/*")
    assert project.run("names").out == "Smoke/Scan.Sum/*\n"
    assert project.checks() == []
