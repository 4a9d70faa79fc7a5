"""Compares two versions of a rule file without test names, by making up a name for each way to change."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.aspects import COMPARERS
from tollint.diff.blame import Blame
from tollint.diff.changed_rows import ChangedRows, grouped, joined_change, rows_of
from tollint.diff.edits import sole_effect
from tollint.diff.label_witnesses import label_witnesses
from tollint.diff.model import Change, ComparedFile, Effect, FileDiff, FilterChange
from tollint.diff.witnesses import EVERYTHING, Examples, RankedPattern, Witness, find_witnesses
from tollint.matching.dialects import Dialect, filter_patterns
from tollint.matching.pattern import STAR, Pattern
from tollint.matching.prove import Budget
from tollint.resolve.evaluation import Evaluation
from tollint.rules.format import Aspect
from tollint.rules.model import JOINT, Rule, Tolerance, Validator, rule_patterns
from tollint.rules.ruleset import Scope

_BY_SCOPE = ("skip", "selection")
"""The aspects that depend on the arch or the tier."""
_ANY_TENSOR_OF_ANY_TEST = RankedPattern(Pattern.of([STAR, JOINT, STAR]), "", Validator())
_HALF_EMPTY = [RankedPattern(Pattern(ends), "", Validator()) for ends in ([JOINT, ""], ["", JOINT])]
"""These rank first on both sides, so that no witness lacks the name of its test or of its tensor."""


def diff_by_filter(file: ComparedFile, old: Evaluation, new: Evaluation, *, prove: bool) -> FileDiff:
    """Compare two versions of a rule file on made-up names, and return the effects by filter.

    With `prove`, an empty result means that no name at all changes on Linux. The proofs share one budget,
    which lives in this call and is spent in the file's own order.
    """
    budget = Budget()
    effects: list[Effect] = []
    undecided: list[str] = []
    for aspect in new.rules.format.aspects:
        witnesses = list(dict.fromkeys(_witnesses(old, new, aspect, budget, prove=prove)))
        if witnesses:
            effects += _effects(file, old, new, aspect, witnesses)
        for witness in witnesses:
            if witness.word is None:
                undecided += witness.filters
    if undecided:
        by_filter = FilterChange(list(dict.fromkeys(undecided)))
        effects.append(sole_effect(file, Change("undecided", by_filter=by_filter)))
    return FileDiff(file, effects)


def _witnesses(
    old: Evaluation, new: Evaluation, aspect: Aspect, budget: Budget, *, prove: bool
) -> Iterator[Witness]:
    """Yield names that the two versions treat differently in one aspect."""
    ranking_pairs: dict[tuple[tuple[Rule, ...], tuple[Rule, ...]], None] = {}
    for scope in new.scopes if aspect in _BY_SCOPE else new.scopes[:1]:
        ranking_pairs |= dict.fromkeys(product(_rankings(old, aspect, scope), _rankings(new, aspect, scope)))
    for old_rules, new_rules in ranking_pairs:
        before, after = _ranked_patterns(new, aspect, old_rules), _ranked_patterns(new, aspect, new_rules)
        if aspect != "selection":
            yield from find_witnesses(before, after, budget, thorough=prove)
            if before != after:
                yield from _with_other_names([*before, *after], new.rules.dialects["linux"])
            continue
        # An exclude is written to meet a tier's patterns, so a name that needs both is not hypothetical.
        # Only a search finds such a name, which matters where the sources may lack the tests.
        edited = {ranked.text for ranked in set(before) ^ set(after)}
        thorough = prove or any(map(new.liveness.may_reach_others, edited - {""}))
        for word, texts, _ in find_witnesses(before, after, budget, thorough=thorough):
            yield Witness(word, tuple(text for text in texts if text in edited) or texts)
    if aspect == "selection":
        yield from _across_tiers(old, new, budget, prove=prove)


def _across_tiers(old: Evaluation, new: Evaluation, budget: Budget, *, prove: bool) -> Iterator[Witness]:
    """Yield names that leave or enter a label which several tiers carry."""
    shared_labels: dict[tuple[tuple[tuple[Rule, ...], ...], ...], None] = {}
    for scope in new.scopes:
        olds, news = _rankings(old, "selection", scope), _rankings(new, "selection", scope)
        if len(olds) > 1 or len(news) > 1:
            shared_labels[tuple(olds), tuple(news)] = None
    for versions in shared_labels:
        before, after = ([_ranked_patterns(new, "selection", rules) for rules in runs] for runs in versions)
        texts = {ranked.text for run in [*before, *after] for ranked in run if ranked.text}
        if before != after and (prove or any(map(new.liveness.may_reach_others, texts))):
            yield from label_witnesses(before, after, budget)


def _with_other_names(patterns: Iterable[RankedPattern], dialect: Dialect) -> Iterator[Witness]:
    """Yield each pattern's own word that the program also looks up in another form, which no search knows."""
    for pattern, text, _ in patterns if len(dialect.lookups) > 1 else ():
        if any(lookup(pattern.word) != pattern.word for lookup in dialect.lookups):
            yield Witness(pattern.word, (text,))


