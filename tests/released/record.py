"""Records what `test_released.py` holds tollint to. Run it as `python -m tests.released.record`.

It takes two commits out of git and runs them. `recording.json` gets the interface that the manual and the
schemas of RELEASE document. `stored.json` gets what FIRST_RELEASE made of files that users keep: settings,
ignore comments, and the marker of a posted comment.

Never record from later code. Record again only to cover more. Where a recorded result was wrong and has been
corrected, say so in `CORRECTED` in the test.
"""

import csv
import io
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import yaml

RELEASE = "ce67205"
FIRST_RELEASE = "8455065"
HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RECORDING = HERE / "recording.json"
STORED = HERE / "stored.json"

ALPHA, BETA, TIERS = "config/ALPHA.toml", "config/BETA.toml", "test_categories_integration.yaml"
NEW_SKIP = '"Hangs"\n\n[[test_skips]]\nfilters = ["Smoke/Scan.Sum/1"]\narchs = ["gfx942"]\nreason = "Faults"'
HISTORY = {
    "Add the rules": [],
    "Loosen half sums": [(ALPHA, "atol = 0.05", "atol = 0.1")],
    "Trade atol for rtol": [(ALPHA, "atol = 0.02\nrtol = 0.01", "atol = 0.01\nrtol = 0.04")],
}
STAGED = [
    (ALPHA, "atol = 0.2\n", "atol = 0.8\n"),
    (ALPHA, "atol = 0.004", "atol = 0.002"),
    (ALPHA, '"Hangs"', NEW_SKIP),
    (ALPHA, "rms_threshold = 0.001", "rms_threshold = 0.01"),
    (BETA, '"full_*"', '"Weekly/Soak.*"'),
]
UNSTAGED = [(TIERS, '["Pool.Launch"]', '["Pool.Launch", "*.large_*"]')]

COMMANDS = (  # noqa: SIM905
    "check diff explain resolve coverage names tiers suggest probe tighten log report comment init hook "
    "checks schema"
).split()
SCHEMAS = (  # noqa: SIM905
    "check checks config coverage diff explain log names probe resolve settings suggest tier-file tiers "
    "tighten"
).split()
KINDS = (
    "dropped,uncompared,unclaimed,loosened,mixed,skipped,deselected,overridden,validator,restored,undecided,"
    "added,removed,unskipped,selected,tightened,weakened,never"
)
NO_NAMES = "--settings nameless.toml"
IN_PYPROJECT = "check --format json --fail-on error"
"""Runs in a copy of the project that has no tollint.toml."""

# By what is kept of the output. A line that gives status 0 must not run checks that are yet to come.
LINES = {
    "json": [
        "checks --format json",
        "check --format json",
        IN_PYPROJECT,
        "check --since HEAD --format json",
        f"check {BETA} {NO_NAMES} --fail-on never --format json",
        "check --format gitlab",
        f"diff --format json --fail-on {KINDS}",
        "diff HEAD~2..HEAD --max-factor 4 --format json",
        f"diff --staged {NO_NAMES} --max-factor 2 --format json -- {ALPHA}",
        f"explain {ALPHA} quick_Gemm_Plain.large_fp16 --format json",
        "explain Pool.Launch --rev HEAD --format json",
        "coverage --format json",
        "coverage ALPHA --tier quick --arch gfx90a --format json",
        f"probe {ALPHA} -o ../trial.toml --format json",
        f"resolve {ALPHA} --arch gfx90a --platform windows --format json",
        f"resolve {BETA} --format json",
        f"names {NO_NAMES} --bundles bundles --sources src --format json",
        "tiers --format json",
        f"log {ALPHA} --format json",
    ],
    "sarif": [f"check {ALPHA} --format sarif"],
    "schema": [f"schema {name}" for name in SCHEMAS],
    "csv": [f"resolve {ALPHA} --arch gfx942 --format csv"],
    "lines": [
        "names",
        "coverage --nowhere",
        "tiers --tier quick --list",
        f"tiers {TIERS} --tier quick --arch gfx1201 --platform windows --gtest-filter",
        f"resolve {ALPHA} --arch gfx90a --skipped --format gtest-filter",
    ],
    "marker": ["comment HEAD --dry-run", "comment HEAD --dry-run --id gpu/gfx90a --fail-on weakened"],
    "text": ["hook", "hook --diff", "report -o -", "diff v9"],
    "help": ["--help", *(f"{command} --help" for command in COMMANDS)],
}

