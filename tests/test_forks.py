"""A command in a fork behaves as it does in a new process."""

import os
import re
import subprocess
import sys

import pytest

from tests.forks import Launcher
from tests.released import record
from tests.support import LAUNCHER, NEW_PROCESS, config, skip
from tests.test_docs import PAGES
from tollint.cli import COMMANDS

MANY_NAMES = "".join(f"Suite.test_{n}\n" for n in range(20_000)).encode()
needs_forks = pytest.mark.skipif(
    sys.platform != "linux" or bool(os.environ.get("TOLLINT_TEST_PROCESSES")), reason="nothing is forked"
)


@needs_forks
@pytest.mark.parametrize("line", ["check", "--help", "chek", "names --tests -", "names --tests /dev/stdin"])
def test_a_fork_prints_what_a_new_process_prints(project, line):
    """The names fill the pipes in both directions, and some commands never read them."""
    project.write("sub/E.toml", config(skip("A.→:B")))
    forked, new = (
        project.run(*line.split(), cwd="sub", stdin=MANY_NAMES, env={"FORCE_COLOR": "1"} | env)
        for env in ({}, NEW_PROCESS)
    )
    assert forked == new


@needs_forks
def test_only_what_a_fork_cannot_honour_starts_a_new_process(project):
    env = os.environ | {"PYTHONIOENCODING": "utf-8"}
    assert LAUNCHER.can_fork(env | {"NO_COLOR": "1"})
    for name in ("PYTHONIOENCODING", "PYTHONHASHSEED", "LC_ALL", "PATH", "TOLLINT_TEST_PROCESSES"):
        assert not LAUNCHER.can_fork(env | {name: "other"})


@needs_forks
def test_a_command_that_hangs_is_ended_and_its_processor_time_counts(project):
    os.mkfifo("pipe")
    before = os.times().children_user
    with pytest.raises(subprocess.TimeoutExpired):
        Launcher(os.environ).run(["names", "--tests", "pipe"], project.root, os.environ, timeout=0.2)
    assert os.times().children_user > before
    with pytest.raises(OSError, match="No such device"):  # nobody is reading
        os.open("pipe", os.O_WRONLY | os.O_NONBLOCK)


def test_every_command_also_runs_in_a_new_process():
    """Forks have imported everything, so only the recording and the examples would meet an import cycle."""
    recorded = [line for reader, lines in record.LINES.items() if reader != "help" for line in lines]
    shown = re.findall(r"^\$ tollint (.*)", "".join(page.read_text("utf-8") for page in PAGES), re.MULTILINE)
    assert {line.split()[0] for line in recorded + shown} >= set(COMMANDS)
