"""What `check --fix` did, or would do."""

from collections.abc import Sequence

from tollint.output.edits.text import add_files
from tollint.output.page import Page
from tollint.project.fixes import Fixed
from tollint.wording import count


def add_fixes(page: Page, planned: Sequence[Fixed], *, written: bool) -> None:
    for fixed in planned:
        findings = count(len(fixed.findings), "finding")
        page.line((f"{'Fixed' if written else 'Would fix'} {findings} in {fixed.before.shown}:", "bold"))
        for finding in fixed.findings:
            page.line(f"  line {finding.position.line}: {finding.check}: {finding.fix and finding.fix.title}")
        page.gap()
        if fixed.effect and fixed.effect.changes:
            page.line(("What that does to tests:", "bold"))
            add_files(page, [fixed.effect], verbose=False)
        elif fixed.effect:
            page.line(f"That changes no {'known test' if fixed.effect.file.has_names else 'test'}.")
        page.gap()
