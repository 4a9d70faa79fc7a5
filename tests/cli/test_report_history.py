"""What `report --since` says. `test_report_browser` is about how it behaves."""

import os
import re
import shlex
import subprocess
from datetime import UTC, datetime
from html import unescape
from unittest import mock

import pytest

from tests.cli.test_report import page, part, words
from tests.support import Project, config, override, skip

FILE = "tests/test_image.py"
TEST = """\
from numpy.testing import assert_allclose

def test_blur():
    assert_allclose(blur(), want(), rtol={})
"""


def commit_on(repo, day, subject="change", rtol=None, path=FILE):
    if rtol:
        repo.write(path, TEST.format(rtol))
    with mock.patch.dict(os.environ, GIT_COMMITTER_DATE=f"{day}T12:00:00Z"):
        return repo.commit(subject)


def import_commits(repo, months):
    """Adds a commit for each year and month. The first adds a test, and the others loosen and tighten it."""
    stream = ""
    for index, month in enumerate(months):
        text = TEST.format("1e-3" if index % 2 else "1e-5")
        seconds = int(datetime(*month, 15, tzinfo=UTC).timestamp())
        stream += f"commit refs/heads/main\ncommitter t <t@example.invalid> {seconds} +0000\ndata 4\nedit\n"
        stream += "" if index else f"from {repo.git('rev-parse', 'HEAD')}\n"
        stream += f"M 100644 inline {FILE}\ndata {len(text)}\n{text}\n"
    subprocess.run(["git", "fast-import", "--quiet"], cwd=repo.root, input=stream.encode(), check=True)
    repo.git("reset", "--quiet", "--hard")


@pytest.fixture
def code(repo):
    """A repository without a config, whose one tolerance rose and fell."""
    commit_on(repo, "2026-01-10", "Add a test", rtol="1e-5")
    repo.git("tag", "start")
    commit_on(repo, "2026-03-10", "Stop the flakes", rtol="1e-3")
    commit_on(repo, "2026-04-10", "Mend a typo")
    commit_on(repo, "2026-10-10", "Tighten again", rtol="1e-4")
    return repo


@pytest.fixture
def both(code):
    """The same with a config, an accepted edit, and settings that were broken for one commit."""
    code.names("Conv.A", "Gemm.A")
    code.write("E.toml", config(override("Conv.*")))
    commit_on(code, "2026-10-11", "Add an engine")
    code.write("E.toml", config(override("Conv.*", atol=0.6), skip("Gemm.*")))
    code.run("accept", "--reason", "The new kernel sums in another order.")
    commit_on(code, "2026-11-10", "Use the new kernel")
    code.write("tollint.toml", "configs = [")
    commit_on(code, "2026-11-11", "Break the settings")
    code.write("tollint.toml", "")
    commit_on(code, "2026-11-12", "Mend the settings")
    return code


def answer(repo, *arguments):
    return words(re.search(r'(?s)<p class="answer">.*?</p>', page(repo, "--since", *arguments))[0])


def months(repo, since):
    return re.findall(r'aria-label="(\w+ \d+: [^"]*)"', page(repo, "--since", since))


def without_ids(text):
    return re.sub(r"\b[0-9a-f]{12}\b", "ID", text)


def test_without_a_config_there_is_only_the_history(code, snapshot):
    markup = page(code, "--since", "start")
    assert without_ids(words(markup)) == snapshot
    assert not re.search(r"(?i)engine|<input|<nav|search-data", markup)
    run = code.run("report", "--since", "start", "-o", "audit.html")
    assert run == (0, "Wrote the history of 3 commits to audit.html.\n", "")


def test_beside_the_configs(both, snapshot):
    assert without_ids(part(both, "History", "--since", "HEAD~4")) == snapshot
    assert part(both, "Rules", "--since", "start") == part(both, "Rules")
    run = both.run("report", "--since", "start", "-o", "audit.html")
    assert run.out == "Wrote the audit of 1 config and the history of 7 commits to audit.html.\n"
    assert "note: 1 commit could not be compared; the page says why" in run.err


def test_it_agrees_with_log(both):
    log, text = both.run("log", "--since", "start").out, part(both, "History", "--since", "start")
    assert re.search(r"(?m)^O(f \d+ commits since.*)", log)[1] in text
    totals = re.findall(r"(?m)^  (\w+) +(\d+) +(\d+) +(\d+)$", log)
    assert totals and totals == re.findall(r"(?m)^(\w+) .* \| (\d+) \| (\d+) \| (\d+) \|$", text)
    commits = re.findall(r"(?m)^([0-9a-f]{12}) ", log)
    assert commits == re.findall(r'id="commit-(\w+)"', page(both, "--since", "start"))


