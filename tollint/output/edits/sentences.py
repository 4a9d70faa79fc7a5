"""Says what an edit does to tests: to their tolerances, their targets and their tiers."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import NamedTuple

from tollint.diff.model import ON_TESTS, Cause, ComparedFile, Edit, Effect, TierChange, names_in
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.edits import tolerances
from tollint.output.edits.subjects import Subject, subject_of, title_names_just
from tollint.output.edits.targets import where
from tollint.output.markup import PLAIN, Markup
from tollint.rules.model import Override, Rule, Skip
from tollint.wording import count, listed, with_article

LET_OFF: Mapping[Cause | None, str] = {"expected-failure": "allowed to fail", "flaky": "allowed a second try"}
"""The words for tests that count as `skipped` for the gate, though they still run."""

REASON = "Reason: "


class Citation(NamedTuple):
    """The file, and perhaps the line, to which a statement points."""

    file: ComparedFile
    line: int | None
    is_old: bool = False


class Statement(NamedTuple):
    """A sentence about some effects of an edit, with the lines that stand below it."""

    sentence: str
    details: Sequence[str]
    citations: Sequence[Citation]
    effects: Sequence[Effect]


def statements(edit: Edit, markup: Markup) -> list[Statement]:
    """Return a statement for each way in which an edit changes tests, the worst first."""
    if edit.action.verb == "introduced":
        return [_on_new_engine(effect, markup) for effect in edit.effects]
    by_topic = [_statement(edit, effects, markup) for effects in group_by(edit.effects, _topic)]
    joined = []
    for equal in group_by(by_topic, lambda statement: (statement.sentence, *statement.details)):
        effects = [effect for statement in equal for effect in statement.effects]
        citations = [citation_of(own[0]) for own in group_by(effects, lambda effect: effect.file.path)]
        joined.append(equal[0]._replace(citations=citations, effects=effects))
    return joined


def _on_new_engine(effect: Effect, markup: Markup) -> Statement:
    """Word what one file of a new engine holds."""
    return Statement(f"{_reasons([effect], markup)}.", (), [citation_of(effect)], [effect])


def citation_of(effect: Effect) -> Citation:
    """Point at the edited rule, or else at the first line that bears on the change."""
    file, change = effect.file, effect.change
    old_lines, new_lines = change.old_lines, change.new_lines
    if not (effect.action.verb in ON_TESTS and change.tier):
        if effect.old_rule and effect.old_rule.line:
            old_lines = [effect.old_rule.line]
        if effect.new_rule and effect.new_rule.line:
            new_lines = [effect.new_rule.line]
    if new_lines and not (effect.action.verb == "removed" and old_lines):
        return Citation(file, new_lines[0])
    if old_lines:
        return Citation(file, old_lines[0], is_old=True)
    return Citation(file, None, is_old=file.status == "deleted")


def _topic(effect: Effect) -> Hashable:
    """Return a value that is equal for effects that share a sentence."""
    change, after = effect.change, effect.change.grades.after
    state = change.dormancy, bool(change.tests), change.grades.platform
    if change.tier:
        return state, change.kind, effect.file.path
    if change.kind in tolerances.KINDS:
        return state, after if after and after.source == "override" else None
    if change.kind == "validator":
        return state, change.kind, after and after.validator
    rule = effect.rule
    return (
        state,
        change.kind,
        LET_OFF.get(change.cause),
        rule and (rule.noun, str(rule), where([effect], PLAIN)),
    )


def _statement(edit: Edit, effects: Sequence[Effect], markup: Markup) -> Statement:
    """Word effects on one topic. The statement cites nothing yet."""
    change, dormancy = effects[0].change, effects[0].change.dormancy
    sentence, *details = _sentence_and_details(effects, subject_of(edit, effects, markup), markup)
    if effects[0].comment:
        details.append(f"{REASON}{markup.text(effects[0].comment)}")
    if effects[0] is edit.effects[0]:
        details += _advice_on_labels(effects[0], markup)
    if change.grades.platform == "windows":
        sentence = f"On Windows, {sentence[0].lower()}{sentence[1:]}"
    if dormancy and effects[0].is_idle:
        filters = names_in(effects)
        idle = Subject(markup.some(filters), len(filters) > 1)
        if title_names_just(edit, filters):
            idle = Subject("It", is_plural=False)
        details = [f"{sentence}.", *details] if change.may_ease_future_tests else []
        sentence = f"{idle.do('match' if dormancy.is_unmatched else 'change')} no test today"
    elif dormancy and dormancy.is_unverified:
        details.insert(0, "No known test changes, but there may be such tests that tollint cannot see.")
    elif dormancy:
        details.insert(0, "All those tests are new.")
    return Statement(f"{sentence}.", details, (), effects)


def _sentence_and_details(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield the sentence for some effects, without its full stop, and then its details."""
    change, rule = effects[0].change, effects[0].rule
    because = _reasons(effects, markup)
    match change.kind:
        case "selected" | "deselected":
            yield from _tier_moves(effects, who, markup)
        case "validator":
            yield from tolerances.validators(effects, who, markup)
        case "skipped":
            yield f"{who.do('are')} {LET_OFF.get(change.cause, 'skipped')} on {where(effects, markup)}"
            yield f"{REASON}{because}"
        case "unskipped" if change.cause in LET_OFF:
            yield f"{who.do('are')} no longer {LET_OFF[change.cause]} on {where(effects, markup)}"
        case "unskipped":
            yield f"{who.do('run')} again on {where(effects, markup)}"
        case "added" if isinstance(rule, Skip):
            yield f"{who.do('are')} skipped from the start on {where(effects, markup)}"
            yield f"{REASON}{because}"
        case "added" if isinstance(rule, Override) and change.grades.before:
            extent = tolerances.over_default(effects, who)
            yield f"{who.do('start')} under {_described(rule, markup)}, {extent}"
        case "added":
            yield f"{who.do('start')} under {_described(rule, markup)}"
        case "removed" if change.duplicate_of:
            yield f"{who.do('were')} the same in graph, metadata, claims and fate as a test that stays"
        case "removed":
            yield f"{who.do('were')} under {_described(rule, markup)}"
        case "dropped":
            yield f"{who.do('no longer run')} anywhere"
            if because:
                yield f"Cause: {because}."
        case "uncompared" if change.cause == "output":
            outputs = markup.some(tensor for effect in effects for tensor in effect.change.grades.tensors)
            yield f"{who.do('still run')}, but nothing compares {outputs} any more"
        case "uncompared":
            yield f"{who.do('still run')}, but no output is compared, because {because}"
        case "unclaimed":
            skipped = f"{who.do('may')} now be skipped without a failure"
            yield f"{skipped} if the engine refuses {who.them} on {where(effects, markup)}"
        case "undecided" if change.cause == "unwatched":
            yield f"tollint would see no later change to {because}"
            for difference in filter(None, (effect.change.difference for effect in effects)):
                yield f"{markup.text(phrases.difference(*difference))}."
        case "undecided":
            yield f"{who.do('may')} be affected"
            differences = filter(None, (effect.change.difference for effect in effects))
            for text in dict.fromkeys(phrases.difference(*difference) for difference in differences):
                yield f"{markup.text(text)}."
            if change.difference and change.difference.may_only_describe:
                setting = markup.code("descriptive-keys")
                yield f"If this key only describes, first add it to {setting} in a change of its own."
            if because or not change.difference:
                yield f"Cause: {because or 'the filters are too tangled to compare'}."
        case _:
            yield from tolerances.tolerances(effects, who, markup)


