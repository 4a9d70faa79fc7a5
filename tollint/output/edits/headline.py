"""Sums up a diff: its headline, and what it says about how much was compared."""

import math
from collections.abc import Collection, Iterator, Sequence

from tollint.diff.model import Diff, Edit, Effect, FileDiff, Risk
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.edits.sentences import LET_OFF
from tollint.testcode.findings import Finding
from tollint.wording import count, listed, phrase, with_article

_WORDS = {
    "unloadable": "can no longer be loaded",
    "uncompared": "no longer compared",
    "unclaimed": "no longer claimed as supported",
    "mixed": "partly loosened",
    "skipped": "newly skipped",
    "deselected": "taken out of a tier",
    "overridden": "newly overridden",
    "validator": "compared in another way",
    "restored": "back at an unknown default",
    "undecided": "changed in a way that tollint cannot judge",
    "rewritten": "rewritten in a way that may be weaker or stricter",
    "removed": "gone from the test names",
    "unskipped": "no longer skipped",
    "selected": "newly in a tier",
    "created": "added",
}


def headline(diff: Diff) -> str:
    """Sum up a diff, as in `40 tests deleted; 3 loosened by up to 6 times`. Each test counts once."""
    effects = [effect for edit in diff.edits for effect in edit.effects if not effect.change.dormancy]
    effects.sort(key=lambda effect: (effect.risk, not effect.change.starts_weak, effect.change.badness))
    clauses = list(_clauses([effect for effect in effects if effect.action.verb != "introduced"]))
    if engines := sum(edit.action.verb == "introduced" for edit in diff.edits):
        clauses.append(count(engines, "new engine"))
    if not clauses and diff.changes:
        clauses = ["Only names that match two unrelated filters would change"]
    elif not clauses and diff.test_code:
        clauses = ["Test code changed, and no tolerance, skip, case or assertion was seen to get weaker"]
    elif not clauses:
        clauses = ["No known test changes" if diff.edits else "No effective change"]
    if unseen := sum(map(_may_weaken_unseen_tests, diff.edits)):
        clauses.append(f"{count(unseen, 'edit')} may weaken tests that tollint cannot see")
    if accepted := sum(bool(edit.accepted) for edit in diff.edits):
        clauses.append(f"{count(accepted, 'edit')} accepted")
    return "; ".join(clauses)


def _may_weaken_unseen_tests(edit: Edit) -> bool:
    return any(effect.change.dormancy and effect.risk == Risk.PRESENT_TESTS for effect in edit.effects)


def _clauses(effects: Sequence[Effect]) -> Iterator[str]:
    """Yield a clause for each thing that befalls tests. A test counts only in the first that it fits."""
    counted: dict[str, list[Collection[str]]] = {"test": [], "filter": [], "file": [], "helper": []}
    last_noun = None
    for same in group_by(effects, lambda effect: (_noun(effect), _words(effect))):
        noun = _noun(same[0])
        lists = [effect.names or [_helper_of(effect) or effect.file.path] for effect in same]
        uncounted: Collection[str] = lists[0]
        if len(lists) > 1 or counted[noun]:
            uncounted = set().union(*lists).difference(*counted[noun])
        if uncounted:
            counted[noun].append(uncounted)
            subject = f"{len(uncounted):,}" if noun == last_noun else count(len(uncounted), noun)
            last_noun = noun
            yield f"{subject} {_words(same[0])}{_extent(same)}"


def _noun(effect: Effect) -> str:
    """Return what an effect is counted in."""
    if effect.change.tests:
        return "test"
    if _helper_of(effect):
        return "helper"
    return "filter" if effect.change.by_filter.filters else "file"


def _helper_of(effect: Effect) -> str:
    return effect.change.code.function if effect.change.code else ""


def _words(effect: Effect) -> str:
    """Return the words for what befalls an effect's tests, such as `newly skipped`."""
    change, verb = effect.change, effect.action.verb
    if change.code:
        return _words_on_code(change.code)
    loses_its_rule = change.grades.before and not effect.new_rule and not change.tier
    if verb == "renamed" and effect.old_rule and loses_its_rule:
        return f"lost {with_article(effect.old_rule.noun)} through a rename"
    if change.cause == "unwatched":
        return "of settings narrowed, so that tests leave tollint's sight"
    if change.duplicate_of:
        return "removed, with an exact duplicate left"
    if change.starts_weak:
        return "added with a new skip or override"
    if change.cause in LET_OFF:
        return f"{'newly' if change.kind == 'skipped' else 'no longer'} {LET_OFF[change.cause]}"
    key = verb if change.kind == "dropped" or verb == "created" else change.kind
    return _WORDS.get(key, key)


def _words_on_code(finding: Finding) -> str:
    if finding.kind == "dropped" and finding.subject in ("test", "script", "source"):
        return "deleted" if not finding.how else "switched off"
    if finding.kind == "dropped":
        return "run on fewer cases"
    if finding.kind == "uncompared":
        return "checking less"
    if finding.kind == "skipped" and finding.subject in LET_OFF:
        return f"newly {LET_OFF[finding.subject]}"  # type: ignore[index]
    return _WORDS.get(finding.kind, finding.kind)


def _extent(effects: Sequence[Effect]) -> str:
    """Return the end of a clause, which says how far tolerances rose or that a tier is empty now."""
    if effects[0].change.kind == "deselected":
        is_emptied = any(effect.change.tier and effect.change.tier.size_after == 0 for effect in effects)
        return ", which leaves a tier empty" if is_emptied else ""
    if _words(effects[0]) not in ("loosened", _WORDS["mixed"]):
        return ""
    if any(effect.change.code and effect.change.factor is None for effect in effects):
        return ""
    factors = {effect.change.factor or 1 for effect in effects}
    if math.inf in factors:
        return " from zero" if len(factors) == 1 else ", some from zero"
    return f" by {'' if len(factors) == 1 else 'up to '}{phrases.times(max(factors))}"


def what_was_compared(diff: Diff) -> str:
    """Say which files and tests were compared, so that nobody reads more into an all-clear."""
    files = listed(count(number, noun) for noun, number in diff.compared.items() if noun != "test")
    code = f"Compared {count(len(diff.test_code), 'file')} of test code." if diff.test_code else ""
    if not files and code:
        return code
    if not files:
        return "The change touches no file that tollint checks, and none of their tests."
    rest = f" The change does not bear on {count(diff.untouched, 'other file')}." if diff.untouched else ""
    rest = f"{rest} {code}".rstrip()
    if "test" not in diff.compared:
        return f"Compared {files} by filter, with Linux globs and without test names.{rest}"
    return f"Compared {files} on {count(diff.compared['test'], 'test')}.{rest}"


def what_was_not_judged(files: str) -> str:
    return f"The code or inputs of tests changed in {files}. tollint does not judge those."


def notes_on(diff: FileDiff) -> list[str]:
    """Return the remarks on one file, and one that counts its hypothetical changes."""
    notes = list(diff.file.remarks)
    if hypothetical := sum(change.by_filter.is_hypothetical for change in diff.changes):
        changes = count(hypothetical, "hypothetical change")
        template = "{} would need a test that matches two unrelated filters; `--format json` lists them"
        notes.append(phrase(template, changes))
    return notes