STORED_LINES = {
    "findings": ["check --format json", IN_PYPROJECT],
    "marker": LINES["marker"],
}
"""These read the project's settings and ignore comments, which were written for the first release."""

PROSE = {"message", "remarks", "why", "summary", "explanation", "title", "description"}
PROSE |= {"remedy", "hint", "why_not"}
SARIF_PROSE = {"text", "markdown", "toolExecutionNotifications"}


def masked(value, prose=PROSE):
    """With only the type of whatever may be reworded."""
    if isinstance(value, dict):
        return {
            key: f"<{type(member).__name__}>" if key in prose else masked(member, prose)
            for key, member in value.items()
        }
    return [masked(item, prose) for item in value] if isinstance(value, list) else value


def _sarif(text):
    log = masked(json.loads(text), SARIF_PROSE)
    for run in log["runs"]:
        run["tool"]["driver"] = masked(run["tool"]["driver"], {"version"})
    return log


def _help(text):
    """Each flag with its choices, or whether it takes a value. Also subcommands, and a choice of argument."""
    offered = {}
    for flags, value in re.findall(r"^  (-[\w-]+(?:, -[\w-]+)*)(?: (\S+))?", text, re.MULTILINE):
        choices = dict.fromkeys(value.strip("[]").split("|"), True) if "|" in value else {}
        offered |= dict.fromkeys(flags.split(", "), choices if value else "no value")
    commands = re.findall(r"^  (\w+)", text.partition("Show this message and exit.")[2], re.MULTILINE)
    usage = re.sub(r"\s", "", text.partition("\n\n")[0])
    arguments = [word for group in re.findall(r"\[([\w-]+\|[\w|-]+)\]", usage) for word in group.split("|")]
    return offered | dict.fromkeys(commands + arguments, True)


def _fields(node, schema):
    """Return the fields that a part of a schema names, each with its own fields and its allowed values."""
    if not isinstance(node, dict):
        return {}
    found = {name: _fields(field, schema) for name, field in node.get("properties", {}).items()}
    found |= {f"={value}": True for value in node.get("enum", ())}
    parts = [node.get(key) for key in ("items", "additionalProperties", "then", "else")]
    for key in ("allOf", "anyOf", "oneOf"):
        parts += node.get(key, ())
    if "$ref" in node:
        _, section, name = node["$ref"].split("/")
        parts.append(schema[section][name])
    for part in parts:
        found = _merged(found, _fields(part, schema))
    return found


def _merged(first, second):
    if not isinstance(first, dict):
        return second
    return first | {key: _merged(first.get(key), value) for key, value in second.items()}


def _schema(text):
    schema = json.loads(text)
    return _fields(schema, schema)


def _findings(text):
    """Return what each finding is and where, which shows the settings and ignore comments at work."""
    keys = ("check", "severity", "path", "line")
    return [{key: finding[key] for key in keys} for finding in json.loads(text)["findings"]]


READERS = {
    "json": lambda text: masked(json.loads(text)),
    "sarif": _sarif,
    "schema": _schema,
    "findings": _findings,
    "csv": lambda text: [dict(enumerate(row)) for row in csv.reader(text.splitlines())],
    "lines": str.splitlines,
    "marker": lambda text: text.splitlines()[0],
    "text": lambda _: "<str>",
    "help": _help,
}


def environment():
    """Free of the developer's settings and of CI. Fixed dates make the commits' ids the same each time."""
    dropped = ("GIT_", "GITHUB_", "GITLAB_", "CI_", "PRE_COMMIT", "PYTHONPATH", "FORCE_COLOR", "COLUMNS")
    env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
    env |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "PYTHONIOENCODING": "utf-8"}
    person = {"NAME": "tests", "EMAIL": "tests@example.invalid", "DATE": "2026-01-01T12:00:00Z"}
    return env | {f"GIT_{role}_{key}": person[key] for role in ("AUTHOR", "COMMITTER") for key in person}


def _git(folder, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=folder, env=environment(), encoding="utf-8")


