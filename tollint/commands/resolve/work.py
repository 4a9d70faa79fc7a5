"""`resolve`: the effective setting of every test."""

from collections.abc import Mapping, Sequence
from operator import itemgetter
from typing import NamedTuple, cast

from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.model import Config
from tollint.names.known_tests import need_names
from tollint.project.snapshot import Snapshot
from tollint.resolve.engine_fates import fates
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.fate import Fate
from tollint.resolve.grading import Grading
from tollint.rules.model import Skip
from tollint.rules.ruleset import Scope
from tollint.rules.targets import ANY_ARCH, Target


class Treatment(NamedTuple):
    """Shared by all the tests that are treated alike."""

    grading: Grading
    skip: Skip | None


class Resolved(NamedTuple):
    config: Config
    target: Target
    tests: Sequence[tuple[str, Treatment]]
    """By name."""
    remarks: Sequence[str] = ()
    fates: Mapping[str, Fate] = {}
    """By name, all that decides whether the same tests run and are compared."""
    engine: str | None = None


def resolve(snapshot: Snapshot, path: str | None, *, only_skipped: bool = False) -> Resolved:
    evaluation, remarks = _on_target(snapshot, path, about_skips=only_skipped)
    [scope], names = evaluation.scopes, evaluation.table.names
    parts = {
        fate: rows for fate, rows in fates(evaluation, scope).parts.items() if fate.skip or not only_skipped
    }
    treatments = {fate: Treatment(fate.grading, fate.skip) for fate in parts}
    tests = sorted(
        ((names[row], fate, treatments[fate]) for fate, rows in parts.items() for row in rows),
        key=itemgetter(0),
    )
    return Resolved(
        cast(Config, evaluation.rules),
        scope.target,
        [(name, treatment) for name, _, treatment in tests],
        remarks,
        {name: fate for name, fate, _ in tests},
        evaluation.engine,
    )


def _on_target(snapshot: Snapshot, path: str | None, *, about_skips: bool) -> tuple[Evaluation, list[str]]:
    """Apply a config on the first platform in use. Without `--arch`, skips with `archs` do not apply."""
    file = snapshot.file(path, CONFIGS)
    evaluation, settings = snapshot.evaluate_engine(file), snapshot.settings.for_file(file.path)
    device = next(iter(settings.devices), ANY_ARCH)
    target = Target(device, settings.platforms_in_use[0], device)
    remarks = [*need_names(evaluation.liveness.known_tests).remarks_on_fates]
    if target.platform != "linux" and not snapshot.checkout.options.platforms:
        remarks.append(f"this is for {target.platform.title()}, the only platform in the settings")
    if about_skips and device == ANY_ARCH and any(skip.archs for skip in file.rules.skips):
        remarks.append("without --arch, the skips that have `archs` do not apply")
    elif about_skips and not evaluation.skips(target).taken:
        remarks.append("no known test is skipped on this target")
    return evaluation.with_rules(file.rules, [Scope(target)]), remarks


def skipped_filter(snapshot: Snapshot, path: str | None) -> tuple[str, list[str]]:
    """Give a `--gtest_filter` that selects the skipped tests, and remarks on it."""
    from tollint.resolve.gtest_filter import filter_for_skipped

    evaluation, remarks = _on_target(snapshot, path, about_skips=True)
    text, doubts = filter_for_skipped(evaluation)
    return text, [*remarks, *doubts]
