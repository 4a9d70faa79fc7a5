import json
import random
import tomllib

import pytest
from jsonschema import Draft202012Validator

from tests.support import config, override, skip, validator
from tollint import schema
from tollint.errors import TollintError
from tollint.formats.hipdnn.load import load_config
from tollint.source import Source
from tollint.syntax import toml

AWKWARD = """\
top . "dotted.key" = 1979-05-27 07:32:00.5Z # [not.a.header]
inline = [{filters = ['a#b', "c\\"]"], n = {deep = [[1.5], [], [-inf]]}}, {}]
[[test_skips]]
filters = [ # comment, with "quotes"
  \"\"\"two
lines \"\" \\\"\"\" \"\"\"\"\",
  '''it''s''' , "[[test_skips]]",
]
[test_skips.inner]
1.5 = 0x10
[[other]]
[[ 'test_skips' ]]
"" = +1e-3
[[test_skips.list]]
"\\u0041" = true
"""
SAMPLE = AWKWARD + config(override("A.*"), skip("B.*", archs=["gfx11"]), validator("C.*"))


def leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, key))
    else:
        yield path, value


def assert_spans_hold_their_values(text):
    document = toml.parse(Source("E.toml", text))
    for path, value in leaves(document.data):
        spelled = document.source[document.layout.places[path].value]
        assert repr(tomllib.loads(f"x = {spelled}")["x"]) == repr(value), (text, path)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_each_span_holds_its_value(line_end):
    assert_spans_hold_their_values(SAMPLE.replace("\n", line_end))


def mutated(rng, text):
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(text))
        piece = rng.choice(
            [*"\"'[]{}=,.#\n\r \\é\0", "", "'''", '"""', "[[", "1e9", "s", "\n[[test_skips]]\n"]
        )
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 1, 9]) :]
    return text


def test_mutated_files_load_or_are_refused():
    rng = random.Random(0)
    valid = 0
    for _ in range(3500):
        text = mutated(rng, SAMPLE)
        loaded = load_config("E.toml", text.encode())
        assert all(0 <= fault.span.start <= len(text) for fault in loaded.faults)
        if not any(fault.check == "invalid-toml" for fault in loaded.faults):
            valid += 1
            assert_spans_hold_their_values(text)
    assert valid > 300


VALUES = [
    0,
    1,
    -1,
    1.0,
    True,
    "",
    "rms",
    "allclose",
    "linux",
    "gfx90a",
    "half",
    [],
    ["x"],
    [""],
    [1],
    {},
    [{}],
    None,
]
DOCUMENTS = {
    "config": tomllib.loads(
        config(override("A"), skip("B", archs=["a"], platforms=["linux"]), validator("C"))
    ),
    "settings": {
        "archs": ["gfx90a"],
        "severity": {"dead-filter": "note"},
        "ceiling": {"half": {"atol": 1}},
        "defaults": [
            {"node": "N", "dtype": "half", "atol": 1, "rtol": 1},
            {"filters": ["*"], "atol": 1, "rtol": 1},
        ],
        "per-config": [{"configs": ["a"], "tests": ["b"]}],
    },
    "tier-file": {
        "test_categories": {"quick": {"test_patterns": ["A.*"], "exclude": None, "labels": ["quick"]}},
        "exclude_gpu": {"exclude_gpu_gfx90a": {"test_patterns": ["A", ["B"]]}},
    },
}


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


@pytest.mark.parametrize("name", DOCUMENTS)
def test_the_quick_walk_agrees_with_jsonschema(name):
    rng, rules = random.Random(0), schema.load(name)
    verdicts = set()
    for _ in range(800):
        data = json.loads(json.dumps(DOCUMENTS[name]))
        container = rng.choice(list(containers(data)))
        key = rng.choice(
            [*container, "node", "filters"] if isinstance(container, dict) else range(len(container))
        )
        container[key] = rng.choice(VALUES)
        if rng.random() < 0.2:
            del container[key]
        verdicts.add(expected := Draft202012Validator(rules).is_valid(data))
        assert schema.conforms(data, rules, rules) == expected, data
    assert verdicts == {True, False}


@pytest.mark.parametrize("name", schema.names())
def test_schemas_are_valid(name):
    Draft202012Validator.check_schema(schema.load(name))


@pytest.mark.parametrize(
    "text",
    [
        "a" + ".a" * 20_000 + " = 1",
        "a = " + "[" * 50_000,
        "a = " + "{a = " * 50_000,
        config(skip("x" * 5000)),
    ],
    ids=["dotted", "arrays", "tables", "filter"],
)
def test_a_file_past_a_limit_is_refused(text):
    with pytest.raises(TollintError, match=r"E\.toml.*limit"):
        load_config("E.toml", text.encode())
