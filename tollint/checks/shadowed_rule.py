from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tollint.findings import Finding
from tollint.harness import Platform
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example, on_lines, pointing_at
from tollint.matching.dialects import Dialect, parse
from tollint.matching.pattern import Pattern
from tollint.matching.prove import Budget, UndecidedError, find_name, suspects
from tollint.memo import memoized
from tollint.resolve.partition import union
from tollint.rules.model import Rule, Skip, rule_patterns
from tollint.rules.ruleset import RuleSet
from tollint.rules.targets import ANY_ARCH
from tollint.wording import count, listed, phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    """Report each rule that never wins a test.

    The proofs share one budget, which lives in this call and is spent in the file's own order.
    """
    misread = _misread(context.rules)
    budget = Budget()
    refused = {fault.span for fault in context.rules.faults if fault.check == "invalid-config"}
    for ranked in context.rules.ranked:
        prover = _Prover(ranked, context.rules.dialects, budget)
        for rule in (rule for rule in ranked[1:] if rule.header not in refused):
            try:
                winners = prover.winners_over(rule, context.platforms_for(rule))
            except UndecidedError:
                winners = set()
                yield context.undecided(CHECK, rule.header, rule.noun)
            if misread.intersection(winners):
                continue
            if winners:
                yield _finding(context, rule, winners, "every name that it could match", proved=True)
            elif (
                context.known_tests
                and (winners := _winners_today(context, rule))
                and misread.isdisjoint(winners)
            ):
                dialects = context.dialects_on(context.platforms_for(rule))
                tests = len(union(context.evaluation.matches(rule, dialect) for dialect in dialects))
                taken = "its only test" if tests == 1 else f"all {count(tests, 'test')} that it matches"
                yield _finding(context, rule, winners, taken, proved=False)


def _misread(config: RuleSet) -> set[Rule]:
    """Return the rules that apply too widely because the harness ignores one of their keys.

    That has a finding of its own, so the rules that they shadow get none.
    """
    faults = [fault.span for fault in config.faults if fault.check == "ignored-setting"]
    starts = {block.start for block in config.blocks if any(map(block.holds, faults))}
    return {rule for rule in config.rules if rule.header.start in starts}


def _finding(context: Context, rule: Rule, winners: set[Rule], taken: str, *, proved: bool) -> Finding:
    """Report a rule that never wins. `taken` names what the winners take from it."""
    verb = "takes" if len(winners) == 1 else "take"
    basis = "proved" if proved else "true of today's tests"
    message = f"this {rule.noun} never wins: {on_lines(winners)} {verb} {taken}"
    if not rule.is_movable:
        return _in_any_order(context, rule, winners, f"{verb} {taken} ({basis})", proved=proved)
    lines = [winner.line for winner in winners]
    if isinstance(rule, Skip):
        differs = any(str(winner) != str(rule) for winner in winners)
        move = f"move it above line {min(lines)}"
        if any(winner.effect != rule.effect for winner in winners):
            message += ", with another outcome"
        else:
            message += ", with another reason" if differs else ", with the same reason"
    else:
        differs = any(winner.effect != rule.effect for winner in winners)
        move = f"move it below line {max(lines)}"
        message += ", with different values" if differs else ", with the same values"
    # Moving it past a rule with the same filters would only shadow that one instead.
    has_same_filters = any(
        {text for text, _ in winner.filters} <= {text for text, _ in rule.filters} for winner in winners
    )
    if differs and not has_same_filters:
        remedy = f"{move}, or remove it"
    else:
        remedy = "remove it, or add an ignore comment if you want to keep it"
    return context.about_entry(
        CHECK,
        rule,
        f"{message} ({basis})",
        remedy,
        related=pointing_at(
            winners, lambda winner: f"this wins, with {'its reason' if isinstance(winner, Skip) else winner}"
        ),
        proved=proved,
    )


def _in_any_order(context: Context, rule: Rule, winners: set[Rule], what: str, *, proved: bool) -> Finding:
    """Report a shadowed rule in a format where the order of the rules means nothing.

    The rules are named by their filters, since they may share a line. A mere repeat is only a note.
    """
    named = listed(
        sorted(phrase("the {} {}", winner.noun, quoted(winner.filters[0].text)) for winner in winners), most=3
    )
    return context.about_entry(
        CHECK,
        rule,
        phrase("the {} {} never wins: {} {}", rule.noun, quoted(rule.filters[0].text), named, what),
        rule.how_to_remove,
        related=pointing_at(winners, lambda _: "this wins"),
        proved=proved,
        is_note=all(winner.effect == rule.effect for winner in winners),
    )


