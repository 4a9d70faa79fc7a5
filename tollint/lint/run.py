"""Applies the checks to one file, and leaves one finding for each mistake."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tollint.findings import SEVERITIES, Finding
from tollint.lint.context import Check, Context

_USELESS_FILTER = ("unmatchable", "unported-rule", "dead-filter", "redundant-filter", "unverified-filter")
"""These all say that a filter does nothing. Of several at one place, the first to run says it best."""


class Checked(NamedTuple):
    """The result of checking one file."""

    findings: list[Finding]
    left_out: list[str]
    """The checks that were selected, but need test names."""
    passed_over: str | None = None
    """Why the file was not checked."""


def run_checks(context: Context, file: Path) -> Checked:
    """Run the chosen checks on one file, and return the findings that no ignore comment silences."""
    rules = context.rules
    if rules.foreign:
        return Checked([], [], f"{rules.source.path} holds {rules.foreign}, and is passed over")
    running = {check.name: check for check in context.running}
    found: list[Finding] = []
    for check in context.running:
        found += [finding for finding in context.findings_of(check) if finding.check in running]

    levels = {**rules.severities, **context.settings.severity}
    findings = []
    for finding in sorted(_one_per_filter(found), key=lambda finding: finding.span):
        if _is_silenced(context, finding):
            continue
        level = levels.get(finding.check, running[finding.check].severity)
        findings.append(
            finding._replace(severity="note" if finding.is_note else level, file=finding.file or file)
        )
    left_out = [check.name for check in context.chosen if check.name not in running]
    return Checked(list(_with_entries(context, _one_per_cause(findings))), left_out)


def _is_silenced(context: Context, finding: Finding) -> bool:
    """Tell whether an ignore comment covers a finding. None covers one in another file, or about itself."""
    if finding.file or finding.check == "unused-ignore":
        return False
    return any(ignore.silences(finding) for ignore in context.ignores)


def checks_behind(findings: Iterable[Finding], checks: list[Check]) -> list[Check]:
    """Return the checks that must run to tell whether a file has findings like the given ones."""
    names = {"invalid-toml", *(finding.check for finding in findings)}
    depends_on_all = not names.isdisjoint([*_USELESS_FILTER, "unused-ignore"])
    return [check for check in checks if depends_on_all or check.name in names]


def _one_per_filter(findings: Iterable[Finding]) -> list[Finding]:
    """Keep only the first finding that calls a filter useless, with the fix of a later one if needed."""
    kept: dict[object, Finding] = {}
    for index, finding in enumerate(findings):
        key = finding.span if finding.check in _USELESS_FILTER and not finding.is_note else index
        first = kept.setdefault(key, finding)
        if not first.fix and finding.fix:
            kept[key] = first._replace(fix=finding.fix)
    return list(kept.values())


def _one_per_cause(findings: list[Finding]) -> list[Finding]:
    """Return the findings without those that follow from others, whose messages then mention them.

    A finding stays on its own if one of its causes has no finding that is as severe.
    """
    kept = dict(enumerate(findings))
    useless = {finding.span: index for index, finding in kept.items() if finding.check in _USELESS_FILTER}
    for index, effect in enumerate(findings):
        enough = SEVERITIES[: SEVERITIES.index(effect.severity) + 1]
        if effect.causes and all(
            at in useless and kept[useless[at]].severity in enough for at in effect.causes
        ):
            del kept[index]
            for cause in {useless[at] for at in effect.causes}:
                kept[cause] = _with_effect(kept[cause], effect)
    return list(kept.values())


def _with_effect(cause: Finding, effect: Finding) -> Finding:
    """Return a useless filter's finding, with its consequence added to the message.

    The finding then counts as worse, so that an old dead filter is reported anew once its tier is empty.
    """
    ending = f", and {effect.consequence}"
    return cause._replace(
        message=cause.message + ending,
        plural=cause.plural and cause.plural + ending,
        extent={**cause.extent, effect.subject: 1},
    )


def _with_entries(context: Context, findings: list[Finding]) -> Iterator[Finding]:
    """Yield each finding with the entry that it lies in, and that entry's filters, filled in."""
    blocks = context.rules.blocks
    filters = {
        entry.header.start: tuple(text for text, _ in entry.filters) for entry in context.rules.entries
    }
    for finding in findings:
        index = bisect_right(blocks, finding.span.start, key=lambda block: block.start) - 1
        if index >= 0 and finding.source is context.rules.source:
            yield finding._replace(block=blocks[index], entry=filters.get(blocks[index].start, ()))
        else:
            yield finding
