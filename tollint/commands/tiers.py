"""`tiers`: the tests that each tier runs, by arch and platform."""

from collections.abc import Sequence
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.formats.tiers import TIERS
from tollint.harness import Platform
from tollint.names.inventory import need_names
from tollint.project.discovery import RuleFile, usable
from tollint.project.snapshot import Snapshot
from tollint.rules.ruleset import Ranking, Suite
from tollint.wording import listed, nearest


class TierRow(NamedTuple):
    suite: Suite
    platform: Platform
    size: int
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
    """List the suites of one tier or of all. With an arch, list only what CI would pick for it."""
    scopes = file.rules.scopes(snapshot.settings.for_file(file.path)._replace(devices=[arch] if arch else []))
    names = list(dict.fromkeys(scope.tier or "" for scope in scopes))
    if name is not None and name not in names:
        meant = nearest(name, names)
        hint = f"did you mean {meant}?" if meant else f"it has {listed(names, most=20) or 'none'}"
        raise TollintError(f"{file.shown} has no tier {name}", hint)
    return [
        (ranking, scope.target.platform)
        for scope in scopes
        if name in (None, scope.tier)
        for ranking in file.rules.rankings("selection", scope)
    ]


def tiers(
    snapshot: Snapshot, file: RuleFile, suites: Sequence[tuple[Ranking, Platform]], *, with_tests: bool
) -> Tiers:
    evaluation = snapshot.evaluate(file)
    remarks = need_names(evaluation.liveness.inventory).remarks
    rows = [
        TierRow(ranking.suite, platform, len(run), evaluation.catalog.named(run) if with_tests else None)
        for ranking, platform in suites
        if ranking.suite
        for run in [evaluation.run_by(ranking)]
    ]
    return Tiers(file.shown, rows, remarks)
