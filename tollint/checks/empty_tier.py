from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tollint.findings import Finding
from tollint.grouping import group_by
from tollint.harness import TIER_FILE_SUFFIX, Platform
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example, loader_faults
from tollint.rules.ruleset import Ranking, TierRun
from tollint.rules.targets import ANY_ARCH, targets_for
from tollint.wording import listed, phrase


class _EmptyRun(NamedTuple):
    """A run of a tier that selects no test on a platform."""

    ranking: Ranking
    tier_run: TierRun
    platform: Platform


def find(context: Context) -> Iterator[Finding]:
    """Report each tier that runs no test, and each that runs none only on some arch."""
    yield from loader_faults(CHECK.name)(context)
    if context.rules.fatal_faults:
        return
    empty = []
    for ranking, platform in _in_use(context):
        if ranking.tier_run and _runs_nothing(context, ranking, ranking.tier_run):
            empty.append(_EmptyRun(ranking, ranking.tier_run, platform))
    plain = {(run.tier_run.tier, run.platform) for run in empty if run.tier_run.arch is None}
    own = [
        run for run in empty if run.tier_run.arch is None or (run.tier_run.tier, run.platform) not in plain
    ]
    for runs in group_by(own, _place_and_cause):
        yield _finding(context, runs)


def _place_and_cause(run: _EmptyRun) -> tuple[object, ...]:
    """Return a key that is equal for the runs that one finding can report."""
    return run.tier_run.places[0], run.tier_run.arch, run.tier_run.gtest_filter is None


def _finding(context: Context, runs: list[_EmptyRun]) -> Finding:
    ranking, tier_run, _ = runs[0]
    names = list(dict.fromkeys(run.tier_run.tier for run in runs))
    platforms = {run.platform for run in runs}
    where = [tier_run.arch] if tier_run.arch else []
    if len(platforms) < len(context.settings.platforms_in_use):
        where += platforms
    tiers_run = f"the tier {names[0]} runs" if len(names) == 1 else f"the tiers {listed(names)} run"
    consequence = f"{tiers_run} nothing"
    if where:
        consequence += f" on {'/'.join(where)}"
    cause, remedy = _cause(context, ranking, tier_run, names)
    patterns = tuple(written.span for rule in ranking.rules if rule.effect for written in rule.filters)
    return Finding(
        CHECK.name,
        context.rules.source,
        tier_run.places[0],
        phrase("{}: {}", consequence, cause),
        remedy,
        subject=" ".join([*names, *where]),
        causes=patterns,
        consequence=consequence,
    )


def _in_use(context: Context) -> Iterable[tuple[Ranking, Platform]]:
    """List the runs of tiers that CI starts: those for any arch, and those for an arch in use."""
    rules, settings = context.rules, context.settings
    scopes = rules.scopes(settings._replace(devices=()))
    if settings.archs or settings.devices:
        in_use = dict.fromkeys((target.device, target.platform) for target in targets_for([], settings))
        devices = dict.fromkeys([ANY_ARCH, *(device for device, _ in in_use)])
        scopes = [
            scope
            for scope in rules.scopes(settings._replace(devices=list(devices)))
            if scope.target.device == ANY_ARCH or (scope.target.device, scope.target.platform) in in_use
        ]
    return dict.fromkeys(
        (ranking, scope.target.platform) for scope in scopes for ranking in rules.rankings("selection", scope)
    )


def _runs_nothing(context: Context, ranking: Ranking, tier_run: TierRun) -> bool:
    """Tell whether a run of a tier surely selects no test, and was not switched off on purpose."""
    if any(rule.filters[0].text == "*" and not rule.effect for rule in ranking.rules):
        return False
    if tier_run.gtest_filter is None:
        return True
    if context.known_tests is None:
        return False
    knows_all = all(context.knows_all_tests_of(rule) for rule in ranking.rules if rule.effect)
    return knows_all and not context.evaluation.run_by(ranking)


def _cause(context: Context, ranking: Ranking, tier_run: TierRun, names: list[str]) -> tuple[str, str]:
    """Return why a run of a tier selects nothing, and the remedy."""
    if tier_run.gtest_filter is None:
        cause = phrase("no block for this arch lists it in `labels`")
        return cause, phrase("add {} to `labels`", listed(names))
    if not context.evaluation.offered(ranking):
        return "its patterns match no test", phrase("if its tests were renamed, update `test_patterns`")
    remedy = "narrow the excludes"
    if tier_run.arch:
        remedy += phrase(', or exclude "*" if nothing should run')
    return "every test that its patterns match is excluded or disabled", remedy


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
