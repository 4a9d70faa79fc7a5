"""Tells a file's new findings from those that it had before, though their lines have moved."""

from collections import defaultdict
from collections.abc import Callable, Sequence

from tollint.findings import Finding


def introduced(before: Sequence[Finding], after: Sequence[Finding]) -> list[Finding]:
    """Return the findings that are new. Each old one excuses only one, so a copied mistake is new."""
    unparsed = [finding for finding in before if finding.check == "invalid-toml"]
    if unparsed:
        # The old findings cannot be known. Whoever mends the syntax answers only for the lines they wrote.
        text = _squeezed(unparsed[0].source.text)
        return [
            finding
            for finding in after
            if _squeezed(_subject_text(finding)) not in text or _breaks_anew(finding, before)
        ]
    old: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in before:
        old[finding.check, finding.subject].append(finding)

    def unexcused(findings: Sequence[Finding], is_same: Callable[[Finding, Finding], bool]) -> list[Finding]:
        left = []
        for finding in findings:
            candidates = old[finding.check, finding.subject]
            for index, other in enumerate(candidates):
                if is_same(other, finding) and not _has_grown(other, finding):
                    del candidates[index]
                    break
            else:
                left.append(finding)
        return left

    not_in_same_entry = unexcused(after, lambda old, new: old.entry == new.entry)
    return unexcused(not_in_same_entry, _in_related_entries)


def _in_related_entries(old: Finding, new: Finding) -> bool:
    """Tell whether two findings may be about the same entry, though its filters have changed."""
    return new.filter is not None or not set(old.entry).isdisjoint(new.entry)


def _has_grown(old: Finding, new: Finding) -> bool:
    """Tell whether a finding has become worse than it was."""
    return any(key not in old.extent or value > old.extent[key] for key, value in new.extent.items())


def _subject_text(finding: Finding) -> str:
    """Return the text that a finding is about: its whole entry, or else its line."""
    return finding.source[finding.block] if finding.block and finding.filter is None else _line(finding)


def _squeezed(text: str) -> str:
    """Return whole lines without their indentation and line ends."""
    return "".join(f"\n{line.strip()}" for line in text.splitlines() if line.strip()) + "\n"


def _line(finding: Finding) -> str:
    return finding.source.line_text(finding.position.line).strip()


def _breaks_anew(finding: Finding, before: Sequence[Finding]) -> bool:
    """Tell whether a finding is a syntax error on a line that had none before."""
    return finding.check == "invalid-toml" and all(_line(old) != _line(finding) for old in before)
