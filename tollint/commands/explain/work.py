"""Works out whether one test runs, why, and how its outputs are compared."""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from tollint.commands.options import pasted_name
from tollint.errors import TollintError
from tollint.harness import Platform
from tollint.matching.dialects import parse
from tollint.names.known_tests import KnownTests
from tollint.project.checkout import Options
from tollint.project.discovery import RuleFile
from tollint.project.engine_choice import choose_engines
from tollint.project.engines import Engine
from tollint.project.snapshot import Snapshot
from tollint.project.tier_files import open_tier_file
from tollint.resolve.dtypes import name_dtype
from tollint.resolve.engine_fates import fates
from tollint.resolve.evaluation import Evaluation
from tollint.resolve.fate import Fate, Selection
from tollint.resolve.grading import Grading
from tollint.rules.model import Rule, Skip, SkipAction, ValidatorOverride
from tollint.rules.ruleset import RuleSet, Scope
from tollint.rules.targets import Target, is_label_in_use, targets_for
from tollint.settings.model import SOURCE_FIELDS, Settings
from tollint.syntax.comments import comment_above
from tollint.tree.base import absolute


class Match(NamedTuple):
    """A rule that matches the test."""

    rule: Rule
    filter: str
    comment: str
    platforms: Sequence[Platform]
    """The platforms on which the filter matches."""
    wins: Sequence[Target]
    """The targets on which it beats the other rules. A validator override need win only one tensor."""
    applies: Sequence[Target]


class Membership(NamedTuple):
    """Whether one run of a tier selects the test."""

    path: str
    platform: Platform
    selection: Selection


class Explanation(NamedTuple):
    """All that `explain` says of one test under one rule file."""

    config: RuleSet
    test: str
    targets: Sequence[Target]
    gradings: Sequence[Grading]
    """How it is compared on the first platform, and on the second if that differs."""
    matches: Sequence[Match]
    """The rules that match it. Within each kind, the one that beats all others comes first."""
    dtype: str | None
    """The dtype that the test's name tells, if any."""
    is_known: bool | None
    """Whether the name sources hold the test. None without any."""
    similar: Sequence[str] = ()
    variants: Sequence[str] = ()
    """Parameters of the test that other rules apply to."""
    former_name: str | None = None
    tiers: Sequence[Membership] = ()
    fates: Sequence[Fate] = ()
    """Whether it runs and why not, for each target."""
    engine: str | None = None
    config_path: str | None = None
    """None for an engine without a config, whose `config` is then an empty one."""
    is_in_ci: bool = True
    is_absent: bool = False
    """Whether the name sources lack the test, though they would hold it if it existed."""
    remarks: Sequence[str] = ()
    title: str = ""
    """The engine's name, or else the path of the file that stands alone."""

    @property
    def runs(self) -> bool:
        return not self.is_absent and any(fate.runs for fate in self.fates)

    @property
    def skipped_on(self) -> list[Target]:
        return [fate.target for fate in self.fates if fate.skip]


def explain(snapshot: Snapshot, path: str, test: str, tier_paths: Sequence[str] = ()) -> Explanation:
    """Explain a test under the rule file at `path`, with its engine's tier files or those given."""
    test = pasted_name(test)
    engine, remarks = snapshot.engine(path)
    if tier_paths:
        tier_files = [open_tier_file(snapshot, tier_path) for tier_path in tier_paths]
        engine = engine._replace(config=engine.rule_file, tier_files=tier_files)
    [explanation] = _explain_each(snapshot, [engine], test, remarks)
    return explanation


def explain_engines(snapshot: Snapshot, test: str) -> list[Explanation]:
    """Explain a test under each engine, or under the project's only rule file if that is no config."""
    first, *others = snapshot.files()
    if not others and not first.rules.decides("tolerance") and len(snapshot.engines()) < 2:
        return [explain(snapshot, str(first.path), test)]
    engines, remarks = choose_engines(snapshot)
    if snapshot.tree.is_file(absolute(test)) or any(test == engine.name for engine in engines):
        raise TollintError(f"{test} is a file or an engine, not a test", "give a test's name after it")
    return _explain_each(snapshot, engines, pasted_name(test), remarks)


def _explain_each(
    snapshot: Snapshot, engines: Sequence[Engine], test: str, remarks: Sequence[str]
) -> list[Explanation]:
    evaluations = snapshot.evaluate_engines(engines)
    _refuse_glob(snapshot, engines[0].rule_file, evaluations, test)
    explanations = []
    for engine, whole in zip(engines, evaluations, strict=True):
        explanation = _explain(snapshot, engine.rule_file, whole, test)
        explanations.append(explanation._replace(remarks=[*explanation.remarks, *remarks]))
    return explanations


def _refuse_glob(snapshot: Snapshot, file: RuleFile, evaluations: Sequence[Evaluation], test: str) -> None:
    """Raise an error if `test` is a glob and not a name.

    The names with a `*` that `names` and `resolve` print for a parameterised test pass.
    """
    if not re.search(r"[*?[]", test):
        return
    for evaluation in evaluations:
        if test in evaluation.table.known or test in evaluation.samples_near(test).names:
            return
    flags: dict[str, list[str]] = {}
    if snapshot.wanted_sources(file.path) != snapshot.wanted_sources(None):  # `names` would not find them
        for source in evaluations[0].liveness.known_tests.sources:
            flag = source.kind if source.kind in SOURCE_FIELDS else "tests"
            flags.setdefault(flag, []).append(source.place)
    command = pasteable("names", [test], snapshot.checkout.options, flags)
    raise TollintError(
        f"{test} is a glob, and explain takes one test's name",
        f"to list the tests that it matches, run: {command}",
    )


