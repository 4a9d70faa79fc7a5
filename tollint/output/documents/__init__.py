"""The JSON outputs. Each has a schema in `schemas/`."""

from tollint.output.documents.fates import coverage, engines, explain, resolve, tiers
from tollint.output.documents.findings import check, checks
from tollint.output.json_writer import Json, dump, inert_json

__all__ = [
    "Json",
    "check",
    "checks",
    "coverage",
    "dump",
    "engines",
    "explain",
    "inert_json",
    "resolve",
    "tiers",
]