def _rankings(side: Evaluation, aspect: Aspect, scope: Scope) -> list[tuple[Rule, ...]]:
    return [ranking.rules for ranking in side.rankings(aspect, scope)] or [()]


def _ranked_patterns(side: Evaluation, aspect: Aspect, rules: Iterable[Rule]) -> list[RankedPattern]:
    """List the patterns of some rules, the strongest first, and then patterns that stand for the defaults."""
    written = []
    for rule in rules:
        effect = True if rule.effect is None else rule.effect
        for pattern, (text, _) in rule_patterns(rule, side.rules.dialects["linux"]):
            written.append(RankedPattern(pattern, text, effect))
    match aspect:
        case "tolerance":
            return [*written, *_named_defaults(side)]
        case "validator":
            return [*_HALF_EMPTY, *written, _ANY_TENSOR_OF_ANY_TEST]
        case "selection":
            return [*written, EVERYTHING]
        case "skip":
            return written


def _named_defaults(side: Evaluation) -> Iterator[RankedPattern]:
    for default in side.defaults.by_name:
        tolerance = Tolerance(default.atol, default.rtol).narrowed
        for text in default.filters:
            for pattern in filter_patterns(text):
                yield RankedPattern(pattern, text, tolerance)


def _effects(
    file: ComparedFile, old: Evaluation, new: Evaluation, aspect: Aspect, witnesses: Sequence[Witness]
) -> Iterator[Effect]:
    """Compare one aspect on made-up names, and yield effects that name the filters in place of tests."""
    words = [(witness.word or "").partition(JOINT)[0] for witness in witnesses]
    scopes = new.scopes if aspect in _BY_SCOPE else [Scope(new.targets[0]._replace(platform="linux"))]
    after = new.on_words(words).with_rules(new.rules, scopes)
    sides = Alignment(after.with_rules(old.rules), after)
    blame, examples = Blame(file, sides), Examples(new.table.filters)

    def filters_of(rows: BitMap) -> list[str]:
        return list(dict.fromkeys(text for row in rows for text in witnesses[row].filters))

    def test_name_among(rows: BitMap) -> str | None:
        """Return a name that a test could have. The shortest is the least likely to join two patterns."""
        for word in sorted((words[row] for row in rows), key=len):
            if name := examples.as_test_name(word):
                return name
        return None

    for group in grouped(_split_by_likelihood(COMPARERS[aspect](sides), witnesses)):
        rows, change = rows_of(group), joined_change(group)
        example = test_name_among(rows) if aspect == "selection" else examples.readable(words[rows.min()])
        by_filter = change.by_filter._replace(filters=filters_of(rows), example=example)
        yield from blame.effects(change._replace(by_filter=by_filter), group, filters_of, test_name_among)


def _split_by_likelihood(parts: Iterable[ChangedRows], witnesses: Sequence[Witness]) -> Iterator[ChangedRows]:
    """Divide changed names into those that one filter suggests and those that need two at once.

    The rows of searches that gave up are dropped.
    """
    likely, hypothetical = BitMap(), BitMap()
    for row, witness in enumerate(witnesses):
        if witness.is_hypothetical:
            hypothetical.add(row)
        elif witness.word:
            likely.add(row)
    for part in parts:
        yield part.among(likely)
        change = part.change._replace(by_filter=FilterChange(is_hypothetical=True))
        yield part.among(hypothetical)._replace(change=change)
