"""Says what a deed does to tests: to their tolerances, targets and tiers, in each engine."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from tollint.diff.model import FileDiff
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.edits import tolerances
from tollint.diff.edits import LET_OFF, ON_TESTS, Block, Effect, names_of
from tollint.output.edits.subjects import Subject, is_whole_rule, subject_of
from tollint.output.edits.targets import where
from tollint.output.edits.tiers import tiers
from tollint.output.markup import PLAIN, Markup
from tollint.rules.model import Override, Rule, Skip
from tollint.wording import listed, with_article


class Citation(NamedTuple):
    """The file, and perhaps the line, to which a statement points."""

    file: FileDiff
    line: int | None
    is_old: bool = False


class Statement(NamedTuple):
    sentence: str
    details: Sequence[str]
    places: Sequence[Citation]
    effects: Sequence[Effect]


def statements(block: Block, markup: Markup) -> Iterator[Statement]:
    """Yield a sentence for each way in which the block's tests change, the worst first."""
    for same in group_by(_by_topic(block, markup), lambda one: (one.sentence, *one.details)):
        effects = [effect for statement in same for effect in statement.effects]
        yield same[0]._replace(places=list(_places(effects)), effects=effects)


def _by_topic(block: Block, markup: Markup) -> Iterator[Statement]:
    for effects in group_by(block.effects, _topic):
        who = subject_of(block, effects, markup)
        sentence, *details = _said(effects, who, markup)
        if effects[0].change.platform == "windows":
            sentence = f"On Windows, {sentence[0].lower()}{sentence[1:]}"
        dormant = effects[0].dormant
        if dormant and effects[0].is_idle:
            filters = names_of(effects)
            idle = (
                Subject("It", False)
                if is_whole_rule(block, filters)
                else Subject(markup.some(filters), len(filters) > 1)
            )
            details = [f"{sentence}.", *details] if dormant.may_be_weaker else []
            sentence = f"{idle.do('match' if dormant.is_unmatched else 'change')} no test today"
        elif dormant and dormant.unverified:
            details.insert(0, "No known test changes, but there may be such tests that tollint cannot see.")
        elif dormant:
            details.insert(0, "All those tests are new.")
        yield Statement(f"{sentence}.", details, (), effects)


def _topic(effect: Effect) -> Hashable:
    """Effects on the same topic share a sentence."""
    file, change, _, dormant = effect
    state = dormant and dormant[1:], bool(change.tests), change.platform
    if change.tier:
        return *state, change.kind, file.path
    if change.kind in tolerances.KINDS:
        return *state, change.after if change.after and change.after.source == "override" else None
    if change.kind == "validator":
        return *state, change.kind, change.after and change.after.validator
    rule = effect.rule
    return (
        *state,
        change.kind,
        LET_OFF.get(change.cause),
        rule and (rule.noun, str(rule), where([effect], PLAIN)),
    )


def _said(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield the sentence, without its full stop, and then its details."""
    change, rule = effects[0].change, effects[0].rule
    reasons = dict.fromkeys(reason for effect in effects for reason in effect.change.reasons)
    because = listed(map(markup.message, reasons), most=markup.most)
    if isinstance(rule, Skip):
        because = markup.text(rule.reason)
    match change.kind:
        case "selected" | "deselected":
            yield from tiers(effects, who, markup)
        case "validator":
            yield from tolerances.validators(effects, who, markup)
        case "skipped":
            yield f"{who.do('are')} {LET_OFF.get(change.cause, 'skipped')} on {where(effects, markup)}"
            yield f"Reason: {because}"
        case "unskipped" if change.cause in LET_OFF:
            yield f"{who.do('are')} no longer {LET_OFF[change.cause]} on {where(effects, markup)}"
        case "unskipped":
            yield f"{who.do('run')} again on {where(effects, markup)}"
        case "added" if isinstance(rule, Skip):
            yield f"{who.do('are')} skipped from the start on {where(effects, markup)}"
            yield f"Reason: {because}"
        case "added" if isinstance(rule, Override) and change.before:
            extent = tolerances.over_default(effects, who)
            yield f"{who.do('start')} under {_described(rule, markup)}, {extent}"
        case "added":
            yield f"{who.do('start')} under {_described(rule, markup)}"
        case "removed":
            yield f"{who.do('were')} under {_described(rule, markup)}"
        case "dropped":
            yield f"{who.do('no longer run')} anywhere"
            if because:
                yield f"Cause: {because}."
        case "uncompared" if change.cause == "output":
            outputs = markup.some(tensor for effect in effects for tensor in effect.change.tensors)
            yield f"{who.do('still run')}, but nothing compares {outputs} any more"
        case "uncompared":
            yield f"{who.do('still run')}, but no output is compared, because {because}"
        case "unclaimed":
            skipped = who.do("may") + " now be skipped without a failure"
            yield f"{skipped} if the engine refuses {who.them} on {where(effects, markup)}"
        case "undecided":
            yield f"{who.do('may')} be affected"
            changed = (phrases.difference(*e.change.difference) for e in effects if e.change.difference)
            yield from (f"{markup.text(text)}." for text in dict.fromkeys(changed))
            if because or not change.difference:
                yield f"Cause: {because or 'the filters are too tangled to compare'}."
        case _:
            yield from tolerances.tolerances(effects, who, markup)


def _described(rule: Rule | None, markup: Markup) -> str:
    if rule is None or isinstance(rule, Skip):
        return with_article(rule.noun) if rule else "a rule"
    return f"{with_article(rule.noun)} of {markup.text(str(rule))}"


def _places(effects: Sequence[Effect]) -> Iterator[Citation]:
    """Point at the edited rule, or else at the first line that bears on the change, once in each file."""
    for (file, change, strand, _), *_ in group_by(effects, lambda effect: effect.file.path):
        on_tests = strand.deed.action in ON_TESTS and change.tier
        new = [strand.new.line] if strand.new and strand.new.line and not on_tests else change.new_lines
        old = [strand.old.line] if strand.old and strand.old.line and not on_tests else change.old_lines
        if new and not (strand.deed.action == "removed" and old):
            yield Citation(file, new[0])
        else:
            yield Citation(file, old[0] if old else None, is_old=bool(old) or file.status == "deleted")
