"""A user's program, written against the released `tollint.api`. Frozen: it must run as it stands.

It prints what it reads as JSON. With `--complete`, it fails if it has missed a public name or member.
"""

import json
import sys
from collections import defaultdict
from pathlib import Path

from tollint import api

ALPHA, BETA = "config/ALPHA.toml", "config/BETA.toml"
touched = defaultdict(set)


def read(value, kind, plain="", **others):
    """The members named in `plain` as they are, and the others through a function each."""
    assert isinstance(value, kind), (value, kind)
    touched[kind] |= {*plain.split(), *others}
    found = {name: getattr(value, name) for name in plain.split()}
    for name, show in others.items():
        member = getattr(value, name)
        found[name] = None if member is None else show(member)
    return found


def each(show):
    return lambda values: [show(value) for value in values]


def part(plain="", **others):
    """For a type that can be reached, but has no name in `api`."""
    return lambda value: read(value, object, plain, **others)


def span(value):
    return [value.start, value.end]


def line(rule):
    return rule and rule.line


def tolerance(value):
    if value is None:
        return None
    atol, rtol = value
    assert value == api.Tolerance(atol, rtol) == api.Tolerance(atol=atol, rtol=rtol)
    return read(value, api.Tolerance, "atol rtol", narrowed=list)


written = part("text", span=span)
validator = part("name rms_threshold")
target = part("arch platform device")
output = part("tensor dtype")


def rule(value, kind, plain="", **others):
    shared = {"header": span, "filters": each(written), "applies_on": lambda on: [on("linux"), on("windows")]}
    return read(value, kind, f"noun line {plain}", **shared, **others)


def override(value):
    return rule(value, api.Override, tolerance=tolerance, effect=tolerance)


def validator_override(value):
    return rule(value, api.ValidatorOverride, tensors=each(written), validator=validator, effect=validator)


def skip(value):
    lists = {"archs": each(written), "platforms": each(written)}
    return rule(value, api.Skip, "reason effect", **lists, applies=lambda on: on("gfx90a", "linux"))


def config(value):
    return read(
        value,
        api.Config,
        "filter_texts",
        source=lambda source: [source.path, len(source.text)],
        overrides=each(override),
        validators=each(validator_override),
        skips=each(skip),
        skips_on=lambda on: each(line)(on("gfx90a", "windows")),
        ranked=each(each(line)),
        **dict.fromkeys(["lists", "rules", "entries"], each(line)),
        **dict.fromkeys(["faults", "fatal_faults"], each(finding)),
        **dict.fromkeys(["blocks", "comments"], each(span)),
    )


def grade(value):
    how, limits, source = value
    assert (how, limits, source) == (value.validator, value.tolerance, value.source)
    return read(
        value,
        api.Grade,
        "source takes_tolerance",
        validator=validator,
        tolerance=tolerance,
        narrowed=lambda narrow: narrow.tolerance and list(narrow.tolerance),
    )


def grading(value):
    return read(
        value,
        api.Grading,
        "platform",
        defaults=lambda _: "present",
        override=line,
        validators=each(line),
        graph=part(nodes=sorted, outputs=each(output)),
        named_default=tolerance,
        outputs=each(output),
        default=lambda of: each(tolerance)([of(), *map(of, value.outputs)]),
        validator_rule=lambda of: line(of("Norm_0::Y")),
        grade=lambda of: each(grade)([of(), *map(of, value.outputs)]),
    )


def treatment(value):
    how, why_not = value
    assert (how, why_not) == (value.grading, value.skip)
    return read(value, api.Treatment, grading=grading, skip=line)


def resolved(value):
    return read(
        value,
        api.Resolved,
        "remarks",
        config=lambda loaded: loaded.source.path,
        target=target,
        tests=lambda tests: [[name, treatment(how)] for name, how in tests],
    )


def finding(value):
    return read(
        value,
        api.Finding,
        "check severity path message remedy sentence subject filter suggestions proved entry",
        source=lambda source: source.path,
        span=span,
        block=span,
        position=part("line column"),
        related=each(part("message", span=span)),
        fix=part("title safe", edits=each(part("text", span=span))),
        extent=dict,
    )


def report(value):
    return read(
        value,
        api.Report,
        "files without_names left_out old_findings remarks",
        findings=each(finding),
        fails=each_level,
    )


def each_level(fails):
    return {level: fails(level) for level in ("error", "warning", "note", "never")}


def change(value):
    return read(
        value,
        api.Change,
        "kind tests old_lines new_lines tensors dtype reasons platform linux_only filters example "
        "hypothetical factor crossover looks_swapped",
        before=grade,
        after=grade,
        targets=each(target),
        renamed=dict,
        tier=part("name arch platform size_before size_after"),
        tolerances=each(tolerance),
        dtypes=lambda counts: sorted(counts.items(), key=str),
        badness=lambda key: key <= key,  # only a sort key: new kinds may shift its numbers
    )


def file_diff(value):
    return read(
        value,
        api.FileDiff,
        "path has_names status old_path remarks",
        changes=each(change),
        targets=len,
        dormant=each(part("unverified", change=change)),
    )


def diff(value):
    return read(value, api.Diff, "old_label new_label remarks", files=each(file_diff), changes=worst_first)


def worst_first(changes):
    return [
        {"kind": item.kind, "tests": item.tests} for item in sorted(changes, key=lambda item: item.badness)
    ]


def error(function, *arguments):
    try:
        function(*arguments)
    except api.TollintError as raised:
        return read(raised, api.TollintError, "message hint")
    return "nothing was raised"


flags = api.Flags(
    tests=["listing.txt"],
    bundles=Path("bundles"),
    sources="src",
    arch="gfx90a",
    platform="linux",
    settings="nameless.toml",
)
results = {
    "names": dict.fromkeys(api.__all__, True),
    "load": config(api.load(config=Path(ALPHA))),
    "resolve": resolved(api.resolve(ALPHA, arch="gfx90a")),
    "resolve skipped": resolved(api.resolve(config=ALPHA, skipped=True, **flags)),
    "check": report(api.check()),
    "check since": report(
        api.check(paths=[ALPHA], since="HEAD", select=["over-ceiling", "dead-filter"], ignore="below-ulp")
    ),
    "diff": diff(api.diff()),
    "diff staged": diff(api.diff(revisions="HEAD", paths=BETA, staged=True, base_tests="listing.txt")),
    "diff_files": worst_first(api.diff_files(old=ALPHA, new=BETA, base_tests=(), **flags).changes),
    "errors": [error(api.diff, "v9"), error(api.load, "missing.toml")],
}

if "--complete" in sys.argv:
    touched[api.Flags] = set(flags)
    for name in api.__all__:
        if not isinstance(kind := getattr(api, name), type):
            assert f"api.{name}(" in Path(__file__).read_text("utf-8"), name
            continue
        members = {
            *dir(kind),
            *(key for base in kind.__mro__ for key in getattr(base, "__annotations__", ())),
        }
        inherited = {key for base in (tuple, dict, Exception) if issubclass(kind, base) for key in dir(base)}
        missed = {key for key in members - inherited - touched[kind] if not key.startswith("_")}
        assert touched[kind] and not missed, (name, missed)

print(json.dumps(results))
