"""Lints one rule file of a snapshot."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from tollint.findings import Finding
from tollint.lint.context import Check, Context
from tollint.lint.run import Checked, checks_behind, run_checks
from tollint.lint.successors import Renames
from tollint.memo import memoized
from tollint.names.known_tests import KnownTests
from tollint.project.discovery import RuleFile, SearchPlace
from tollint.project.engines import tiers_of_engines
from tollint.project.snapshot import Snapshot
from tollint.rules.format import RuleFormat
from tollint.rules.ruleset import RuleSet
from tollint.tree.patterns import PathPattern


def lint(snapshot: Snapshot, file: RuleFile) -> Checked:
    """Run the checks on a file with its own tests, and return what they find."""
    return run_checks(lint_context(snapshot, file, snapshot.known_tests(file.path)), file.path)


def lint_with(
    snapshot: Snapshot,
    file: RuleFile,
    known_tests: KnownTests | None,
    renames: Callable[[], Renames | None] = lambda: None,
    *,
    as_baseline_for: Sequence[Finding] = (),
) -> Checked:
    """Run the checks on a file with the given tests, and return what they find.

    With `as_baseline_for`, only the checks that could give those findings run.
    """
    from tollint.checks import CHECKS

    only = checks_behind(as_baseline_for, list(CHECKS.values())) if as_baseline_for else None
    return run_checks(lint_context(snapshot, file, known_tests, renames, only), file.path)


def lint_context(
    snapshot: Snapshot,
    file: RuleFile,
    known_tests: KnownTests | None,
    renames: Callable[[], Renames | None] = lambda: None,
    only: Collection[Check] | None = None,
) -> Context:
    """Return all that the checks need to know of a file. The checks are not imported before this."""
    from tollint.checks import CHECKS, check_named

    for name in [*snapshot.checkout.options.select, *snapshot.checkout.options.ignore]:
        check_named(name)
    return Context(
        file.rules,
        snapshot.settings.for_file(file.path),
        known_tests,
        CHECKS,
        siblings=partial(_siblings, snapshot, file),
        start=file.start,
        other_tiers=partial(tiers_of_engines, snapshot, file.path),
        renames=renames,
        only=only,
    )


def _siblings(snapshot: Snapshot, file: RuleFile) -> list[RuleSet]:
    """Load the other files in a file's folder that its format reads along with it."""
    if not file.format.siblings:
        return []
    found = _files_in(snapshot, file.path.parent, file.format)
    return [other.rules for other in found if other.path != file.path]


@memoized
def _files_in(snapshot: Snapshot, folder: Path, form: RuleFormat) -> list[RuleFile]:
    return list(snapshot.search([SearchPlace(PathPattern(folder, form.siblings), form)]).files.values())
