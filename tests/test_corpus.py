"""On real hipDNN data. The name lists there are samples, so a filter that is dead in them may be alive."""

import pytest

from tests.support import match_all
from tollint.formats.hipdnn.load import load_config
from tollint.matching.dialects import parse


@pytest.fixture
def hipdnn(corpus):
    return corpus / "hipdnn"


@pytest.fixture
def reference(hipdnn):
    return hipdnn / "configs/MIOPEN_ENGINE.toml"


@pytest.fixture
def names(hipdnn):
    return ["--tests", hipdnn / "names/cpp-listing.txt", "--tests", hipdnn / "names/bundle-names.txt"]


def above_notes(findings):
    return sorted(finding["check"] for finding in findings if finding["severity"] != "note")


def test_the_reference_config_against_its_tests(project, reference, names):
    assert above_notes(project.findings(reference, *names[:2])) == []
    assert project.checks(reference, *names[2:]) == ["dead-filter"] * 5
    globs = [parse(text) for text in load_config("", reference.read_bytes()).filter_texts]
    matched = match_all(globs, project.json("names", *names[:2])["names"])
    assert [len(matched[glob]) for glob in globs] == [3, 1, 1, 18, 1080]


def test_deliberate_style_draws_nothing(project, hipdnn, names):
    for flags in ([], [*names, "--ignore", "dead-filter"]):
        assert above_notes(project.findings(hipdnn / "configs", *flags)) == ["dialect-key", "shadowed-rule"]


def test_the_skip_that_stayed_behind(project, hipdnn, reference):
    findings = project.findings(reference, "--bundles", hipdnn / "bundles")
    assert above_notes(findings) == ["unported-rule"]
    assert findings[-1]["filter"] == "*ConvFwdBiasActiv*" and "4 ported tests" in findings[-1]["message"]


def test_a_typo_is_dead_among_bundles_and_sources(project, corpus, hipdnn, reference):
    project.write("E.toml", reference.read_bytes().replace(b"*ConvFwdBiasActiv*", b"*ConvFwdBaisActiv*"))
    last = project.findings("E.toml", "--bundles", hipdnn / "bundles", "--sources", corpus / "miopen")[-1]
    assert (last["check"], last["filter"]) == ("dead-filter", "*ConvFwdBaisActiv*")


def test_real_changes(project, hipdnn, names):
    def counts(old, new, *flags):
        files = (hipdnn / f"configs/{name}.toml" for name in (old, new))
        changes = project.changes("--no-index", *files, *flags)
        return [
            (change["kind"], len(change["tests"])) for change in changes if not change.get("hypothetical")
        ]

    assert counts("MIOPEN_ENGINE@b747c9fb", "MIOPEN_ENGINE@1de62de3") == []
    assert counts("MIOPEN_ENGINE@b747c9fb", "MIOPEN_ENGINE", *names) == [
        ("overridden", n) for n in (18, 1, 1)
    ]
    assert counts("MIOPEN_ENGINE@459442f6", "MIOPEN_ENGINE@f5288c41", *names) == [
        ("overridden", 9),
        ("overridden", 4),
    ]
    assert (
        counts("ASM_SDPA_ENGINE@5587e0b3", "ASM_SDPA_ENGINE@f3f9eecc")
        == [("overridden", 0)] * 2 + [("restored", 0)] * 2
    )
