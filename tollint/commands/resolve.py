"""`resolve`: the effective setting of every test."""

from collections.abc import Sequence
from typing import NamedTuple, cast

from tollint.formats.hipdnn import CONFIGS
from tollint.formats.hipdnn.model import Config
from tollint.names.inventory import need_names
from tollint.project.workspace import Workspace
from tollint.resolve.evaluation import Evaluation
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


def resolve(workspace: Workspace, path: str | None, *, only_skipped: bool = False) -> Resolved:
    evaluation, remarks = on_target(workspace, path, about_skips=only_skipped)
    [scope] = evaluation.scopes
    tests = [
        (evaluation.catalog.names[row], treatment)
        for fate, rows in evaluation.fates(scope).parts.items()
        if (treatment := Treatment(fate.grading, fate.skip)).skip or not only_skipped
        for row in rows
    ]
    return Resolved(
        cast(Config, evaluation.rules), scope.target, sorted(tests, key=lambda test: test[0]), remarks
    )


def on_target(workspace: Workspace, path: str | None, *, about_skips: bool) -> tuple[Evaluation, list[str]]:
    """Apply a config on the first platform in use. Without `--arch`, skips with `archs` do not apply."""
    file = workspace.now.file(path, CONFIGS)
    evaluation, settings = workspace.now.evaluate(file), workspace.settings.for_file(file.path)
    device = next(iter(settings.devices), ANY_ARCH)
    target = Target(device, settings.platforms_in_use[0], device)
    remarks = [*need_names(evaluation.liveness.inventory).remarks]
    if target.platform != "linux" and not workspace.options.platforms:
        remarks.append(f"this is for {target.platform.title()}, the only platform in the settings")
    if about_skips and device == ANY_ARCH and any(skip.archs for skip in file.rules.skips):
        remarks.append("without --arch, the skips that have `archs` do not apply")
    elif about_skips and not evaluation.skips(target).taken:
        remarks.append("no known test is skipped on this target")
    return evaluation.with_rules(file.rules, [Scope(target)]), remarks


def skipped_filter(workspace: Workspace, path: str | None) -> tuple[str, list[str]]:
    """Give a `--gtest_filter` that selects the skipped tests, and remarks on it."""
    from tollint.resolve.gtest_filter import filter_for_skipped

    evaluation, remarks = on_target(workspace, path, about_skips=True)
    text, doubts = filter_for_skipped(evaluation)
    return text, [*remarks, *doubts]
