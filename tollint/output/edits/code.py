"""Words an edit of test code: what was done, where, and under which condition."""

import math
from collections.abc import Iterator, Sequence

from tollint.diff.model import Edit, Effect
from tollint.output import phrases
from tollint.output.markup import Markup
from tollint.testcode.findings import Finding, MovedBound
from tollint.wording import count, listed

_SKIPS = {
    "skip": ("a skip", "skipped"),
    "return": ("an early return", "left early"),
    "continue": ("an early `continue`", "passed over"),
    "break": ("an early `break`", "passed over"),
    "exit": ("an early exit", "left early"),
    "build": ("a condition of the build", "left out"),
    "expected-failure": ("an expected failure", "allowed to fail"),
    "flaky": ("a retry", "tried again after a failure"),
    "known-bug": ("a known bug", "left out"),
    "flag": ("a flag that skips or weakens something", "set"),
    "limit": ("a limit on where a test is run", "limited"),
}
"""What each way of skipping is called, and what it does to a test."""


_NAMED = ("known-bug", "flag", "limit")
"""These are named, and have no condition to speak of."""


def finding_of(effect: Effect) -> Finding:
    assert effect.change.code is not None
    return effect.change.code


def place_of(effect: Effect) -> str:
    """Spell the file and the line of an edit. A line that is gone has its old number."""
    lines = effect.change.new_lines or effect.change.old_lines
    is_whole = effect.file.status == "deleted"
    return f"{effect.file.path}:{lines[0]}" if lines and not is_whole else effect.file.path


def title(edit: Edit, markup: Markup) -> str:
    finding = finding_of(edit.effects[0])
    where = _where(edit.effects, markup)
    how = finding.how or "removed"
    if finding.is_a_skip:
        return _on_skips(finding, where, markup)
    match finding.subject:
        case "bound":
            first, *others = finding.bounds
            moves = [f"{markup.place(first.name)} in {where} {_move(first, markup)}"]
            return "; ".join(
                moves + [f"{markup.place(bound.name)} {_move(bound, markup)}" for bound in others]
            )
        case "range":
            low, high = finding.bounds
            ranges = f"[{low.old_text}, {high.old_text}] to [{low.new_text}, {high.new_text}]"
            return f"The range of random inputs in {where} narrowed from {ranges}"
        case "file":
            return f"tollint cannot read {where}: {finding.reason}"
        case "helper":
            return f"A checking helper in {where} changed, and tollint cannot tell which way"
        case "guard" if finding.kind == "rewritten":
            return f"The condition around a check in {where} changed, and tollint cannot tell which way"
        case "guard":
            return f"A check in {where} is no longer made" + _when(finding, markup, " when ")
        case "test" | "script" | "source":
            return _on_tests(edit, finding, markup)
    things = count(len(edit.effects), finding.subject)
    if finding.kind == "rewritten" and not finding.how:
        return f"{things} in {where} replaced"
    return f"{things} {how} in {where}"


def _where(effects: Sequence[Effect], markup: Markup) -> str:
    places = list(dict.fromkeys(map(place_of, effects)))
    paths = list(dict.fromkeys(effect.file.path for effect in effects))
    if len(places) == 1:
        return markup.place(places[0])
    return markup.place(paths[0]) if len(paths) == 1 else count(len(paths), "file")


def _move(bound: MovedBound, markup: Markup) -> str:
    """Say how one bound moved, as in `rose from 1e-3 to 5e-2, 50 times`."""
    old, new = (
        text if isinstance(value, float) else markup.code(text)
        for value, text in ((bound.old, bound.old_text), (bound.new, bound.new_text))
    )
    if bound.old is None:
        return f"is set to {new}, in place of a default that tollint cannot find"
    if bound.new is None:
        return f"went from {old} to a default that tollint cannot find"
    verb = {"up": "rose", "down": "fell"}.get(bound.direction, "changed")
    move = f"{verb} from {old} to {new}"
    if bound.factor is None or bound.factor in (0, math.inf):
        return move
    return f"{move}, {phrases.times(bound.factor, least_digits=3 if 0.5 < bound.factor < 2 else 2)}"


def _on_skips(finding: Finding, where: str, markup: Markup) -> str:
    noun, _ = _SKIPS[finding.subject]
    thing = f"{noun[0].upper()}{noun[1:]} in {where}"
    if finding.kind == "rewritten":
        return f"{thing} changed, and tollint cannot tell whether it is wider"
    is_edited = bool(finding.old_value or finding.how)
    if finding.kind == "unskipped":
        return f"{thing} is {'narrower' if is_edited else 'gone'}"
    return f"{thing} is {'wider' if is_edited else 'new'}"


def _on_tests(edit: Edit, finding: Finding, markup: Markup) -> str:
    paths = list(dict.fromkeys(effect.file.path for effect in edit.effects))
    where = _where(edit.effects, markup) if len(paths) == 1 else count(len(paths), "file")
    tests = count(
        len(edit.tests) or len(edit.effects), "source file" if finding.subject == "source" else "test"
    )
    if finding.kind == "rewritten":
        return f"tollint cannot follow {tests} in {where}: {finding.reason}"
    return f"{tests} in {where} {finding.how}" if finding.how else f"{tests} deleted from {where}"


def _when(finding: Finding, markup: Markup, lead: str) -> str:
    return f"{lead}{markup.condition(finding.condition)}" if finding.condition else ""


def lead(edit: Edit, markup: Markup) -> Iterator[str]:
    """Yield the lines that hold for a whole edit, such as the condition of a skip."""
    finding = finding_of(edit.effects[0])
    if finding.subject == "guard" and finding.kind == "rewritten" and finding.condition:
        yield f"not made when {markup.condition(finding.condition)}"
    if not finding.is_a_skip:
        return
    is_lifted = finding.kind == "unskipped"
    _, done = _SKIPS[finding.subject]
    if is_lifted and not (finding.old_value or finding.how):
        done = f"no longer {done}"
    yield done + (
        _when(finding, markup, ": " if finding.subject in _NAMED else " when ")
        or ("" if is_lifted else " always")
    )
    if finding.how:
        yield f"which {'no longer' if is_lifted else 'now'} covers {markup.condition(finding.how)}"
    elif finding.old_value == "always":
        yield "before, always"
    elif finding.old_value:
        yield f"before, when {markup.condition(finding.old_value)}"
    reasons = [f'"{markup.text(reason)}"' for effect in edit.effects for reason in effect.change.reasons]
    if reasons and not is_lifted:
        yield f"because {listed(dict.fromkeys(reasons), most=2)}"


def details(effect: Effect, markup: Markup) -> str:
    """Return what is particular to one place of an edit: its condition or its value, and the helper."""
    finding = finding_of(effect)
    parts = []
    if finding.subject in ("bound", "range"):
        parts.append(_when(finding, markup, "when "))
    elif finding.is_a_skip:
        parts.append(
            f"for {markup.condition(finding.new_value)}"
            if finding.new_value not in ("", finding.condition)
            else ""
        )
    elif finding.old_value:
        now = f", now {markup.condition(finding.new_value)}" if finding.new_value else ""
        parts.append(markup.condition(finding.old_value) + now)
        parts.append(_when(finding, markup, "when ") if finding.subject == "assertion" else "")
    if not finding.tests and finding.function:
        parts.append(f"in {markup.code(finding.function)}")
    return ", ".join(filter(None, parts))
