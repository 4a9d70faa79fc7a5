"""`tiers`: the tests that each tier runs, by arch and platform."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.tiers import TIERS
from tollint.harness import Platform
from tollint.names.known_tests import need_names
from tollint.project.discovery import RuleFile, usable
from tollint.project.snapshot import Snapshot
from tollint.rules.ruleset import Ranking, TierRun
from tollint.wording import listed, nearest, quoted


class TierRow(NamedTuple):
    tier_run: TierRun
    platform: Platform
    size: int | None
    """None if the tier selects tests that only a build can name."""
    tests: Sequence[str] | None
    """Sorted, if they were asked for."""


class Tiers(NamedTuple):
    path: str
    rows: Sequence[TierRow]
    remarks: Sequence[str]


def open_tier_file(snapshot: Snapshot, path: str | None) -> RuleFile:
    file = snapshot.file(path, TIERS)
    if file.rules.foreign:
        raise TollintError(
            f"{file.shown} holds {file.rules.foreign}, and tollint reads only GoogleTest filters"
        )
    usable(file.rules)
    return file


def chosen_suites(
    snapshot: Snapshot, file: RuleFile, name: str | None, arch: str | None
) -> list[tuple[Ranking, Platform]]:
    """List the suites of all tiers, or of those with a key or label.

    With an arch, list only what CI would pick for it.
    """
    scopes = file.rules.scopes(snapshot.settings.for_file(file.path)._replace(devices=[arch] if arch else []))
    suites = [
        (ranking, scope.target.platform, (ranking.tier_run.tier, *ranking.tier_run.labels))
        for scope in scopes
        for ranking in file.rules.rankings("selection", scope)
        if ranking.tier_run
    ]
    known = dict.fromkeys(one for _, _, names in suites for one in names)
    if name is not None and name not in known:
        raise no_such_tier(file.shown, name, known)
    return [(ranking, platform) for ranking, platform, names in suites if name in (None, *names)]


def no_such_tier(place: str, name: str, known: Collection[str]) -> TollintError:
    meant = nearest(name, known)
    hint = f"did you mean {meant}?" if meant else f"it has {listed(known, most=20) or 'none'}"
    return TollintError(f"{place} has no tier {name}", hint)


def tiers(
    snapshot: Snapshot, file: RuleFile, suites: Sequence[tuple[Ranking, Platform]], *, with_tests: bool
) -> Tiers:
    evaluation = snapshot.evaluate(file)
    remarks = need_names(evaluation.liveness.known_tests).remarks
    rows = [
        TierRow(ranking.tier_run, platform, size, evaluation.table.named(run) if with_tests else None)
        for ranking, platform in suites
        if ranking.tier_run
        for run in [evaluation.run_by(ranking)]
        for size in [evaluation.liveness.count(run, [ranking])]
    ]
    if unseen := evaluation.liveness.unseen_selectors(ranking for ranking, _ in suites):
        remarks.append(
            f"only a build can tell which tests match {listed(map(quoted, sorted(unseen)))}; "
            "to count them, give the output of --gtest_list_tests with --tests"
        )
    return Tiers(file.shown, rows, remarks)
