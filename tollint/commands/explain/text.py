"""The text of `explain`: whether the test runs, its tiers, its rules, and how it is compared."""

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
from tollint.output.targets import briefly, describe, skip_archs
from tollint.resolve.fate import Fate, Selection
from tollint.resolve.grading import Grading
from tollint.rules.model import Skip, SkipAction, ValidatorOverride
from tollint.rules.targets import Target, are_tagged, platforms_of
from tollint.wording import count, listed, quoted

_LIKELY_DTYPES = ("float", "half", "bfloat16")


def add_engines(page: Page, explanations: Sequence[Explanation], command: str) -> None:
    """Add a few lines for each engine. `command` prints the whole explanation for one of them."""
    if all(explanation.is_absent for explanation in explanations):
        page.line((next(_opening(explanations[0])), "bold"))
        return
    page.line((_engines_summary(explanations), "bold"))
    for explanation in sorted(explanations, key=lambda explanation: not explanation.runs):
        page.gap()
        config = f" ({explanation.config_path or 'no config'})" if explanation.engine else ""
        page.line((explanation.title, "bold"), config)
        for sentence in _opening(explanation):
            page.line("  ", sentence)
        if explanation.runs and explanation.fates[0].is_compared:
            for index, grading in enumerate(explanation.gradings):
                page.field("Windows" if index else "compared", describe_grading(grading), indent=2)
    page.gap()
    page.line(f"For one engine's tiers and rules, run: {command}")


def add_explanation(page: Page, explanation: Explanation) -> None:
    """Add the whole explanation of a test under one rule file."""
    for index, sentence in enumerate(_opening(explanation)):
        page.line((sentence, "" if index else "bold"))
    page.gap()
    page.field("test", explanation.test, indent=2)
    if explanation.former_name:
        page.field("formerly", explanation.former_name, indent=2)
    if explanation.engine:
        page.field("engine", explanation.engine, indent=2)
    if explanation.fates[0].is_claimed is not None:
        claimed = [fate.target for fate in explanation.fates if fate.is_claimed]
        where = f"on {briefly(claimed, explanation.targets)}" if claimed else "on none of these targets"
        page.field("claimed", where, indent=2)
    _add_tiers(page, explanation.tiers)
    for match in explanation.matches:
        page.gap()
        _add_match(page, explanation, match)
    if explanation.config.decides("selection"):
        page.gap()
        if explanation.runs:
            page.line("So CI runs it, unless a config skips it.")
        else:
            page.line("So CI does not run it.")
        return
    if not explanation.matches:
        page.gap()
        path = explanation.config.source.path
        page.line(f"No rule in {path} matches it." if path else "There is no config, so no rule matches it.")
    if explanation.config.decides("tolerance"):
        page.gap()
        _add_comparison(page, explanation)


def _add_tiers(page: Page, memberships: Sequence[Membership]) -> None:
    """Add, for each tier file, whether each of its tiers selects the test."""
    for path, in_file in groupby(memberships, lambda membership: membership.path):
        page.gap()
        page.line((f"{path}:", "bold"))
        tiers: dict[str, list[Membership]] = {}
        for membership in in_file:
            tiers.setdefault(membership.selection.tier_run.tier, []).append(membership)
        width = max(8, *map(len, tiers)) + 2
        for name, in_tier in tiers.items():
            page.field(name, *_selections(in_tier), indent=2, width=width)


def _selections(memberships: list[Membership]) -> Iterator[str]:
    """Yield whether one tier usually selects the test, then each other answer with where it holds."""
    runs_without_arch = {}
    for _, platform, selection in memberships:
        if selection.tier_run.arch is None:
            runs_without_arch[platform] = selection.runs
    answers: dict[str, list[str]] = {}
    for _, platform, selection in memberships:
        arch = selection.tier_run.arch
        if arch is None or selection.runs != runs_without_arch.get(platform):
            place = f"{arch}/{platform}" if arch else platform
            answers.setdefault(_selection_words(selection), []).append(place)
    for index, (answer, places) in enumerate(answers.items()):
        is_usual = index == 0 and runs_without_arch and set(places) >= set(runs_without_arch)
        yield answer if is_usual else f"on {listed(places)}, {answer}"


def _selection_words(selection: Selection) -> str:
    """Say whether a run of a tier selects the test, and why."""
    return f"selects it {selection.why}" if selection.runs else f"leaves it out: {selection.why}"


def _outcome(match: Match, targets: Sequence[Target]) -> str:
    """Say whether a rule that matches the test applies or loses, and where."""
    rule = match.rule
    if not match.applies:
        return "does not apply to these targets"
    if not match.wins:
        if isinstance(rule, ValidatorOverride):
            return "applies to no tensor"
        if not rule.is_movable:
            return "loses to the one above"
        return "loses to an earlier one" if isinstance(rule, Skip) else "loses to a later one"
    if isinstance(rule, Skip):
        return "applies" if match.wins == match.applies else "applies where no earlier one does"
    if len(match.wins) == len(targets):
        return "applies"
    return f"applies on {briefly(match.wins, targets)}"


