"""Shows `diff` on test code, `check` on a config and the comment, each in a scratch repository."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
PATCHES = {"kernels": "kernels.patch", "project": "proposed.patch"}
STEPS = [
    ("kernels", "diff"),
    ("project", "check"),
    ("kernels", "diff --format markdown --max-factor 10"),
]


def prepare(folder: Path, example: str = "project") -> None:
    """Make `folder` a repository whose one commit is an example, and whose work tree has its patch."""
    shutil.copytree(HERE / example, folder, dirs_exist_ok=True)
    # The user's own git settings could ask for a signature, or run hooks.
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
    for arguments in (
        ["init", "--quiet"],
        ["add", "--all"],
        [*identity, "commit", "--quiet", "--message", "Add the project"],
        ["apply", str(HERE / PATCHES[example])],
    ):
        subprocess.run(["git", *arguments], cwd=folder, env=environment, check=True)


def main() -> None:
    for example, command in STEPS:
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder), example)
            print(f"\nexamples/{example}$ tollint {command}", flush=True)
            if subprocess.run([sys.executable, "-m", "tollint", *command.split()], cwd=folder).returncode > 1:
                sys.exit(f"tollint {command} failed")


if __name__ == "__main__":
    main()
