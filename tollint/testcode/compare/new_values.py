"""Recognises a skip that seems to bear only on a value which the same change adds to a loop."""

import re
from collections.abc import Sequence
from itertools import chain

from tollint.testcode.logic import atoms
from tollint.testcode.model import Skip
from tollint.testcode.program import CodeFile
from tollint.testcode.terms import Term

_LINES_OF_A_SKIP = 5


def asking_for_new_values(skips: Sequence[Skip], old: CodeFile, new: CodeFile) -> list[Term]:
    """List the parts of some skips that compare a loop's variable with a word which the file has just learnt.

    This serves where the loop's values cannot be followed, as when they are the default of an option.
    """
    own = [skip for skip in skips if skip.place.path == new.path]
    conditions = [skip.condition for skip in own if skip.how == "continue"]
    on_loops = filter(_compares_a_loop_with_a_word, chain.from_iterable(map(atoms, conditions)))
    asked = [atom for atom in on_loops if atom.args[1].name.encode() not in old.text]
    if not asked:
        return []
    near_a_skip = {skip.place.line - back for skip in own for back in range(_LINES_OF_A_SKIP)}
    lines = enumerate(new.text.decode(errors="replace").replace("'", '"').split("\n"), 1)
    other_code = "\n".join(re.split("#|//", text)[0] for line, text in lines if line not in near_a_skip)
    return [atom for atom in asked if f'"{atom.args[1].name}"' in other_code]


def _compares_a_loop_with_a_word(atom: Term) -> bool:
    if atom.op != "==" or atom.args[1].op != "string":
        return False
    variable = atom.args[0]
    while variable.op == "index":
        variable = variable.args[0]
    return variable.op in ("each", "parameter")
