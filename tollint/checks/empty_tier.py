from collections import defaultdict
from collections.abc import Iterator

from tollint.findings import Finding
from tollint.formats.tiers.model import ARCH_LABEL, Cell, TierFile
from tollint.lint.context import Check, Context
from tollint.resolve.selection import matching, selected
from tollint.source import Span
from tollint.wording import listed


def find(context: Context) -> Iterator[Finding]:
    file, source = context.tiers, context.config.source
    if file is None or context.config.fatal_faults:
        return
    for tier in file.dropped:
        message = f"the tier {tier.name} has no `test_patterns`, so it is dropped and runs nothing"
        yield Finding(CHECK.name, source, tier.key, message, "give it patterns, or remove it", tier.name)
    cells = [
        cell for cell in file.cells(context.settings.platforms_in_use) if _is_in_use(context, file, cell)
    ]
    empty = [cell for cell in cells if _runs_nothing(context, cell)]
    plain = {(cell.tier.name, cell.platform) for cell in empty if cell.arch is None}
    by_cause: dict[tuple[Span, str | None, bool], list[Cell]] = defaultdict(list)
    for cell in empty:
        if cell.arch is None or (cell.tier.name, cell.platform) not in plain:
            by_cause[_place(cell), cell.arch, cell.is_left_out].append(cell)
    for (span, arch, _), some in by_cause.items():
        names = list(dict.fromkeys(cell.tier.name for cell in some))
        platforms = {cell.platform for cell in some}
        where = [
            *filter(None, [arch]),
            *(platforms if len(platforms) < len(context.settings.platforms_in_use) else ()),
        ]
        cause, remedy = _cause(context, some[0], names)
        subject = f"the tier {names[0]} runs" if len(names) == 1 else f"the tiers {listed(names)} run"
        message = f"{subject} nothing{' on ' * bool(where)}{'/'.join(where)}: {cause}"
        yield Finding(CHECK.name, source, span, message, remedy, " ".join([*names, *where]))


def _is_in_use(context: Context, file: TierFile, cell: Cell) -> bool:
    if cell.arch is None or not (context.settings.archs or context.settings.devices):
        return True
    return any(file.cell(cell.tier.name, target.device, cell.platform) == cell for target in context.targets)


def _runs_nothing(context: Context, cell: Cell) -> bool:
    if cell.is_left_out:
        return True
    if context.inventory is None or any(text == "*" for block in cell.blocks for text, _ in block.patterns):
        return False
    has_unknown_tests = any(map(context.liveness.may_match_others, cell.globs.selecting))
    return not has_unknown_tests and not selected(context.resolution.catalog, cell)


def _place(cell: Cell) -> Span:
    own = (
        block for block in cell.blocks if any(text == f"{ARCH_LABEL}{cell.arch}" for text, _ in block.labels)
    )
    return next(own, cell.blocks[0]).key if cell.blocks else cell.tier.key


def _cause(context: Context, cell: Cell, names: list[str]) -> tuple[str, str]:
    if cell.is_left_out:
        return "no block for this arch has it among its labels", f"add {listed(names)} to `labels`"
    if not matching(context.resolution.catalog, cell.globs.selecting):
        return "its patterns match no test", "were its tests renamed?"
    hint = 'narrow the excludes, or write "*" if that is meant' if cell.arch else "narrow the excludes"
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

`"*"` in an arch block switches off the tiers that the block names, and draws no finding for those.
""",
    find,
    names="helpful",
    files="tiers",
)
