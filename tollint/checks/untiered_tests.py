from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from pyroaring import BitMap

from tollint.findings import Finding
from tollint.harness import DISABLED_GLOBS, TIER_FILE_SUFFIX
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.matching.dialects import GOOGLETEST
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.name_index import index_of
from tollint.resolve.partition import union
from tollint.rules.ruleset import RuleSet
from tollint.rules.targets import ANY_ARCH
from tollint.settings.model import Settings
from tollint.wording import count, listed, phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    rules = context.rules
    if rules.fatal_faults:
        return
    evaluation = context.evaluation
    if (rows := _untiered(context, evaluation)) and (others := context.other_tiers()):
        evaluation, rows = _run_by_no_other(context, rows, others)
    if names := [evaluation.table.names[row] for row in rows]:
        starts = Counter(map(_start, (name.partition(".")[0] for name in names)))
        patterns = [f"{start}*" for start, _ in starts.most_common()]
        example = next(name for name in names if f"{_start(name.partition('.')[0])}*" == patterns[0])
        yield Finding(
            CHECK.name,
            context.rules.source,
            rules.headline,
            f"no tier's patterns match {count(len(names), 'test')}, such as {example}",
            phrase(
                "add {} to a tier's `test_patterns`, or to its `exclude` if CI should not run them",
                listed(map(quoted, patterns[:3]), last="or"),
            ),
            suggestions=tuple(patterns[:3]),
            extent=dict.fromkeys(patterns, 0),  # one more test of an old kind is no new mistake
        )


def _run_by_no_other(
    context: Context, untiered: BitMap, others: Sequence[tuple[RuleSet, KnownTests]]
) -> tuple[Evaluation, BitMap]:
    """Return those of some tests that no other tier file runs, and the evaluation that has their rows.

    All files are matched with the same filters, so that they give a family the same sample names.
    """
    own, files = context.evaluation, [file for file, _ in others]
    if own.table.families:
        own = Evaluation.of(context.rules, context.settings, context.known_tests, files)
        untiered = _untiered(context, own)
    for file, tests in others:
        index_of(tests).expect(file.filter_texts, file.dialects.values())
    for tests, some in groupby(others, key=lambda other: other[1]):
        if tests.families:
            shared = Evaluation.of(context.rules, context.settings, tests, files)
            names, run = shared.table.names, union(shared.with_rules(file).run_anywhere for file, _ in some)
        else:
            names, run = tests.names, union(_run_alone(tests, file) for file, _ in some)
        if tests is not context.known_tests:
            known = {names[row] for row in run}
            run = BitMap(row for row in untiered if own.table.names[row] in known)
        untiered = untiered - run
    return own, untiered


@memoized
def _run_alone(tests: KnownTests, file: RuleSet) -> BitMap:
    """Return the tests that any tier of a file runs."""
    return Evaluation.of(file, Settings(), tests).run_anywhere


def _untiered(context: Context, evaluation: Evaluation) -> BitMap:
    """Return the tests that the file neither puts into a tier nor excludes by name on every platform."""
    table = evaluation.table
    excluded = table.rows
    for platform in context.settings.platforms_in_use:
        plain = evaluation.tier_rankings(Settings(platforms=[platform], devices=[ANY_ARCH]))
        excludes = {rule for ranking in plain for rule in ranking.rules if not rule.effect}
        by_name = (rule for rule in excludes if rule.filters[0].text.strip("*."))
        excluded = excluded & union(evaluation.matches(rule, GOOGLETEST) for rule in by_name)
    disabled = (table.matching(text, GOOGLETEST) for text in DISABLED_GLOBS)
    rankings = evaluation.tier_rankings(Settings())
    by_parameter = table.may_be_matched(evaluation.liveness.unseen_selectors(rankings))
    offered = [by_parameter, *map(evaluation.offered, rankings)]
    return table.rows - union([excluded, *disabled, *offered])


@cache
def _start(suite: str) -> str:
    """Return a suite's name up to the `/` or `_` that ends its prefix, or else all of it and its dot."""
    mark = next((mark for mark in "/_" if mark in suite), ".")
    return suite.partition(mark)[0] + mark


CHECK = Check(
    "untiered-tests",
    "warning",
    "Some tests are in no tier, so CI never runs them.",
    """
A tier is a set of tests that CI runs together, such as `quick`. Tests fall out of all tiers when they get a
new kind of name. For example, `Smoke/*` matches no bundle, because those are called `quick_...`.

tollint does not count `DISABLED_` tests, tests that a tier matches and then excludes, tests that the file
excludes by name on every platform, or tests that another engine's tiers run.
""",
    find,
    Example(
        """
        test_categories:
          quick:
            test_patterns: ["Smoke/*"]
            labels: [quick]
        """,
        mend=('"Smoke/*"', '"Smoke/*", "quick_*"'),
        tests=["Smoke/Conv.Run/0", "quick_Conv.small"],
        path=TIER_FILE_SUFFIX,
    ),
    names="needed",
    reads=(traits.suite, traits.facts, traits.disabled),
    aspects=("selection",),
)
