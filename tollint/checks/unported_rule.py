import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from pyroaring import BitMap

from tollint.findings import Finding, Fix
from tollint.lint.context import Check, Context
from tollint.matching.dialects import parse
from tollint.resolve.partition import union
from tollint.rules.model import Rule, Skip, Written
from tollint.source import Edit, Span
from tollint.syntax.edits import toml_strings
from tollint.wording import count, listed, quoted

_FEW = 3
"""So many successors are offered by name, rather than by a glob that takes other tests too."""


def find(context: Context) -> Iterator[Finding]:
    left_behind = list(_left_behind(context))
    catalog = context.evaluation.catalog
    options = [_options(catalog.named(rows)) for _, _, rows in left_behind]
    texts = list({text: None for some in options for option in some for text in option})
    matched = dict(zip(texts, catalog.match([parse(text) for text in texts]), strict=True))
    for (rule, written, rows), some in zip(left_behind, options, strict=True):
        reach, offer = min(
            ((len(union(map(matched.__getitem__, o))), o) for o in some), key=lambda pair: pair[0]
        )
        end = Span(written.span.end, written.span.end)
        added = listed(map(quoted, offer), most=3)
        yield context.about_filter(
            CHECK,
            written,
            f"{quoted(written.text)} covers the former name of {count(len(rows), 'ported test')}, "
            f"but no {rule.noun} covers {'its successor' if len(rows) == 1 else 'the successors, such as'} "
            f"{catalog.example(rows)}",
            f"add {added}, which match{'es' * (len(offer) == 1)} {count(reach, 'test')}",
            suggestions=tuple(offer),
            extent=dict.fromkeys(catalog.named(rows), 0),
            fix=Fix(f"add {added}", (Edit(end, f", {toml_strings(offer)}"),)),
        )


def _left_behind(context: Context) -> Iterator[tuple[Rule, Written, BitMap]]:
    """Each filter that won for former names, with those of their successors that no rule like it covers."""
    if not context.inventory or not context.inventory.former_names:
        return
    now, dialect = context.evaluation, context.evaluation.dialects[0]
    before = replace(now, catalog=now.liveness.former)
    row_of = {name: row for row, name in enumerate(now.catalog.names)}
    successors = [row_of[name] for name in context.inventory.former_names]
    for ranked in context.rules.ranked:
        covered = union(now.matches(rule, dialect) for rule in ranked)
        for rule in ranked:
            if not (won := before.won_by(rule)):
                continue
            if isinstance(rule, Skip):
                targets = [target for target in now.targets if rule.applies(target.device, target.platform)]
                covered = union(now.skips(target).taken for target in targets)
            for written in rule.filters:
                former = won & before.catalog.matching(written.text, dialect)
                won -= former
                if rows := BitMap(successors[row] for row in former) - covered:
                    yield rule, written, rows


def _options(names: list[str]) -> list[list[str]]:
    """Lists of filters that each cover all the names, from the simplest to the tightest."""
    suites: dict[str, list[str]] = defaultdict(list)
    for name in names:
        suite, _, test = name.partition(".")
        suites[suite].append(test)
    options = [
        [f"{suite}.*" for suite in suites],
        [f"{suite}.{_common_glob(tests)}" for suite, tests in suites.items()],
    ]
    untiered = {suite.partition("_")[2] for suite in suites}
    if len(suites) > 1 and len(untiered) == 1 and (stem := untiered.pop()):
        every = [test for tests in suites.values() for test in tests]
        options = [[f"*_{stem}.*"], [f"*_{stem}.{_common_glob(every)}"], *options]
    return [*options, names] if len(names) <= _FEW else options


def _common_glob(tests: list[str]) -> str:
    """The whole words that all the tests have in the same order, with stars between them."""
    if len(set(tests)) == 1:
        return tests[0]
    words = [re.findall(r"[^_]+_?|_", test) for test in tests]
    head = [same[0] for same in takewhile(lambda same: len(set(same)) == 1, zip(*words, strict=False))]
    rests, glob = [some[len(head) :] for some in words], "".join(head) + "*"
    for word in list(rests[0]):
        if not word[0].isdigit() and all(word in rest[1:] for rest in rests):
            rests = [rest[rest.index(word, 1) + 1 :] for rest in rests]
            glob += f"_{word}*"
    return glob


CHECK = Check(
    "unported-rule",
    "warning",
    "A rule covers a test's former name, and nothing of its kind covers the successor.",
    """
A bundle that was ported from a C++ test records that test's name. If a rule was written for the old name
and no rule of the same kind matches the new one, the port has silently undone it. For a skip, only skips
that share a target with it count.

The finding offers filters for the successors and says how many tests those match, which can be more than
the successors.
""",
    find,
    names="needed",
    aspects=("tolerance", "validator", "skip"),
)
