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
from tollint.project.engines import engine_of
from tollint.project.history import History, read_history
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
    text: str
    url: str | None
    """None for a bare `#12`, which could be in any tracker."""


class RuleAudit(NamedTuple):
    rule: Rule
    address: str
    former_addresses: Sequence[str]
    dialects: Sequence[Dialect]
    """How its filters are read on the platforms where it applies."""
    tests: int | None
    """How many it wins on some target. None without names."""
    may_win_others: bool
    """Whether the name sources may lack tests that it wins."""
    examples: Sequence[str]
    baselines: Sequence[Baseline]
    """For an override, from the one that it exceeds most down."""
    comment: str
    issues: Sequence[Issue]
    lineage: Lineage | None
    """None outside git."""

    @property
    def factors(self) -> list[float]:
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
    engine: str
    path: str
    findings: Sequence[Finding]
    is_broken: bool = False
    """If so, it has only findings."""
    shares: Shares | None = None
    """None without names."""
    rules: Sequence[RuleAudit] = ()
    remarks: Sequence[str] = ()


class Audit(NamedTuple):
    configs: Sequence[ConfigAudit]
    """From the one that concedes the most tests down."""
    coverage: Coverage
    """Of the engines that have test names, in the same order."""
    now: datetime
    files: Collection[Path]
    remarks: Sequence[str]


def audit(workspace: Workspace, paths: Sequence[str] = ()) -> Audit:
    snapshot, now = workspace.now, _now()
    files = snapshot.files(paths, CONFIGS)
    counted = [
        one for one in files if not one.rules.fatal_faults and has_names(snapshot.known_tests(one.path))
    ]
    evaluations = snapshot.evaluate_engines([engine_of(snapshot, file) for file in counted])
    by_file = dict(zip(counted, evaluations, strict=True))
    taken: Counter[str] = Counter()
    configs = [_config(workspace, file, by_file.get(file), taken) for file in files]
    configs.sort(key=lambda config: (-config.shares.conceded if config.shares else 0, -len(config.rules)))
    remarks = list(dict.fromkeys(remark for config in configs for remark in config.remarks))
    order = [config.path for config in configs]
    evaluations.sort(key=lambda evaluation: order.index(evaluation.rules.source.path))
    return Audit(configs, coverage_of(evaluations), now, [file.path for file in files], remarks)


def _now() -> datetime:
    """Return today's date, or the one that the convention for reproducible builds sets."""
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now(UTC)
    except (ValueError, OverflowError, OSError):
        raise TollintError(f"SOURCE_DATE_EPOCH is {epoch!r}, not a time in seconds") from None


def _config(
    workspace: Workspace, file: RuleFile, whole: Evaluation | None, taken: Counter[str]
) -> ConfigAudit:
    """`whole` is the config along with its engine's tier files, if there are test names."""
    context = workspace.now.lint_context(file, workspace.now.known_tests(file.path))
    config, engine = context.rules, engine_of(workspace.now, file).name
    findings = run_checks(context, file.path).findings
    if config.fatal_faults:
        return ConfigAudit(engine, file.shown, findings or config.fatal_faults, is_broken=True)
    history, remarks = _history(workspace, file.path) if config.rules else (None, ())
    lines = lineages(config, history) if history else {}
    defaults, table = baselines(context.evaluation), context.evaluation.table

    def audited(rule: Rule) -> RuleAudit:
        won = context.evaluation.won_by(rule) if whole else None
        comment, lineage = _comment(config, rule), lines.get(rule)
        return RuleAudit(
            rule,
            unique(address(engine, rule), taken),
            sorted({address(engine, former) for former in lineage.selves}) if lineage else (),
            context.dialects_on(context.platforms_for(rule)),
            tests=None if won is None else len(won),
            may_win_others=won is not None
            and (won.intersect(table.sample_rows) or not context.knows_all_tests_of(rule)),
            examples=table.named(won[:_EXAMPLES]) if won else (),
            baselines=defaults.get(rule, ()) if isinstance(rule, Override) else (),
            comment=comment,
            issues=_issues(f"{rule.reason if isinstance(rule, Skip) else ''}\n{comment}"),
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
    """Give the paragraph above the entry, then the comments that lie in it or hang on its end."""
    source, blocks = config.source, config.blocks
    own = next((block for block in blocks if block.holds(rule.header)), None)
    later = config.comments[bisect_left(config.comments, rule.header) :]
    spans = takewhile(lambda span: described_block(source, blocks, span) == own, later)
    return "\n".join(
        [comment_above(source, rule.line), *(source[span][1:].strip() for span in spans)]
    ).strip()


def _issues(text: str) -> list[Issue]:
    """`owner/repo#12` is GitHub's shorthand, and GitHub sends a pull request's number on to it."""
    found = {
        match[0]: match["url"]
        or (match["project"] and f"https://github.com/{match['project']}/issues/{match['number']}")
        for match in _ISSUE.finditer(text)
    }
    return [Issue(*pair) for pair in found.items()]


def address(engine: str, rule: Rule) -> str:
    scope = (*rule.archs, *rule.platforms) if isinstance(rule, Skip) else ()
    tensors = rule.tensors if isinstance(rule, ValidatorOverride) else ()
    texts = sorted({text for text, _ in (*rule.filters, *scope, *tensors)})
    digest = hashlib.sha256(ascii(texts).encode()).hexdigest()
    return f"{re.sub('[^0-9A-Za-z_]+', '-', engine)}-{rule.noun.split()[0]}-{digest[:8]}"


def unique(name: str, taken: Counter[str]) -> str:
    """Number the second and later uses of an address."""
    taken[name] += 1
    return name if taken[name] == 1 else f"{name}-{taken[name]}"
