"""Gathers what the audit shows: every rule of some configs, what it allows, and how it grew."""

import hashlib
import os
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tollint.audit.by_target import TargetAudit, audit_targets
from tollint.audit.chronicle import Chronicle
from tollint.audit.lineage import Lineage, lineages
from tollint.audit.statistics import Baseline, Shares, baselines, shares
from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.formats.hipdnn import CONFIGS
from tollint.harness import Platform
from tollint.lint.run import run_checks
from tollint.matching.dialects import Dialect
from tollint.names.known_tests import has_names
from tollint.project.discovery import RuleFile
from tollint.project.engine_choice import ChosenEngines
from tollint.project.engines import Engine, engines_of
from tollint.project.history import History, read_history
from tollint.project.linting import lint, lint_context
from tollint.project.snapshot import Snapshot
from tollint.project.workspace import Workspace
from tollint.resolve.evaluation import Evaluation
from tollint.rules.model import Override, Rule, Skip, ValidatorOverride
from tollint.rules.ruleset import RuleSet
from tollint.rules.targets import Target
from tollint.syntax.comments import comment_above, described_block

_EXAMPLES = 3
_ISSUE = re.compile(
    r"(?P<url>https?://[^\s<>\"'`]*[\w/=])"
    r"|(?<![\w/.-])(?P<project>\w[\w.-]*/\w[\w.-]*)#(?P<number>\d+)\b"
    r"|(?<![\w&])#\d+\b",
    re.ASCII,
)


class Issue(NamedTuple):
    """A reference to an issue, in a rule's comment or reason."""

    text: str
    url: str | None
    """Its address. None for a bare `#12`, which could be in any tracker."""


class RuleAudit(NamedTuple):
    """All that the audit shows of one rule."""

    rule: Rule
    address: str
    former_addresses: Sequence[str]
    tests: int | None
    """How many tests it wins on some target. None without names."""
    may_win_others: bool
    """Whether the name sources may lack tests that it wins."""
    examples: Sequence[str]
    baselines: Sequence[Baseline]
    """The defaults that an override replaces, starting with the one that it exceeds most."""
    comment: str
    issues: Sequence[Issue]
    lineage: Lineage | None
    """Its history, or None outside git."""
    findings: Sequence[Finding]

    @property
    def factors(self) -> list[float]:
        """The factors by which an override exceeds the defaults of its tests, sorted."""
        return sorted({baseline.factor for baseline in self.baselines if baseline.factor is not None})

    @property
    def born(self) -> datetime | None:
        return self.lineage.born if self.lineage else None

    @property
    def wins_nothing(self) -> bool:
        return self.tests == 0 and not self.may_win_others

    @property
    def lacks_default(self) -> bool:
        """Whether it is an override with tests whose default is unknown."""
        if not self.baselines:
            return isinstance(self.rule, Override) and not self.tests and not self.wins_nothing
        return any(baseline.default is None for baseline in self.baselines)


class FileFindings(NamedTuple):
    """What `check` finds in one config or tier file."""

    path: str
    address: str
    findings: Sequence[Finding]


class ConfigAudit(NamedTuple):
    """All that the audit shows of one config."""

    name: str
    """The name of its engine, or its own if it serves several."""
    checked: FileFindings
    is_broken: bool = False
    """Whether the harness would refuse the file. If so, it has only findings."""
    rules: Sequence[RuleAudit] = ()
    contests: Sequence[Sequence[Rule]] = ()
    """The groups of rules that compete for a test, each from the strongest down."""
    dialects: Mapping[Platform, Dialect] = {}
    targets: Sequence[Target] = ()
    remarks: Sequence[str] = ()


class EngineAudit(NamedTuple):
    """All that the audit shows of one engine."""

    name: str
    config: ConfigAudit | None
    tier_files: Sequence[FileFindings]
    is_in_ci: bool
    shares: Shares | None
    """How many tests it loosens or skips. None without test names, or if its config is broken."""
    stands_alone: bool
    """Whether this is no engine, but a rule file by itself, whose path is then its name."""

    @property
    def rules(self) -> Sequence[RuleAudit]:
        return self.config.rules if self.config else ()

    @property
    def is_broken(self) -> bool:
        return self.config is not None and self.config.is_broken


