"""A user's program, which reads what docs/api.md of the release shows of `tollint.api`, and nothing else.

It is frozen: it must run as it stands. It prints what it reads as JSON.
"""

import json
from pathlib import Path

from tollint import api

ALPHA, BETA = "config/ALPHA.toml", "config/BETA.toml"


def tolerance(value):
    if value is None:
        return None
    assert value == api.Tolerance(atol=value.atol, rtol=value.rtol)
    return {"atol": value.atol, "rtol": value.rtol}


def override(rule):
    filters = [written.text for written in rule.filters]
    return {"line": rule.line, "tolerance": tolerance(rule.tolerance), "filters": filters}


def skip(rule):
    return rule and {"reason": rule.reason}


def config(value):
    assert isinstance(value, api.Config)
    return {
        "overrides": [override(rule) for rule in value.overrides],
        "validators": len(value.validators),
        "skips": [skip(rule) for rule in value.skips],
    }


def grade(value):
    return {"has_validator": value.validator is not None, "tolerance": tolerance(value.tolerance)}


def grading(value):
    return {
        "test": grade(value.grade()),
        "outputs": [grade(value.grade(output)) for output in value.outputs],
    }


def treatment(value):
    return {"skip": skip(value.skip), "grading": grading(value.grading)}


def fate(value):
    assert isinstance(value, api.Fate)
    return treatment(value) | {
        "runs": value.runs,
        "cause": value.cause,
        "why_not": value.why_not,
        "tiers": value.tiers,
        "is_compared": value.is_compared,
        "is_claimed": value.is_claimed,
        "target": {"arch": value.target.arch, "platform": value.target.platform},
    }


def resolved(value):
    assert isinstance(value, api.Resolved)
    assert all(isinstance(how, api.Treatment) for _, how in value.tests)
    return {
        "tests": [[name, treatment(how)] for name, how in value.tests],
        "fates": {name: fate(how) for name, how in value.fates.items()},
    }


def finding(value):
    return {"check": value.check, "line": value.position.line, "filter": value.filter}


def report(value):
    assert isinstance(value, api.Report)
    return {
        "findings": [finding(found) for found in value.findings],
        "fails": {level: value.fails(level) for level in ("error", "warning", "note", "never")},
    }


def changes(values):
    """The manual promises no order, so this sorts them."""
    found = [{"kind": change.kind, "factor": change.factor, "tests": change.tests} for change in values]
    return sorted(found, key=lambda change: (change["kind"], change["tests"]))


def diff(value):
    assert isinstance(value, api.Diff)
    return {"changes": changes(value.changes), "files": [changes(file.changes) for file in value.files]}


def error(function, *arguments):
    try:
        function(*arguments)
    except api.TollintError as raised:
        return {"message": raised.message, "hint": raised.hint}
    return "nothing was raised"


flags = {
    "tests": ["listing.txt"],
    "bundles": Path("bundles"),
    "sources": "src",
    "arch": "gfx90a",
    "platform": "linux",
    "settings": "nameless.toml",
}
results = {
    "names": {name: hasattr(api, name) for name in api.__all__},
    "load": config(api.load(config=Path(ALPHA))),
    "resolve": resolved(api.resolve(ALPHA, arch="gfx90a")),
    "resolve revision": resolved(api.resolve("ALPHA", revision="HEAD", arch="gfx942")),
    "resolve skipped": resolved(api.resolve(config=ALPHA, skipped=True, **flags)),
    "check": report(api.check()),
    "check since": report(
        api.check(paths=[ALPHA], since="HEAD", select=["over-ceiling", "dead-filter"], ignore="below-ulp")
    ),
    "diff": diff(api.diff()),
    "diff staged": diff(api.diff(revisions="HEAD", paths=BETA, staged=True, base_tests="listing.txt")),
    "diff_files": diff(api.diff_files(old=ALPHA, new=BETA, base_tests=(), **flags)),
    "errors": [error(api.diff, "v9"), error(api.load, "missing.toml")],
}

print(json.dumps(results))
