"""Tells a file's new findings from those that it had before, though their lines have moved."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from tollint.findings import Finding


def introduced(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Each old finding excuses one new one, so a second copy of an old mistake is still reported."""
    if unparsed := next((finding for finding in before if finding.check == "invalid-toml"), None):
        # The old findings cannot be known. Whoever mends the syntax answers only for the lines they wrote.
        lines = {line.strip() for line in unparsed.source.text.splitlines()}
        return [finding for finding in after if _line(finding) not in lines or _breaks_anew(finding, before)]
    old: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in before:
        old[finding.check, finding.subject].append(finding)

    def unexcused(findings: Sequence[Finding], alike: Callable[[Finding, Finding], bool]) -> list[Finding]:
        left = []
        for finding in findings:
            candidates = old[finding.check, finding.subject]
            twin = next((index for index, other in enumerate(candidates) if alike(other, finding)), None)
            if twin is None:
                left.append(finding)
            else:
                del candidates[twin]
        return left

    return unexcused(unexcused(after, lambda old, new: old.entry == new.entry), _in_related_entries)


def _in_related_entries(old: Finding, new: Finding) -> bool:
    return new.filter is not None or not set(old.entry).isdisjoint(new.entry)


def _line(finding: Finding) -> str:
    return finding.source.line_text(finding.position.line).strip()


def _breaks_anew(finding: Finding, before: Sequence[Finding]) -> bool:
    return finding.check == "invalid-toml" and all(_line(old) != _line(finding) for old in before)
