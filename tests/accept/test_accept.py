"""`tollint accept`, its records, and what the outputs say about them."""

import json
import re
import shlex
import tomllib
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support import config, override, skip, sweep

GATE = ("--fail-on", "weakened")
TEST = """\
import pytest
from numpy.testing import assert_allclose


def test_blur():
    assert_allclose(blur(image), expected, rtol={rtol})


@pytest.mark.parametrize("kind", ["half", "float"])
def test_crop(kind):
    assert crop(kind).shape == (2, 2)
"""


@pytest.fixture
def weakened(repo):
    """A work tree with a looser override, a new skip and a looser bound in code."""
    repo.names("Conv.A", "Conv.B", "Gemm.A")
    repo.write("E.toml", config(override("Conv.*")))
    repo.write("tests/test_image.py", TEST.format(rtol="1e-5"))
    repo.commit()
    raised = "\n# Split sums lose a digit." + override("Conv.*", atol=0.6)
    repo.write("E.toml", config(raised, skip("Gemm.*", archs=["gfx90a"], reason="hangs")))
    repo.write("tests/test_image.py", TEST.format(rtol="1e-3"))
    return repo


def records(repo, folder=".tollint/accepted"):
    return sorted((repo.root / folder).glob("*.toml"))


def gate(repo, *arguments, **options):
    return repo.run("diff", *GATE, *arguments, **options).status


def test_from_the_stop_to_the_pass(weakened, snapshot):
    stopped = weakened.run("diff", *GATE, "--verbose")
    accepted = weakened.run("accept", "--reason", "The new kernel sums in another order.")
    [record] = records(weakened)
    passed = weakened.run("diff", *GATE)
    again = weakened.run("accept", "--reason", "once more")
    assert (
        "\n".join([stopped.whole, accepted.whole, record.read_text(), passed.whole, again.whole]) == snapshot
    )
    assert records(weakened) == [record]


def test_a_record_of_version_1_opens_and_its_ids_still_hold(weakened):
    """Open pull requests hold such files, so neither the format nor the hashes may drift."""
    ids = ["cf88844afae9", "2a781c2bf4d6", "e8512ec38f6e"]
    edits = "".join(f'[[edits]]\nid = "{id}"\ndoes = "something"\n' for id in ids)
    weakened.write(".tollint/accepted/stored.toml", f'version = 1\nreason = "stored"\n{edits}')
    assert [change["accepted"] for change in weakened.changes()] == ["stored"] * 3


def test_only_some_edits(weakened):
    first, *others = (change["id"] for change in weakened.changes())
    weakened.run("accept", "--reason", "one", "--only", first)
    assert [change["accepted"] for change in weakened.changes()] == ["one", None, None]
    assert gate(weakened) == 1
    weakened.run("accept", "--reason", "two", "--only", others[0], "--only", others[1])
    assert [change["accepted"] for change in weakened.changes()] == ["one", "two", "two"]
    assert (gate(weakened), len(records(weakened))) == (0, 2)


def test_only_some_paths(weakened):
    weakened.run("accept", "--reason", "code", "--", "tests")
    assert {change["config"] for change in weakened.changes() if change["accepted"]} == {
        "tests/test_image.py"
    }


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--reason", " "], "the reason is empty"),
        ([], "Missing option '--reason'"),
        (["--reason", "x", "--only", "0123456789ab"], "has the id 0123456789ab"),
    ],
)
def test_bad_arguments_write_nothing(weakened, arguments, message):
    run = weakened.run("accept", *arguments)
    assert (run.status, message in run.err, records(weakened)) == (2, True, [])


def test_committed_work_needs_its_base(weakened):
    weakened.commit()
    assert "tollint accept main...HEAD" in weakened.run("accept", "--reason", "x").out
    assert records(weakened) == []


