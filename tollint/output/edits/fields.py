"""The JSON of `diff` and `log`."""

import json
import math
from typing import TYPE_CHECKING

from tollint.harness import PLATFORMS
from tollint.output.grades import grade_fields, tolerance_fields
from tollint.output.json_writer import Json, present
from tollint.resolve.grading import Grade

if TYPE_CHECKING:
    from tollint.commands.log.work import Log, LogEntry
    from tollint.diff.model import Change, Diff


def diff(result: "Diff") -> Json:
    return {
        "old": result.old_label,
        "new": result.new_label,
        "changes": [change(file.path, item) for file in result.files for item in file.changes],
        "dormant": [
            {**change(file.path, edit.change), "unverified": edit.unverified}
            | present(has_new_tests=edit.has_new_tests, starts_weak=edit.weakens_later)
            for file in result.files
            for edit in file.dormant
        ],
        "files": [
            {"path": file.path, "status": file.status, "has_names": file.has_names}
            | present(old_path=file.old_path, remarks=file.remarks)
            for file in result.files
        ],
        "remarks": list(result.remarks),
        "compared": dict(result.compared),
        **present(untouched=result.untouched or None),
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
    return fields | present(
        cause=item.cause,
        starts_weak=item.starts_weak,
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
    return (grade_fields(grade) if item.kind == "validator" else tolerance_fields(grade.tolerance)) | {
        "source": grade.source
    }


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
    return {
        "commit": commit.id,
        "date": commit.date.isoformat(),
        "subject": commit.subject,
        "path": file.path,
        "status": file.status,
        "broken": bool(entry.fault),
        "changes": [change(file.path, item) for item in file.changes],
    } | present(
        old_path=file.old_path,
        fault=entry.fault,
        mended_in=entry.mended_in and entry.mended_in.id,
        dormant=[change(file.path, edit.change) | {"unverified": edit.unverified} for edit in file.dormant],
    )
