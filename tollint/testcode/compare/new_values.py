"""Recognises a skip that bears only on a value which the same change adds to a loop."""

import re
from collections.abc import Sequence

from tollint.testcode.logic import atoms
from tollint.testcode.model import Skip
from tollint.testcode.program import CodeFile
from tollint.testcode.terms import Term

_LINES_OF_A_SKIP = 5


def asking_for_new_values(skips: Sequence[Skip], old: CodeFile, new: CodeFile) -> list[Term]:
    """List the parts of some skips that compare a loop's variable with a word that only the new file lists.

    This serves where the loop's values cannot be followed, as when they are the default of an option.
    """
    found = []
    for skip in skips:
        if skip.how == "continue" and skip.edits and skip.place.path == new.path:
            found += (atom for atom in atoms(skip.condition) if _asks_for_a_new_value(atom, skip, old, new))
    return found


def _asks_for_a_new_value(atom: Term, skip: Skip, old: CodeFile, new: CodeFile) -> bool:
    if atom.op != "==" or atom.args[1].op != "string":
        return False
    variable, word = atom.args[0], atom.args[1].name.encode()
    while variable.op == "index":
        variable = variable.args[0]
    if variable.op not in ("each", "parameter") or word in old.text:
        return False
    listed = re.compile(rb"""(?:^|[\[({,])\s*["']%s["']\s*[,\])}]""" % re.escape(word))
    earlier_lines = new.text.split(b"\n")[: max(0, skip.place.line - _LINES_OF_A_SKIP)]
    return any(map(listed.search, earlier_lines))
