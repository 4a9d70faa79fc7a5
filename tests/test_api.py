import doctest
import re
from pathlib import Path

import pytest

from tests.support import ROOT, config, override, skip
from tollint import api


def test_the_examples_in_the_docs(repo):
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    for name, content in re.findall(r"^`(\S+)`:\n\n```\w+\n(.*?)```", page, re.DOTALL | re.MULTILINE):
        repo.write(name, content)
    repo.commit()
    session = "\n".join(re.findall(r"```pycon\n(.*?)```", page, re.DOTALL))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(session, {}, "api.md", None, 0))
    assert result == (0, page.count(">>> "))


@pytest.mark.parametrize("path", [str, Path, lambda name: Path(name).resolve()])
def test_paths_of_any_kind_and_no_output(project, path, capfd):
    project.write("old.toml", config(override("A.*")))
    project.write("new.toml", config(override("A.*", atol=0.2), skip("B.*", platforms=["windows"])))
    project.names("A.a", path="a.txt")
    project.names("B.b", path="b.txt")
    tests = [path("a.txt"), path("b.txt")]
    assert api.load(path("new.toml")).overrides[0].tolerance == api.Tolerance(0.2, 0.1)
    skipped = api.resolve(path("new.toml"), skipped=True, platform="windows", tests=tests)
    assert [name for name, _ in skipped.tests] == ["B.b"]
    assert [finding.filter for finding in api.check(path("new.toml"), tests=path("a.txt")).findings] == [
        "B.*"
    ]
    changes = api.diff_files(path("old.toml"), path("new.toml"), tests=tests).changes
    assert [(change.kind, change.tests) for change in changes] == [
        ("loosened", ["A.a"]),
        ("skipped", ["B.b"]),
    ]
    assert capfd.readouterr() == ("", "")


def test_keywords_act_as_the_flags_do(repo):
    repo.write("E.toml", config(override("Gone.*")))
    repo.write("other/own.toml", 'ignore = ["dead-filter"]\n')
    repo.names("A.a")
    repo.commit()
    assert [finding.check for finding in api.check().findings] == repo.checks() == ["dead-filter"]
    for keywords in (
        {"since": "HEAD"},
        {"ignore": "dead-filter"},
        {"select": ["unmatchable"]},
        {"settings": Path("other/own.toml")},
    ):
        assert api.check("E.toml", **keywords).findings == []
    repo.write("E.toml", config(override("A.*")))
    assert api.diff(staged=True).changes == []
    assert [change.kind for change in api.diff("HEAD", Path("E.toml")).changes] == ["overridden"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: api.load("absent.toml"), "does not exist"),
        (lambda: api.load("broken.toml"), "broken.toml:1:"),
        (lambda: api.load("a\0b"), "NUL"),
        (lambda: api.load("x" * 5000), "too long|does not exist"),
        (lambda: api.resolve("E.toml"), "no source of test names"),
        (lambda: api.resolve("E.toml", arch="MI300"), "no device name"),
        (lambda: api.resolve("E.toml", platform="Linux"), "no platform"),
        (lambda: api.check(select="dead-fliter"), "dead-fliter"),
        (lambda: api.diff(), "needs a git repository"),
    ],
)
def test_bad_input(project, call, message):
    project.write("E.toml", config())
    project.write("broken.toml", "[meta")
    with pytest.raises(api.TollintError, match=message):
        call()


def test_a_misspelt_keyword_is_not_passed_over(project):
    with pytest.raises(TypeError, match="'test'"):
        api.check(test="tests.txt")
