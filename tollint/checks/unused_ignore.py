from collections.abc import Collection, Iterator

from tollint.findings import Finding, Fix
from tollint.lint.context import Check, Context, Example
from tollint.lint.ignores import Ignore
from tollint.source import Edit, Source, Span
from tollint.syntax.edits import remove_text
from tollint.wording import listed, nearest, phrase


def find(context: Context) -> Iterator[Finding]:
    others = [check for check in context.running if check is not CHECK]
    for ignore in context.ignores:
        if CHECK.name not in ignore.checks:
            idle = {
                check.name
                for check in others
                if check.name in ignore.checks and _is_idle(context, check, ignore)
            }
            if finding := _judge(context.rules.source, ignore, idle, context.checks):
                yield finding


def _is_idle(context: Context, check: Check, ignore: Ignore) -> bool:
    """Tell whether a check was able to judge what an ignore comment covers, and found nothing there."""
    for other in context.running:
        if other is CHECK:
            continue
        for finding in context.findings_of(other):
            is_undecided = other is check and finding.check != check.name and ignore.scope.holds(finding.span)
            if is_undecided or (finding.check == check.name and ignore.silences(finding)):
                return False
    if context.rules.fatal_faults or check.names == "unused":
        return not context.rules.fatal_faults
    if context.known_tests is None or (
        check.name == "unported-rule" and "bundles" not in context.known_tests.kinds
    ):
        return False
    texts = [written.text for _, written in context.filters() if ignore.scope.holds(written.span)]
    return not any(map(context.evaluation.liveness.may_match_others, texts))


def _judge(source: Source, ignore: Ignore, idle: Collection[str], known: Collection[str]) -> Finding | None:
    """Return a finding if an ignore comment names no check, an unknown one, or one that finds nothing."""
    finding = Finding(CHECK.name, source, ignore.directive, "", subject=" ".join(ignore.checks))
    if not ignore.checks:
        mark = _mark(source, ignore)
        remedy = phrase("write `{} tollint: ignore[dead-filter] reason`, with the check that you mean", mark)
        return finding._replace(message="this ignore comment names no check", remedy=remedy)
    if unknown := next((name for name in ignore.checks if name not in known), None):
        finding = finding._replace(
            message=phrase("there is no check `{}`", unknown), remedy=phrase("`tollint checks` lists them")
        )
        if meant := nearest(unknown, known):
            fix = _naming(source, ignore, [meant if name == unknown else name for name in ignore.checks])
            return finding._replace(remedy=phrase("did you mean `{}`?", meant), suggestions=(meant,), fix=fix)
        return finding
    if not idle:
        return None
    fix = _naming(source, ignore, [name for name in ignore.checks if name not in idle])
    message = f"there is no {listed(sorted(idle), last='or')} finding here to ignore"
    return finding._replace(message=message, remedy=fix.title, fix=fix)


def _mark(source: Source, ignore: Ignore) -> str:
    return "#" if source[ignore.directive].startswith("#") else "//"


def _naming(source: Source, ignore: Ignore, checks: list[str]) -> Fix:
    """Return the fix that makes an ignore comment name just these checks. With none, its reason stays."""
    if checks:
        directive = f"{_mark(source, ignore)} tollint: ignore[{', '.join(checks)}]"
        return Fix(phrase("write `{}`", directive), (Edit(ignore.directive, directive),))
    has_reason = source.text[ignore.directive.end : ignore.comment.end].strip()
    if has_reason:
        edit = Edit(ignore.directive, _mark(source, ignore))
    else:
        edit = remove_text(source, Span(ignore.directive.start, ignore.comment.end))
    return Fix("remove the ignore comment", (edit,))


CHECK = Check(
    "unused-ignore",
    "warning",
    "An ignore comment names no known check, or there is nothing for it to ignore.",
    """
tollint calls a comment unused only if the check that it names ran and reached an answer. So it leaves
`ignore[dead-filter]` alone in a run without test names, and where it cannot tell whether the filter is
dead.
""",
    find,
    Example(
        """
        # tollint: ignore[vacuous-tolerance] The reference is noisy.
        [[tolerance_overrides]]
        filters = ["*Conv*"]
        atol = 0.01
        rtol = 0.01
        """,
        mend=("tollint: ignore[vacuous-tolerance] ", ""),
    ),
)