class Audit(NamedTuple):
    """All that the audit's page shows."""

    engines: Sequence[EngineAudit]
    """The engines, starting with the one that loosens or skips the most tests."""
    coverage: TargetAudit | None
    """The coverage of the engines that have `shares`, in the same order. None if there is no such engine."""
    asked: Sequence[str]
    """The paths, archs and platforms by which the command narrowed the audit."""
    test_names: Collection[str]
    now: datetime
    files: Collection[Path]
    remarks: Sequence[str]
    history: Chronicle | None = None
    """What the commits since a revision or a date did to tests, if the user asked for that."""

    @property
    def configs(self) -> list[ConfigAudit]:
        """Each config once, in the order of the engines."""
        configs = [engine.config for engine in self.engines if engine.config]
        return list({config.checked.path: config for config in configs}.values())

    @property
    def rules(self) -> list[RuleAudit]:
        return [item for config in self.configs for item in config.rules]

    @property
    def checked(self) -> list[FileFindings]:
        """The findings of each config, and then of each tier file."""
        tier_files = {file.path: file for engine in self.engines for file in engine.tier_files}
        return [*(config.checked for config in self.configs), *tier_files.values()]

    def engines_of(self, config: ConfigAudit) -> list[EngineAudit]:
        return [engine for engine in self.engines if engine.config is config]


def audit(workspace: Workspace, chosen: ChosenEngines, paths: Sequence[str] = ()) -> Audit:
    """Return the audit of some engines, which the user chose by `paths`."""
    snapshot = workspace.now
    options = snapshot.checkout.options
    now = _now()
    engines = chosen.engines
    evaluations = _evaluate_usable(snapshot, engines)
    taken: Counter[str] = Counter()
    configs = _audit_configs(workspace, engines, taken)
    tier_files = _check_tier_files(workspace, engines, taken)
    pairs = []
    for engine, evaluation in zip(engines, evaluations, strict=True):
        pairs.append((_audit_engine(engine, evaluation, configs, tier_files), evaluation))
    pairs.sort(key=lambda pair: _most_weakened_first(pair[0]))
    counted = [evaluation for audited, evaluation in pairs if evaluation and audited.shares is not None]
    coverage = audit_targets(counted) if counted else None
    remarks = list(chosen.remarks)
    for config in configs.values():
        remarks += config.remarks
    if coverage:
        remarks += coverage.whole.remarks
    return Audit(
        engines=[audited for audited, _ in pairs],
        coverage=coverage,
        asked=[*paths, *options.archs, *map(str.title, options.platforms)],
        test_names={name for table in {evaluation.table for evaluation in counted} for name in table.names},
        now=now,
        files=[file.path for file in (*configs, *tier_files)],
        remarks=list(dict.fromkeys(remarks)),
    )


def _evaluate_usable(snapshot: Snapshot, engines: Sequence[Engine]) -> list[Evaluation | None]:
    """Return the evaluation of each engine, or None for one whose config the harness would refuse."""
    usable = {at: engine for at, engine in enumerate(engines) if not engine.rule_file.rules.fatal_faults}
    found = dict(zip(usable, snapshot.evaluate_engines(list(usable.values())), strict=True))
    return [found.get(at) for at in range(len(engines))]


def _audit_engine(
    engine: Engine,
    evaluation: Evaluation | None,
    configs: Mapping[RuleFile, ConfigAudit],
    tier_files: Mapping[RuleFile, FileFindings],
) -> EngineAudit:
    """Return the audit of one engine, given those of all the files."""
    return EngineAudit(
        name=engine.files[0].shown if engine.stands_alone else engine.name,
        config=configs[engine.config] if engine.config else None,
        tier_files=[tier_files[file] for file in engine.tier_files],
        is_in_ci=evaluation is None or evaluation.is_in_ci,
        shares=shares(evaluation) if evaluation and has_names(evaluation.liveness.known_tests) else None,
        stands_alone=engine.stands_alone,
    )


def _most_weakened_first(engine: EngineAudit) -> tuple[bool, int, int]:
    return not engine.is_in_ci, -engine.shares.weakened if engine.shares else 0, -len(engine.rules)


def _now() -> datetime:
    """Return today's date, or the one that the convention for reproducible builds sets."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise TollintError(f"SOURCE_DATE_EPOCH is {epoch!r}, not a time in seconds") from None


def _check_tier_files(
    workspace: Workspace, engines: Sequence[Engine], taken: Counter[str]
) -> dict[RuleFile, FileFindings]:
    """Return the findings in each of the engines' tier files."""
    files = dict.fromkeys(file for engine in engines for file in engine.tier_files)
    return {file: _file_findings(file, lint(workspace.now, file).findings, taken) for file in files}


def _file_findings(file: RuleFile, findings: Sequence[Finding], taken: Counter[str]) -> FileFindings:
    """Return a file's findings under an address of their own."""
    address = _numbered(f"findings-{_slug(file.path.stem)}", taken)
    return FileFindings(file.shown, address, findings or file.rules.fatal_faults)


def _audit_configs(
    workspace: Workspace, engines: Sequence[Engine], taken: Counter[str]
) -> dict[RuleFile, ConfigAudit]:
    """Return the audit of each of the engines' configs, however many engines share it."""
    found = {}
    for file in dict.fromkeys(engine.config for engine in engines if engine.config):
        first, *others = engines_of(workspace.now, file)
        found[file] = _audit_config(workspace, file, file.path.stem if others else first.name, taken)
    return found


