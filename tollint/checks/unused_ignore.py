from collections.abc import Collection

from tollint.findings import Finding, Fix
from tollint.lint.context import Check
from tollint.lint.ignores import Ignore
from tollint.source import Edit, Source, Span
from tollint.syntax.edits import remove_text
from tollint.wording import listed, nearest


def judge(source: Source, ignore: Ignore, idle: Collection[str], known: Collection[str]) -> Finding | None:
    """`idle` holds those of the comment's checks that ran, could decide, and found nothing in its scope."""
    finding = Finding(CHECK.name, source, ignore.directive, "", subject=" ".join(ignore.checks))
    if not ignore.checks:
        remedy = "write `# tollint: ignore[dead-filter] reason`, with the check that you mean"
        return finding._replace(message="this ignore comment names no check", remedy=remedy)
    if unknown := next((name for name in ignore.checks if name not in known), None):
        finding = finding._replace(
            message=f"there is no check `{unknown}`", remedy="`tollint checks` lists them"
        )
        if meant := nearest(unknown, known):
            fix = _naming(source, ignore, [meant if name == unknown else name for name in ignore.checks])
            return finding._replace(remedy=f"did you mean `{meant}`?", suggestions=(meant,), fix=fix)
        return finding
    if not idle:
        return None
    fix = _naming(source, ignore, [name for name in ignore.checks if name not in idle])
    message = f"there is no {listed(sorted(idle), last='or')} here to ignore"
    return finding._replace(message=message, remedy=fix.title, fix=fix)


def _naming(source: Source, ignore: Ignore, checks: list[str]) -> Fix:
    """Leave the comment with just these checks. With none, its reason stays as a plain comment."""
    if checks:
        directive = f"# tollint: ignore[{', '.join(checks)}]"
        return Fix(f"write `{directive}`", (Edit(ignore.directive, directive),))
    has_reason = source.text[ignore.directive.end : ignore.comment.end].strip()
    edit = (
        Edit(ignore.directive, "#")
        if has_reason
        else remove_text(source, Span(ignore.directive.start, ignore.comment.end))
    )
    return Fix("remove the ignore", (edit,))


CHECK = Check(
    "unused-ignore",
    "warning",
    "An ignore comment names no check, or silences nothing.",
    """
A comment counts as unused only when its check ran and could decide. So `ignore[dead-filter]` is left alone
in a run without test names, or where the filter is unverified.
""",
    lambda context: (),  # it judges the other checks' findings, so `run` calls `judge` after them
    files="both",
)
