"""Turns a diff and its changes into the fields of JSON output."""

import json
import math
from collections import defaultdict

from tollint.diff.model import Change, Diff, FileDiff
from tollint.harness import PLATFORMS
from tollint.output.grades import grade_fields, tolerance_fields
from tollint.output.json_writer import Json, present
from tollint.resolve.dtypes import count_dtypes
from tollint.resolve.grading import Grade
from tollint.testcode.findings import Finding


def diff_fields(diff: Diff) -> Json:
    return {
        "old": diff.old_label,
        "new": diff.new_label,
        "changes": [fields for file in diff.files for fields in changes_in(file)],
        "dormant": [fields for file in diff.files for fields in dormant_changes_in(file)],
        "files": list(map(_file_fields, diff.files)),
        "remarks": list(diff.remarks),
        "compared": dict(diff.compared),
        **present(untouched=diff.untouched or None),
        "unjudged": list(diff.unjudged),
        **present(test_code=list(diff.test_code)),
    }


def _file_fields(compared: FileDiff) -> Json:
    file = compared.file
    optional = present(old_path=file.old_path, remarks=file.remarks)
    return {"path": file.path, "status": file.status, "has_names": file.has_names, **optional}


def changes_in(file: FileDiff) -> list[Json]:
    comments = _comments_in(file)
    return [_change_fields(file.path, change, comments[id(change)]) for change in file.changes]


def dormant_changes_in(file: FileDiff) -> list[Json]:
    comments = _comments_in(file)
    return [_change_fields(file.path, change, comments[id(change)]) for change in file.dormant_changes]


def _comments_in(file: FileDiff) -> dict[int, list[str]]:
    """Map the identity of each change to the comments on the overrides that caused it."""
    comments: dict[int, list[str]] = defaultdict(list)
    for effect in file.effects:
        if effect.comment and effect.comment not in comments[id(effect.change)]:
            comments[id(effect.change)].append(effect.comment)
    return comments


def _change_fields(path: str, change: Change, comments: list[str]) -> Json:
    grades, tier, by_filter = change.grades, change.tier, change.by_filter
    fields: Json = {"config": path, "kind": change.kind, "tests": change.tests}
    if change.id:
        fields |= {"id": change.id, "accepted": change.accepted}
    if grades.before or grades.after:
        fields |= {"before": _grade(grades.before, change), "after": _grade(grades.after, change)}
    if tier:
        fields |= {
            "tier": tier.name,
            "arch": tier.arch,
            "platforms": [tier.platform] if tier.platform else PLATFORMS,
        }
        fields |= {"count_before": tier.size_before, "count_after": tier.size_after}
    if change.difference:
        key, old, new = change.difference
        fields |= {"key": key, "old_value": _plain(old), "new_value": _plain(new)}
    if change.code:
        fields |= _code_fields(change.code)
    if change.factor is not None:
        fields["factor"] = factor_field(change.factor)
    fields |= present(
        cause=change.cause,
        starts_weak=change.starts_weak,
        engine=change.engine,
        aliases=tier and tier.aliases,
        crossover=change.crossover and factor_field(change.crossover),
        swapped=change.looks_swapped,
        tensors=grades.tensors,
        dtype=grades.dtype,
        dtypes=_dtypes(change) if change.kind == "validator" else None,
        targets=list(map(str, change.targets)),
        reasons=[*change.reasons, *comments],
        platform=grades.platform,
        linux_only=grades.linux_only or None,
        renamed=change.renamed,
        duplicate_of=change.duplicate_of,
        filters=by_filter.filters,
        example=by_filter.example,
        hypothetical=by_filter.is_hypothetical,
        old_lines=change.old_lines,
        new_lines=change.new_lines,
    )
    if change.dormancy:
        fields["unverified"] = change.dormancy.is_unverified
        fields |= present(has_new_tests=change.dormancy.has_new_tests)
    return fields


def _code_fields(finding: Finding) -> Json:
    bounds = []
    for bound in finding.bounds:
        factor = {} if bound.factor is None else {"factor": factor_field(bound.factor)}
        bounds.append({"name": bound.name, "old": bound.old, "new": bound.new, **factor})
    condition = finding.condition
    if finding.is_a_skip and finding.how:
        condition = f"{condition}, for {finding.how}"
    return {"origin": "code", "subject": finding.subject} | present(
        cause=_cause_of(finding),
        function=finding.function or None,
        condition=condition or None,
        bounds=bounds,
        old_value=finding.old_value or None,
        new_value=finding.new_value or None,
    )


def _cause_of(finding: Finding) -> str | None:
    """Return why a test no longer runs, in the words that JSON has for every dropped test."""
    if (finding.kind, finding.subject) != ("dropped", "test"):
        return None
    return "deleted" if finding.how in ("", "commented out") else "disabled"


def _dtypes(change: Change) -> dict[str, int]:
    """Count a change's tests by dtype, which their graphs tell or else their names."""
    if change.grades.dtype:
        return {change.grades.dtype: len(change.tests)}
    return {dtype or "unknown": number for dtype, number in count_dtypes(change.tests).items()}


def _plain(value: object) -> object:
    """Turn a value from TOML or YAML into one that JSON can hold, which has no dates and no NaN."""
    return json.loads(json.dumps(value, default=str, skipkeys=True), parse_constant=str)


def factor_field(value: float) -> float | None:
    """Round away the noise of floating point. Infinity becomes None, since JSON has none."""
    return float(f"{value:.12g}") if math.isfinite(value) else None


def _grade(grade: Grade | None, change: Change) -> Json | None:
    if grade is None:
        return None
    values = grade_fields(grade) if change.kind == "validator" else tolerance_fields(grade.tolerance)
    return {**values, "source": grade.source}