def build(folder):
    """Makes the project in `folder`, with its history and its uncommitted edit."""

    def edit(edits):
        for path, old, new in edits:
            text = (folder / path).read_text("utf-8")
            assert text.count(old) == 1, (path, old)
            (folder / path).write_bytes(text.replace(old, new).encode())

    shutil.copytree(HERE / "project", folder, copy_function=shutil.copyfile)
    _git(folder, "init", "--quiet", "--initial-branch=main")
    for subject, edits in HISTORY.items():
        edit(edits)
        _git(folder, "add", "--all")
        _git(folder, "commit", "--quiet", "--message", subject)
    edit(STAGED)
    _git(folder, "add", "--all")
    edit(UNSTAGED)
    return folder


def observe(source, folder, lines_by_reader):
    """Run the tollint in `source`, and return what each command line gives. A broken run stops no other."""
    env = environment() | {"PYTHONPATH": str(source)}
    project = build(folder / "project")
    variant = shutil.copytree(project, folder / "variant", ignore=shutil.ignore_patterns("tollint.toml"))

    def run(arguments, reader, cwd):
        done = subprocess.run(
            [sys.executable, *arguments],
            cwd=cwd,
            env=env,
            input="",
            capture_output=True,
            encoding="utf-8",
            timeout=120,
        )
        try:
            if "Traceback" in done.stderr or "internal error" in done.stderr:
                raise ValueError("it crashed")
            return {"status": done.returncode, "out": READERS[reader](done.stdout)}
        except (ValueError, LookupError, TypeError) as error:
            return {"broken": f"{error}\n{done.stderr}"}

    jobs = {}
    if lines_by_reader is LINES:
        jobs["script"] = ([HERE / "script.py"], "json", project)
    for reader, lines in lines_by_reader.items():
        for line in lines:
            cwd = variant if line == IN_PYPROJECT else project
            jobs[line] = (["-m", "tollint", *shlex.split(line)], reader, cwd)
    with ThreadPoolExecutor(min(4, os.cpu_count() or 1)) as pool:
        results = dict(zip(jobs, pool.map(lambda job: run(*job), jobs.values()), strict=True))
    return json.loads(json.dumps(results))


def manifests(read):
    """The hooks and the action. `read` gives the text of a file at the repository's root."""
    hooks, action = (yaml.safe_load(read(name)) for name in (".pre-commit-hooks.yaml", "action.yml"))
    return {
        "hooks": {
            hook["id"]: masked(hook, {"name", "description"})
            | {"stages": dict.fromkeys(hook["stages"], True)}
            for hook in hooks
        },
        "action": {
            "inputs": masked(action["inputs"]),
            "outputs": dict.fromkeys(action["outputs"], True),
            "required": [name for name, spec in action["inputs"].items() if spec.get("required")],
        },
    }


def _documented(value, fields):
    """Return a JSON value without the fields that its schema does not name."""
    if isinstance(value, list):
        return [_documented(item, fields) for item in value]
    if isinstance(value, dict) and fields:
        return {key: _documented(member, fields[key]) for key, member in value.items() if key in fields}
    return value


def _observe_commit(commit, lines_by_reader):
    archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
    with tempfile.TemporaryDirectory() as name, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        folder = Path(name).resolve()
        files.extractall(folder / "source")
        results = observe(folder / "source", folder, lines_by_reader)
    for line, result in results.items():
        if "broken" in result:
            sys.exit(f"{commit}: {line}: {result['broken']}")
    return results


def _write(path, results):
    rows = [
        f"{json.dumps(name)}:{json.dumps(value, separators=(',', ':'))}" for name, value in results.items()
    ]
    path.write_bytes(("{\n" + ",\n".join(rows) + "\n}\n").encode())


def main():
    results = _observe_commit(RELEASE, LINES)
    for line in LINES["json"]:
        if "--format json" in line:
            fields = results[f"schema {line.split()[0]}"]["out"]
            results[line]["out"] = _documented(results[line]["out"], fields)
    _write(RECORDING, results | manifests(lambda name: _git(ROOT, "show", f"{RELEASE}:{name}")))
    _write(STORED, _observe_commit(FIRST_RELEASE, STORED_LINES))


if __name__ == "__main__":
    main()
