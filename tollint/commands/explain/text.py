"""The text of `explain`: whether the test runs, its tiers, its rules, and how it is compared."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from tollint.commands.explain.work import Explanation, Match, Membership
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.fates import (
    describe_grading,
)
from tollint.output.grades import add_steps
from tollint.output.page import Page
from tollint.output.text.targets import briefly, skip_archs
from tollint.resolve.fate import Fate, Selection
from tollint.resolve.grading import Grading
from tollint.rules.model import Skip, SkipAction, ValidatorOverride
from tollint.rules.targets import Target, are_tagged, describe, platforms_of
from tollint.wording import count, listed, quoted

_LIKELY_DTYPES = ("float", "half", "bfloat16")


def add_engines(page: Page, explanations: Sequence[Explanation], command: str) -> None:
    """Add a few lines for each engine. `command` prints the whole explanation for one of them."""
    if all(one.is_absent for one in explanations):
        page.line((next(verdict(explanations[0])), "bold"))
        return
    page.line((overall_verdict(explanations), "bold"))
    for one in sorted(explanations, key=lambda one: not one.runs):
        page.gap()
        page.line((one.engine or "", "bold"), f" ({one.config.source.path})")
        for sentence in verdict(one):
            page.line("  ", sentence)
        if one.runs and one.fates[0].is_compared:
            for index, grading in enumerate(one.gradings):
                page.field("Windows" if index else "compared", describe_grading(grading), indent=2)
    page.gap()
    page.line(f"For one engine's tiers and rules, run: {command}")


def add_explanation(page: Page, explanation: Explanation) -> None:
    for index, sentence in enumerate(verdict(explanation)):
        page.line((sentence, "" if index else "bold"))
    page.gap()
    page.field("test", explanation.test, indent=2)
    page.field("formerly", *filter(None, [explanation.former_name]), indent=2)
    page.field("engine", *filter(None, [explanation.engine]), indent=2)
    if explanation.fates[0].is_claimed is not None:
        claimed = [fate.target for fate in explanation.fates if fate.is_claimed]
        where = f"on {briefly(claimed, explanation.targets)}" if claimed else "on none of these targets"
        page.field("claimed", where, indent=2)
    for path, memberships in groupby(explanation.tiers, lambda membership: membership.path):
        page.gap()
        page.line((f"{path}:", "bold"))
        tiers = {cells[0].selection.tier_run.tier: cells for cells in group_by(memberships, _tier)}
        for name, cells in tiers.items():
            page.field(name, *_selections(cells), indent=2, width=max(8, *map(len, tiers)) + 2)
    for match in explanation.matches:
        page.gap()
        _add_match(page, explanation, match)
    if explanation.config.decides("selection"):
        page.gap()
        page.line(
            "So CI runs it, unless a config skips it." if explanation.runs else "So CI does not run it."
        )
        return
    if not explanation.matches:
        page.gap()
        page.line(f"No rule in {explanation.config.source.path} matches it.")
    if explanation.config.decides("tolerance"):
        page.gap()
        _add_comparison(page, explanation)


def _tier(membership: Membership) -> str:
    return membership.selection.tier_run.tier


def _selections(cells: list[Membership]) -> Iterator[str]:
    """Give the first cell's answer, then each other answer with where it holds."""
    answers: dict[str, list[str]] = {}
    plain = {platform: selection.runs for _, platform, selection in cells if selection.tier_run.arch is None}
    for _, platform, selection in cells:
        if selection.tier_run.arch is None or selection.runs != plain.get(platform):
            place = "/".join(filter(None, (selection.tier_run.arch, platform)))
            answers.setdefault(_selection(selection), []).append(place)
    for index, (answer, places) in enumerate(answers.items()):
        is_usual = index == 0 and plain and set(places) >= set(plain)
        yield answer if is_usual else f"on {listed(places)}, {answer}"


def _selection(selection: Selection) -> str:
    return f"selects it {selection.why}" if selection.runs else f"leaves it out: {selection.why}"


def _add_match(page: Page, explanation: Explanation, match: Match) -> None:
    rule, targets = match.rule, explanation.targets
    style = "good" if match.wins else "faint"
    if not match.applies:
        outcome = "does not apply to these targets"
    elif not match.wins and isinstance(rule, ValidatorOverride):
        outcome = "applies to no tensor"
    elif not match.wins and not rule.is_movable:
        outcome = "loses to the one above"
    elif not match.wins:
        outcome = f"loses to {'an earlier' if isinstance(rule, Skip) else 'a later'} one"
    elif isinstance(rule, Skip):
        outcome = "applies" if match.wins == match.applies else "applies where no earlier one does"
    else:
        outcome = (
            "applies" if len(match.wins) == len(targets) else f"applies on {briefly(match.wins, targets)}"
        )
    page.line(
        (f"{explanation.config.source.path}:{rule.line}: ", "bold"), f"this {rule.noun} ", (outcome, style)
    )
    is_partial = any(target.platform not in match.platforms for target in targets)
    only_on = f" (matches on {match.platforms[0].title()} only)" if is_partial else ""
    page.field("filter", quoted(match.filter) + only_on, indent=2)
    if isinstance(rule, ValidatorOverride):
        page.field("tensors", listed(quoted(text) for text, _ in rule.tensors), indent=2)
    if are_tagged(targets):
        page.field("tags", *filter(None, rule.devices if isinstance(rule, Skip) else ()), indent=2)
    elif isinstance(rule, Skip):
        page.field("archs", skip_archs(rule, targets, ()), indent=2)
        page.field("only on", *(text.title() for text, _ in rule.platforms), indent=2)
    page.field("reason" if isinstance(rule, Skip) else "gives", str(rule), indent=2)
    page.field(
        "comment",
        *(f"{explanation.config.comment_mark} {line}" for line in match.comment.splitlines()),
        indent=2,
    )


def _add_comparison(page: Page, explanation: Explanation) -> None:
    if not explanation.fates[0].is_compared:
        page.line("None of its outputs is compared." if explanation.runs else "It does not run.")
        return
    heading = "Its outputs are compared like this:"
    if not explanation.runs:
        heading = "It does not run. If it did, its outputs would be compared like this:"
    for index, grading in enumerate(explanation.gradings):
        page.line(("On Windows the filters match otherwise, which gives:" if index else heading, "bold"))
        _add_grades(page, grading, explanation.dtype)


def _add_grades(page: Page, grading: Grading, name_dtype: str | None) -> None:
    for outputs in group_by(grading.outputs or [None], lambda one: one and (one.dtype, grading.grade(one))):
        first, grade = outputs[0], grading.grade(outputs[0])
        if first:
            tensors = listed((output.tensor for output in outputs if output), most=50)
            subject = f"{tensors} ({first.dtype or 'dtype unknown'})"
        else:
            subject = "outputs that no validator override names" if grading.validators else "every output"
        page.line("  ", f"{subject}: {phrases.grade(grade)}")
        if grade.source == "override":
            page.line("    ", f"the default is {grading.default(first) or 'unknown'}")
        if grade.tolerance:
            page.line("    ", phrases.zero_output(grade.tolerance))
            dtypes = [first.dtype] if first else [name_dtype] if name_dtype else _LIKELY_DTYPES
            add_steps(page, grade.tolerance, dtypes, 4)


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