@pytest.mark.parametrize("revisions", [(), ("--staged",), ("HEAD^",), ("HEAD^..HEAD",), ("HEAD^...HEAD",)])
@pytest.mark.parametrize("options", [GATE, ("--max-factor", "2"), ("--fail-on", "tightened")])
def test_the_gate_gives_a_command_that_clears_it(weakened, revisions, options):
    weakened.write("tests/test_image.py", TEST.format(rtol="1e-7"))
    is_committed = any("HEAD" in word for word in revisions)
    weakened.commit() if is_committed else weakened.git("add", "--all")
    command = re.search("`tollint (accept .*)`", weakened.run("diff", *revisions, *options).err)[1]
    assert weakened.run(*shlex.split(command)).status == 0
    weakened.commit()
    assert weakened.run("diff", "HEAD~2" if is_committed else "HEAD^", *options).status == 0


def test_a_rule_that_moves_past_a_stricter_one_lapses(repo):
    repo.names("Conv.A", "Conv.B")
    strict, loose = override("Conv.B", atol=0.001), override("Conv.*", atol=0.5)
    repo.write("E.toml", config(strict))
    repo.commit()
    repo.write("E.toml", config(loose, strict))
    repo.run("accept", "--reason", "x")
    assert gate(repo) == 0
    repo.write("E.toml", config(strict, loose))
    assert gate(repo) == 1


@pytest.mark.parametrize("was_there", [False, True])
def test_a_rule_that_moves_past_a_second_one_lapses(repo, was_there):
    repo.names("Conv.A", "Conv.B", "Conv.C")
    first, second, loose = (
        override("Conv.A", atol=0.001),
        override("Conv.B", atol=0.001),
        override("Conv.*", atol=5),
    )
    repo.write("E.toml", config(first, override("Conv.*") if was_there else "", second))
    repo.commit()
    repo.write("E.toml", config(first, loose, second))
    repo.run("accept", "--reason", "x")
    repo.write("E.toml", config(first, second, loose))
    assert gate(repo) == 1


def test_a_skip_that_moves_above_more_assertions_lapses(repo):
    lines = ["def test_blur():", *(f"    assert blur({number}) == {number}" for number in range(3))]
    repo.write("tests/test_a.py", "\n".join(lines))
    repo.commit()
    repo.write("tests/test_a.py", "\n".join([*lines[:3], "    if slow(): return", lines[3]]))
    repo.run("accept", "--reason", "x")
    repo.write("tests/test_a.py", "\n".join([lines[0], "    if slow(): return", *lines[1:]]))
    assert gate(repo) == 1


SHARED = """\
import pytest
from numpy.testing import assert_allclose
{0}

{1}
def test_blur():
    assert_allclose(blur(x), y, rtol=1e-5)

{2}
def test_crop():
    {3}
    assert_allclose(crop(x), y, rtol=1e-5)
"""
ALIAS = "not_on_rocm = pytest.mark.skipif(is_rocm(), reason='x')"
LOCAL = "bad = [\n'a',\n{}]\n    {}\n    if os() in bad: return"
ARCHS = [f"gfx{number}" for number in range(900, 950)]
LISTED = "@pytest.mark.skipif(os() in BAD, reason='x')"


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ((ALIAS, "@not_on_rocm", "", "pass"), (ALIAS, "@not_on_rocm", "@not_on_rocm", "pass")),
        (("", "@pytest.mark.skip", "", "pass"), ("", "", "@pytest.mark.skip", "pass")),
        (("BAD = ['a']", LISTED, "", "pass"), ("BAD = ['a', 'b']", LISTED, "", "pass")),
        (("A = ['a']\nBAD = A", LISTED, "", "pass"), ("A = ['a', 'b']\nBAD = A", LISTED, "", "pass")),
        (
            ("def bad():\n    return os() == 'a'", "", "", "if bad(): return"),
            ("def bad():\n    return os() != 'a'", "", "", "if bad(): return"),
        ),
        (
            ("", "", "", "bad = ['a']\n    if os() in bad: return"),
            ("", "", "", "bad = ['a', 'b']\n    if os() in bad: return"),
        ),
        (
            ("", LISTED.replace("BAD", str(ARCHS)), "", "pass"),
            ("", LISTED.replace("BAD", str([*ARCHS, "z"])), "", "pass"),
        ),
        (("", "@pytest.mark.xfail(strict=True)", "", "pass"), ("", "@pytest.mark.xfail", "", "pass")),
        (("N = 64 // 2", "", "", "if size() > N: return"), ("N = 64 // 64", "", "", "if size() > N: return")),
        (("", "", "", LOCAL.format("", "")), ("", "", "", LOCAL.format("'b',\n", ""))),
        (("", "", "", LOCAL.format("", "")), ("", "", "", LOCAL.format("", "bad.append('b')"))),
        (("", "", "", "if a(): return"), ("", "", "", "if a() or b(): return")),
    ],
)
def test_a_skip_that_spreads_or_moves_lapses(repo, first, then):
    repo.write("tests/test_image.py", SHARED.format("", "", "", "pass"))
    repo.commit()
    repo.write("tests/test_image.py", SHARED.format(*first))
    repo.run("accept", "--reason", "x")
    assert gate(repo) == 0
    repo.write("tests/test_image.py", SHARED.format(*then))
    assert gate(repo) == 1


