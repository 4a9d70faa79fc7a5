"""Tells whether a run used a config."""

from collections.abc import Iterator
from itertools import chain
from typing import Literal, NamedTuple

from tollint.matching.dialects import parse
from tollint.resolve.catalog import Catalog
from tollint.resolve.grading import Grading
from tollint.resolve.partition import union
from tollint.resolve.roster import Roster
from tollint.results.model import FailedOutput, Runs
from tollint.rules.targets import ANY_ARCH
from tollint.tuning.bounds import is_printed_as
from tollint.tuning.evidence import Evidence, output_of
from tollint.tuning.trial import is_canary
from tollint.wording import number, quoted


class Usage(NamedTuple):
    used: Literal["no", "doubtful", "yes", "unknown"]
    """A doubtful run shows a rule that this config lacks, and nothing against those that it has."""
    why: str


def usage_of(evidence: Evidence, runs: Runs) -> Usage:
    signs = {
        sign.used: sign for sign in reversed([*_setup_signs(evidence, runs), *_test_signs(evidence, runs)])
    }
    unknown = Usage("unknown", "it shows none of the config's skips or tolerances")
    return signs.get("no") or signs.get("doubtful") or signs.get("yes") or unknown


def _setup_signs(evidence: Evidence, runs: Runs) -> Iterator[Usage]:
    if runs.setup.config == "":
        yield Usage("no", "its command has no --test-config")
    lines = {
        skip.reason.partition("\n")[0].strip(): skip.line for skip in reversed(evidence.file.rules.skips)
    }
    for reason in sorted(map(str.strip, runs.setup.reasons)):
        if reason in lines:
            yield Usage("yes", f"it shows the skip on line {lines[reason]}")
        elif is_canary(reason):
            yield Usage("no", "it is a trial run, which is for `tollint tighten`")
        else:
            yield Usage(
                "doubtful", f"it shows a skip that this config lacks, with the reason {quoted(reason, 60)}"
            )


def _test_signs(evidence: Evidence, runs: Runs) -> Iterator[Usage]:
    """Where the platform is unknown, a sign counts only if it holds on each."""
    platforms = evidence.platforms_of(runs.setup)
    yield from _skipped_tests_that_ran(evidence, runs)
    for test, failure in runs.failures.items():
        for comparison in failure.comparisons:
            signs = [_tolerance_sign(test, comparison, evidence.grading(test, one)) for one in platforms]
            if signs[0] and all(sign and sign.used == signs[0].used for sign in signs):
                yield signs[0]


def _skipped_tests_that_ran(evidence: Evidence, runs: Runs) -> Iterator[Usage]:
    rules, platforms = evidence.file.rules, evidence.platforms_of(runs.setup)
    device = runs.setup.device or ANY_ARCH
    skips = [skip for skip in rules.skips if all(skip.applies(device, one) for one in platforms)]
    texts = tuple({text: None for skip in skips for text, _ in skip.filters})
    dialects = tuple(rules.dialects[one] for one in platforms)
    for names in chain([list(runs.failures)], runs.passed.batches()) if texts else ():
        catalog = Catalog(texts, dialects, Roster(names))
        matched = (union(catalog.matching(text, dialect) for text in texts) for dialect in dialects)
        if rows := catalog.rows.intersection(*matched):
            test = catalog.example(rows)
            skip = next(
                one for one in skips if any(parse(text, dialects[0]).matches(test) for text, _ in one.filters)
            )
            yield Usage("no", f"{test} ran, though line {skip.line} skips it there")
            return


def _tolerance_sign(test: str, comparison: FailedOutput, grading: Grading) -> Usage | None:
    output, printed = output_of(grading, comparison), comparison.tolerance
    grade, rule = grading.grade(output), grading.validator_rule(output.tensor)
    seen = f"{test} was compared at {printed or f'rms {number(comparison.rms_threshold or 0)}'}"
    if rule and (threshold := grade.validator.rms_threshold):
        if is_printed_as([threshold], [comparison.rms_threshold or 0]):
            return Usage("yes", f"{seen}, as line {rule.line} says")
        return Usage("no", f"{seen}, though line {rule.line} says {rule}")
    if printed is None:
        return Usage("doubtful", f"{seen}, which this config does not ask for")
    if not (grading.override and grade.tolerance):
        return None
    if not is_printed_as(grade.tolerance, printed):
        return Usage("no", f"{seen}, though line {grading.override.line} says {grading.override}")
    is_default_too = (default := grading.default(output)) and is_printed_as(default, printed)
    return None if is_default_too else Usage("yes", f"{seen}, as line {grading.override.line} says")
