"""Runs the bad and the good example on each check's page."""

from textwrap import dedent

import pytest

from tests.support import config
from tollint.checks import CHECKS


@pytest.mark.parametrize("name", CHECKS)
def test_the_bad_example_draws_the_check_and_the_good_one_is_clean(project, name):
    example, page = CHECKS[name].example, project.run("checks", name).out
    for path, text in example.beside.items():
        project.write(path, dedent(text))
    if example.tests:
        project.names(*example.tests)
    for text, expected in ((dedent(example.bad), [name]), (dedent(example.good), [])):
        assert text in page
        project.write(example.path, config(text) if example.path == "ENGINE.toml" else text)
        assert project.checks() == expected
