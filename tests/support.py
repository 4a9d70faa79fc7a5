"""Builds projects on disk and runs the real command line in them."""

import json
import os
import subprocess
from functools import cache
from pathlib import Path
from typing import NamedTuple

from tests.forks import Launcher
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex

ROOT = Path(__file__).resolve().parent.parent
NEW_PROCESS = {"TOLLINT_TEST_PROCESSES": "1"}
"""As `env`, this runs a command in an interpreter that has imported nothing yet."""
_UTF_8 = {"PYTHONIOENCODING": "utf-8"}

os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every new process compiles tollint anew
LAUNCHER = Launcher(
    {name: value for name, value in os.environ.items() if not name.startswith("GIT_")} | _UTF_8
)


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def whole(self):
        """Everything that the user sees, for a snapshot."""
        return f"{self.out}--- stderr\n{self.err}--- status {self.status}"


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return file

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def names(self, *names, path="tests.txt"):
        return self.write(path, "".join(f"{name}\n" for name in names))

    def git(self, *arguments, cwd="."):
        done = subprocess.run(["git", *arguments], cwd=self.root / cwd, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def commit(self, subject="change"):
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message", subject)
        return self.git("rev-parse", "HEAD")

    def run(self, *arguments, cwd=".", stdin=b"", env=None):
        env = os.environ | _UTF_8 | (env or {})
        status, *streams = LAUNCHER.run(list(map(str, arguments)), self.root / cwd, env, stdin)
        out, err = (text.decode(errors="replace").replace("\r\n", "\n") for text in streams)
        assert "Traceback" not in err and "internal error" not in err, err
        return Run(status, out, err)

    def json(self, command, *arguments, **options):
        """A command's JSON output, once it has passed its own schema."""
        run = self.run(command, "--format", "json", *arguments, **options)
        assert run.status in (0, 1), run.err
        document = json.loads(run.out)
        _validator(command).validate(document)
        return document

    def findings(self, *arguments, **options):
        return self.json("check", *arguments, **options)["findings"]

    def checks(self, *arguments, **options):
        """The name of the check behind each finding, notes included."""
        return [finding["check"] for finding in self.findings(*arguments, **options)]

    def changes(self, *arguments, **options):
        return self.json("diff", *arguments, **options)["changes"]


@cache
def _validator(command):
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json.loads((ROOT / "schemas" / f"{command}.schema.json").read_text("utf-8")))


def _entry(table, filters, keys):
    lines = [f"{key} = {json.dumps(value)}\n" for key, value in {"filters": list(filters), **keys}.items()]
    return f"\n[[{table}]]\n{''.join(lines)}"


def override(*filters, atol=0.1, rtol=0.1, **keys):
    return _entry("tolerance_overrides", filters, {"atol": atol, "rtol": rtol, **keys})


def skip(*filters, reason="flaky", **keys):
    return _entry("test_skips", filters, {"reason": reason, **keys})


def validator(*filters, tensors=("*",), validator="rms", **keys):
    threshold = {"rms_threshold": 0.001} if validator == "rms" else {}
    return _entry(
        "validator_overrides", filters, {"tensors": tensors, "validator": validator, **threshold, **keys}
    )


def config(*entries):
    """The text of a config. Its first entry's header is on line 4."""
    return "[meta]\nversion = 1\n" + "".join(entries)


def sweep(project, folder, *cases, node="Matmul", outputs=("C",)):
    """A sweep of one node.

    A case is an id, or a dict of `id` and some of `dtype`, `size`, `former`, `metadata`.
    """
    tensors = [{"uid": uid, "name": name, "data_type": "${case.dtype}"} for uid, name in enumerate(outputs)]
    uids = {f"out_{uid}_tensor_uid": uid for uid in range(len(outputs))}
    template = {"nodes": [{"type": f"{node}Attributes", "outputs": uids}], "tensors": tensors}
    written = []
    for index, case in enumerate({"id": case} if isinstance(case, str) else case for case in cases):
        notes = {"notes": f"Captured from C++ graph test {case['former']}"} if "former" in case else {}
        values = {"dtype": case.get("dtype", "half"), "size": case.get("size", index)}
        written.append(
            {
                "id": case["id"],
                "values": values,
                "metadata": {"format_version": 1, **notes, **case.get("metadata", {})},
            }
        )
    project.write(f"{folder}/graph.template.json", json.dumps(template))
    project.write(f"{folder}/sweep.json", json.dumps({"cases": written}))


def summary(changes):
    """A diff's groups as (kind, tests)."""
    return [(change["kind"], change["tests"]) for change in changes]


def match_all(globs, names):
    """By glob, the indices of the names that it matches."""
    globs = list(globs)
    return dict(zip(globs, MatchTable((), (), NameIndex(names)).match(globs), strict=True))
