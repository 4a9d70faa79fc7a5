"""`check` for people."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from tollint.findings import SEVERITIES, Finding
from tollint.output.page import Page
from tollint.output.text.excerpt import add_findings
from tollint.project.checking import Report
from tollint.wording import command_line, count, listed

_MOST_PER_CHECK = 25


def add_report(page: Page, report: Report, *, verbose: bool, with_notes: bool = False) -> None:
    """Notes are only counted, and a flood from one check is cut, unless `verbose`."""
    seen: Counter[str] = Counter()
    excerpts: dict[object, list[Finding]] = defaultdict(list)
    for index, finding in enumerate(report.findings):
        if verbose or with_notes or finding.severity != "note":
            seen[finding.check] += 1
            if verbose or seen[finding.check] <= _MOST_PER_CHECK:
                is_shared = finding.plural and finding.block
                excerpts[(finding.path, finding.block, finding.plural) if is_shared else index].append(
                    finding
                )
    for findings in excerpts.values():
        add_findings(page, findings)
        page.gap()
    for check, number in seen.items():
        if number > _MOST_PER_CHECK and not verbose:
            page.line(f"{number - _MOST_PER_CHECK:,} more of {check} are not shown; --verbose lists them.")
    add_summary(page, report, notes_listed=verbose or with_notes)


def concise(report: Report, *, with_notes: bool) -> Iterator[str]:
    """Yield one line for each finding, in the form that editors read."""
    for finding in report.findings:
        if with_notes or finding.severity != "note":
            line, column = finding.position
            yield f"{finding.path}:{line}:{column}: {finding.check} {finding.sentence}"


def add_summary(page: Page, report: Report, *, notes_listed: bool) -> None:
    totals = Counter(finding.severity for finding in report.findings)
    new = "new " if report.old_findings or report.is_partial else ""
    found = listed(count(totals[severity], new + severity) for severity in SEVERITIES if totals[severity])
    files = count(len(report.files), "file")
    hint = " --verbose lists notes." if totals["note"] and not notes_listed else ""
    if totals["error"] or totals["warning"]:
        page.line((f"Found {found} in {files}.", "bold"), hint)
    else:
        page.line((f"No {new}problems in {files}{f', and {found}' if found else ''}.", "good"), hint)
    if report.old_findings and not report.is_partial:
        page.line(f"{count(report.old_findings, 'older finding')} not shown.")
    if fixable := _fixable(report):
        page.line(fixable)
    if report.left_out:
        which = (
            ""
            if len(report.without_names) == len(report.files)
            else f" for {listed(report.without_names, most=2)}"
        )
        page.line(f"No test names{which}, so these checks did not run: {', '.join(report.left_out)}.")
        page.line("Give --tests FILE, --bundles DIR or --sources DIR, or run `tollint init`.")


def _fixable(report: Report) -> str:
    fixes = Counter(finding.fix.safe for finding in report.findings if finding.fix)
    ways = [(fixes[True], ["--fix"]), (fixes[False], ["--fix", "--unsafe-fixes"])]
    offers = [
        f"{number:,} with {command_line('tollint', 'check', *flags, *report.flags, paths=report.paths)}"
        for number, flags in ways
        if number
    ]
    return f"Fixable: {listed(offers)}." if offers else ""
