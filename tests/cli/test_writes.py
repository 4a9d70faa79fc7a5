"""A write replaces only a regular file, and loses no other writer's edit."""

import os
import stat
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from tests.support import config, skip
from tollint.errors import TollintError
from tollint.tree.write import replace_file


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
@pytest.mark.parametrize("output", ["pipe", "link"])
@pytest.mark.parametrize("command", [["probe", "E.toml"], ["report", "E.toml"]], ids=["probe", "report"])
def test_a_special_file_is_not_replaced(project, command, output):
    project.write("E.toml", config(skip("S.a")))
    project.names("S.a", "S.b")
    os.mkfifo("pipe")
    os.symlink("pipe", "link")
    assert project.run(*command, "-o", output).status == 2
    assert stat.S_ISFIFO(os.stat(output).st_mode)


def test_of_many_writers_that_read_the_same_content_exactly_one_succeeds(project):
    writers = 8

    def write(number):
        start.wait()
        try:
            replace_file(file, b"%d" % number, expected=b"old")
        except TollintError:
            return None
        return str(number)

    for _ in range(20):
        file, start = project.write("E.toml", "old"), Barrier(writers)
        with ThreadPoolExecutor(writers) as pool:
            winners = list(filter(None, pool.map(write, range(writers))))
        assert winners == [project.read("E.toml")]
        assert os.listdir() == ["E.toml"]


def test_the_lock_of_another_writer_stays_and_is_named(project):
    file, lock = project.write("E.toml", "old"), project.write(".E.toml.lock", "theirs")
    with pytest.raises(TollintError, match="another tollint is writing") as refusal:
        replace_file(file, b"new", expected=b"old")
    assert ".E.toml.lock" in refusal.value.hint
    assert (file.read_text(), lock.read_text()) == ("old", "theirs")
