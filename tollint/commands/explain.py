"""`explain`: why one test is graded as it is."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from tollint.commands.tiers import Membership, memberships, tier_files_for
from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.names.inventory import Inventory
from tollint.project.discovery import one_file, usable
from tollint.project.workspace import Workspace
from tollint.resolve.catalog import Catalog
from tollint.resolve.defaults import Defaults
from tollint.resolve.dtypes import name_dtype
from tollint.resolve.evaluation import Resolution
from tollint.resolve.grading import Grading
from tollint.rules.model import Config, Rule, Skip
from tollint.rules.targets import Target, targets_for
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


class Explanation(NamedTuple):
    config: Config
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
    is_tier_file: bool = False
    """Whether a tier file stands in the config's place, so that only `tiers` says anything."""

    @property
    def skipped_on(self) -> list[Target]:
        skipped = {target for match in self.matches if isinstance(match.rule, Skip) for target in match.wins}
        return [target for target in self.targets if target in skipped]


def explain(workspace: Workspace, path: str, test: str, tier_paths: Sequence[str] = ()) -> Explanation:
    test = pasted_name(test)
    found = one_file(workspace.tree, path)
    file, config = found.path, usable(found.load())
    settings = workspace.settings_for(file)
    tier_files = tier_files_for(
        workspace, file, settings, [path, *tier_paths] if found.is_tier_file else tier_paths
    )
    inventory = workspace.names.inventory(settings, file, [workspace.tree])
    defaults, targets = (
        Defaults(settings.defaults),
        targets_for(config.skips, settings),
    )
    catalog = Catalog([test], [*config.filter_texts, *defaults.filter_texts])
    resolution = Resolution(config, catalog, targets, defaults, inventory.graphs if inventory else None)
    first, *others = (next(iter(resolution.gradings(platform).parts)) for platform in resolution.platforms)
    is_known = inventory.holds(test) if inventory else None
    return Explanation(
        config,
        test,
        targets,
        gradings=[first, *(other for other in others if _grades(other) != _grades(first))],
        matches=[match for ranked in config.ranked for rule in ranked if (match := _match(resolution, rule))],
        dtype=name_dtype(test),
        is_known=is_known,
        similar=_similar(inventory, test) if inventory and not is_known else (),
        variants=_variants(config, inventory, test),
        former_name=inventory.former_names.get(test) if inventory else None,
        tiers=[membership for tiers in tier_files for membership in memberships(tiers, test, settings)],
        is_tier_file=found.is_tier_file,
    )


def pasted_name(text: str) -> str:
    """The name alone, from a line of GoogleTest's output that may have been copied whole."""
    name = _AROUND_A_NAME.sub("", text).strip()
    if not name:
        raise TollintError("the test's name is empty", "`tollint names` lists the names")
    return name


def _variants(config: Config, inventory: Inventory | None, test: str) -> list[str]:
    """For a name that stands for unknown parameters, those that some filter singles out."""
    families = [family for family in inventory.families if family.label == test] if inventory else []
    return [name for name in Catalog([], config.filter_texts, families).names if name != test]


def _grades(grading: Grading) -> object:
    return [grading.grade(output).narrowed for output in grading.outputs or [None]], grading.validators


def _match(resolution: Resolution, rule: Rule) -> Match | None:
    platforms = [platform for platform in resolution.platforms if resolution.matches(rule, platform)]
    if not platforms:
        return None
    text = next(text for text, _ in rule.filters if resolution.catalog.matching(text, platforms[0]))
    applies = [target for target in resolution.targets if target.platform in platforms]
    if isinstance(rule, Skip):
        applies = [target for target in applies if rule in resolution.skips_on(target)]
    wins = [target for target in applies if _wins(resolution, rule, target)]
    return Match(rule, text, comment_above(resolution.config.source, rule.line), platforms, wins, applies)


def _wins(resolution: Resolution, rule: Rule, target: Target) -> bool:
    if isinstance(rule, Skip):
        return bool(resolution.skips(target)[rule])
    grading = next(iter(resolution.gradings(target.platform).parts))
    if grading.outputs and rule in resolution.config.validators:
        return any(grading.validator_rule(output.tensor) is rule for output in grading.outputs)
    return bool(resolution.wins(target.platform)[rule])


def _similar(inventory: Inventory, test: str) -> list[str]:
    from rapidfuzz import fuzz, process

    names = inventory.labels
    close = [name for name, _, _ in process.extract(test, names, scorer=fuzz.ratio, limit=3, score_cutoff=75)]
    return close or [name for name in names if test in name][:3]
