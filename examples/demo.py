"""Shows `check` and `diff` on the example project, with `proposed.patch` applied in a scratch repository."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent


def prepare(folder: Path) -> None:
    """Make `folder` a repository whose one commit is the project, and whose work tree has the patch."""
    shutil.copytree(HERE / "project", folder, dirs_exist_ok=True)
    # The user's own git settings could ask for a signature, or run hooks.
    environment = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    identity = ["-c", "user.name=demo", "-c", "user.email=demo@example.invalid"]
    for arguments in (
        ["init", "--quiet"],
        ["add", "--all"],
        [*identity, "commit", "--quiet", "--message", "Add the project"],
        ["apply", str(HERE / "proposed.patch")],
    ):
        subprocess.run(["git", *arguments], cwd=folder, env=environment, check=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        prepare(Path(folder))
        for command in ("check", "diff"):
            print(f"\n$ tollint {command}", flush=True)
            if subprocess.run([sys.executable, "-m", "tollint", command], cwd=folder).returncode > 1:
                sys.exit(f"tollint {command} failed")


if __name__ == "__main__":
    main()
