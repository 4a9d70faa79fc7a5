"""`explain` for people."""

from collections.abc import Iterator
from itertools import groupby

from tollint.commands.explain import Explanation, Match, Membership
from tollint.output import phrases
from tollint.output.text.page import Page
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Skip, ValidatorOverride
from tollint.rules.targets import alike, describe
from tollint.wording import listed, quoted


def add_explanation(page: Page, explanation: Explanation) -> None:
    page.line((explanation.test, "bold"))
    if explanation.is_known is False:
        similar = f"; did you mean {listed(explanation.similar, last='or')}?" if explanation.similar else ""
        page.line("  ", ("note: ", "note"), f"the name sources hold no such test{similar}")
    if explanation.variants:
        page.line(
            "  ",
            ("note: ", "note"),
            f"some parameters have rules of their own: {listed(explanation.variants)}",
        )
    for fates in alike(explanation.fates, lambda fate: fate.why_not):
        where = describe((fate.target for fate in fates), explanation.targets, most=5)
        page.line(
            "  ", f"Does not run on {where}: {fates[0].why_not}." if fates[0].why_not else f"Runs on {where}."
        )
    if not (fate := explanation.fates[0]).is_compared:
        page.line("  ", f"No output is compared, because {phrases.why_uncompared(fate)}.")
    if fate.facts.least_vram_mb:
        page.line("  ", f"It is skipped on a device with less than {fate.facts.least_vram_mb:,} MB.")
    if fate.is_claimed is not None:
        claimed = [one.target for one in explanation.fates if one.is_claimed]
        page.field(
            "claimed", f"on {describe(claimed, explanation.targets)}" if claimed else "nowhere", indent=2
        )
    page.field("formerly", *filter(None, [explanation.former_name]), indent=2)
    if explanation.config.decides("skip"):
        _add_rules(page, explanation)
    for path, memberships in groupby(explanation.tiers, lambda membership: membership.path):
        page.gap()
        page.line((f"{path}:", "bold"))
        tiers = [
            (name, list(cells)) for name, cells in groupby(memberships, lambda m: m.selection.suite.tier)
        ]
        for name, cells in tiers:
            page.field(name, *_runs(cells), indent=2, width=max(8, *(len(name) for name, _ in tiers)) + 2)


def _runs(cells: list[Membership]) -> Iterator[str]:
    """The first cell's answer, then each other answer with where it holds."""
    answers: dict[str, list[str]] = {}
    plain = {platform: selection.runs for _, platform, selection in cells if selection.suite.arch is None}
    for _, platform, selection in cells:
        if selection.suite.arch is None or selection.runs != plain.get(platform):
            place = "/".join(filter(None, (selection.suite.arch, platform)))
            answers.setdefault(f"{'runs' if selection.runs else 'does not run'}: {selection.why}", []).append(
                place
            )
    for index, (answer, places) in enumerate(answers.items()):
        yield (
            answer
            if index == 0 and set(places) >= set(plain) and plain
            else f"on {listed(places)} it {answer}"
        )


def _add_rules(page: Page, explanation: Explanation) -> None:
    skipped = explanation.skipped_on
    only = len(explanation.targets) == 1
    page.field(
        "skipped",
        f"on {describe(skipped, explanation.targets)}" if skipped else "no" if only else "nowhere",
        indent=2,
    )
    for index, grading in enumerate(explanation.gradings):
        page.field("Windows" if index else "graded", *_grades(grading, explanation.dtype), indent=2)
    for match in explanation.matches:
        page.gap()
        _add_match(page, explanation, match)
    if not explanation.matches:
        page.gap()
        page.line(f"No rule in {explanation.config.source.path} matches it.")


def _grades(grading: Grading, name_dtype: str | None) -> Iterator[str]:
    for output in grading.outputs:
        grade = grading.grade(output)
        yield f"{output.tensor} ({output.dtype or 'dtype unknown'}): {phrases.grade(grade)}"
        yield from _details(grade, grading.default(output), output.dtype)
    if not grading.outputs:
        yield phrases.grade(grading.grade()) + (
            ", except for the tensors named below" if grading.validators else ""
        )
        yield from _details(grading.grade(), grading.default(), name_dtype)


def _details(grade: Grade, default: object, dtype: str | None) -> Iterator[str]:
    if grade.source == "override":
        yield f"  the default is {default or 'unknown'}"
    if grade.tolerance:
        yield f"  {phrases.zero_output(grade.tolerance)}"
        for shown in [dtype] if dtype else ["float", "half", "bfloat16"]:
            if steps := phrases.steps(grade.tolerance, shown):
                yield f"  {steps}"


def _add_match(page: Page, explanation: Explanation, match: Match) -> None:
    rule, targets = match.rule, explanation.targets
    if not match.applies:
        outcome, style = "does not apply to these targets", "faint"
    elif not match.wins:
        outcome, style = f"loses to {'an earlier' if isinstance(rule, Skip) else 'a later'} one", "faint"
        if isinstance(rule, ValidatorOverride):
            outcome = "wins for no tensor"
    else:
        everywhere = len(match.wins) == len(targets) and not isinstance(rule, Skip)
        outcome, style = "wins" if everywhere else f"wins on {describe(match.wins, targets)}", "good"
    page.line((f"{explanation.config.source.path}:{rule.line}: ", "bold"), f"{rule.noun}, ", (outcome, style))
    only_on = f" (matches on {match.platforms[0].title()} only)" * any(
        t.platform not in match.platforms for t in targets
    )
    page.field("filter", quoted(match.filter) + only_on, indent=2)
    if isinstance(rule, ValidatorOverride):
        page.field("tensors", listed(quoted(text) for text, _ in rule.tensors), indent=2)
    if isinstance(rule, Skip) and rule.archs:
        page.field("archs", listed((quoted(text) for text, _ in rule.archs), most=50), indent=2)
    page.field("reason" if isinstance(rule, Skip) else "gives", str(rule), indent=2)
    page.field("comment", *(f"# {line}" for line in match.comment.splitlines()), indent=2)