def pasteable(
    command: str, arguments: Sequence[str], given: Options, more: Mapping[str, Sequence[str]]
) -> str:
    """Return a command for a shell, with the name sources and the settings that this one was given."""
    flags = {field: getattr(given, field) for field in SOURCE_FIELDS} | dict(more)
    flags["settings"] = [given.settings_file] if given.settings_file else []
    words = []
    for flag, values in flags.items():
        for value in values:
            words += [f"--{flag}", value]
    if any(argument.startswith("-") for argument in arguments):
        return shlex.join(["tollint", command, *words, "--", *arguments])
    return shlex.join(["tollint", command, *arguments, *words])


def _explain(snapshot: Snapshot, file: RuleFile, whole: Evaluation, test: str) -> Explanation:
    """Explain a test under one rule file. `whole` is that file's evaluation on all tests."""
    known_tests = snapshot.known_tests(file.path)
    settings = snapshot.settings.for_file(file.path)
    evaluation = whole.on_test(test)
    targets = evaluation.targets if file.rules.decides("skip") else targets_for((), settings)
    variants = [name for name in whole.samples_near(test).names if name != test and "*" in test]
    explanation = Explanation(
        file.rules,
        test,
        targets,
        gradings=_distinct_gradings(evaluation, settings),
        matches=list(_matches(evaluation)),
        dtype=name_dtype(test),
        is_known=None,
        variants=variants,
        tiers=list(_memberships(evaluation, settings)),
        fates=[fate for target in targets for fate in fates(evaluation, Scope(target)).parts],
        engine=evaluation.engine,
        config_path=evaluation.config_path,
        is_in_ci=evaluation.is_in_ci,
        title=evaluation.title,
    )
    if not known_tests:
        return explanation
    explanation = explanation._replace(
        is_known=known_tests.holds(test),
        former_name=known_tests.former_names.get(test),
        remarks=known_tests.unreadable_files,
    )
    if explanation.is_known:
        return explanation
    unseen = [*known_tests.unknown_tests(test), *settings.external_tests]
    may_exist = any(parse(glob).matches(test) for glob in unseen)
    return explanation._replace(similar=_similar(known_tests, test), is_absent=not may_exist)


def _distinct_gradings(evaluation: Evaluation, settings: Settings) -> list[Grading]:
    """Return the test's grading on the first platform in use, and on another if it differs there."""
    gradings: list[Grading] = []
    for platform in settings.platforms_in_use:
        grading = next(iter(evaluation.gradings(platform).parts))
        if not gradings or _grades(grading) != _grades(gradings[0]):
            gradings.append(grading)
    return gradings


def _matches(evaluation: Evaluation) -> Iterator[Match]:
    """Yield the rules that match the evaluation's one test, the strongest of each kind first."""
    for ranked in evaluation.rules.ranked:
        for rule in ranked:
            match = _match(evaluation, rule)
            if match:
                yield match


def _memberships(evaluation: Evaluation, settings: Settings) -> Iterator[Membership]:
    """Yield what each run of a tier, in each of the engine's tier files, does with the test."""
    for tier_file in evaluation.tier_evaluations:
        for scope in tier_file.rules.scopes(settings):
            for selection in tier_file.selections(scope).parts:
                if is_label_in_use(selection.tier_run.arch, scope.target.platform, settings):
                    yield Membership(tier_file.rules.source.path, scope.target.platform, selection)


def _grades(grading: Grading) -> object:
    """Return a value that is equal for two gradings which compare the outputs alike."""
    return [grading.grade(output).narrowed for output in grading.outputs or [None]], grading.validators


def _match(evaluation: Evaluation, rule: Rule) -> Match | None:
    """Return where a rule matches the evaluation's one test and where it wins, or None if nowhere."""
    dialects = evaluation.rules.dialects
    platforms = [
        platform for platform in evaluation.platforms if evaluation.matches(rule, dialects[platform])
    ]
    if not platforms:
        return None
    text = next(text for text, _ in rule.filters if evaluation.table.matching(text, dialects[platforms[0]]))
    applies = [target for target in evaluation.targets if target.platform in platforms]
    if isinstance(rule, Skip):
        applies = [target for target in applies if rule in evaluation.skips_on(target)]
    wins = [target for target in applies if _wins(evaluation, rule, target)]
    comment = comment_above(evaluation.rules.source, rule.line, evaluation.rules.comment_mark)
    return Match(rule, text, str(comment), platforms, wins, applies)


def _wins(evaluation: Evaluation, rule: Rule, target: Target) -> bool:
    """Tell whether a rule decides something for the evaluation's one test on a target."""
    if isinstance(rule, Skip):
        return rule in evaluation.skips(target, SkipAction.NONE).parts
    [fate] = fates(evaluation, Scope(target)).parts
    if not isinstance(rule, ValidatorOverride):
        return rule is fate.grading.override
    if fate.grading.outputs:
        return any(fate.grading.validator_rule(output.tensor) is rule for output in fate.grading.outputs)
    return bool(evaluation.wins(evaluation.rules.dialects[target.platform])[rule])


def _similar(known_tests: KnownTests, test: str) -> list[str]:
    """Return up to three known names that the user may have meant."""
    from rapidfuzz import fuzz, process

    names = known_tests.labels
    close = [name for name, _, _ in process.extract(test, names, scorer=fuzz.ratio, limit=3, score_cutoff=75)]
    return close or [name for name in names if test in name][:3]