def _audit_config(workspace: Workspace, file: RuleFile, name: str, taken: Counter[str]) -> ConfigAudit:
    """Return the audit of one config, and count the addresses that it uses in `taken`."""
    context = lint_context(workspace.now, file, workspace.now.known_tests(file.path))
    config = context.rules
    checked = _file_findings(file, run_checks(context, file.path).findings, taken)
    if config.fatal_faults:
        return ConfigAudit(name, checked, is_broken=True)
    findings_at = defaultdict(list)
    for finding in checked.findings:
        if finding.block:
            findings_at[finding.block.start].append(finding)
    history, remarks = _history(workspace, file.path) if config.rules else (None, ())
    lineage_of = lineages(config, history) if history else {}
    defaults = baselines(context.evaluation)
    table = context.evaluation.table

    def audited(rule: Rule) -> RuleAudit:
        tests = None
        may_win_others = False
        examples: Sequence[str] = ()
        if has_names(context.known_tests):
            won = context.evaluation.won_by(rule)
            tests = len(won)
            may_win_others = won.intersect(table.sample_rows) or not context.knows_all_tests_of(rule)
            examples = table.named(won[:_EXAMPLES])
        lineage = lineage_of.get(rule)
        versions = lineage.versions if lineage else ()
        comment = _comment(config, rule)
        reason = rule.reason if isinstance(rule, Skip) else ""
        return RuleAudit(
            rule,
            _numbered(_address(name, rule), taken),
            sorted({_address(name, version) for version in versions}),
            tests=tests,
            may_win_others=may_win_others,
            examples=examples,
            baselines=defaults.get(rule, ()) if isinstance(rule, Override) else (),
            comment=comment,
            issues=_issues(f"{reason}\n{comment}"),
            lineage=lineage,
            findings=findings_at[rule.header.start],
        )

    return ConfigAudit(
        name,
        checked,
        rules=[audited(rule) for rule in sorted(config.rules, key=lambda rule: rule.header)],
        contests=_contests(context.evaluation),
        dialects=config.dialects,
        targets=context.evaluation.targets,
        remarks=remarks,
    )


def _contests(evaluation: Evaluation) -> list[tuple[Rule, ...]]:
    """Return the rules that compete: the overrides, the skips, and the validators for each tensor."""
    by_kind = [
        rules for rules in evaluation.rules.ranked if rules and rules[0].noun != ValidatorOverride.noun
    ]
    by_tensor = [ranking.rules for ranking in evaluation.contests if ranking.aspect == "validator"]
    return list(dict.fromkeys([*by_kind, *by_tensor]))


def _history(workspace: Workspace, file: Path) -> tuple[History | None, Sequence[str]]:
    """Read a file's history, or say why not. The rest of an audit is worth having without it."""
    if workspace.repo is None or not file.is_relative_to(workspace.repo.root):
        return None, ()
    try:
        history = read_history(workspace.repo, file, CONFIGS)
    except TollintError as error:
        return None, [f"the rules' ages are unknown, since {error.message}"]
    return history, history.remarks


def _comment(config: RuleSet, rule: Rule) -> str:
    """Return the comment above the entry, then the comments that lie in it or hang on its end."""
    source = config.source
    blocks = config.blocks
    own = next((block for block in blocks if block.holds(rule.header)), None)
    later = config.comments[bisect_left(config.comments, rule.header) :]
    spans = takewhile(lambda span: described_block(source, blocks, span) == own, later)
    lines = [str(comment_above(source, rule.line))]
    lines += [source[span][1:].strip() for span in spans]
    return "\n".join(lines).strip()


def _issues(text: str) -> list[Issue]:
    """Return the references to issues in a text.

    `owner/repo#12` is GitHub's shorthand, and GitHub sends a pull request's number on to it.
    """
    found: dict[str, str | None] = {}
    for match in _ISSUE.finditer(text):
        if match["project"]:
            found[match[0]] = f"https://github.com/{match['project']}/issues/{match['number']}"
        else:
            found[match[0]] = match["url"]
    return [Issue(*pair) for pair in found.items()]


def _address(engine: str, rule: Rule) -> str:
    """Return the name by which a link points at a rule. It stays the same if the rule moves or is retuned."""
    written = list(rule.filters)
    if isinstance(rule, Skip):
        written += [*rule.archs, *rule.platforms]
    elif isinstance(rule, ValidatorOverride):
        written += rule.tensors
    texts = sorted({text for text, _ in written})
    digest = hashlib.sha256(ascii(texts).encode()).hexdigest()
    return f"{_slug(engine)}-{rule.noun.split()[0]}-{digest[:8]}"


def _slug(name: str) -> str:
    return re.sub("[^0-9A-Za-z_]+", "-", name)


def _numbered(name: str, taken: Counter[str]) -> str:
    """Return an address, with a number after it if it has been used before."""
    taken[name] += 1
    return name if taken[name] == 1 else f"{name}-{taken[name]}"
