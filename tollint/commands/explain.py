"""`explain`: why one test is graded as it is."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tollint.commands.tiers import open_tier_file
from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.names.inventory import Inventory
from tollint.project.snapshot import Snapshot
from tollint.resolve.dtypes import name_dtype
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.fate import Fate, Selection
from tollint.resolve.grading import Grading
from tollint.rules.model import Rule, Skip, ValidatorOverride
from tollint.rules.ruleset import RuleSet, Scope
from tollint.rules.targets import Target, targets_for
from tollint.settings.model import Settings
from tollint.syntax.comments import comment_above

_AROUND_A_NAME = re.compile(r"^.*\[ *(RUN|OK|FAILED|SKIPPED) *\]|(, where |\s+#|\s+\(\d+ ms\)).*", re.DOTALL)


class Match(NamedTuple):
    """A rule that matches the test."""

    rule: Rule
    filter: str
    comment: str
    platforms: Sequence[Platform]
    """Those on which the filter matches."""
    wins: Sequence[Target]
    """For a validator override, where it wins for some tensor."""
    applies: Sequence[Target]


class Membership(NamedTuple):
    """Whether one suite of a tier file runs the test."""

    path: str
    platform: Platform
    selection: Selection


class Explanation(NamedTuple):
    config: RuleSet
    test: str
    targets: Sequence[Target]
    gradings: Sequence[Grading]
    """For the first platform, and for the second if the test is graded otherwise there."""
    matches: Sequence[Match]
    """Of each kind, from the one that beats all others down."""
    dtype: str | None
    """As the name tells it."""
    is_known: bool | None
    """Whether the name sources hold the test. None without any."""
    similar: Sequence[str] = ()
    variants: Sequence[str] = ()
    """Parameters of the test that other rules apply to."""
    former_name: str | None = None
    tiers: Sequence[Membership] = ()
    fates: Sequence[Fate] = ()
    """One for each target."""
    engine: str | None = None

    @property
    def runs(self) -> bool:
        return any(fate.runs for fate in self.fates)

    @property
    def skipped_on(self) -> list[Target]:
        skipped = {target for match in self.matches if isinstance(match.rule, Skip) for target in match.wins}
        return [target for target in self.targets if target in skipped]


def explain(snapshot: Snapshot, path: str, test: str, tier_paths: Sequence[str] = ()) -> Explanation:
    test, file = pasted_name(test), snapshot.file(path)
    whole = snapshot.evaluate_engine(file, [open_tier_file(snapshot, one) for one in tier_paths])
    inventory, settings = snapshot.inventory(file.path), snapshot.settings.for_file(file.path)
    evaluation = whole.on_test(test)
    first, *others = (
        next(iter(evaluation.gradings(platform).parts)) for platform in settings.platforms_in_use
    )
    targets = targets_for(file.rules.skips, settings)
    is_known = inventory.holds(test) if inventory else None
    return Explanation(
        file.rules,
        test,
        targets,
        gradings=[first, *(other for other in others if _grades(other) != _grades(first))],
        matches=[
            match for ranked in file.rules.ranked for rule in ranked if (match := _match(evaluation, rule))
        ],
        dtype=name_dtype(test),
        is_known=is_known,
        similar=_similar(inventory, test) if inventory and not is_known else (),
        variants=[name for name in whole.stand_ins_near(test).names if name != test and "*" in test],
        former_name=inventory.former_names.get(test) if inventory else None,
        tiers=[
            membership for one in evaluation.tier_evaluations for membership in _memberships(one, settings)
        ],
        fates=[fate for target in targets for fate in evaluation.fates(Scope(target)).parts],
        engine=evaluation.engine,
    )


def _memberships(evaluation: Evaluation, settings: Settings) -> Iterator[Membership]:
    for scope in evaluation.rules.scopes(settings):
        for selection in evaluation.selections(scope).parts:
            yield Membership(evaluation.rules.source.path, scope.target.platform, selection)


def pasted_name(text: str) -> str:
    """The name alone, from a line of GoogleTest's output that may have been copied whole."""
    name = _AROUND_A_NAME.sub("", text).strip()
    if not name:
        raise TollintError("the test's name is empty", "`tollint names` lists the names")
    return name


def _grades(grading: Grading) -> object:
    return [grading.grade(output).narrowed for output in grading.outputs or [None]], grading.validators


def _match(evaluation: Evaluation, rule: Rule) -> Match | None:
    dialects = evaluation.rules.dialects
    platforms = [
        platform for platform in evaluation.platforms if evaluation.matches(rule, dialects[platform])
    ]
    if not platforms:
        return None
    text = next(text for text, _ in rule.filters if evaluation.catalog.matching(text, dialects[platforms[0]]))
    applies = [target for target in evaluation.targets if target.platform in platforms]
    if isinstance(rule, Skip):
        applies = [target for target in applies if rule in evaluation.skips_on(target)]
    wins = [target for target in applies if _wins(evaluation, rule, target)]
    return Match(rule, text, comment_above(evaluation.rules.source, rule.line), platforms, wins, applies)


def _wins(evaluation: Evaluation, rule: Rule, target: Target) -> bool:
    [fate] = evaluation.fates(Scope(target)).parts
    if not isinstance(rule, ValidatorOverride):
        return rule in (fate.skip, fate.grading.override)
    if fate.grading.outputs:
        return any(fate.grading.validator_rule(output.tensor) is rule for output in fate.grading.outputs)
    return bool(evaluation.wins(evaluation.rules.dialects[target.platform])[rule])


def _similar(inventory: Inventory, test: str) -> list[str]:
    from rapidfuzz import fuzz, process

    names = inventory.labels
    close = [name for name, _, _ in process.extract(test, names, scorer=fuzz.ratio, limit=3, score_cutoff=75)]
    return close or [name for name in names if test in name][:3]
