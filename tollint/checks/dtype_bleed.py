import re
from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.matching.dialects import FNMATCH
from tollint.resolve.partition import union
from tollint.rules.model import Rule, Written
from tollint.wording import count, phrase, quoted

_OPEN_TOKEN = re.compile(r"(?<=\*)(fp?16|FP?16)")


def find(context: Context) -> Iterator[Finding]:
    if FNMATCH not in context.evaluation.dialects:
        return
    for rule in context.rules.rules:
        for written in rule.filters:
            token = _OPEN_TOKEN.search(written.text)
            finding = _bleed(context, rule, written, token) if token else None
            if finding:
                yield finding


def _bleed(context: Context, rule: Rule, written: Written, token: re.Match[str]) -> Finding | None:
    """Report a filter whose `fp16` wins both half and bfloat16 tests. Return None if it does not."""
    table, text = context.evaluation.table, written.text
    won = context.evaluation.wins(FNMATCH)[rule] & table.matching(text, FNMATCH)
    meant = union(table.matching(other.text, FNMATCH) for other in rule.filters if other.text != text)
    before, after = text[: token.start()], text[token.start() :]
    bled = table.select(won, f"*b{token[0]}*")
    bled |= table.select(won - bled, f"*B{token[0]}*")
    if not bled - meant:
        return None
    # A name that has the token on its own as well may be matched there.
    on_its_own = re.compile(f"{token[0]}(?<![bB]{token[0]})").search
    bled -= table.select([row for row in bled if on_its_own(table.texts[row])], f"{before}[!bB]{after}")
    halves = won - bled
    bled -= meant
    if not bled or not halves:
        return None
    longer = ("b" if token[0].islower() else "B") + token[0]
    message = phrase("`{}` in {} also matches inside `{}`, ", token[0], quoted(text), longer) + (
        f"so this {rule.noun} applies to {count(len(bled), 'bfloat16 test')}, "
        f"such as {table.example(bled)}, as well as to {count(len(halves), 'fp16 test')}"
    )
    rest = text[token.end() :]
    for repaired in (
        f"{before}_{token[0]}_{rest}",
        f"{before}_{after}",
        f"{before}.{after}",
        f"{before}/{after}",
    ):
        if table.select(halves, repaired) == halves:
            remedy = phrase("write {}, or add a filter for bfloat16 if both are meant", quoted(repaired))
            return context.about_filter(CHECK, written, message, remedy, suggestions=(repaired,))
    return context.about_filter(
        CHECK,
        written,
        message,
        phrase("put the character before `{}` into the filter, or add an entry for bfloat16", token[0]),
    )


CHECK = Check(
    "dtype-bleed",
    "warning",
    "A filter that was written for `fp16` tests also matches `bfp16` tests.",
    """
The text `fp16` is part of `bfp16`, so the rule applies to both types, although bfloat16 is eight times
coarser than half. Put the character that comes before `fp16` into the filter.

tollint reports nothing if a later entry wins the bfloat16 tests, or if another filter of the same entry
matches them.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["Gemm.*fp16*"]
        atol = 0.01
        rtol = 0.01
        """,
        mend=("*fp16*", "*_fp16_*"),
        tests=["Gemm.a_fp16_nn", "Gemm.a_bfp16_nn"],
    ),
    names="needed",
    reads=(traits.facts, traits.dtype),
    aspects=("tolerance", "validator"),
)
