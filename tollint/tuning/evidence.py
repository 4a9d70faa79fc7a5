"""Decides which runs can justify an edit of a config, for both `suggest` and `tighten`.

A run supports an edit only if it is known to be of the config's engine, used the rules that it should have
used, and ended well. It does so only for the tests that it compared with the reference that CI uses. What a
log or a report does not show is never assumed. A run that falls short can still count against an edit.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import PureWindowsPath
from typing import NamedTuple

from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.settings.model import Settings
from tollint.tuning.config import TunedConfig
from tollint.tuning.results.model import Runs, Setup
from tollint.tuning.signs import Usage, usage_of
from tollint.wording import listed

_ENGINE_NAME = re.compile(r".+_ENGINE|.+:.+")


class Stated(NamedTuple):
    """The facts about some runs that the user gives by flags, for logs that do not show them."""

    engine: str | None = None
    device: str | None = None
    platform: Platform | None = None


class Shortfall(NamedTuple):
    """The reason why a run cannot justify an edit, and how to get a run that can."""

    why: str
    remedy: str


class JudgedRuns:
    """Some runs with one setup, and whether they are sound enough to justify an edit of the config."""

    def __init__(self, runs: Runs, config: TunedConfig, engines: Sequence[str], canary: str | None) -> None:
        """Take some runs of a config's tests.

        If they should have used the config that `probe` writes, `canary` is the reason of that config's one
        skip. Otherwise it is None.
        """
        self.runs, self.setup = runs, runs.setup
        self._config, self._engines, self._canary = config, engines, canary

    @cached_property
    def usage(self) -> Usage:
        return usage_of(self._config, self.runs)

    @property
    def shows_canary(self) -> bool:
        return any(reason.strip() == self._canary for reason in self.setup.reasons)

    @cached_property
    def engine(self) -> str | None:
        """Which of the config's engines ran. None if another one did, or if that is not known."""
        if self.setup.engine:
            spellings = {name.replace(":", "_"): name for name in self._engines}
            return spellings.get(self.setup.engine.replace(":", "_"))
        was_given_the_config = PureWindowsPath(self.setup.config or "").name == self._config.file.path.name
        if len(self._engines) == 1 and (was_given_the_config or self.shows_canary):
            return self._engines[0]
        return None

    @property
    def is_of_another_engine(self) -> bool:
        return self.engine is None and self.setup.engine is not None

    @cached_property
    def shortfall(self) -> Shortfall | None:
        """The reason why these runs cannot justify an edit, or None if they can."""
        setup, engines = self.setup, listed(self._engines, last="or")
        if self.is_of_another_engine:
            return Shortfall(f"it is a run of {setup.engine}", f"run the tests of {engines}")
        if not setup.is_complete:
            return Shortfall("it did not end well, or the log is not whole", "give the log of a whole run")
        if self._canary and not self.shows_canary:
            return Shortfall("it does not show the canary", "run the trial with the canary in its filter")
        if self.usage.used in ("no", "doubtful"):
            config = "the trial config" if self._canary else self._config.file.shown
            return Shortfall(self.usage.why, f"run it again with {config}")
        if self.engine is None:
            return Shortfall("it does not name its engine", f"if it is of {engines}, say so with --engine")
        return self._shortfall_as_trial() if self._canary else None

    def _shortfall_as_trial(self) -> Shortfall | None:
        """Return why these runs cannot show which tests passed on one target, or None if they can."""
        if self.setup.layout == "report":
            return Shortfall(
                "a report shows neither earlier rounds nor whether a pass compared anything",
                "give the text log",
            )
        if self.setup.layout == "brief":
            return Shortfall("it names no test that passed", "run the trial without --gtest_brief")
        if not self.setup.platform:
            return Shortfall("it does not name its platform", "give --platform, or keep stderr in the log")
        return None

    def used_the_reference_of_ci(self, test: str) -> bool:
        """Tell whether a test was compared with its golden data, if it has any."""
        return test in self._golden or not self._config.has_golden_data(test)

    @cached_property
    def _golden(self) -> set[str]:
        return {test for test in self.runs.golden if test in self._config.row_of}


def judge(
    config: TunedConfig, every: Sequence[Runs], stated: Stated, canary: str | None = None
) -> list[JudgedRuns]:
    """Return each group of runs with whether it can justify an edit. Raise if all are of other engines."""
    engines = engines_of(config, stated)
    judged = [
        JudgedRuns(
            replace(runs, setup=_completed(runs.setup, stated, config.settings)), config, engines, canary
        )
        for runs in every
    ]
    if all(runs.is_of_another_engine for runs in judged):
        others = listed(sorted({runs.setup.engine or "" for runs in judged}))
        raise TollintError(
            f"the runs are of {others}, and {config.file.shown} is the config of {listed(engines)}",
            "name that engine's config, or say under `engines` in the settings which engine this one is for",
        )
    return judged


def engines_of(config: TunedConfig, stated: Stated) -> list[str]:
    """List the engines that use a config. `--engine` names it where neither the settings nor its name do."""
    if stated.engine and not config.has_listed_engines and not _ENGINE_NAME.fullmatch(config.engines[0]):
        return [stated.engine]
    return config.engines


def _completed(setup: Setup, stated: Stated, settings: Settings) -> Setup:
    """Fill in what a log does not tell: from the flags, or else with the only platform of its device."""
    device = setup.device or stated.device
    platforms = settings.platforms_for(device) if device else settings.platforms_in_use
    only_platform = platforms[0] if len(platforms) == 1 else None
    return setup._replace(
        engine=setup.engine or stated.engine,
        device=device,
        platform=setup.platform or stated.platform or only_platform,
    )