def test_the_answer_claims_no_more_than_is_known(code):
    assert answer(code, "HEAD") == "No commit made tests weaker: there is no commit since HEAD."
    assert answer(code, "HEAD~2").startswith("tollint saw no test get weaker: of 2 commits")
    code.write("tollint.toml", "configs = [")
    code.commit()
    code.write("tollint.toml", "")
    assert answer(code, "HEAD~").startswith("tollint saw no test get weaker, but cannot rule it out")
    code.commit()
    assert answer(code, "HEAD~").startswith("tollint saw no test get weaker, but cannot rule it out")


@pytest.mark.parametrize("depth", [1, 2])
def test_a_shallow_clone_is_said(code, depth):
    code.git("clone", "--quiet", f"--depth={depth}", code.root.as_uri(), "../shallow")
    clone = Project(code.root.parent / "shallow")
    assert "cannot" in answer(clone, "2020-01-01")
    assert words(page(clone, "--since", "2020-01-01")).count("this clone is shallow") == 1


def test_every_month_is_in_the_chart(code):
    assert months(code, "start")[:3] == [
        "March 2026: 1 weaker and 0 stricter of 1 commit",
        "April 2026: 0 weaker and 0 stricter of 1 commit",
        "May 2026: no commit",
    ]
    for since, first, last, total in [
        ("start", "March 2026", "October 2026", 8),
        ("2026-02-01", "February 2026", "January 2027", 12),
        ("1999-01-01", "January 2026", "January 2027", 13),
        ("100 years ago", "January 2026", "January 2027", 13),
    ]:
        names = [month.partition(":")[0] for month in months(code, since)]
        assert (names[0], names[-1], len(names)) == (first, last, total), since


def test_one_wrong_date_does_not_draw_decades(code):
    commit_on(code, "1980-12-10")
    commit_on(code, "2026-10-11")
    assert len(months(code, "start")) == 11
    assert "1981 to 2025 No commit" in part(code, "History", "--since", "start")


def test_paths_and_engines_narrow_it(both):
    for paths, weaker, has_rules in [
        (["tests"], 1, False),
        ([FILE], 1, False),
        (["E"], 1, True),
        ([FILE, "E.toml"], 2, True),
    ]:
        markup = page(both, "--since", "HEAD~7", *paths)
        kinds = re.findall(r'<span class="tag weaker">loosened', markup)
        assert (len(kinds), ">Rules</h2>" in markup) == (weaker, has_rules), paths


def test_a_config_that_is_gone_still_has_a_history(both):
    both.git("rm", "--quiet", "E.toml")
    both.commit()
    assert "The new kernel sums" in page(both, "--since", "start", "E.toml")


def test_test_code_and_the_commands_that_the_page_offers(repo):
    commit_on(repo, "2026-01-10", rtol="1e-5", path="my checks/image.py")
    commit_on(repo, "2026-01-11", rtol="1e-3", path="my checks/image.py")
    assert "0 made tests weaker" in answer(repo, "HEAD~")
    markup = page(repo, "--since", "HEAD~", "--test-code", "my checks")
    assert "1 made tests weaker" in markup
    command = shlex.split(unescape(re.search("<code>tollint (diff .*?)</code>", markup)[1]))
    assert "100 times" in repo.run(*command).out


def test_a_commit_with_many_edits_counts_what_it_leaves_out(repo):
    for day, rtol in (("2026-01-10", "1e-5"), ("2026-01-11", "{}e-3")):
        for index in range(1, 13):
            repo.write(f"tests/test_{index}.py", TEST.format(rtol.format(index)))
        commit_on(repo, day)
    text = part(repo, "History", "--since", "HEAD~")
    assert "This leaves out 6 more edits, of which 6 made tests weaker." in text
    assert "2 more files got weaker too." in text


def test_a_long_history_gives_a_small_page(repo):
    start = repo.commit()
    import_commits(repo, [(2024, 1)] * 3 + [(2025, 1)] * 398)
    markup = page(repo, "--since", start)
    listed = re.findall(r'id="commit-(\w+)"', markup)
    assert "200 made tests weaker and 200 stricter" in markup
    assert len(listed) == 300 and "leaves out 100, which the figures above still count" in markup
    assert markup.count("2024-01-15</span>") == 2
    assert set(re.findall(r'href="#commit-(\w+)"', markup)) <= set(listed)
    assert len(markup) < 300_000


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--since", "nonsense"], "neither a revision here nor a date"),
        (["--since", "9999 years ago"], "neither a revision here nor a date"),
        (["--since", ""], "neither a revision here nor a date"),
        (["--since", "start", "typo"], "typo does not exist"),
        (["--since", "start", "--test-code", "typo"], "typo does not exist"),
        (["--since", "start", "-o", FILE], "will not write over"),
        (["--test-code", "tests"], "needs --since"),
        ([FILE], "add `--since REV_OR_DATE`"),
        ([], "--since REV_OR_DATE"),
    ],
)
def test_mistakes(code, arguments, message):
    run = code.run("report", "-o", "audit.html", *arguments)
    assert run.status == 2 and message in run.err
    assert not (code.root / "audit.html").exists()
