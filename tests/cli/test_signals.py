"""A signal ends any command without a traceback and without litter, whenever it comes.

The process sends the signal to itself at a chosen step, so no test depends on timing.
"""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import config, skip
from tollint.cli import COMMANDS

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs signals")

SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"]
PROGRAM = """
import atexit, os, runpy, signal, sys

signal.signal(signal.SIGINT, signal.default_int_handler)  # whatever the tests inherited
signal.signal(signal.SIGTERM, signal.SIG_DFL)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

def send():
    signal.raise_signal(signal.{name})

def on_import(module, action=send):
    sys.addaudithook(lambda event, details: event == "import" and details[0] == module and action())

def after(owner, name, action=send):
    original = getattr(owner, name)
    def wrapper(*arguments, **keywords):
        result = original(*arguments, **keywords)
        action()
        return result
    setattr(owner, name, wrapper)

class Finalizer:
    def __del__(self):
        send()

def send_and_disguise():
    try:
        send()
    except BaseException as error:
        raise ImportError("as numpy does") from error

{moment}
runpy.run_module("tollint", run_name="__main__")
"""


def signalled(name, moment, *arguments, **options):
    program = PROGRAM.format(name=name, moment=moment)
    done = subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, **options)
    return done.returncode, done.stderr.decode()


def quiet_end(name):
    return 128 + getattr(signal, name), ""


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize(
    "moment",
    [
        'on_import("click")',
        'on_import("click", Finalizer)',
        'on_import("tollint.project.checking", send_and_disguise)',
        'on_import("tollint.project.checking", Finalizer)',
    ],
)
def test_a_signal_during_the_imports(project, name, moment):
    assert signalled(name, moment, "check") == quiet_end(name)


def test_ctrl_c_before_the_handlers_are_in_place(project):
    assert signalled("SIGINT", 'on_import("tollint.signals")', "check") == quiet_end("SIGINT")


@pytest.mark.parametrize("command", COMMANDS)
def test_a_signal_as_each_command_starts(project, command):
    moment = "import click; after(click.Group, 'resolve_command')"
    assert signalled("SIGTERM", moment, command) == quiet_end("SIGTERM")


@pytest.mark.parametrize("name", [*SIGNALS, "SIGPIPE"])
def test_a_signal_at_exit_leaves_the_result(project, name):
    assert signalled(name, "atexit.register(send)", "--version") == (0, "")


def test_a_signal_that_the_caller_ignores_stays_ignored(project):
    moment = 'signal.signal(signal.SIGHUP, signal.SIG_IGN); on_import("click")'
    assert signalled("SIGHUP", moment, "--version") == (0, "")


@pytest.mark.parametrize("name", SIGNALS)
@pytest.mark.parametrize("step", ["chmod", "fsync", "replace"])
def test_a_signal_during_a_write_leaves_one_whole_file(project, name, step):
    before, after = config(skip("A.*", "A.*")), config(skip("A.*"))
    project.write("E.toml", before)
    assert signalled(name, f'after(os, "{step}")', "check", "--fix") == quiet_end(name)
    assert os.listdir() == ["E.toml"]
    assert project.read("E.toml") in (before, after)


def test_a_signal_while_a_test_program_runs_leaves_no_file(project):
    project.write("lister", "#!/bin/sh\nkill -TERM $PPID\nexec sleep 60\n").chmod(0o755)
    (project.root / "temp").mkdir()
    env = os.environ | {"TMPDIR": str(project.root / "temp")}
    assert signalled("SIGTERM", "", "names", "--from-binary", "lister", env=env) == quiet_end("SIGTERM")
    assert os.listdir("temp") == []


@pytest.mark.parametrize(("arguments", "status"), [(["--help"], 141), (["check", "absent.toml"], 2)])
def test_pipes_that_are_closed_from_the_start(project, arguments, status):
    reader, writer = os.pipe()
    os.close(reader)
    with open(writer, "wb") as pipe:
        done = subprocess.run([sys.executable, "-m", "tollint", *arguments], stdout=pipe, stderr=pipe)
    assert done.returncode == status