def test_a_formatter_does_not_lapse_a_record(repo):
    repo.write("tests/test_image.py", SHARED.format("", "", "", "pass"))
    repo.commit()
    repo.write(
        "tests/test_image.py",
        SHARED.format("BAD=['a']", LISTED.replace("'x'", "'slow'"), "", "if os()=='b': return"),
    )
    repo.run("accept", "--reason", "x")
    formatted = 'BAD = ["a"]  # see the tracker', LISTED, "", 'if os() == "b":\n        return'
    repo.write("tests/test_image.py", SHARED.format(*formatted))
    assert gate(repo) == 0


def test_a_record_that_lapsed_is_named(weakened):
    weakened.run("accept", "--reason", "x")
    assert weakened.run("diff").err == ""
    weakened.write("tests/test_image.py", TEST.format(rtol="1e-2"))
    assert f"{records(weakened)[0].name}` accepts an edit that has changed since" in weakened.run("diff").err


def test_a_new_helper_that_skips_more_tests_lapses(repo):
    helper = (
        "void NeedsGpu() { if (!HasGpu()) GTEST_SKIP(); }\n#define NEEDS_GPU if (!HasGpu()) GTEST_SKIP();\n"
    )
    tests = "TEST(A, One) {{\n{}\nEXPECT_EQ(one(), 1);\n}}\nTEST(A, Two) {{\n{}\nEXPECT_EQ(two(), 2);\n}}\n"
    repo.write("test/a.cpp", tests.format("", ""))
    repo.commit()
    repo.write("test/a.cpp", helper + tests.format("NEEDS_GPU;", ""))
    repo.run("accept", "--reason", "x")
    assert gate(repo) == 0
    repo.write("test/a.cpp", helper + tests.format("NEEDS_GPU;", "NEEDS_GPU;"))
    assert gate(repo) == 1


def test_the_record_of_an_arch_lock_holds_for_that_arch_alone(repo):
    def lock(arch):
        sweep(repo, "bundles/quick/Blur/Plan", {"id": "a", "metadata": {"gpu_architecture": arch}})

    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    sweep(repo, "bundles/quick/Blur/Plan", "a")
    repo.commit()
    lock("gfx942")
    assert [change["id"] for change in repo.changes()] == ["0d5f072811a9"]
    repo.run("accept", "--reason", "x")
    assert gate(repo) == 0
    lock("gfx803")
    assert gate(repo) == 1


def test_a_milder_edit_or_another_reason_for_a_skip_stays_accepted(repo):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    repo.write("E.toml", config())
    sweep(repo, "bundles/quick/Blur/Plan", "a", "b", "c", "d")
    repo.commit()
    sweep(repo, "bundles/quick/Blur/Plan", "a", "b")
    repo.write("E.toml", config(skip("*.a", reason="hangs")))
    repo.run("accept", "--reason", "x")
    sweep(repo, "bundles/quick/Blur/Plan", "a", "b", "c")
    repo.write("E.toml", config(skip("*.a", reason="hangs at times")))
    assert gate(repo) == 0