def _winners_today(context: Context, rule: Rule) -> set[Rule]:
    """Return the rules that take all of a rule's known tests. Return none if it may still win some."""
    evaluation = context.evaluation
    if evaluation.won_by(rule) or not context.knows_all_tests_of(rule):
        return set()
    winners: set[Rule] = set()
    for ranking in evaluation.contests:
        if (rows := evaluation.matches(rule, ranking.dialect)) and rule in ranking.rules:
            winners.update(winner for winner, _ in evaluation.winners(ranking).split(rows) if winner)
    # One made-up name stands for many parameters, or many tensors. Only stars are sure to take them all.
    sampled = [written for winner in winners for written in getattr(winner, "tensors", ())]
    if evaluation.matches(rule, evaluation.dialects[0]) & evaluation.table.sample_rows:
        sampled += [written for winner in winners for written in winner.filters]
    return winners if all(p.is_plain for written in sampled for p in parse(written.text).patterns) else set()


class _Prover:
    """Proves that a rule can never win, among the rules of one kind in the order of their rank."""

    def __init__(self, ranked: Sequence[Rule], dialects: Mapping[Platform, Dialect], budget: Budget) -> None:
        self.ranked = ranked
        self.dialects = dialects
        self.rank = {rule: rank for rank, rule in enumerate(ranked)}
        self.budget = budget

    @memoized
    def patterns(self, rule: Rule, platform: Platform) -> list[Pattern]:
        return [pattern for pattern, _ in rule_patterns(rule, self.dialects[platform])]

    @memoized
    def index(self, platform: Platform) -> tuple[dict[Pattern, list[Rule]], dict[Pattern, list[Pattern]]]:
        """Return the rules that hold each pattern, and the patterns that may cover each."""
        owners: dict[Pattern, list[Rule]] = defaultdict(list)
        for rule in self.ranked:
            for pattern in self.patterns(rule, platform):
                owners[pattern].append(rule)
        return owners, suspects(owners)

    def winners_over(self, rule: Rule, platforms: Sequence[Platform]) -> set[Rule]:
        """Return rules that together beat `rule` for every name on every device, or else none."""
        devices = rule.devices if isinstance(rule, Skip) else [ANY_ARCH]
        winners: set[Rule] = set()
        for platform in platforms:
            for device in devices:
                for pattern in self.patterns(rule, platform):
                    blockers = self._blockers(rule, pattern, device, platform)
                    if not blockers:
                        return set()
                    winners |= blockers
        return winners

    def _blockers(self, rule: Rule, pattern: Pattern, device: str, platform: Platform) -> set[Rule]:
        """Return stronger rules that together match all that one pattern does, or else none."""
        owners, suspected = self.index(platform)

        def rivals(patterns: Sequence[Pattern]) -> dict[Pattern, Rule]:
            """List the patterns of the rules that have precedence, the strongest rule first."""
            firsts = {
                p: next(
                    (o for o in owners[p] if not isinstance(o, Skip) or o.applies(device, platform)), rule
                )
                for p in patterns
            }
            ahead = [(p, owner) for p, owner in firsts.items() if self.rank[owner] < self.rank[rule]]
            return dict(sorted(ahead, key=lambda pair: self.rank[pair[1]]))

        found = rivals(suspected[pattern])
        if not found:
            return set()
        outcome = find_name([pattern], list(found), self.budget)
        if outcome.name is not None:
            self.budget.start_search()
            self.budget.spend(len(owners))
            found = rivals(list(owners))
            outcome = find_name([pattern], list(found), self.budget)
        return {found[blocker] for blocker in outcome.blockers}


CHECK = Check(
    "shadowed-rule",
    "warning",
    "An entry never applies, because other entries win all of its tests.",
    """
When several overrides match a test, the last one wins. When several skips do, the first one wins. So a
broad override belongs above the narrow ones. In an expectations file the first line wins, and it covers a
later line if that has all of its tags. In a GoogleTest filter an exclude wins, wherever it stands,
and a pattern that only repeats another gets a note.

A finding that says *proved* holds for every possible test name, on every arch and platform that you use.
One that says *true of today's tests* may stop holding when someone adds a test.

If one entry is meant to replace another, such as a generated one, put an ignore comment on either of them.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["Conv.big_*"]
        atol = 0.05
        rtol = 0.01

        [[tolerance_overrides]]
        filters = ["Conv.*"]
        atol = 0.01
        rtol = 0.01
        """,
        mend=('"Conv.*"', '"Conv.small_*"'),
    ),
    names="helpful",
    reads=(traits.facts,),
    aspects=("tolerance", "validator", "skip"),
)
