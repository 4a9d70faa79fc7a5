"""Applies the checks to one file, and leaves one finding for each mistake."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tollint.checks import unused_ignore
from tollint.checks.registry import CHECKS
from tollint.findings import Finding
from tollint.lint.context import Check, Context
from tollint.lint.ignores import Ignore, find_ignores
from tollint.settings.model import Settings
from tollint.source import Span

_USELESS_FILTER = ("unmatchable", "unported-rule", "dead-filter", "redundant-filter", "unverified-filter")
"""These all say that a filter does nothing. Of several at one place, the first to run says it best."""


class Checked(NamedTuple):
    findings: list[Finding]
    left_out: list[str]
    """The checks that were selected, but need test names."""
    passed_over: str | None = None
    """Why the file was not checked."""


def selected(settings: Settings) -> list[Check]:
    return [
        check
        for name, check in CHECKS.items()
        if (name in settings.select or not settings.select) and name not in settings.ignore
    ]


def run_checks(context: Context) -> Checked:
    config, settings = context.config, context.settings
    if context.tiers and context.tiers.foreign:
        return Checked([], [], f"{config.source.path} holds {context.tiers.foreign}, and is passed over")
    chosen = [
        check
        for check in selected(settings)
        if check.files in ("both", "tiers" if context.tiers else "configs")
    ]
    runnable = [check for check in chosen if context.inventory or check.names != "needed"]
    raw = [finding for check in runnable for finding in check.find(context)]
    filters = (written.span for entry in config.entries for written in entry.filters)
    ignores = list(find_ignores(config.source, config.comments, config.blocks, filters))
    findings = [
        finding for finding in _one_per_filter(raw) if not any(ignore.silences(finding) for ignore in ignores)
    ]
    if unused_ignore.CHECK in runnable:
        findings += _unused(context, ignores, raw, runnable)
    findings = [
        finding._replace(severity=settings.severity.get(finding.check, CHECKS[finding.check].severity))
        for finding in sorted(findings, key=lambda finding: finding.span)
    ]
    return Checked(
        list(_with_entries(context, findings)), [check.name for check in chosen if check not in runnable]
    )


def _one_per_filter(findings: Iterable[Finding]) -> list[Finding]:
    kept: dict[object, Finding] = {}
    for index, finding in enumerate(findings):
        key = finding.span if finding.check in _USELESS_FILTER else index
        first = kept.setdefault(key, finding)
        if not first.fix and finding.fix:
            kept[key] = first._replace(fix=finding.fix)
    return list(kept.values())


def _unused(
    context: Context, ignores: list[Ignore], raw: list[Finding], ran: list[Check]
) -> Iterator[Finding]:
    for ignore in ignores:
        used = {finding.check for finding in raw if ignore.silences(finding)}
        if "unused-ignore" not in ignore.checks:
            idle = {
                c.name for c in ran if c.name in ignore.checks and _could_decide(context, c, ignore.scope)
            }
            if finding := unused_ignore.judge(context.config.source, ignore, idle - used, CHECKS):
                yield finding


def _could_decide(context: Context, check: Check, scope: Span) -> bool:
    if any(undecided.check == check.name and scope.holds(undecided.span) for undecided in context.undecided):
        return False
    if check.names == "unused":
        return not context.config.fatal_faults
    if context.inventory is None or context.config.fatal_faults:
        return False
    if check.name == "unported-rule" and "bundles" not in context.inventory.kinds:
        return False
    texts = [written.text for _, written in context.filters() if scope.holds(written.span)]
    return not any(context.liveness.may_match_others(text) for text in texts)


def _with_entries(context: Context, findings: list[Finding]) -> Iterator[Finding]:
    blocks = context.config.blocks
    filters = {
        entry.header.start: tuple(text for text, _ in entry.filters) for entry in context.config.entries
    }
    for finding in findings:
        index = bisect_right(blocks, finding.span.start, key=lambda block: block.start) - 1
        yield (
            finding._replace(block=blocks[index], entry=filters.get(blocks[index].start, ()))
            if index >= 0
            else finding
        )
