"""A diff that needs no test names: it makes up a name for each way in which names can change."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import product

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.aspects import COMPARERS
from tollint.diff.deeds import Deeds
from tollint.diff.examples import Examples
from tollint.diff.grades import EVERYTHING
from tollint.diff.groups import grouped
from tollint.diff.model import Change, worst_first
from tollint.diff.witnesses import RankedPattern, Witness, find_witnesses
from tollint.matching.dialects import filter_patterns
from tollint.matching.pattern import STAR, Pattern
from tollint.matching.prove import Budget
from tollint.resolve.evaluation import Evaluation
from tollint.rules.format import Aspect
from tollint.rules.model import JOINT, Rule, Tolerance, Validator, rule_patterns
from tollint.rules.ruleset import Scope

_BY_SCOPE = ("skip", "selection")
"""The aspects that depend on the arch or the tier."""
_ANY_TENSOR_OF_ANY_TEST = EVERYTHING._replace(pattern=Pattern.of([STAR, JOINT, STAR]), effect=Validator())
_HALF_EMPTY = [EVERYTHING._replace(pattern=Pattern(ends)) for ends in ([JOINT, ""], ["", JOINT])]
"""Ranked first on both sides, so that no witness lacks its test's or its tensor's name."""


def changes_by_filter(old: Evaluation, new: Evaluation, *, prove: bool) -> list[Change]:
    """With `prove`, an empty result proves that no name at all changes under Linux's globs."""
    budget = Budget()
    changes: list[Change] = []
    undecided: dict[str, None] = {}
    for aspect in new.rules.format.aspects:
        witnesses = list(dict.fromkeys(_witnesses(old, new, aspect, budget, prove=prove)))
        if witnesses:
            changes += _changes(old, new, aspect, witnesses)
            undecided |= {text: None for word, texts, _ in witnesses if word is None for text in texts}
    return worst_first([*changes, *([Change("undecided", filters=list(undecided))] if undecided else [])])


def _witnesses(
    old: Evaluation, new: Evaluation, aspect: Aspect, budget: Budget, *, prove: bool
) -> Iterator[Witness]:
    def rules(side: Evaluation, scope: Scope) -> list[tuple[Rule, ...]]:
        return [ranking.rules for ranking in side.rankings(aspect, scope)] or [()]

    scopes = new.scopes if aspect in _BY_SCOPE else new.scopes[:1]
    for pair in dict.fromkeys(
        pair for scope in scopes for pair in product(rules(old, scope), rules(new, scope))
    ):
        before, after = (_ranked_patterns(new, aspect, ranked) for ranked in pair)
        if aspect != "selection":
            yield from find_witnesses(before, after, budget, thorough=prove)
            continue
        # An exclude is written to meet a tier's patterns, so a name that needs both is not hypothetical.
        # Only a search finds such a name, which matters where the sources may lack the tests.
        edited = {ranked.text for ranked in set(before) ^ set(after)}
        thorough = prove or any(map(new.liveness.may_reach_others, edited - {""}))
        for word, texts, _ in find_witnesses(before, after, budget, thorough=thorough):
            yield Witness(word, tuple(text for text in texts if text in edited) or texts)


def _ranked_patterns(side: Evaluation, aspect: Aspect, rules: Iterable[Rule]) -> list[RankedPattern]:
    """List the patterns of some ranked rules, and below them what holds where no rule does."""
    written = [
        RankedPattern(pattern, text, True if rule.effect is None else rule.effect)
        for rule in rules
        for pattern, (text, _) in rule_patterns(rule, side.rules.dialects["linux"])
    ]
    match aspect:
        case "tolerance":
            return written + [
                RankedPattern(pattern, text, Tolerance(entry.atol, entry.rtol).narrowed)
                for entry in side.defaults.by_name
                for text in entry.filters
                for pattern in filter_patterns(text)
            ]
        case "validator":
            return [*_HALF_EMPTY, *written, _ANY_TENSOR_OF_ANY_TEST]
        case "selection":
            return [*written, EVERYTHING._replace(effect=False)]
        case "skip":
            return written


def _changes(old: Evaluation, new: Evaluation, aspect: Aspect, witnesses: list[Witness]) -> Iterator[Change]:
    words = [(witness.word or "").partition(JOINT)[0] for witness in witnesses]
    scopes = new.scopes if aspect in _BY_SCOPE else [Scope(new.targets[0]._replace(platform="linux"))]
    after = new.on_words(words).with_rules(new.rules, scopes)
    real = BitMap(row for row, witness in enumerate(witnesses) if witness.word and not witness.hypothetical)
    hypothetical = BitMap(row for row, witness in enumerate(witnesses) if witness.hypothetical)
    sides = Alignment(after.with_rules(old.rules), after)
    deeds, examples = Deeds(sides), Examples(new.table.filters)

    def filters(rows: BitMap) -> list[str]:
        return list(dict.fromkeys(text for row in rows for text in witnesses[row].filters))

    def possible(rows: BitMap) -> str | None:
        """Give a name that a test could have. The shortest is the least likely to join two patterns."""
        shortest = sorted((words[row] for row in rows), key=len)
        return next(filter(None, map(examples.as_test_name, shortest)), None)

    parts = (
        part._replace(
            rows=part.rows & rows,
            way=part.way._replace(hypothetical=part.way.hypothetical or rows is hypothetical),
        )
        for part in COMPARERS[aspect](sides)
        for rows in (real, hypothetical)
    )
    for group in grouped(parts):
        first = words[group.rows.min()]
        yield replace(
            group.change(),
            filters=filters(group.rows),
            example=possible(group.rows) if aspect == "selection" else examples.readable(first),
            strands=deeds.strands(group, filters, possible),
        )
