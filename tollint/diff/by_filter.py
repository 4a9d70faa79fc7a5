"""A diff that needs no test names: it makes up a name for each way in which names can change."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pyroaring import BitMap

from tollint.diff.grades import EVERYTHING, grade_changes
from tollint.diff.groups import Part, grouped
from tollint.diff.model import Change, worst_first
from tollint.diff.skips import alike_targets, skip_changes
from tollint.diff.witnesses import Claim, Witness, find_witnesses
from tollint.matching.dialects import parse
from tollint.matching.pattern import FRESH, STAR, Pattern, from_byte_text
from tollint.matching.prove import Budget
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.evaluation import Resolution
from tollint.rules.model import Config, Rule, Tolerance, Validator
from tollint.rules.patterns import JOINT, claims, filter_patterns
from tollint.rules.targets import Target

_ANY_TENSOR_OF_ANY_TEST = EVERYTHING._replace(pattern=Pattern.of([STAR, JOINT, STAR]), effect=Validator())
_HALF_EMPTY = [EVERYTHING._replace(pattern=Pattern(ends)) for ends in ([JOINT, ""], ["", JOINT])]
"""Claimed first on both sides, so that no witness lacks its test's or its tensor's name."""


def changes_by_filter(
    old: Config, new: Config, targets: Sequence[Target], defaults: Defaults, *, thorough: bool = True
) -> list[Change]:
    """If `thorough` and empty, no name at all changes under Linux globs."""
    budget = Budget()
    filters = [*old.filter_texts, *new.filter_texts, *defaults.filter_texts]
    linux = [targets[0]._replace(platform="linux")]

    def witnesses(
        before: Iterable[Rule],
        after: Iterable[Rule],
        *,
        first: Sequence[Claim] = (),
        last: Sequence[Claim] = (),
    ) -> list[Witness]:
        old_claims, new_claims = ([*first, *_claims(rules), *last] for rules in (before, after))
        return find_witnesses(old_claims, new_claims, budget, thorough=thorough)

    def resolved(found: list[Witness], on: Sequence[Target]) -> tuple[Resolution, Resolution]:
        catalog = Catalog.of_words([(witness.word or "").partition(JOINT)[0] for witness in found], filters)
        return Resolution(old, catalog, on, defaults), Resolution(new, catalog, on, defaults)

    def skips_on(target: Target) -> tuple[tuple[Rule, ...], tuple[Rule, ...]]:
        return old.skips_on(target.device, target.platform), new.skips_on(target.device, target.platform)

    named_defaults = [
        Claim(pattern, text, Tolerance(entry.atol, entry.rtol).narrowed)
        for entry in defaults.by_name
        for text in entry.filters
        for pattern in filter_patterns(text, "linux")
    ]
    tolerances = witnesses(old.overrides[::-1], new.overrides[::-1], last=named_defaults)
    validators = witnesses(
        old.validators[::-1], new.validators[::-1], first=_HALF_EMPTY, last=[_ANY_TENSOR_OF_ANY_TEST]
    )
    skips = list(
        {w: None for target, *_ in alike_targets(targets, skips_on) for w in witnesses(*skips_on(target))}
    )
    changes = [
        *_changes(tolerances, (p for p in grade_changes(*resolved(tolerances, linux)) if not p.tensors)),
        *_changes(validators, (p for p in grade_changes(*resolved(validators, linux)) if p.tensors)),
        *_changes(skips, skip_changes(*resolved(skips, targets))),
    ]
    changes = [replace(change, example=readable(change.example or "", filters)) for change in changes]
    undecided = [text for w in [*tolerances, *validators, *skips] if w.word is None for text in w.filters]
    return worst_first(
        [*changes, *([Change("undecided", filters=list(dict.fromkeys(undecided)))] if undecided else [])]
    )


def _claims(rules: Iterable[Rule]) -> Iterator[Claim]:
    for rule in rules:
        effect = True if rule.effect is None else rule.effect
        yield from (Claim(pattern, written.text, effect) for pattern, written in claims(rule, "linux"))


def _changes(witnesses: list[Witness], parts: Iterable[Part]) -> Iterator[Change]:
    real = BitMap(row for row, witness in enumerate(witnesses) if witness.word and not witness.hypothetical)
    hypothetical = BitMap(row for row, witness in enumerate(witnesses) if witness.hypothetical)
    sorted_out = (
        part._replace(
            rows=part.rows & rows,
            way=part.way._replace(hypothetical=part.way.hypothetical or rows is hypothetical),
        )
        for part in parts
        for rows in (real, hypothetical)
    )
    for group in grouped(sorted_out):
        filters = list(dict.fromkeys(text for row in group.rows for text in witnesses[row].filters))
        word = (witnesses[group.rows.min()].word or "").partition(JOINT)[0]
        yield replace(group.change(), filters=filters, example=word)


def readable(word: str, filters: Sequence[str]) -> str:
    """The word with an ordinary character for `FRESH`: one that brings no other filter into play."""
    patterns = [pattern for text in filters for pattern in parse(text).patterns]
    matched = [bool(pattern.matches(word)) for pattern in patterns]
    for filler in "xzqj0_~":
        name = word.replace(FRESH, filler)
        if all(bool(pattern.matches(name)) == was for pattern, was in zip(patterns, matched, strict=True)):
            break
    return from_byte_text(name)
