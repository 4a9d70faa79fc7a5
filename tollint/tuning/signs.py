"""Reads from the skips and tolerances in a run whether it used the rules that it should have used."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal, NamedTuple

from tollint.harness import Platform, is_compared_exactly
from tollint.matching.dialects import parse
from tollint.names.model import Output
from tollint.resolve.grading import Grading
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex
from tollint.resolve.partition import union
from tollint.rules.model import Tolerance
from tollint.rules.targets import ANY_ARCH
from tollint.tuning.bounds import is_printed_as, is_within, table_defaults
from tollint.tuning.config import TunedConfig
from tollint.tuning.results.model import FailedOutput, Runs
from tollint.tuning.trial import is_canary
from tollint.wording import number, quoted


class Usage(NamedTuple):
    """Whether a run used the config's rules, and what in its log shows that."""

    used: Literal["no", "doubtful", "yes", "unknown"]
    """A doubtful run shows a skip or a tolerance that the rules do not explain, and nothing against them."""
    why: str


def usage_of(config: TunedConfig, runs: Runs) -> Usage:
    """Return whether some runs used the config's rules. The evidence most against it decides."""
    platforms = [runs.setup.platform] if runs.setup.platform else config.settings.platforms_in_use
    signs = [
        *_setup_signs(config, runs),
        *_skipped_tests_that_ran(config, runs, platforms),
        *_tolerance_signs(config, runs, platforms),
    ]
    for used in ("no", "doubtful", "yes"):
        for sign in signs:
            if sign.used == used:
                return sign
    return Usage("unknown", "it shows none of the config's skips or tolerances")


def output_of(grading: Grading, comparison: FailedOutput) -> Output:
    """Find the output that a failure is about. If the graph does not have it, the log describes it."""
    for output in grading.outputs:
        if output.tensor == comparison.tensor:
            return output
    return Output(comparison.tensor, comparison.dtype)


def _setup_signs(config: TunedConfig, runs: Runs) -> Iterator[Usage]:
    if runs.setup.config == "":
        yield Usage("no", "its command has no --test-config")
    lines: dict[str, int] = {}
    for skip in config.as_run.rules.skips:
        lines.setdefault(skip.reason.partition("\n")[0].strip(), skip.line)
    for reason in sorted(map(str.strip, runs.setup.reasons)):
        if reason in lines:
            yield Usage("yes", f"it shows the skip on line {lines[reason]}")
        elif is_canary(reason):
            yield Usage("no", "it is a trial run, which is for `tollint tighten`")
        else:
            yield Usage("doubtful", f"it shows a skip that the config lacks: {quoted(reason, 60)}")


def _skipped_tests_that_ran(
    config: TunedConfig, runs: Runs, platforms: Sequence[Platform]
) -> Iterator[Usage]:
    rules, device = config.as_run.rules, runs.setup.device or ANY_ARCH
    skips = [skip for skip in rules.skips if all(skip.applies(device, platform) for platform in platforms)]
    if not skips:
        return
    texts = tuple({text: None for skip in skips for text, _ in skip.filters})
    dialects = tuple(rules.dialects[platform] for platform in platforms)
    for names in chain([list(runs.failures)], runs.passed.batches()):
        table = MatchTable(texts, dialects, NameIndex(names))
        rows = table.rows
        for dialect in dialects:
            rows = rows & union(table.matching(text, dialect) for text in texts)
        if not rows:
            continue
        test = table.example(rows)
        for skip in skips:
            if any(parse(text, dialects[0]).matches(test) for text, _ in skip.filters):
                yield Usage("no", f"{test} ran, though {_place(config, skip.line)} skips it there")
                return


def _tolerance_signs(config: TunedConfig, runs: Runs, platforms: Sequence[Platform]) -> Iterator[Usage]:
    """Yield, for each tolerance in a log, what it shows about whether the run used the config.

    If the platform is unknown, only what holds on each platform counts.
    """
    for test, failure in runs.failures.items():
        for comparison in failure.comparisons:
            signs = [_tolerance_sign(config, test, comparison, platform) for platform in platforms]
            if signs[0] and all(sign and sign.used == signs[0].used for sign in signs):
                yield signs[0]


def _tolerance_sign(
    config: TunedConfig, test: str, comparison: FailedOutput, platform: Platform
) -> Usage | None:
    grading = config.grading_as_run(test, platform)
    output, printed = output_of(grading, comparison), comparison.tolerance
    grade, validator_rule = grading.grade(output), grading.validator_rule(output.tensor)
    seen = f"{test} was compared at {printed or f'rms {number(comparison.rms_threshold or 0)}'}"
    if validator_rule and grade.validator.rms_threshold:
        place = _place(config, validator_rule.line)
        if is_printed_as([grade.validator.rms_threshold], [comparison.rms_threshold or 0]):
            return Usage("yes", f"{seen}, as {place} says")
        return Usage("no", f"{seen}, though {place} says {validator_rule}")
    if printed is None:
        return Usage("doubtful", f"{seen}, which the config does not ask for")
    if is_compared_exactly(output.dtype):
        return None
    default = grading.default(output)
    if not (grading.override and grade.tolerance):
        return _default_sign(seen, printed, default, output.dtype)
    place = _place(config, grading.override.line)
    if not is_printed_as(grade.tolerance, printed):
        return Usage("no", f"{seen}, though {place} says {grading.override}")
    if default and is_printed_as(default, printed):
        return None
    return Usage("yes", f"{seen}, as {place} says")


def _default_sign(
    seen: str, printed: Tolerance, default: Tolerance | None, dtype: str | None
) -> Usage | None:
    """Return a doubt about a run if a tolerance in its log cannot be the test's default, or else None."""
    if default:
        return (
            None
            if is_printed_as(default, printed)
            else Usage("doubtful", f"{seen}, not at its default, {default}")
        )
    loosest = max(table_defaults(dtype))
    if is_within(printed, Tolerance(loosest, loosest)):
        return None
    return Usage("doubtful", f"{seen}, which is looser than any default that tollint knows for {dtype}")


def _place(config: TunedConfig, line: int) -> str:
    return "the trial config" if config.run_rules else f"line {line}"
