"""The sentences with which `explain` starts: whether a test runs, where, and why not."""

import re
from collections.abc import Iterator, Sequence

from tollint.commands.explain.work import Explanation
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.targets import briefly, describe, skip_archs
from tollint.resolve.fate import Fate
from tollint.rules.model import Skip, SkipAction
from tollint.rules.targets import Target, are_tagged, platforms_of
from tollint.wording import count, listed

_LET_OFF = {SkipAction.FAIL: "lets it fail", SkipAction.RETRY: "gives it a second try if it fails"}


def verdict(explanation: Explanation) -> Iterator[str]:
    if explanation.is_absent:
        yield f"Does not run: {_unknown(explanation)}"
        return
    yield from _where_it_runs(explanation)
    for rule, wins in ((match.rule, match.wins) for match in explanation.matches if match.wins):
        if isinstance(rule, Skip) and (words := _LET_OFF.get(rule.action)):
            yield f"On {describe(wins, explanation.targets)}, line {rule.line} {words}."
    fate = explanation.fates[0]
    if explanation.runs and not fate.is_compared:
        yield f"No output is compared, because {phrases.why_uncompared(fate)}."
    if explanation.runs and fate.facts.least_vram_mb:
        yield f"Its metadata skips it on a device with less than {fate.facts.least_vram_mb:,} MB."
    if explanation.is_known is False:
        yield f"This goes by the name alone: {_unknown(explanation)}"
    if explanation.variants:
        yield f"Some parameters have rules of their own: {listed(explanation.variants)}."


def overall_verdict(explanations: Sequence[Explanation]) -> str:
    running = [one.engine for one in explanations if one.runs]
    if not running:
        return "Does not run under any engine."
    if len(running) == len(explanations):
        return "Runs under every engine."
    return f"Runs under {len(running)} of {count(len(explanations), 'engine')}: {listed(running)}."


def _unknown(explanation: Explanation) -> str:
    similar = f"; did you mean {listed(explanation.similar, last='or')}?" if explanation.similar else "."
    return f"the name sources hold no such test{similar}"


def _where_it_runs(explanation: Explanation) -> Iterator[str]:
    every = explanation.targets
    stopped = group_by((fate for fate in explanation.fates if not fate.runs), lambda fate: fate.why_not)
    if not stopped:
        yield f"Runs on {_all(every, 'every')}."
    elif not explanation.is_in_ci:
        yield "Does not run in CI: the engine has no tier file."
    elif explanation.runs:
        for fates in stopped:
            yield f"Does not run on {_place(fates, every)}: {fates[0].why_not}."
        running = [fate.target for fate in explanation.fates if fate.runs]
        is_few = every[0] not in running if are_tagged(every) else len({one.arch for one in running}) <= 2
        yield f"Runs on {describe(running, every) if is_few else 'every other target'}."
    elif len(stopped) == 1:
        yield f"Does not run on {_all(every, 'any')}: {stopped[0][0].why_not}."
    else:
        yield f"Does not run on {_all(every, 'any')}."
        *others, commonest = sorted(stopped, key=len)
        for fates in others:
            yield f"On {_place(fates, every)}: {fates[0].why_not}."
        yield f"On every other target: {commonest[0].why_not}."


def _all(targets: Sequence[Target], which: str) -> str:
    """Name all the targets that were asked about, so that nobody reads more into `every`."""
    if are_tagged(targets):
        return f"{which} target"
    archs, platforms = list(dict.fromkeys(target.arch for target in targets)), platforms_of(targets)
    only = f" on {platforms[0].title()}" if len(platforms) == 1 else ""
    if len(archs) <= 2:
        return listed(archs, last="or" if which == "any" else "and") + only
    return f"{which} arch{only}" if only else f"{which} target"


def _place(fates: Sequence[Fate], every: Sequence[Target]) -> str:
    targets, skip = [fate.target for fate in fates], fates[0].skip
    if fates[0].cause == "skipped" and skip and skip.archs and len({one.arch for one in every}) > 1:
        return skip_archs(skip, every, platforms_of(targets))
    return re.sub("all (target|arch)s|every (arch|target(?= but))", r"any \1\2", briefly(targets, every))
