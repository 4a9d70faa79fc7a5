from collections.abc import Iterator
from itertools import product

from tollint.findings import Finding
from tollint.harness import RUNNER_ARCHS, TIER_FILE_SUFFIX, Platform, runner_labels
from tollint.lint.context import Check, Context, Example
from tollint.rules.ruleset import RuleSet
from tollint.rules.targets import is_label_in_use
from tollint.settings.model import Settings
from tollint.source import Span
from tollint.wording import listed


def find(context: Context) -> Iterator[Finding]:
    rules = context.rules
    own = _arch_labels(rules, context.settings)
    pickable = {label for arch in RUNNER_ARCHS for label in runner_labels(arch)}
    for label, span in {label: span for (label, _), span in own.items() if label not in pickable}.items():
        families = [arch for arch in RUNNER_ARCHS if arch.endswith("X") and label.startswith(arch[:-1])]
        yield Finding(
            CHECK.name,
            rules.source,
            span,
            f"TheRock's runner never picks the label ex_gpu_{label}, so this block does not apply there",
            f"the runner asks for the GPU's family, so write {families[0]}"
            if families
            else "name a family such as gfx94X or gfx110X",
            label,
            suggestions=tuple(families),
        )

    theirs = {key: other for other in context.siblings() for key in _arch_labels(other, context.settings)}
    lacking: dict[str, RuleSet] = {}
    for arch, platform in product(RUNNER_ARCHS, context.settings.platforms_in_use):
        tried = ((label, platform) for label in runner_labels(arch))
        picked = next((key for key in tried if key in own or key in theirs), None)
        if picked and picked not in own and is_label_in_use(arch, platform, context.settings):
            lacking.setdefault(picked[0], theirs[picked])
    if lacking and rules.entries:
        labels = listed(f"ex_gpu_{label}" for label in lacking)
        other = next(iter(lacking.values()))
        yield Finding(
            CHECK.name,
            rules.source,
            rules.headline,
            f"TheRock's runner asks for {labels} because {other.source.path} has that label, "
            "and then finds no test in this file",
            "give this file an arch block with the same label",
            "siblings",
            extent=dict.fromkeys(lacking, 0),
        )


def _arch_labels(rules: RuleSet, settings: Settings) -> dict[tuple[str, Platform], Span]:
    """Return where a tier file sets up each of its arch labels, on each platform."""
    return {
        (ranking.tier_run.arch, scope.target.platform): ranking.tier_run.places[0]
        for scope in rules.scopes(settings._replace(devices=()))
        for ranking in rules.rankings("selection", scope)
        if ranking.tier_run and ranking.tier_run.arch
    }


CHECK = Check(
    "runner-mismatch",
    "note",
    "TheRock's test runner never asks for an arch label, or asks for one that this file lacks.",
    """
TheRock is ROCm's build system. Its test runner knows most GPUs only by their family, such as gfx94X. It
uses an exact name only for gfx900, gfx906, gfx908, gfx90a, gfx90c, gfx950 and gfx1150 to gfx1153. It looks
for a label with that name, and then for broader ones such as gfx11X. So it never picks `ex_gpu_gfx942` or
`ex_gpu_gfx9X`.

The runner also collects the arch labels of all the tier files in a provider's folder. Once one file has a
label, a file without that label runs nothing on that arch.

Your CI may work differently, so this is only a note.
""",
    find,
    Example(
        """
        test_categories:
          quick:
            test_patterns: ["Smoke/*"]
            labels: [quick]
        exclude_gpu:
          exclude_gpu_gfx942:
            test_patterns: ["*Sdpa*"]
            labels: [quick, ex_gpu_gfx942]
        """,
        mend=("gfx942", "gfx94X"),
        path=TIER_FILE_SUFFIX,
    ),
    aspects=("selection",),
)
