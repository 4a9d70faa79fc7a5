from collections.abc import Iterable, Iterator

from tollint.findings import Finding
from tollint.harness import Platform
from tollint.lint.context import Check, Context, loader_faults
from tollint.rules.ruleset import Ranking, Suite
from tollint.rules.targets import ANY_ARCH, alike, targets_for
from tollint.wording import listed


def find(context: Context) -> Iterator[Finding]:
    rules, settings = context.rules, context.settings
    yield from loader_faults(CHECK.name)(context)
    if rules.fatal_faults:
        return
    empty = [
        (ranking, suite, platform)
        for ranking, platform in _in_use(context)
        if (suite := ranking.suite) and _runs_nothing(context, ranking, suite)
    ]
    plain = {(suite.tier, platform) for _, suite, platform in empty if suite.arch is None}
    own = (one for one in empty if one[1].arch is None or (one[1].tier, one[2]) not in plain)
    for some in alike(own, lambda one: (one[1].places[0], one[1].arch, one[1].gtest_filter is None)):
        ranking, suite, _ = some[0]
        names = list(dict.fromkeys(suite.tier for _, suite, _ in some))
        platforms = {platform for _, _, platform in some}
        where = [
            *filter(None, [suite.arch]),
            *(platforms if len(platforms) < len(settings.platforms_in_use) else ()),
        ]
        cause, remedy = _cause(context, ranking, suite, names)
        subject = f"the tier {names[0]} runs" if len(names) == 1 else f"the tiers {listed(names)} run"
        message = f"{subject} nothing{' on ' if where else ''}{'/'.join(where)}: {cause}"
        yield Finding(CHECK.name, rules.source, suite.places[0], message, remedy, " ".join([*names, *where]))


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


def _runs_nothing(context: Context, ranking: Ranking, suite: Suite) -> bool:
    if suite.gtest_filter is None:
        return True
    is_switched_off = any(rule.filters[0].text == "*" and not rule.effect for rule in ranking.rules)
    if context.inventory is None or is_switched_off:
        return False
    knows_all = all(context.knows_all_tests_of(rule) for rule in ranking.rules if rule.effect)
    return knows_all and not context.evaluation.run_by(ranking)


def _cause(context: Context, ranking: Ranking, suite: Suite, names: list[str]) -> tuple[str, str]:
    if suite.gtest_filter is None:
        return "no block for this arch has it among its labels", f"add {listed(names)} to `labels`"
    if not context.evaluation.offered(ranking):
        return "its patterns match no test", "were its tests renamed?"
    hint = 'narrow the excludes, or write "*" if that is meant' if suite.arch else "narrow the excludes"
    return "every test that its patterns match is excluded or disabled", hint


CHECK = Check(
    "empty-tier",
    "warning",
    "A tier runs nothing on some target.",
    """
CI stays green for a tier that selects no test. Besides patterns that match nothing, there is a quieter
way to get there: CI asks for a tier's label together with the arch's, so a tier that is missing from an
arch block's `labels` does not run on that arch at all.

```yaml
exclude_gpu:
  exclude_gpu_gfx90a:
    test_patterns: ["*Sdpa*"]
    labels: [full, ex_gpu_gfx90a]  # quick now runs nothing on gfx90a
```

An exclude of `"*"` switches a tier off on purpose, and draws no finding.
""",
    find,
    names="helpful",
    aspects=("selection",),
)
