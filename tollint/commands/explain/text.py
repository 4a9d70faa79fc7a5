"""`explain` for people: the verdict, then the tiers, the rules, and how the outputs are compared."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from tollint.commands.explain.work import Explanation, Match, Membership
from tollint.commands.resolve.text import grades
from tollint.grouping import group_by
from tollint.output import phrases
from tollint.output.page import Page
from tollint.output.targets import briefly, skip_archs
from tollint.output.text.steps import add_steps
from tollint.output.text.verdict import overall_verdict, verdict
from tollint.resolve.fate import Selection
from tollint.resolve.grading import Grading
from tollint.rules.model import Skip, ValidatorOverride
from tollint.rules.targets import are_tagged
from tollint.wording import listed, quoted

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
                page.field("Windows" if index else "compared", grades(grading), indent=2)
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
