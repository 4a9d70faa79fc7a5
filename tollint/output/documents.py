"""The JSON outputs. Each has a schema in `schemas/`."""

import json
import math
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from tollint.findings import Finding
from tollint.harness import PLATFORMS, Platform
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Override, Tolerance, ValidatorOverride
from tollint.rules.ruleset import Suite
from tollint.rules.targets import alike

if TYPE_CHECKING:
    from tollint.commands.check import Report
    from tollint.commands.coverage import Coverage
    from tollint.commands.explain import Explanation, Match
    from tollint.commands.log import Log, LogEntry
    from tollint.commands.resolve import Resolved
    from tollint.commands.tiers import Tiers
    from tollint.diff.model import Change, Diff
    from tollint.resolve.fate import Fate

Json = dict[str, Any]

VERSION = 1


def dump(fields: Json) -> Iterator[str]:
    """ASCII, so that no console can garble it, with each item of a top-level array on a line."""
    return map(inert_json, _pieces(fields))


def inert_json(text: str) -> str:
    """Printed to a CI log, `##[` would start a command wherever it stands."""
    return text.replace("##[", r"#\u0023[")


def _pieces(fields: Json) -> Iterator[str]:
    yield f'{{\n  "version": {VERSION}'
    for key, value in fields.items():
        yield f",\n  {json.dumps(key)}: "
        if isinstance(value, list | Iterator):
            opening = "["
            for item in value:
                yield f"{opening}\n    {item if isinstance(item, _Encoded) else _encode(item)}"
                opening = ","
            yield "[]" if opening == "[" else "\n  ]"
        else:
            yield _encode(value)
    yield "\n}\n"


_encode = json.JSONEncoder(allow_nan=False).encode


class _Encoded(str):
    """Text that is JSON already."""


def _present(**fields: object) -> Json:
    """Keep only the fields that say something."""
    return {key: value for key, value in fields.items() if value or type(value) in (int, float)}


# check


def check(report: "Report") -> Json:
    return {
        "findings": [finding(item) for item in report.findings],
        "files": list(report.files),
        "without_names": list(report.without_names),
        "left_out": list(report.left_out),
        "old_findings": report.old_findings,
        "remarks": list(report.remarks),
    }


def finding(item: Finding) -> Json:
    end = item.source.position(item.span.end)
    related = [
        {"path": item.path, **item.source.position(span.start)._asdict(), "message": message}
        for span, message in item.related
    ]
    return {
        "check": item.check,
        "severity": item.severity,
        "path": item.path,
        **item.position._asdict(),
        "end_line": end.line,
        "end_column": end.column,
        "message": item.sentence,
        **({} if item.filter is None else {"filter": item.filter}),
        "suggestions": item.suggestions,
        "related": related,
        **({} if item.proved is None else {"proved": item.proved}),
        **_present(fix=item.fix and {"title": item.fix.title, "safe": item.fix.safe}),
    }


# diff


def diff(result: "Diff") -> Json:
    return {
        "old": result.old_label,
        "new": result.new_label,
        "changes": [change(file.path, item) for file in result.files for item in file.changes],
        "dormant": [
            {**change(file.path, item), "unverified": unverified} | _present(has_new_tests=has_new_tests)
            for file in result.files
            for item, unverified, has_new_tests, _ in file.dormant
        ],
        "files": [
            {"path": file.path, "status": file.status, "has_names": file.has_names}
            | _present(old_path=file.old_path, remarks=file.remarks)
            for file in result.files
        ],
        "remarks": list(result.remarks),
        "compared": dict(result.compared),
        **({"untouched": result.untouched} if result.untouched else {}),
        "unjudged": list(result.unjudged),
    }


