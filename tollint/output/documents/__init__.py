"""The JSON outputs. Each has a schema in `schemas/`."""

from tollint.output.documents.changes import diff, log
from tollint.output.documents.fates import coverage, engines, explain, resolve, tiers
from tollint.output.documents.findings import check, checks
from tollint.output.documents.writing import Json, dump, inert_json

__all__ = [
    "Json",
    "check",
    "checks",
    "coverage",
    "diff",
    "dump",
    "engines",
    "explain",
    "inert_json",
    "log",
    "resolve",
    "tiers",
]
