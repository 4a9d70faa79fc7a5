from collections.abc import Iterator, Mapping

from tollint.findings import Finding
from tollint.harness import float32
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.lint.wins import won_dtypes
from tollint.rules.model import Override
from tollint.wording import listed, number, phrase


def find(context: Context) -> Iterator[Finding]:
    ceilings = context.settings.ceiling

    def is_suspect(rule: Override) -> bool:
        return any(_excesses(rule, ceiling) for ceiling in ceilings.values())

    for rule, by_dtype in won_dtypes(context, is_suspect).items():
        applying = {dtype if dtype in ceilings else "any" for dtype in by_dtype or [None]}
        excesses = [
            f"{excess} for {dtype if dtype != 'any' else 'any dtype'}"
            for dtype, ceiling in ceilings.items()
            if dtype in applying
            for excess in _excesses(rule, ceiling)
        ]
        if excesses:
            remedy = phrase("lower the tolerance, narrow the filters, or raise `ceiling` in the settings")
            yield context.about_entry(CHECK, rule, listed(excesses), remedy, extent=rule.effect._asdict())


def _excesses(rule: Override, ceiling: Mapping[str, float]) -> list[str]:
    """Describe each of an override's values that is above a ceiling."""
    return [
        f"{key} {number(value)} exceeds the ceiling of {number(ceiling[key])}"
        for key, value in rule.tolerance._asdict().items()
        if key in ceiling and float32(value) > float32(ceiling[key])
    ]


CHECK = Check(
    "over-ceiling",
    "error",
    "A tolerance is larger than the `ceiling` in your settings allows.",
    """
You can set the largest atol and rtol for each data type, and an override must stay within the ceiling of
every type that it applies to. The ceiling `any` is for types that are unknown or have no ceiling of their
own.

tollint takes a test's type from its graph, or else from a word such as `fp32` in its name. Without test
names, it looks for such a word in the filter.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["*_fp32_*"]
        atol = 0.2
        rtol = 0.01
        """,
        mend=("0.2", "0.05"),
        beside={"tollint.toml": "ceiling = { float = { atol = 0.05, rtol = 0.01 }, any = { rtol = 0.5 } }"},
    ),
    names="helpful",
    reads=(traits.facts, traits.dtype),
    aspects=("tolerance",),
)