def change(path: str, item: "Change") -> Json:
    fields: Json = {"config": path, "kind": item.kind, "tests": item.tests}
    if item.before or item.after:
        fields |= {"before": _side(item.before, item), "after": _side(item.after, item)}
    if cell := item.tier:
        platforms = [cell.platform] if cell.platform else PLATFORMS
        fields |= {"tier": cell.name, "arch": cell.arch, "platforms": platforms}
        fields |= {"count_before": cell.size_before, "count_after": cell.size_after}
    if difference := item.difference:
        fields |= {
            "key": difference.key,
            "old_value": _plain(difference.old),
            "new_value": _plain(difference.new),
        }
    if item.factor is not None:
        fields["factor"] = _computed(item.factor)
    return fields | _present(
        cause=item.cause,
        engine=item.engine,
        aliases=item.tier and item.tier.aliases,
        crossover=item.crossover and _computed(item.crossover),
        swapped=item.looks_swapped,
        tensors=item.tensors,
        dtype=item.dtype,
        dtypes={dtype or "unknown": n for dtype, n in item.dtypes.items()}
        if item.kind == "validator"
        else None,
        targets=[str(target) for target in item.targets],
        reasons=item.reasons,
        platform=item.platform,
        linux_only=item.linux_only or None,
        renamed=item.renamed,
        filters=item.filters,
        example=item.example,
        hypothetical=item.hypothetical,
        old_lines=item.old_lines,
        new_lines=item.new_lines,
    )


def _plain(value: object) -> object:
    """TOML and YAML have dates and NaN, which JSON lacks."""
    return json.loads(json.dumps(value, default=str, skipkeys=True), parse_constant=str)


def _computed(value: float) -> float | None:
    """Round away the noise of floating point. Infinity becomes None, since JSON has none."""
    return float(f"{value:.12g}") if math.isfinite(value) else None


def _side(grade: Grade | None, item: "Change") -> Json | None:
    if grade is None:
        return None
    return (_grade(grade) if item.kind == "validator" else _tolerance(grade.tolerance)) | {
        "source": grade.source
    }


def _tolerance(tolerance: Tolerance | None) -> Json:
    return tolerance._asdict() if tolerance else {"atol": None, "rtol": None}


def _grade(grade: Grade) -> Json:
    name, threshold = grade.validator
    return {
        "validator": name,
        **_tolerance(grade.tolerance),
        **_present(rms_threshold=threshold, always_fails=grade.always_fails),
    }


# resolve and explain


def resolve(resolved: "Resolved") -> Json:
    @cache
    def shared(fate: "Fate") -> str:
        skip = fate.skip and {"reason": fate.skip.reason, "line": fate.skip.line}
        return _encode(_grading(fate.grading) | {"skip": skip} | _fate(fate))[1:]

    return {
        "config": resolved.config.source.path,
        "engine": resolved.engine,
        "arch": resolved.target.arch or None,
        "platform": resolved.target.platform,
        "tests": (
            _Encoded(f'{{"name": {_encode(name)}, {shared(how)}') for name, how in resolved.fates.items()
        ),
    }


def _fate(fate: "Fate") -> Json:
    return {
        "runs": fate.runs,
        **_present(cause=fate.cause, why_not=fate.why_not, minimum_vram_mb=fate.facts.least_vram_mb or None),
        "compared": fate.is_compared,
        "tiers": fate.tiers,
        "claimed": fate.is_claimed,
    }


def _grading(grading: Grading) -> Json:
    override = grading.override
    outputs = [
        output._asdict() | _grade(grade := grading.grade(output)) | {"source": grade.source}
        for output in grading.outputs
    ]
    return {
        "override": override and override.tolerance._asdict() | {"line": override.line},
        "outputs": outputs,
        **_present(
            default=grading.named_default and grading.named_default._asdict(),
            validators=[_validator(rule) | {"line": rule.line} for rule in grading.validators],
        ),
    }


def _validator(rule: ValidatorOverride) -> Json:
    name, threshold = rule.validator
    return {
        "tensors": [text for text, _ in rule.tensors],
        "validator": name,
        **_present(rms_threshold=threshold),
    }


