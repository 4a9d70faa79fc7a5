"""Keeps an edit from being lost in code that only seems never to run.

The tracer takes a flag for constant if it sees no step that changes it, and a callback, a subclass or the
build may do so unseen. So where such a condition hides an edit, the test is traced again with it left open.
"""

from collections.abc import Sequence

from tollint.testcode import terms
from tollint.testcode.model import Skip
from tollint.testcode.program import Block, If, statements_in
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import FALSE, TRUE, Term
from tollint.testcode.tracing.state import Tracer


def condition_of(tracer: Tracer, statement: If) -> Term:
    """Work out the condition of an `if`. One that an earlier trace has doubted stays unknown."""
    holds = tracer.condition(statement.condition)
    if holds.op == "constant" and not holds.edits and tracer.relevance.doubts:
        text = source_text(statement.condition.written)
        if text in tracer.relevance.doubts:
            return terms.unknown(text).saying(text).noting(label=holds.label)
    return holds


def note_what_it_hides(tracer: Tracer, statement: If, holds: Term, skips: Sequence[Skip]) -> None:
    """Note the edits that a constant condition keeps out of sight. Its branch has recorded some `skips`."""
    behaviour, frame = tracer.recorder.behaviour, tracer.frame
    left = statement.then if holds == FALSE else statement.otherwise
    hides_an_edit = bool(frame.file.edited) and _is_edited(tracer, left)
    if hides_an_edit and frame.definition:
        behaviour.passed_over.add(frame.definition)
    # In a helper, the arguments mostly decide, and the helper is compared on its own as well.
    is_outside_helpers = not any(call.written.line for call in tracer.recorder.calls)
    ways = ("skip", "exit", "return") if is_outside_helpers else ("skip",)
    ends_the_test = any(skip.how in ways and skip.condition == TRUE for skip in skips)
    matters = ends_the_test or (hides_an_edit and is_outside_helpers)
    if matters and not holds.edits and _has_a_name(statement.condition):
        behaviour.doubts.add(source_text(statement.condition.written))


def _has_a_name(condition: Term) -> bool:
    """Tell whether a condition rests on anything. `if False` and `#if 0` are meant as they are."""
    return any(part.op in ("name", "defined") for part in terms.parts(condition))


def _is_edited(tracer: Tracer, block: Block) -> bool:
    written = [part for statement in statements_in(block) for part in statement if isinstance(part, Term)]
    return any(map(tracer.edits_within, written))