def _add_match(page: Page, explanation: Explanation, match: Match) -> None:
    """Add a rule that matches the test: whether it applies, its filter, its values and its comment."""
    rule = match.rule
    targets = explanation.targets
    outcome = _outcome(match, targets)
    style = "good" if match.wins else "faint"
    page.line(
        (f"{explanation.config.source.path}:{rule.line}: ", "bold"), f"this {rule.noun} ", (outcome, style)
    )
    is_partial = any(target.platform not in match.platforms for target in targets)
    only_on = f" (matches on {match.platforms[0].title()} only)" if is_partial else ""
    page.field("filter", quoted(match.filter) + only_on, indent=2)
    if isinstance(rule, ValidatorOverride):
        page.field("tensors", listed(quoted(text) for text, _ in rule.tensors), indent=2)
    if isinstance(rule, Skip) and are_tagged(targets):
        page.field("tags", *(tag for tag in rule.devices if tag), indent=2)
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
    """Add how the test's outputs are compared, or that none is."""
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
    """Add the validator and tolerance of each group of outputs, and what that tolerance allows."""
    groups = group_by(
        grading.outputs or [None], lambda output: output and (output.dtype, grading.grade(output))
    )
    for outputs in groups:
        first = outputs[0]
        grade = grading.grade(first)
        dtypes: Sequence[str | None]
        if first:
            tensors = listed((output.tensor for output in outputs if output), most=50)
            subject = f"{tensors} ({first.dtype or 'dtype unknown'})"
            dtypes = [first.dtype]
        else:
            subject = "outputs that no validator override names" if grading.validators else "every output"
            dtypes = [name_dtype] if name_dtype else _LIKELY_DTYPES
        page.line("  ", f"{subject}: {phrases.grade(grade)}")
        if grade.source == "override":
            page.line("    ", f"the default is {grading.default(first) or 'unknown'}")
        if grade.tolerance:
            page.line("    ", phrases.zero_output(grade.tolerance))
            add_steps(page, grade.tolerance, dtypes, 4)


_LET_OFF = {SkipAction.FAIL: "lets it fail", SkipAction.RETRY: "gives it a second try if it fails"}


def _opening(explanation: Explanation) -> Iterator[str]:
    """Yield the sentences with which an explanation starts: whether the test runs, and how far that holds."""
    if explanation.is_absent:
        yield f"Does not run: {_no_such_test(explanation)}"
        return
    yield from _where_it_runs(explanation)
    for match in explanation.matches:
        rule = match.rule
        if match.wins and isinstance(rule, Skip) and rule.action in _LET_OFF:
            yield f"On {describe(match.wins, explanation.targets)}, line {rule.line} {_LET_OFF[rule.action]}."
    fate = explanation.fates[0]
    if explanation.runs and not fate.is_compared:
        yield f"No output is compared, because {phrases.why_uncompared(fate)}."
    if explanation.runs and fate.facts.least_vram_mb:
        yield f"Its metadata skips it on a device with less than {fate.facts.least_vram_mb:,} MB."
    if explanation.is_known is False:
        yield f"This goes by the name alone: {_no_such_test(explanation)}"
    if explanation.variants:
        yield f"Some parameters have rules of their own: {listed(explanation.variants)}."


def _engines_summary(explanations: Sequence[Explanation]) -> str:
    """Say in one sentence under which engines the test runs."""
    running = [explanation.title for explanation in explanations if explanation.runs]
    if not running:
        return "Does not run under any engine."
    if len(running) == len(explanations):
        return "Runs under every engine."
    return f"Runs under {len(running)} of {count(len(explanations), 'engine')}: {listed(running)}."


def _no_such_test(explanation: Explanation) -> str:
    """Say that the name sources lack the test, and offer similar names."""
    similar = f"; did you mean {listed(explanation.similar, last='or')}?" if explanation.similar else "."
    return f"the name sources hold no such test{similar}"


def _where_it_runs(explanation: Explanation) -> Iterator[str]:
    """Yield sentences that say on which targets the test runs, and why not on the others."""
    every = explanation.targets
    stopped = group_by((fate for fate in explanation.fates if not fate.runs), lambda fate: fate.why_not)
    if not stopped:
        yield f"Runs on {_all_targets(every, 'every')}."
    elif not explanation.is_in_ci:
        yield "Does not run in CI: the engine has no tier file."
    elif explanation.runs:
        for fates in stopped:
            yield f"Does not run on {_place(fates, every)}: {fates[0].why_not}."
        running = [fate.target for fate in explanation.fates if fate.runs]
        if _are_few(running, every):
            yield f"Runs on {describe(running, every)}."
        else:
            yield "Runs on every other target."
    elif len(stopped) == 1:
        yield f"Does not run on {_all_targets(every, 'any')}: {stopped[0][0].why_not}."
    else:
        yield f"Does not run on {_all_targets(every, 'any')}."
        *others, commonest = sorted(stopped, key=len)
        for fates in others:
            yield f"On {_place(fates, every)}: {fates[0].why_not}."
        yield f"On every other target: {commonest[0].why_not}."


def _are_few(running: Sequence[Target], every: Sequence[Target]) -> bool:
    """Tell whether the targets on which a test runs are few enough to be named."""
    if are_tagged(every):
        return every[0] not in running
    return len({target.arch for target in running}) <= 2


def _all_targets(targets: Sequence[Target], which: str) -> str:
    """Name all the targets that were asked about, so that nobody reads more into `every`."""
    if are_tagged(targets):
        return f"{which} target"
    archs = list(dict.fromkeys(target.arch for target in targets))
    platforms = platforms_of(targets)
    only = f" on {platforms[0].title()}" if len(platforms) == 1 else ""
    if len(targets) < len(archs) * len(platforms):  # the settings pair them
        return f"{which} target in use"
    if len(archs) <= 2:
        return listed(archs, last="or" if which == "any" else "and") + only
    return f"{which} arch{only}" if only else f"{which} target"


def _place(fates: Sequence[Fate], every: Sequence[Target]) -> str:
    """Name the targets of some fates that keep the test from running for the same reason."""
    targets = [fate.target for fate in fates]
    skip = fates[0].skip
    if fates[0].cause == "skipped" and skip and skip.archs and len({target.arch for target in every}) > 1:
        return skip_archs(skip, every, platforms_of(targets))
    return briefly(targets, every, every="any")
