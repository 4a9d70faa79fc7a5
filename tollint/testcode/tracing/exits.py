"""Reads the status that `main` returns, by which a C++ program without a framework passes, fails or skips."""

import re

from tollint.testcode import terms, vocabulary
from tollint.testcode.logic import atoms
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import FALSE, TRUE, Term
from tollint.testcode.tracing.recorder import Recorder, Site

_SKIPPED = 77
"""The status that Automake and Meson take for a skip, and that CTest is often told to."""
_LIKE_SET_UP = re.compile(r"(?i)\barg[cv]|null|status|success|^!\w+$")
_VERDICTS = {"pass", "passed", "passes", "correct", "valid"}


def record_exit_status(recorder: Recorder, status: Term, site: Site) -> bool:
    """Record what a status says about the test, and tell whether it has failed."""
    if terms.amount(status) == _SKIPPED or status.name == "EXIT_WAIVED":
        recorder.skip("exit", site)
    elif _is_a_failure(status):
        last = recorder.path[-1] if recorder.path else TRUE
        recorder.fails(site, is_incidental=_is_about_the_set_up(last))
        return True
    elif status.op == "choice":
        fails = terms.truth(terms.in_each_arm(status, lambda arm: TRUE if _is_a_failure(arm) else FALSE))
        if fails.op != "constant":
            condition = site.written.noting(written=status.args[0].written)
            recorder.asserts(terms.negation(fails).noting(meaning=None), Site(condition, site.file))
            recorder.skip("return", site)  # as after `return 0`
    elif not terms.is_literal(status) and status.op != "name":
        recorder.add("step", [status], {}, site, is_incidental=True)
    return False


def _is_a_failure(status: Term) -> bool:
    return terms.amount(status) not in (None, 0, _SKIPPED) or status.name == "EXIT_FAILURE"


def _is_about_the_set_up(condition: Term) -> bool:
    """Tell whether a condition asks for an argument, a pointer or an API's status, and for no verdict."""
    looks_like_it = _LIKE_SET_UP.search(source_text(condition.written))
    return bool(looks_like_it) and not any(map(_is_a_verdict, atoms(condition)))


def _is_a_verdict(value: Term) -> bool:
    """Tell whether a value compares two results, or comes from a check or a test."""
    if not _VERDICTS.isdisjoint(vocabulary.words(value.label)) or value.op == "close":
        return True
    if value.op == "call":
        name = value.args[0].last_name
        return vocabulary.is_check(name) or vocabulary.runs_a_test(name)
    compared = value.args if value.op in ("==", "<") else ()
    data = [side for side in compared if not terms.is_literal(side) and side.op != "name"]
    return len(data) == 2 or any(map(_is_a_verdict, data))
