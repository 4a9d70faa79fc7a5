from collections.abc import Iterable, Iterator

from tollint.findings import Finding
from tollint.grouping import group_by
from tollint.harness import TIER_FILE_SUFFIX, Platform
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example, loader_faults
from tollint.rules.ruleset import Ranking, TierRun
from tollint.rules.targets import ANY_ARCH, targets_for
from tollint.wording import listed, phrase


def find(context: Context) -> Iterator[Finding]:
    rules, settings = context.rules, context.settings
    yield from loader_faults(CHECK.name)(context)
    if rules.fatal_faults:
        return
    empty = [
        (ranking, suite, platform)
        for ranking, platform in _in_use(context)
        if (suite := ranking.tier_run) and _runs_nothing(context, ranking, suite)
    ]
    plain = {(suite.tier, platform) for _, suite, platform in empty if suite.arch is None}
    own = (one for one in empty if one[1].arch is None or (one[1].tier, one[2]) not in plain)
    for some in group_by(own, lambda one: (one[1].places[0], one[1].arch, one[1].gtest_filter is None)):
        ranking, suite, _ = some[0]
        names = list(dict.fromkeys(suite.tier for _, suite, _ in some))
        platforms = {platform for _, _, platform in some}
        where = [
            *filter(None, [suite.arch]),
            *(platforms if len(platforms) < len(settings.platforms_in_use) else ()),
        ]
        cause, remedy = _cause(context, ranking, suite, names)
        subject = f"the tier {names[0]} runs" if len(names) == 1 else f"the tiers {listed(names)} run"
        consequence = f"{subject} nothing"
        if where:
            consequence += f" on {'/'.join(where)}"
        message = phrase("{}: {}", consequence, cause)
        about = " ".join([*names, *where])
        patterns = tuple(one.span for rule in ranking.rules if rule.effect for one in rule.filters)
        yield Finding(
            CHECK.name,
            rules.source,
            suite.places[0],
            message,
            remedy,
            about,
            causes=patterns,
            consequence=consequence,
        )


def _in_use(context: Context) -> Iterable[tuple[Ranking, Platform]]:
    """List the plain tiers, and the variants that CI picks for some arch in use."""
    rules, settings = context.rules, context.settings
    scopes = rules.scopes(settings._replace(devices=()))
    if settings.archs or settings.devices:
        devices = [target.device for target in targets_for([], settings)]
        scopes = rules.scopes(settings._replace(devices=[ANY_ARCH, *devices]))
    return dict.fromkeys(
        (ranking, scope.target.platform) for scope in scopes for ranking in rules.rankings("selection", scope)
    )


def _runs_nothing(context: Context, ranking: Ranking, suite: TierRun) -> bool:
    if any(rule.filters[0].text == "*" and not rule.effect for rule in ranking.rules):
        return False
    if suite.gtest_filter is None:
        return True
    if context.known_tests is None:
        return False
    knows_all = all(context.knows_all_tests_of(rule) for rule in ranking.rules if rule.effect)
    return knows_all and not context.evaluation.run_by(ranking)


def _cause(context: Context, ranking: Ranking, suite: TierRun, names: list[str]) -> tuple[str, str]:
    if suite.gtest_filter is None:
        return phrase("no block for this arch lists it in `labels`"), phrase(
            "add {} to `labels`", listed(names)
        )
    if not context.evaluation.offered(ranking):
        return "its patterns match no test", phrase("if its tests were renamed, update `test_patterns`")
    hint = (
        phrase('narrow the excludes, or exclude "*" if nothing should run')
        if suite.arch
        else "narrow the excludes"
    )
    return "every test that its patterns match is excluded or disabled", hint


CHECK = Check(
    "empty-tier",
    "warning",
    "A tier runs no test on some GPU or platform.",
    """
CI stays green when a tier selects no test. The tier's patterns may match nothing, or its excludes may
remove all that they match. If each pattern is already reported, for example as a `dead-filter`, those
findings say that the tier runs nothing.

There is also a less obvious cause. If an arch has a block under `exclude_gpu`, CI runs only the tiers that
the block lists in its `labels` on that arch. In the bad example below, `quick` runs nothing on gfx90a.

A tier without `test_patterns` or `test_yaml` runs nothing, and newer parsers refuse the whole file for it.

To switch a tier off on purpose, exclude `"*"`. tollint does not report that.
""",
    find,
    Example(
        """
        test_categories:
          quick:
            test_patterns: ["Smoke/*"]
            labels: [quick]
        exclude_gpu:
          exclude_gpu_gfx90a:
            test_patterns: ["*Sdpa*"]
            labels: [ex_gpu_gfx90a]
        """,
        mend=("[ex_gpu", "[quick, ex_gpu"),
        path=TIER_FILE_SUFFIX,
    ),
    names="helpful",
    reads=(traits.facts, traits.disabled),
    aspects=("selection",),
)
