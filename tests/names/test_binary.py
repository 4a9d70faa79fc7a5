import os
import select
import sys

import pytest

from tollint.errors import TollintError
from tollint.names import binary
from tollint.names.binary import list_binary

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in programs are shell scripts")

LIST = "echo A.; echo '  b'"


@pytest.fixture
def program(project):
    def write(script, name="unit tests; $x"):
        project.write(name, f"#!/bin/sh\n{script}\n").chmod(0o755)
        return name

    return write


@pytest.fixture
def lifeline(project):
    """A pipe that reads as ended once every process that opened it has gone."""
    os.mkfifo("lifeline")
    reader = os.open("lifeline", os.O_RDONLY | os.O_NONBLOCK)
    yield lambda: [os.read(reader, 99) for _ in range(2) if select.select([reader], [], [], 20)[0]]
    os.close(reader)


def refusal(program, seconds=60):
    with pytest.raises(TollintError) as caught:
        list_binary(program, seconds)
    assert program in caught.value.message and caught.value.hint
    return caught.value.message


def test_the_program_gets_one_flag_and_no_input(program):
    name = program(f'[ "$*" = --gtest_list_tests ] && ! read line && {LIST}; echo C.d >&2')
    source = list_binary(name, 60)
    assert (source.kind, source.place, source.names) == ("listing", name, ["A.b"])


def test_variables_that_choose_tests_or_write_files_are_dropped(program, monkeypatch):
    variables = [
        "GTEST_FILTER",
        "GTEST_TOTAL_SHARDS",
        "GTEST_SHARD_INDEX",
        "GTEST_OUTPUT",
        "HIP_VISIBLE_DEVICES",
    ]
    for name in variables:
        monkeypatch.setenv(name, "1")
    script = "".join(f'[ -z "${name}" ] || echo Set.{name}\n' for name in variables)
    assert list_binary(program(script), 60).names == ["Set.HIP_VISIBLE_DEVICES"]


def test_a_name_that_is_no_file_here_is_sought_on_the_path(project, program, monkeypatch):
    program(LIST, "bin/unit")
    monkeypatch.setenv("PATH", str(project.root / "bin"))
    assert list_binary("unit", 60).names == ["A.b"]


def test_much_output_on_both_streams_blocks_neither(program):
    name = program("seq 100000 >&2; echo A.; seq 100000 | sed 's/^/  t/'")
    assert len(list_binary(name, 60).names) == 100_000


def test_a_program_that_cannot_start(project):
    project.write("saved.txt", "A.b\n")
    project.write("build/foreign", b"\0\1\2").chmod(0o755)
    assert "no such program" in refusal("absent")
    assert "a folder" in refusal("./build")
    assert "not executable" in refusal("saved.txt")
    assert "format error" in refusal("build/foreign")


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (f"{LIST}; kill -KILL $$", "crashed (Killed"),
        ("echo 'libhip.so: not found' >&2; exit 127", 'exited with status 127: "libhip.so: not found"'),
        ("echo 'No HIP devices available; skipping'", "without a GPU"),
        ("echo 'No HIP devices available; skipping' >&2", "without a GPU"),
        ("true", "no test names"),
    ],
)
def test_a_program_that_fails_gives_no_names(program, script, cause):
    assert cause in refusal(program(script))


@pytest.mark.parametrize("script", ["yes A.b", "yes A.b >&2"])
def test_endless_output_is_cut_off(program, monkeypatch, script):
    monkeypatch.setattr(binary, "MAX_PROGRAM_OUTPUT", 1 << 20)
    assert "more than the limit of 1 MiB" in refusal(program(script), 5)


def test_the_time_limit_ends_the_program(program, lifeline):
    assert "time limit of 1 s" in refusal(program("exec 3>lifeline; echo up >&3; exec sleep 60"), 1)
    assert lifeline() == [b"up\n", b""]


def test_a_child_that_outlives_the_program_is_not_waited_for(program):
    assert list_binary(program(f"sleep 10 & {LIST}"), 5).names == ["A.b"]
