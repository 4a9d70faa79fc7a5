"""Tells a file's new findings from those that it had before, though their lines have moved."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from tollint.findings import Finding


def introduced(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Each old finding excuses one new one, so a second copy of an old mistake is still reported."""
    if unparsed := next((finding for finding in before if finding.check == "invalid-toml"), None):
        # The old findings cannot be known. Whoever mends the syntax answers only for the lines they wrote.
        text = _squeezed(unparsed.source.text)
        return [f for f in after if _squeezed(_subject_text(f)) not in text or _breaks_anew(f, before)]
    old: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in before:
        old[finding.check, finding.subject].append(finding)

    def unexcused(findings: Sequence[Finding], alike: Callable[[Finding, Finding], bool]) -> list[Finding]:
        left = []
        for finding in findings:
            candidates = old[finding.check, finding.subject]
            twin = next(
                (
                    index
                    for index, other in enumerate(candidates)
                    if alike(other, finding) and not _has_grown(other, finding)
                ),
                None,
            )
            if twin is None:
                left.append(finding)
            else:
                del candidates[twin]
        return left

    return unexcused(unexcused(after, lambda old, new: old.entry == new.entry), _in_related_entries)


def _in_related_entries(old: Finding, new: Finding) -> bool:
    return new.filter is not None or not set(old.entry).isdisjoint(new.entry)


def _has_grown(old: Finding, new: Finding) -> bool:
    return any(key not in old.extent or value > old.extent[key] for key, value in new.extent.items())


def _subject_text(finding: Finding) -> str:
    return finding.source[finding.block] if finding.block and finding.filter is None else _line(finding)


def _squeezed(text: str) -> str:
    """Return whole lines without their indentation and line ends."""
    return "".join(f"\n{line.strip()}" for line in text.splitlines() if line.strip()) + "\n"


def _line(finding: Finding) -> str:
    return finding.source.line_text(finding.position.line).strip()


def _breaks_anew(finding: Finding, before: Sequence[Finding]) -> bool:
    return finding.check == "invalid-toml" and all(_line(old) != _line(finding) for old in before)