def explain(explanation: "Explanation") -> Json:
    first, *others = explanation.gradings
    winners = sorted({fate.skip for fate in explanation.fates if fate.skip}, key=lambda skip: skip.header)
    return {
        "config": explanation.config.source.path,
        "test": explanation.test,
        "known": explanation.is_known,
        "engine": explanation.engine,
        "runs": explanation.runs,
        "in_ci": explanation.is_in_ci,
        "fates": [
            {"targets": [str(fate.target) for fate in fates], **_fate(fates[0])}
            for fates in alike(explanation.fates, lambda fate: repr(_fate(fate)))
        ],
        "platform": first.platform,
        **_grading(first),
        **_present(windows=others and _grading(others[0]), former_name=explanation.former_name),
        "skips": [{"reason": str(skip), "line": skip.line} for skip in winners],
        "skipped_on": [str(target) for target in explanation.skipped_on],
        "rules": [_match(match) for match in explanation.matches],
        "tiers": [
            {"path": path, **_suite(selection.suite, platform), "runs": selection.runs, "why": selection.why}
            for path, platform, selection in explanation.tiers
        ],
    }


def engines(explanations: "list[Explanation]") -> Json:
    return {
        "test": explanations[0].test,
        "runs": any(one.runs for one in explanations),
        "engines": [explain(one) for one in explanations],
    }


def _match(match: "Match") -> Json:
    rule = match.rule
    if isinstance(rule, Override):
        own = {"table": "tolerance_overrides", **rule.tolerance._asdict()}
    elif isinstance(rule, ValidatorOverride):
        own = {"table": "validator_overrides", **_validator(rule)}
    else:
        own = {
            "table": "test_skips",
            "reason": str(rule),
            "targets": [str(target) for target in match.applies],
        }
    return own | {
        "line": rule.line,
        "filter": match.filter,
        "platforms": match.platforms,
        "wins": bool(match.wins),
        "comment": match.comment,
    }


# coverage


def coverage(result: "Coverage") -> Json:
    return {
        "engines": [
            {"engine": engine.name, "config": engine.config, "target": str(target), "in_ci": engine.is_in_ci}
            | counts._asdict()
            for engine in result.engines
            for target, counts in engine.counts.items()
        ],
        "skips": [
            {
                "engine": engine.name,
                "config": engine.config,
                "line": skip.line,
                "reason": skip.reason,
                "tests": tests,
            }
            for engine in result.engines
            for skip, _, tests in engine.skips
        ],
        "nowhere": list(result.nowhere),
        "unclaimed": list(result.unclaimed),
    }


# tiers


def tiers(result: "Tiers") -> Json:
    return {
        "path": result.path,
        "tiers": [
            _suite(suite, platform)
            | {"count": size, "filter": suite.gtest_filter}
            | ({} if tests is None else {"tests": tests})
            for suite, platform, size, tests in result.rows
        ],
    }


def _suite(suite: Suite, platform: Platform) -> Json:
    return {"tier": suite.tier, "arch": suite.arch, "platform": platform}


# log


def log(result: "Log") -> Json:
    return {
        "config": result.path,
        "test": result.test,
        "has_names": result.has_names,
        "shallow": result.is_shallow,
        "commits": map(_log_entry, result.entries),
        "remarks": list(result.remarks),
    }


def _log_entry(entry: "LogEntry") -> Json:
    commit, file = entry.commit, entry.diff
    optional = {
        "old_path": file.old_path,
        "fault": entry.fault,
        "mended_in": entry.mended_in and entry.mended_in.id,
        "dormant": [
            change(file.path, edit.change) | {"unverified": edit.unverified} for edit in file.dormant
        ],
    }
    return {
        "commit": commit.id,
        "date": commit.date.isoformat(),
        "subject": commit.subject,
        "path": file.path,
        "status": file.status,
        "broken": bool(entry.fault),
        "changes": [change(file.path, item) for item in file.changes],
        **{key: value for key, value in optional.items() if value},
    }
