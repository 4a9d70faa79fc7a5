"""A file of claims or metadata that cannot be read is named, and is not taken for an empty one."""

import json

import pytest

from tests.support import config, sweep

SUPPORT = "bundles/quick/Gemm/support.json"
CLAIMS = json.dumps({"version": 1, "claims": {"E": [{"cases": ["a"], "support": {"gfx942": ["linux"]}}]}})
GRAPH = {
    "nodes": [{"type": "MatmulAttributes", "outputs": {"c_tensor_uid": 1}}],
    "tensors": [{"uid": 1, "data_type": "half"}],
}


@pytest.fixture
def engine(project):
    project.write("tollint.toml", 'bundles = ["bundles"]')
    project.write("E.toml", config())
    sweep(project, "bundles/quick/Gemm", "a")
    return project


@pytest.mark.parametrize("command", ["check", "coverage", "explain quick_Gemm.a", "resolve", "report -o -"])
def test_each_command_that_relies_on_claims_names_the_file_once(engine, command):
    engine.write("Other.toml" if command != "resolve" else "E.toml", config())
    engine.write(SUPPORT, CLAIMS.replace("}]}", "},]}"))
    assert engine.run(*command.split()).err == (
        f"note: {SUPPORT}: line 1 is not JSON (trailing comma in array); "
        "until you correct it, the claims of its tests are unknown\n"
    )


def test_its_tests_are_not_called_unclaimed(engine, snapshot):
    engine.write(SUPPORT, "{")
    assert engine.run("coverage").whole + engine.run("explain", "quick_Gemm.a").whole == snapshot


@pytest.mark.parametrize(
    ("path", "content"),
    [
        (SUPPORT, ""),
        (SUPPORT, "null"),
        (SUPPORT, CLAIMS.encode("utf-16")),
        (SUPPORT, CLAIMS.replace('["linux"]', '"linux"')),
        (SUPPORT, CLAIMS.replace("cases", "case")),
        ("bundles/quick/one.support.json", CLAIMS),
        ("bundles/quick/one.meta.json", '{"format_version": 1,}'),
    ],
    ids=["empty", "null", "utf-16", "no array", "misspelt", "form of a sweep", "metadata"],
)
def test_the_cause_is_given(engine, snapshot, path, content):
    engine.write("bundles/quick/one.json", json.dumps(GRAPH))
    engine.write(path, content)
    assert engine.run("check").whole == snapshot


@pytest.mark.parametrize("content", [CLAIMS, '{"version": 1}', "\N{BYTE ORDER MARK}" + CLAIMS])
def test_a_sound_file_draws_no_note(engine, content):
    engine.write(SUPPORT, content)
    assert engine.run("check").err == ""
