"""Puts an engine's aspects together: which tests run on a target, and why the others do not."""

from collections import defaultdict
from collections.abc import Hashable, Mapping
from typing import Any

from pyroaring import BitMap

from tollint.grouping import group_by
from tollint.harness import arch_of
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.names.model import Claim, Facts
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.fate import Fate, WhyNotRun
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import Partition, classes, union
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target


def fates(engine: Evaluation, scope: Scope) -> Partition[Fate]:
    """Divide the tests by their fate on a target. If the scope has a tier, no other tier counts."""
    target = scope.target
    table = engine.table
    tiers = _tiers(engine, scope)
    aspects: list[Partition[Any]] = [
        engine.gradings(target.platform),
        engine.skips(target),
        table.name_index.by_facts,
        Partition([(True, table.disabled)]),
        claims(engine, target),
        _reasons_not_to_run(engine, scope.target, tiers),
        *(Partition([(name, rows)]) for name, rows in (tiers or {}).items()),
    ]
    found = []
    for (grading, skip, facts, disabled, claimed, cause, *names), rows in classes(engine.rows, aspects):
        facts = facts or Facts()
        labels = None if tiers is None else tuple(filter(None, names))
        unloadable = facts.why_unloadable(needs_metadata=table.name_index.needs_metadata)
        found.append(
            (Fate(target, grading, skip, facts, unloadable, bool(disabled), labels, claimed, cause), rows)
        )
    return Partition(found)


def reasons_not_to_run(engine: Evaluation, scope: Scope) -> Partition[WhyNotRun]:
    """Divide the tests that do not run by the first reason that the harness comes to."""
    return _reasons_not_to_run(engine, scope.target, _tiers(engine, scope))


def _reasons_not_to_run(
    engine: Evaluation, target: Target, tiers: Mapping[str, BitMap] | None
) -> Partition[WhyNotRun]:
    table = engine.table
    in_tiers = union((tiers or {}).values())
    runs_any = tiers is None or bool(in_tiers)
    return Partition[WhyNotRun](
        [
            ("unloadable", table.name_index.unloadable),
            ("disabled", table.disabled - in_tiers),
            ("deselected", BitMap() if tiers is None else table.rows - in_tiers),
            ("skipped", engine.skips(target).taken if runs_any else BitMap()),
            ("metadata", table.name_index.locked_out_of(target.device)),
        ]
    )


def _tiers(engine: Evaluation, scope: Scope) -> Mapping[str, BitMap] | None:
    """Return the tests that CI runs under each label, or None if the engine needs no tier to run a test."""
    if not engine.tier_evaluations and engine.is_in_ci:
        return None
    runs: dict[str, BitMap] = defaultdict(BitMap)
    for file in engine.tier_evaluations:
        scopes = [asked for asked in file.tier_scopes if scope.tier in (None, asked.tier)]
        if scope.tier and scope.goes_by != "label":
            scopes = [scope._replace(goes_by="either")]
        for asked in scopes:
            runs[asked.tier or ""] |= file.selected(asked._replace(target=scope.target))
    return runs


def claims(engine: Evaluation, target: Target) -> Partition[bool]:
    """Divide the bundles by whether the engine promises to support them on a target.

    If the target has no arch, a promise for any arch counts.
    """
    arch = arch_of(target.device)
    own, claimable = _own_claims(engine)
    held = (
        rows
        for claim, rows in own.items()
        if claim.platform == target.platform and arch in (claim.arch, ANY_ARCH)
    )
    return Partition([(True, union(held)), (False, claimable)])


@memoized
def _own_claims(engine: Evaluation) -> tuple[Mapping[Claim, BitMap], BitMap]:
    """Return the tests under each of the engine's promises of support, and all that could have one."""
    if not engine.engine:
        return {}, BitMap()
    every, claimable = _claimed(engine.table.name_index, engine.liveness.known_tests)
    own = (claim for claim in every if engine.engine in (claim.engine, claim.engine.replace(":", "_")))
    return {claim: every[claim] for claim in own}, claimable


@memoized
def _claimed(name_index: NameIndex, known_tests: KnownTests) -> tuple[Mapping[Claim, BitMap], BitMap]:
    by_claims = name_index.by(known_tests.claims)
    found = defaultdict[Claim, BitMap](BitMap)
    for some, rows in by_claims.parts.items():
        for claim in some:
            found[claim] |= rows
    return found, by_claims.taken


def alike_targets(engine: Evaluation) -> list[list[Target]]:
    """Group the targets on which every test has the same fate."""
    named = {facts.only_arch for facts in engine.table.name_index.by_facts.parts}
    named.update(claim.arch for claim in _own_claims(engine)[0])

    def traits(target: Target) -> Hashable:
        arch = arch_of(target.device)
        variants = (file.rules.variant_for(target) for file in engine.tier_evaluations)
        return target.platform, arch in named and arch, engine.skips_on(target), *variants

    return group_by(engine.targets, traits)
