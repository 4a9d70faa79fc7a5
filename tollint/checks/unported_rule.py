from collections.abc import Iterator
from dataclasses import replace

from pyroaring import BitMap

from tollint.findings import Finding, Fix
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.lint.successors import filters_for
from tollint.resolve.name_index import ported
from tollint.resolve.partition import union
from tollint.rules.model import Rule, Skip, Written
from tollint.source import Edit, Span
from tollint.syntax.edits import toml_strings
from tollint.wording import count, listed, phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    table = context.evaluation.table
    for rule, written, heirs, rows in _left_behind(context):
        names = table.named(rows)
        example = table.example(rows)
        start = phrase(
            "{} matches the old name of {}", quoted(written.text), count(len(heirs), "ported test")
        )
        if rows != heirs:
            message = phrase(
                "{}, and {} of them now {} no {}",
                start,
                f"{len(rows):,}",
                "has" if len(rows) == 1 else "have",
                rule.noun,
            )
            message += f", such as {example}"
            remedy = f"that is fine if only the others still need the {rule.noun}"
            yield context.about_filter(
                CHECK, written, message, remedy, is_note=True, extent=dict.fromkeys(names, 0)
            )
            continue
        new_names = "its new name," if len(rows) == 1 else "their new names, such as"
        offer = filters_for(names, table)
        end = Span(written.span.end, written.span.end)
        added = listed(map(quoted, offer), most=3)
        yield context.about_filter(
            CHECK,
            written,
            phrase("{}, but no {} matches {} {}", start, rule.noun, new_names, example),
            phrase(
                "add {}, which {} {}",
                added,
                "matches" if len(offer) == 1 else "match",
                count(len(rows), "test"),
            ),
            suggestions=tuple(offer),
            extent=dict.fromkeys(names, 0),
            fix=Fix(phrase("add {}", added), (Edit(end, f", {toml_strings(offer)}"),)),
        )


def _left_behind(context: Context) -> Iterator[tuple[Rule, Written, BitMap, BitMap]]:
    """Yield each filter that matched C++ tests which have since become bundles with other names.

    Each comes with its rule, those bundles, and the ones among them that no rule of its kind covers.
    """
    if not context.known_tests or not context.known_tests.former_names or not context.rules.ranked:
        return
    now = context.evaluation
    dialect = now.dialects[0]
    before = replace(now, table=now.liveness.former)
    successors = ported(context.known_tests)[1]
    if not any(before.table.matching(text, dialect) for text in context.rules.filter_texts):
        return
    for ranked in context.rules.ranked:
        covered = union(now.matches(rule, dialect) for rule in ranked)
        is_all_covered = len(covered) == len(now.rows) and not any(isinstance(rule, Skip) for rule in ranked)
        if is_all_covered:
            continue
        for rule in ranked:
            won = before.won_by(rule)
            if not won:
                continue
            if isinstance(rule, Skip):
                targets = [target for target in now.targets if rule.applies(target.device, target.platform)]
                covered = union(now.skips(target).taken for target in targets)
            for written in rule.filters:
                former = won & before.table.matching(written.text, dialect)
                won -= former
                heirs = BitMap(map(successors.__getitem__, former))
                if rows := heirs - covered:
                    yield rule, written, heirs, rows


CHECK = Check(
    "unported-rule",
    "warning",
    "A test was ported to a bundle, and its rule still matches only the old name.",
    """
A bundle is a test that JSON files describe. When a C++ test is ported to a bundle, it gets a new name, and
the bundle records the old one. If a rule matches the old name and no rule of the same kind matches the new
one, the test has silently lost its override or skip. For a skip, only other skips on the same GPUs and
platforms count.

tollint suggests filters that match the ported tests and no others, and `--fix --unsafe-fixes` adds them.

If some of a filter's ported tests do have such a rule, the rest may have been left out on purpose. The
finding is then only a note, and has no fix.
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["Smoke/Conv.Run/*"]
        reason = "The kernel hangs"
        """,
        mend=('"Smoke/Conv.Run/*"', '"quick_Conv.small"'),
        beside={
            "tollint.toml": 'bundles = ["bundles"]',
            "bundles/quick/Conv/graph.template.json": """
            {"nodes": [{"type": "ConvolutionFwdAttributes", "outputs": {"y_tensor_uid": 1}}],
             "tensors": [{"uid": 1, "data_type": "half"}]}
            """,
            "bundles/quick/Conv/sweep.json": """
            {"cases": [{
              "id": "small",
              "values": {},
              "metadata": {"format_version": 1, "notes": "Captured from C++ graph test Smoke/Conv.Run/0"}
            }]}
            """,
        },
    ),
    names="needed",
    reads=(traits.facts,),
    aspects=("tolerance", "validator"),
)
