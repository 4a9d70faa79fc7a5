"""What the harness refuses, and what it accepts without a word."""

import pytest

from tests.support import config, override, skip, validator

OVERRIDE = "[[tolerance_overrides]]\n"
SKIP = '[[test_skips]]\nfilters = ["A.*"]\n'
VALIDATOR = '[[validator_overrides]]\nfilters = ["A.*"]\n'


def with_atol(text):
    return config(f'{OVERRIDE}filters = ["A.*"]\natol = {text}\nrtol = 0.1\n')


def one_finding(project, content):
    project.write("E.toml", content)
    [finding] = project.findings("E.toml")
    return finding


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (config("[[test_skips]\n"), 3, "expected ']]'"),
        (config("version = 1\n"), 3, "already set"),
        (config().encode("utf-16"), 1, "UTF-16"),
        (config().encode("utf-16-le"), 1, "UTF-16"),
        (config("# café\n").encode("cp1252"), 3, "0xE9 is not UTF-8"),
        (config().replace("\n", "\r"), 1, "CR alone"),
        (config("<<<<<<< HEAD\n"), 3, "merge conflict"),
        (config('engine = "\\e"\n'), 3, "cannot parse"),
        (config('engine = "\\x41"\n'), 3, "cannot parse"),
        (config("engine = {a = 1,\nb = 2}\n"), 3, "cannot parse"),
        (config("engine = {a = 1,}\n"), 3, "cannot parse"),
        (config("engine = 07:30\n"), 3, "cannot parse"),
        (with_atol("1e400"), 5, "too large"),
        (with_atol(str(2**63)), 5, "64 bits"),
        (with_atol("0x8000000000000000"), 5, "64 bits"),
        (with_atol("9" * 5000), 5, "64 bits"),
        (with_atol("0,5"), 5, "decimal point"),
    ],
    ids=range(17),
)
def test_what_the_parser_refuses(project, content, line, cause):
    finding = one_finding(project, content)
    assert (finding["check"], finding["severity"], finding["line"]) == ("invalid-toml", "error", line)
    assert cause in finding["message"]


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        ("", 1, "[meta] is missing"),
        ("[meta]\n", 1, "no `version`"),
        ("version = 1\n", 1, "not in a [meta] table"),
        ("[Meta]\nversion = 1\n", 1, "did you mean `meta`"),
        ("[[meta]]\nversion = 1\n", 1, "not a table"),
        ("[meta]\nversion = 2\n", 2, "not 1"),
        ('[meta]\nversion = "1"\n', 2, "not 1"),
        ("[meta]\nversion = false\n", 2, "not 1"),
        ("test_skips = [1]\n" + config(), 1, "not a table"),
        (config(f"{OVERRIDE}atol = 1\nrtol = 0\n"), 3, "no `filters`"),
        (config(f'{OVERRIDE}filter = ["A"]\natol = 1\nrtol = 0\n'), 4, "did you mean `filters`"),
        (config(f'{OVERRIDE}filters = "A"\natol = 1\nrtol = 0\n'), 4, 'write `["A"]`'),
        (config(override()), 5, "`filters` is empty"),
        (config(override("A.*", 7)), 5, "not a string"),
        (config(f'{OVERRIDE}filters = ["A"]\n'), 3, "no `atol` or `rtol`"),
        (config(f'{OVERRIDE}filters = ["A"]\natol = 1\nrtoll = 0\n'), 6, "did you mean `rtol`"),
        (with_atol('"0.1"'), 5, "write `0.1`"),
        (with_atol("true"), 5, "a boolean"),
        (with_atol(str(2**53 + 1)), 5, "2^53"),
        (with_atol("-0.1"), 5, "negative"),
        (with_atol("nan"), 5, "NaN"),
        (with_atol("inf"), 5, "infinite"),
        (with_atol("1e39"), 5, "infinite in float32"),
        (config(SKIP), 3, "no `reason`"),
        (config(skip("A.*", reason="")), 6, "`reason` is empty"),
        (config(skip("A.*", archs=[942])), 7, "not a string"),
        (config(skip("A.*", platforms=[True])), 7, "not a string"),
        (config(f'{VALIDATOR}validator = "allclose"\n'), 3, "no `tensors`"),
        (config(validator("A.*", tensors=[])), 6, "`tensors` is empty"),
        (config(validator("A.*", tensors="C")), 6, "not an array"),
        (config(validator("A.*", validator="RMS", rms_threshold=1)), 7, 'did you mean "rms"'),
        (config(validator("A.*", validator="ulp")), 7, "choose allclose"),
        (config(f'{VALIDATOR}tensors = ["C"]\nvalidator = "rms"\n'), 3, "no `rms_threshold`"),
        (config(validator("A.*", rms_threshold=0)), 8, "not positive"),
        (config(validator("A.*", validator="allclose", rms_threshold=1)), 8, "is not `rms`"),
    ],
    ids=range(35),
)
def test_what_stops_the_harness(project, content, line, cause):
    finding = one_finding(project, content)
    assert (finding["check"], finding["severity"], finding["line"]) == ("invalid-config", "error", line)
    assert cause in finding["message"]


