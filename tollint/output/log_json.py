"""`log` for programs: see `schemas/log.schema.json`."""

from tollint.commands.log import Log, LogEntry
from tollint.output.documents import Json, change


def document(log: Log) -> Json:
    return {
        "config": log.path,
        "test": log.test,
        "has_names": log.has_names,
        "shallow": log.is_shallow,
        "commits": map(_entry, log.entries),
        "remarks": list(log.remarks),
    }


def _entry(entry: LogEntry) -> Json:
    commit, diff = entry.commit, entry.diff
    optional = {
        "old_path": diff.old_path,
        "fault": entry.fault,
        "mended_in": entry.mended_in and entry.mended_in.id,
        "dormant": [
            change(diff.path, edit.change) | {"unverified": edit.unverified} for edit in diff.dormant
        ],
    }
    return {
        "commit": commit.id,
        "date": commit.date.isoformat(),
        "subject": commit.subject,
        "path": diff.path,
        "status": diff.status,
        "broken": bool(entry.fault),
        "changes": [change(diff.path, item) for item in diff.changes],
        **{key: value for key, value in optional.items() if value},
    }
