"""Gathers what the audit shows: every rule of some configs, what it allows, and how it grew."""

import hashlib
import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from tollint.audit.lineage import Lineage, lineages
from tollint.audit.statistics import Baseline, Shares, baselines, shares
from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.formats.hipdnn import CONFIGS
from tollint.lint.run import run_checks
from tollint.matching.dialects import Dialect
from tollint.names.known_tests import has_names
from tollint.project.coverage import Coverage, coverage_of
from tollint.project.discovery import RuleFile
from tollint.project.engine_choice import choose_engines
from tollint.project.engines import engines_of
from tollint.project.history import History, read_history
from tollint.project.linting import lint_context
from tollint.project.workspace import Workspace
from tollint.resolve.evaluation import Evaluation
from tollint.rules.model import Override, Rule, Skip, ValidatorOverride
from tollint.rules.ruleset import RuleSet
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
    dialects: Sequence[Dialect]
    """How its filters are read on the platforms where it applies."""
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


class ConfigAudit(NamedTuple):
    """All that the audit shows of one config."""

    engine: str
    path: str
    findings: Sequence[Finding]
    is_broken: bool = False
    """Whether the harness would refuse the file. If so, it has only findings."""
    shares: Shares | None = None
    """How many tests it loosens or skips. None without test names."""
    rules: Sequence[RuleAudit] = ()
    remarks: Sequence[str] = ()


class Audit(NamedTuple):
    """All that the audit's page shows."""

    configs: Sequence[ConfigAudit]
    """The configs, starting with the one that loosens or skips the most tests."""
    coverage: Coverage
    """The coverage of the engines that have test names, in the same order."""
    now: datetime
    files: Collection[Path]
    remarks: Sequence[str]


def audit(workspace: Workspace, paths: Sequence[str] = ()) -> Audit:
    """Return the audit of the configs at `paths`, or of all configs."""
    snapshot = workspace.now
    now = _now()
    files = snapshot.files(paths, CONFIGS)
    engines, uncounted = choose_engines(snapshot, paths)
    counted = []
    for engine in engines:
        file = engine.rule_file
        if not file.rules.fatal_faults and has_names(snapshot.known_tests(file.path)):
            counted.append(engine)
    evaluations = snapshot.evaluate_engines(counted)
    by_file = {engine.config: evaluation for engine, evaluation in zip(counted, evaluations, strict=True)}
    taken: Counter[str] = Counter()
    configs = [_audit_config(workspace, file, by_file.get(file), taken) for file in files]
    configs.sort(key=lambda config: (-config.shares.conceded if config.shares else 0, -len(config.rules)))
    remarks = list(dict.fromkeys(remark for config in configs for remark in config.remarks)) + uncounted
    order = [*(config.path for config in configs), ""]  # engines without a config come last
    evaluations.sort(key=lambda evaluation: order.index(evaluation.rules.source.path))
    return Audit(configs, coverage_of(evaluations), now, [file.path for file in files], remarks)


def _now() -> datetime:
    """Return today's date, or the one that the convention for reproducible builds sets."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise TollintError(f"SOURCE_DATE_EPOCH is {epoch!r}, not a time in seconds") from None


def _audit_config(
    workspace: Workspace, file: RuleFile, whole: Evaluation | None, taken: Counter[str]
) -> ConfigAudit:
    """Return the audit of one config, and count its rules' addresses in `taken`.

    `whole` is the config along with its engine's tier files, if there are test names.
    """
    context = lint_context(workspace.now, file, workspace.now.known_tests(file.path))
    config = context.rules
    engine = ", ".join(engine.name for engine in engines_of(workspace.now, file))
    findings = run_checks(context, file.path).findings
    if config.fatal_faults:
        return ConfigAudit(engine, file.shown, findings or config.fatal_faults, is_broken=True)
    history, remarks = _history(workspace, file.path) if config.rules else (None, ())
    lineage_of = lineages(config, history) if history else {}
    defaults = baselines(context.evaluation)
    table = context.evaluation.table

    def audited(rule: Rule) -> RuleAudit:
        tests = None
        may_win_others = False
        examples: Sequence[str] = ()
        if whole:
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
            _numbered(_address(engine, rule), taken),
            sorted({_address(engine, version) for version in versions}),
            context.dialects_on(context.platforms_for(rule)),
            tests=tests,
            may_win_others=may_win_others,
            examples=examples,
            baselines=defaults.get(rule, ()) if isinstance(rule, Override) else (),
            comment=comment,
            issues=_issues(f"{reason}\n{comment}"),
            lineage=lineage,
        )

    return ConfigAudit(
        engine,
        file.shown,
        findings,
        shares=shares(whole) if whole else None,
        rules=[audited(rule) for rule in sorted(config.rules, key=lambda rule: rule.header)],
        remarks=[*remarks, *(context.known_tests.remarks_on_fates if context.known_tests else ())],
    )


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
    """Return the paragraph above the entry, then the comments that lie in it or hang on its end."""
    source = config.source
    blocks = config.blocks
    own = next((block for block in blocks if block.holds(rule.header)), None)
    later = config.comments[bisect_left(config.comments, rule.header) :]
    spans = takewhile(lambda span: described_block(source, blocks, span) == own, later)
    lines = [comment_above(source, rule.line)]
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
    return f"{re.sub('[^0-9A-Za-z_]+', '-', engine)}-{rule.noun.split()[0]}-{digest[:8]}"


def _numbered(name: str, taken: Counter[str]) -> str:
    """Return an address, with a number after it if it has been used before."""
    taken[name] += 1
    return name if taken[name] == 1 else f"{name}-{taken[name]}"
