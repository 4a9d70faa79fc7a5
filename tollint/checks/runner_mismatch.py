from collections.abc import Iterator
from itertools import product

from tollint.findings import Finding
from tollint.harness import RUNNER_ARCHS, Platform, runner_labels
from tollint.lint.context import Check, Context
from tollint.rules.ruleset import RuleSet
from tollint.settings.model import Settings
from tollint.source import Span
from tollint.wording import listed


def find(context: Context) -> Iterator[Finding]:
    rules, own = context.rules, _arch_labels(context.rules, context.settings)
    pickable = {label for arch in RUNNER_ARCHS for label in runner_labels(arch)}
    for label, span in {label: span for (label, _), span in own.items() if label not in pickable}.items():
        families = [arch for arch in RUNNER_ARCHS if arch.endswith("X") and label.startswith(arch[:-1])]
        yield Finding(
            CHECK.name,
            rules.source,
            span,
            f"TheRock's runner never picks the label ex_gpu_{label}, so this block does not apply there",
            f"it asks for the family: write {families[0]}"
            if families
            else "name a family such as gfx94X or gfx110X",
            label,
            suggestions=tuple(families),
        )

    theirs = {key: other for other in context.siblings() for key in _arch_labels(other, context.settings)}
    lacking: dict[str, RuleSet] = {}
    for arch, platform in product(RUNNER_ARCHS, context.settings.platforms_in_use):
        tried = ((label, platform) for label in runner_labels(arch))
        if (
            picked := next((key for key in tried if key in own or key in theirs), None)
        ) and picked not in own:
            lacking.setdefault(picked[0], theirs[picked])
    if lacking and rules.entries:
        labels, other = listed(f"ex_gpu_{label}" for label in lacking), next(iter(lacking.values()))
        yield Finding(
            CHECK.name,
            rules.source,
            rules.headline,
            f"TheRock's runner asks for {labels} because {other.source.path} has that, "
            "and then finds no test in this file",
            "give this file an arch block with the same label",
            "siblings",
            extent=dict.fromkeys(lacking, 0),
        )


def _arch_labels(rules: RuleSet, settings: Settings) -> dict[tuple[str, Platform], Span]:
    return {
        (ranking.suite.arch, scope.target.platform): ranking.suite.places[0]
        for scope in rules.scopes(settings._replace(devices=()))
        for ranking in rules.rankings("selection", scope)
        if ranking.suite and ranking.suite.arch
    }


CHECK = Check(
    "runner-mismatch",
    "note",
    "TheRock's runner would never pick an arch label, or would pick one that this file lacks.",
    """
The runner passes a family such as gfx94X as the arch, and an exact name only for gfx900, gfx906, gfx908,
gfx90a, gfx90c, gfx950 and gfx1150 to gfx1153. It tries that label, and then broader ones such as gfx11X. So
it never picks `ex_gpu_gfx942` or `ex_gpu_gfx9X`.

It also gathers arch labels from all the tier files of a provider. Once one file has a label, a file beside it
without that label runs nothing on the arch. Other CI may differ, so this is a note.
""",
    find,
    aspects=("selection",),
)