@pytest.mark.parametrize(
    ("entry", "effect"),
    [
        (skip("A.*", archs="gfx942"), "skip applies on every GPU arch"),
        (skip("A.*", arch=["gfx942"]), "skip applies on every GPU arch; did you mean `archs`?"),
        (skip("A.*", platforms="linux"), "skip applies on every platform"),
        (skip("A.*", platform=["linux"]), "skip applies on every platform"),
        (skip("A.*", archs=[""]), "skip applies on every GPU arch"),
        (override("A.*", archs=["gfx1201"]), "override applies on every GPU arch"),
        (override("A.*", arch=["gfx1201"]), "override applies on every GPU arch"),
        (override("A.*", platforms=["linux"]), "override applies on every platform"),
        (override("A.*", tensors=["C"]), "override applies to every output"),
        (validator("A.*", archs=["gfx942"]), "override applies on every GPU arch"),
        (validator("A.*", platforms=["linux"]), "override applies on every platform"),
        (validator("A.*", atol=0.1), "by `rms_threshold` alone"),
        (skip("A.*").replace("[[test_skips]]", "[test_skips]"), "no rule in it applies"),
        (skip("A.*").replace("test_skips", "test_skip") * 3, "did you mean `test_skips`?"),
        (skip("A.*").replace("test_skips", "meta.test_skips"), "no rule in it applies"),
        (skip("A.*").replace("[[test_skips]]", ""), "is a header `[[test_skips]]` missing"),
    ],
    ids=range(16),
)
def test_what_the_harness_drops(project, entry, effect):
    finding = one_finding(project, config(entry))
    assert (finding["check"], finding["severity"]) == ("ignored-setting", "error")
    assert effect in finding["message"]


@pytest.mark.parametrize(
    ("entry", "suggestions"),
    [
        (skip("A.*", platforms=["Windows"]), ["windows"]),
        (skip("A.*", archs=["gfx110X"]), ["gfx110"]),
        (skip("A.*", archs=["gfx120X"]), ["gfx120"]),
        (skip("A.*", archs=["gfx11*"]), ["gfx11"]),
        (skip("A.*", archs=["gfx90A"]), ["gfx90a"]),
        (skip("A.*", archs=["MI300X"]), ["gfx942"]),
        (skip("A.*", archs=["gfx90a, gfx942"]), ["gfx90a", "gfx942"]),
        (skip("A.*", archs=["gfx90a:xnack+"]), ["gfx90a:sramecc+:xnack+", "gfx90a:sramecc-:xnack+"]),
        (skip("A.*", archs=["*"]), []),
        (skip(""), []),
        (skip("A.*:B.*"), ["A.*", "B.*"]),
        (skip("-Slow*"), []),
        (skip(" A.* "), ["A.*"]),
        (skip("A.*\\"), []),
        (validator("A.*", tensors=[""]), []),
    ],
    ids=range(15),
)
def test_what_never_matches(project, entry, suggestions):
    finding = one_finding(project, config(entry))
    assert (finding["check"], finding["suggestions"]) == ("unmatchable", suggestions)


@pytest.mark.parametrize(
    ("entry", "check"),
    [
        ("[[knob_settings]]\nlevel = 1\n", "unknown-key"),
        (skip("A.*", expires="2027-01-01"), "unknown-key"),
        (skip("A.*", name="slow convolutions"), "unknown-key"),
        (validator("A.*", validator="allclose", atol=0.1, rtol=0.1), "dialect-key"),
        ("[conv_fwd_tolerance.half]\nscale = 2\n", "dialect-key"),
        (skip("A.*", archs=["gfx1400"]), "unknown-arch"),
    ],
)
def test_what_a_newer_or_other_harness_may_read_is_only_a_warning(project, entry, check):
    finding = one_finding(project, config(entry))
    assert (finding["check"], finding["severity"]) == (check, "warning")


@pytest.mark.parametrize(
    "content",
    [
        config(),
        "[meta]\nversion = 1.0\nengine = 'E'\n",
        "meta.version = true\n",
        "\ufeff" + config(skip("A.*")).replace("\n", "\r\n"),
        with_atol(str(2**53)),
        with_atol("1e-46"),
        with_atol("0"),
        config(skip("*", archs=["gfx11", "xnack+", "gfx942:sramecc+"], platforms=[])),
        config(skip("A.x[[:digit:]]", "A.y[a-c]", "A\\.z")),
        'test_skips = [{filters = ["A.*"], reason = "r"}]\n' + config(),
        config(validator("A.*", validator="allclose_matching_infinities")),
    ],
    ids=range(11),
)
def test_what_is_fine(project, content):
    project.write("E.toml", content)
    assert project.findings("E.toml") == []


@pytest.mark.parametrize(
    "keys", [{"arch": ["gfx942"]}, {"archs": "gfx942"}, {"archs": [""]}, {"platforms": "windows"}]
)
def test_a_skip_whose_limit_is_dropped_applies_everywhere(project, keys):
    project.write("E.toml", config(skip("A.*", **keys)))
    project.names("A.x")
    [test] = project.json("resolve", "E.toml", "--arch", "gfx90a")["tests"]
    assert test["skip"] == {"reason": "flaky", "line": 4}


def test_every_fault_is_shown_in_place(project, snapshot):
    entries = [
        override("A.*", atol="1e-3", archs=["gfx1201"]),
        skip("B.*:C.*", arch=["gfx90a"]),
        skip("Größe.*", archs=["gfx120X", "gfx924"], platforms=["Windows"], owner="x"),
        validator("D.*", validator="rsm"),
    ]
    project.write("E.toml", config(*entries).replace("\\u00f6\\u00df", "öß"))
    assert project.run("check", "E.toml").whole == snapshot