def _reasons(effects: Sequence[Effect], markup: Markup) -> str:
    """Return the reason that a skip gives, or else those that tollint has found."""
    rule = effects[0].rule
    if isinstance(rule, Skip):
        return markup.text(rule.reason)
    reasons = dict.fromkeys(reason for effect in effects for reason in effect.change.reasons)
    return listed(map(markup.message, reasons), most=markup.most)


def _described(rule: Rule | None, markup: Markup) -> str:
    """Name a rule with its values, as in `an override of atol 0.1, rtol 0.1`."""
    if rule is None:
        return "a rule"
    if isinstance(rule, Skip):
        return with_article(rule.noun)
    return f"{with_article(rule.noun)} of {markup.text(str(rule))}"


# Tiers


def _tier_moves(effects: Sequence[Effect], who: Subject, markup: Markup) -> Iterator[str]:
    """Yield a sentence on the tiers that tests leave or join, and then one on those that still run them."""
    change, total = effects[0].change, len(names_in(effects))
    leaves = change.kind == "deselected"
    tiers = []
    for own in group_by(effects, lambda effect: effect.change.tier and effect.change.tier[:3]):
        if tier := own[0].change.tier:
            moved = len(names_in(own)) if change.tests else total
            tiers.append(_tier_words(tier, moved if moved < total else None, markup, with_size=leaves))
    noun = "tiers" if len(tiers) > 1 else "tier"
    yield f"{who.do('leave' if leaves else 'join')} the {noun} {listed(tiers, most=2 * markup.most)}"

    if not leaves or effects[0].action.verb in ("deleted", "disabled", "unloadable"):
        return
    if all(effect.still_in == () for effect in effects):
        yield f"No other tier of this file runs {who.them}."
        return
    kept = list(effects[0].still_in or ())
    for effect in effects:
        kept = [name for name in kept if name in (effect.still_in or ())]
    if kept:
        yield f"{markup.some(kept)} still {'run' if len(kept) > 1 else 'runs'} {who.them}."


def _advice_on_labels(effect: Effect, markup: Markup) -> Iterator[str]:
    """Yield why a tier file runs nothing for lack of an arch label that a sibling has, and the remedy."""
    if effect.action.verb == "unshared" and effect.change.kind == "deselected":
        yield "TheRock's runner asks every tier file of a folder for that label, and finds none in this one."
        yield f"Give {markup.code(effect.file.path)} an arch block with the same label."


def _tier_words(tier: TierChange, part: int | None, markup: Markup, *, with_size: bool) -> str:
    """Name a tier, as in `quick on gfx110X (3 of them; now empty)`. `part` is set if not all tests move."""
    words = markup.code(tier.name)
    if tier.arch:
        words += f" on {markup.code(tier.arch)}"
    if tier.platform:
        words += f" on {tier.platform.title()}"
    facts = []
    if part is not None:
        facts.append(f"{part:,} of them")
    if with_size and tier.size_after is not None:
        facts.append(f"now {count(tier.size_after, 'test')}" if tier.size_after else "now empty")
    return f"{words} ({'; '.join(facts)})" if facts else words