@pytest.mark.parametrize("revive", ["nothing", "touch", "rename"])
def test_an_old_record_covers_nothing(weakened, revive):
    weakened.run("accept", "--reason", "x")
    weakened.git("add", ".tollint")
    weakened.git("commit", "--quiet", "--message", "the record alone")
    [record] = records(weakened)
    if revive == "touch":
        record.write_text(record.read_text() + "# again\n")
    if revive == "rename":
        record.rename(record.with_name("new.toml"))
    assert gate(weakened) == 1


def test_an_old_record_may_be_broken_or_deleted(weakened):
    weakened.write(".tollint/accepted/broken.toml", "{")
    gone = weakened.write(".tollint/accepted/gone.toml", "{")
    weakened.commit()
    gone.unlink()
    weakened.write(".tollint/accepted/README.md", "What this folder is for.")
    assert gate(weakened) == 0


ENTRY = '[[edits]]\nid = "0123456789ab"\n'


def test_a_record_that_cannot_be_read_is_an_error(weakened, snapshot):
    said = []
    for text in [
        "",
        "```toml\nversion = 1\n",
        f'version = 2\nreason = "x"\n{ENTRY}',
        f'version = true\nreason = "x"\n{ENTRY}',
        f'version = 1\nreason = ""\n{ENTRY}',
        f'version = 1\nreason = "it is "flaky""\n{ENTRY}',
        'version = 1\nreason = "x"\n',
        'version = 1\nreason = "x"\nedits = [1]\n',
        'version = 1\nreason = "x"\n[[edits]]\nid = "*"\n',
        f'version = 1\nreason = "x"\n{ENTRY}parts = 3\n',
    ]:
        weakened.write(".tollint/accepted/bad.toml", text)
        said.append(weakened.run("diff").whole)
    assert "\n".join(said) == snapshot


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_record_as_an_editor_saves_it(weakened, encoding):
    weakened.run("accept", "--reason", 'it is "flaky" \\ on \x1b[31m größeren\nGPUs')
    [record] = records(weakened)
    record.write_bytes(record.read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert {change["accepted"] for change in weakened.changes()} == {
        'it is "flaky" \\ on \\x1b[31m größeren GPUs'
    }


def test_a_record_counts_only_where_code_owners_watch(weakened):
    weakened.run("accept", "--reason", "x")
    (weakened.root / ".tollint").rename(weakened.root / "tests" / ".tollint")
    weakened.write("tests/tollint.toml", "")
    assert gate(weakened) == 1


def test_a_library_keeps_its_records_beside_its_settings(repo):
    repo.write("lib/tollint.toml", "")
    repo.write("lib/tests/test_image.py", TEST.format(rtol="1e-5"))
    repo.commit()
    repo.write("lib/tests/test_image.py", TEST.format(rtol="1e-3"))
    repo.run("accept", "--reason", "x", cwd="lib/tests")
    assert len(records(repo, "lib/.tollint/accepted")) == 1
    assert (gate(repo), gate(repo, cwd="lib")) == (0, 0)
    (repo.root / "lib/.tollint").rename(repo.root / ".tollint")
    repo.write("docs/example/.tollint/accepted/broken.toml", "{")
    assert (gate(repo), gate(repo, cwd="lib")) == (0, 0)


def test_it_says_when_git_ignores_the_record(weakened):
    weakened.write(".gitignore", ".*\n")
    assert "git add --force .tollint/accepted/" in weakened.run("accept", "--reason", "x").out


# The comment and the annotations


@pytest.fixture
def pull_request(weakened, tmp_path):
    """Returns a function that merges the branch `work` as GitHub does, and renders the job's comment."""
    weakened.git("checkout", "--quiet", "-b", "work")
    weakened.commit()
    weakened.git("checkout", "--quiet", "main")
    weakened.write("tests/test_other.py", TEST.format(rtol="1e-5"))
    base = weakened.commit()

    def render(*options):
        head = {"sha": weakened.git("rev-parse", "work"), "ref": "work", "repo": {"full_name": "fork/lib"}}
        event = {"pull_request": {"number": 1, "base": {"sha": base}, "head": head}}
        env = {"GITHUB_EVENT_PATH": str(weakened.write(tmp_path / "event.json", json.dumps(event)))}
        weakened.git("checkout", "--quiet", "--detach", "main")
        weakened.git("merge", "--quiet", "--no-edit", "work")
        run = weakened.run("comment", "--dry-run", *options, env=env)
        weakened.git("checkout", "--quiet", "work")
        return run

    return render


def test_the_comment_of_a_blocked_pull_request(pull_request, snapshot):
    assert pull_request("--max-factor", "10").whole == snapshot


def test_the_command_in_the_comment_gets_it_through(weakened, pull_request, snapshot):
    command = re.search("^tollint (accept .*)", pull_request(*GATE).out, re.MULTILINE)[1]
    assert weakened.run(*shlex.split(command.replace("why this is needed", "see @team in #12"))).status == 0
    weakened.commit()
    assert pull_request(*GATE).whole == snapshot


def test_the_record_in_the_comment_gets_it_through(weakened, pull_request):
    comment = pull_request(*GATE).out
    path = re.search("Add the file `(.*?)`", comment)[1]
    text = re.search("```toml\n(.*?)```", comment, re.DOTALL)[1]
    link = urlsplit(re.search(r"editor\]\((.*?)\)", comment)[1])
    assert (link.path, parse_qs(link.query)) == ("/fork/lib/new/work", {"filename": [path], "value": [text]})
    weakened.write(path, text)
    weakened.commit()
    assert pull_request(*GATE).status == 0


def test_the_record_of_a_huge_change_still_fits_in_the_comment(repo):
    repo.write("tollint.toml", 'bundles = ["bundles"]\n')
    sweep(repo, "bundles/quick/Blur/Plan", *(f"case{number}" for number in range(3000)))
    repo.commit()
    sweep(repo, "bundles/quick/Blur/Plan", "case0")
    text = re.search("```toml\n(.*?)```", repo.run("diff", *GATE, "--format", "markdown").out, re.DOTALL)[1]
    assert len(tomllib.loads(text)["edits"]) == 1
    repo.write(".tollint/accepted/pasted.toml", text)
    assert gate(repo) == 0


def test_annotations(weakened, snapshot):
    lines = ["# a new first line", *TEST.format(rtol="1e-3").replace('"half", ', "").splitlines()]
    weakened.write("tests/test_image.py", "\n".join(lines))
    weakened.run("accept", "--reason", "100%\n::error::", "--only", weakened.changes()[0]["id"])
    assert weakened.run("diff", "--format", "github", "--max-factor", "10").whole == snapshot


def test_a_deleted_line_is_annotated_where_it_stood(repo):
    repo.write("tests/test_a.py", "def test_a():\n    assert a() == 1\n    assert b() == 2\n    done()\n")
    repo.commit()
    repo.write("tests/test_a.py", "import os\n" * 20 + "def test_a():\n    assert a() == 1\n    done()\n")
    assert "file=tests/test_a.py,line=22::" in repo.run("diff", "--format", "github").out


def test_a_comment_that_reads_like_a_shared_one_is_still_the_reason(repo):
    repo.names("Conv.A")
    repo.write("E.toml", config())
    repo.commit()
    reason = "Sums drift (shared with the entry on line 9 of F.toml)"
    repo.write("E.toml", config(f"\n# {reason}" + override("Conv.*")))
    assert [change["reasons"] for change in repo.changes()] == [[reason]]


def test_the_comment_on_an_override_is_its_reason(repo):
    repo.names("Conv.A", "Gemm.A", "Pool.A")
    old = "\n# Only for Conv." + override("Conv.*")
    repo.write("E.toml", config(old))
    repo.commit()
    inside = override("Pool.*").replace("atol = 0.1", "atol = 0.1  # as measured")
    repo.write("E.toml", config(old, override("Gemm.*"), "\n# tollint: ignore[over-ceiling]", inside))
    assert re.findall("Reason: .*", repo.run("diff").out) == ["Reason: as measured"]
    assert [change.get("reasons") for change in repo.changes()] in (
        [["as measured"]],
        [None, ["as measured"]],
    )
