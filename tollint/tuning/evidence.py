"""A config beside the runs of its engine."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PureWindowsPath
from typing import NamedTuple, Self

from tollint.diff.model import FileDiff
from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.names.inventory import Inventory
from tollint.names.model import NameSource, Output
from tollint.project.discovery import RuleFile
from tollint.project.engines import engine_of
from tollint.project.file_diff import compare_versions
from tollint.project.renames import Versions
from tollint.project.snapshot import Snapshot
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.grading import Grading
from tollint.results.model import FailedOutput, Results, Runs, Setup
from tollint.settings.model import Default, Settings
from tollint.wording import count, listed

_ENGINE_NAME = re.compile(r".+_ENGINE|.+:.+")


class Proposal(NamedTuple):
    """An edit of a config, and what the differ says that it does."""

    before: RuleFile
    after: RuleFile
    effect: FileDiff


@dataclass(eq=False)
class Evidence:
    file: RuleFile
    settings: Settings
    inventory: Inventory
    runs: Sequence[Runs]
    remarks: Sequence[str]

    @classmethod
    def of(
        cls,
        snapshot: Snapshot,
        file: RuleFile,
        results: Results,
        device: str | None,
        platform: Platform | None,
    ) -> Self:
        """`device` and `platform` serve for the runs that do not tell theirs."""
        settings, inventory = (
            snapshot.settings.for_file(file.path),
            snapshot.inventory(file.path) or Inventory([]),
        )
        ours, remarks = _runs_of_engine(snapshot, file, results.runs)
        if len(settings.platforms_in_use) == 1:
            platform = platform or settings.platforms_in_use[0]

        def placed(setup: Setup) -> Setup:
            return setup._replace(device=setup.device or device, platform=setup.platform or platform)

        ours = [replace(runs, setup=placed(runs.setup)) for runs in ours]
        return cls(file, settings, inventory, ours, [*inventory.remarks, *results.remarks, *remarks])

    def with_tests(self, names: Iterable[str]) -> Self:
        """Add tests that the runs name, since the name sources may lack them."""
        known = self.inventory
        logged = NameSource("log", "the logs", list(dict.fromkeys(names)))
        return replace(self, inventory=Inventory([*known.sources, logged], known.unavailable))

    def with_defaults(self, defaults: Sequence[Default]) -> Self:
        settings = self.settings._replace(defaults=[*self.settings.defaults, *defaults])
        return replace(self, settings=settings) if defaults else self

    @cached_property
    def evaluation(self) -> Evaluation:
        return Evaluation.of(self.file.rules, self.settings, self.inventory)

    @cached_property
    def row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.evaluation.catalog.known)}

    def is_open(self, text: str) -> bool:
        """Tell whether a filter of the config may match tests that neither the sources nor the logs name."""
        catalog = self.evaluation.catalog
        if text in self.row_of and not re.search(r"[*?[;]", text):
            return False
        has_stand_ins = any(catalog.matching(text, one) & catalog.stand_in_rows for one in catalog.dialects)
        return has_stand_ins or self.evaluation.liveness.may_reach_others(text)

    def platforms_of(self, setup: Setup) -> list[Platform]:
        """List the platforms on which a run may have been."""
        return [setup.platform] if setup.platform else self.settings.platforms_in_use

    def grading(self, test: str, platform: Platform) -> Grading:
        grading = self.evaluation.gradings(platform).owner(self.row_of[test])
        assert grading is not None
        return grading

    def proposal(self, text: str) -> Proposal | None:
        """Put the config with other text through the differ, after `with_tests`. None if it is as it was."""
        after = self.file.with_text(text)
        if after.content == self.file.content:
            return None
        *known, logged = self.inventory.sources
        # As a listing, the logs' tests take the place of their families, and do not count twice.
        inventory = Inventory([*known, NameSource("listing", logged.place, logged.names)])
        tests = inventory, inventory
        return Proposal(self.file, after, compare_versions(Versions(self.file, after), self.settings, tests))


def _runs_of_engine(snapshot: Snapshot, file: RuleFile, every: list[Runs]) -> tuple[list[Runs], list[str]]:
    """Leave out the runs of other engines and of other programs, and say so."""
    name = engine_of(snapshot, file).name
    engines = sorted({runs.setup.engine for runs in every if runs.setup.engine})

    def is_named(setup: Setup) -> bool:
        is_given = PureWindowsPath(setup.config or "").name == file.path.name
        return is_given or (setup.engine or "").replace(":", "_") == name.replace(":", "_")

    named_in = {runs.setup.log for runs in every if is_named(runs.setup)}
    if not named_in and len(engines) == 1 and name == file.path.stem and not _ENGINE_NAME.fullmatch(name):
        return every, [
            f"the name of {file.shown} tells no engine, so it is taken for the config of {engines[0]}"
        ]

    def is_ours(setup: Setup) -> bool:
        is_other_program = setup.config is not None and setup.log in named_in
        return is_named(setup) or not (setup.engine or is_other_program)

    ours = [runs for runs in every if is_ours(runs.setup)]
    others = [runs for runs in every if not is_ours(runs.setup)]
    whose = listed(sorted({runs.setup.engine or "other programs" for runs in others}))
    if not ours:
        raise TollintError(
            f"the runs are of {whose}, and {file.shown} is the config of {name}",
            "name that engine's config, or say under `engines` in the settings which engine this one is for",
        )
    total = count(sum(runs.count for runs in others), "run")
    return ours, [f"tollint left out {total} of {whose}"] if others else []


def output_of(grading: Grading, comparison: FailedOutput) -> Output:
    """Find the output that a failure is about. If the graph does not have it, the log describes it."""
    known = (output for output in grading.outputs if output.tensor == comparison.tensor)
    return next(known, Output(comparison.tensor, comparison.dtype))
