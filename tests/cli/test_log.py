import json

import pytest

from tests.support import ROOT, Project, config, override, skip, validator


def commit(repo, subject, *entries, path="E.toml"):
    repo.write(path, config(*entries))
    return repo.commit(subject)


def loosen(repo, subject, atol, path="E.toml"):
    return commit(repo, subject, override("Conv.*", atol=atol), path=path)


def story(repo, *arguments, **options):
    """Each listed commit's subject, with the atol before and after each of its changes."""

    def atol(side):
        return side and side["atol"]

    return [
        (entry["subject"], *((atol(change["before"]), atol(change["after"])) for change in entry["changes"]))
        for entry in repo.json("log", *(arguments or ["E.toml"]), **options)["commits"]
    ]


def clone(repo, *flags):
    repo.git("clone", "--quiet", *flags, repo.root.as_uri(), "../clone")
    return Project(repo.root.parent / "clone")


@pytest.fixture
def named(repo):
    repo.names("Conv.a", "Conv.b", "Conv.c", "Pool.a")
    return repo


@pytest.fixture
def varied(repo):
    first, second = (override("Conv.*", atol=atol, rtol=0.2) for atol in (0.2, 1.19))
    commit(repo, "Start", first)
    commit(repo, "Explain", "# why\n", first)
    commit(repo, "Stop the flakes", second)
    repo.write("E.toml", "[meta\n")
    repo.commit("Slip")
    more = [second, skip("Pool.*", archs=["gfx90a"]), validator("Conv.a", tensors=["Y"])]
    commit(repo, "Skip and regrade", *more)
    commit(repo, "Prepare", *more, override("Future.*"))
    repo.names("Conv.a", "Conv.b", "Conv.c", "Pool.a", path="today.txt")
    return repo


@pytest.mark.parametrize(
    "arguments",
    ["--tests today.txt", "--tests today.txt -v", "", "Pool.a", "Conv.typo --tests today.txt"],
)
def test_text(varied, arguments, snapshot):
    assert varied.run("log", "E.toml", *arguments.split()).whole == snapshot


def test_json(varied, snapshot):
    assert varied.run("log", "E.toml", "--tests", "today.txt", "--format", "json").whole == snapshot


@pytest.mark.parametrize("names", [[], ["--tests", "today.txt"]])
def test_it_agrees_with_diff(varied, names):
    entries = {entry["subject"]: entry for entry in varied.json("log", "E.toml", *names)["commits"]}
    assert entries["Stop the flakes"]["changes"] == varied.changes("HEAD~4..HEAD~3", *names)
    assert entries["Skip and regrade"]["changes"] == varied.changes("HEAD~3..HEAD~1", *names)


def test_a_change_has_the_schema_that_it_has_in_diff():
    log, diff = (
        json.loads((ROOT / "schemas" / f"{name}.schema.json").read_text("utf-8"))["$defs"]
        for name in ("log", "diff")
    )
    assert log["side"] == diff["side"]
    assert log["change"]["properties"].items() <= diff["change"]["properties"].items()


def test_defaults_come_from_todays_graphs_and_blind_spots_are_told(repo, snapshot):
    graph = {
        "nodes": [{"type": "MatmulAttributes", "outputs": {"c_tensor_uid": 1}}],
        "tensors": [{"uid": 1, "name": "C", "data_type": "half"}],
    }
    commit(repo, "Bundle", override("quick.*"))
    commit(repo, "C++", override("quick.*"), override("Smoke/Conv.*"))
    repo.write("bundles/quick/a.json", json.dumps(graph))
    assert repo.run("log", "E.toml", "--bundles", "bundles").whole == snapshot
    assert repo.json("log", "E.toml", "--bundles", "bundles")["commits"][0]["dormant"][0]["unverified"]


def test_broken_versions(named):
    named.write("E.toml", b"\xff")
    named.commit("born broken")
    loosen(named, "one", 1)
    commit(named, "refused", override("Conv.*", atol="2"))
    commit(named, "over a limit", override("x" * 5000))
    mend = loosen(named, "three", 3)
    commit(named, "broken now", skip())
    assert story(named) == [
        ("broken now",),
        ("three", (1, 3)),
        ("over a limit",),
        ("refused",),
        ("one", (None, 1)),
        ("born broken",),
    ]
    entries = named.json("log", "E.toml")["commits"]
    assert [entry["broken"] for entry in entries] == [True, False, True, True, False, True]
    assert [entry.get("mended_in") for entry in entries[:4]] == [None, None, mend, mend]


def test_renames_seen_from_a_subfolder(repo):
    loosen(repo, "one", 1, "old/A.toml")
    repo.git("mv", "old/A.toml", "old/é [b].toml")
    repo.commit("only renamed")
    repo.git("rm", "--quiet", "old/é [b].toml")
    loosen(repo, "moved and loosened", 2, "new/E.toml")
    commit(repo, "another file at the first name", skip("*"), path="old/A.toml")
    assert story(repo, cwd="new") == [("moved and loosened", (1, 2)), ("one", (None, 1))]
    newest = repo.json("log", "E.toml", cwd="new")["commits"][0]
    assert (newest["status"], newest["old_path"], newest["path"]) == (
        "renamed",
        "old/é [b].toml",
        "new/E.toml",
    )


def test_a_rename_onto_a_name_that_was_used_before(repo):
    commit(repo, "unrelated", skip("Other.*"))
    repo.git("rm", "--quiet", "E.toml")
    loosen(repo, "one", 1, "A.toml")
    repo.git("mv", "A.toml", "E.toml")
    repo.commit("renamed")
    assert story(repo) == [("one", (None, 1))]


def test_deletion_and_return(named):
    loosen(named, "one", 1)
    named.git("rm", "--quiet", "E.toml")
    named.commit("gone")
    assert story(named) == [("gone", (1, None)), ("one", (None, 1))]
    loosen(named, "back", 2)
    assert story(named)[0] == ("back", (None, 2))
    assert [entry["status"] for entry in named.json("log", "E.toml")["commits"]] == [
        "added",
        "deleted",
        "added",
    ]


@pytest.fixture
def forked(named):
    loosen(named, "one", 1)
    named.git("switch", "--quiet", "--create", "side")
    loosen(named, "side", 2)
    named.git("switch", "--quiet", "main")
    return named


def test_a_merge_that_takes_a_side_credits_its_commits(forked):
    forked.write("README", "")
    forked.commit()
    forked.git("merge", "--message", "merge", "side")
    assert story(forked) == [("side", (1, 2)), ("one", (None, 1))]


@pytest.mark.parametrize(
    ("settled", "newest"),
    [(2, [("side", (1, 2))]), (3, [("main", (1, 3))]), (4, [("merge", (3, 4)), ("main", (1, 3))])],
)
def test_a_merge_that_settles_a_conflict(forked, settled, newest):
    loosen(forked, "main", 3)
    forked.git("merge", "--strategy=ours", "--no-commit", "side")
    loosen(forked, "merge", settled)
    assert story(forked) == [*newest, ("one", (None, 1))]


def test_a_merge_of_a_rename_and_an_edit(forked):
    forked.git("mv", "E.toml", "F.toml")
    forked.commit("renamed")
    forked.git("merge", "--message", "merge", "side")
    assert story(forked, "F.toml") == [("merge", (1, 2)), ("one", (None, 1))]


def test_a_shallow_clone_credits_nothing_to_its_oldest_commit(named):
    for atol in (1, 2, 3):
        loosen(named, f"to {atol}", atol)
    shallow = clone(named, "--depth=2")
    assert story(shallow) == [("to 3", (2, 3))]
    assert shallow.json("log", "E.toml")["shallow"]
    assert "git fetch --unshallow" in shallow.run("log", "E.toml").err


def test_a_partial_clone_without_its_remote(named):
    named.git("config", "uploadpack.allowFilter", "true")
    for atol in (1, 2):
        loosen(named, f"to {atol}", atol)
    partial = clone(named, "--filter=blob:none")
    partial.git("remote", "set-url", "origin", str(partial.root / "absent"))
    loosen(partial, "to 3", 3)
    assert story(partial) == [("to 3", (2, 3))]
    assert "this clone does not hold its content" in partial.run("log", "E.toml").err


def test_git_settings_change_nothing(named):
    loosen(named, "één", 1, "A.toml")
    named.git("mv", "A.toml", "E.toml")
    loosen(named, "two", 2)
    header, _, message = named.git("cat-file", "commit", "HEAD").partition("\n\n")
    signature = "gpgsig -----BEGIN PGP SIGNATURE-----\n \n x\n -----END PGP SIGNATURE-----"
    signed = named.write(".git/signed", f"{header}\n{signature}\n\n{message}\n")
    named.git("update-ref", "HEAD", named.git("hash-object", "-w", "-t", "commit", signed))
    named.git("notes", "add", "--message", "a note")
    expected = named.run("log", "E.toml")
    for setting in [
        "log.showSignature=true",
        "log.follow=true",
        "log.showRoot=false",
        "log.date=relative",
        "log.decorate=full",
        "log.abbrevCommit=true",
        "format.pretty=oneline",
        "color.ui=always",
        "diff.renames=copies",
        "i18n.logOutputEncoding=latin1",
    ]:
        named.git("config", *setting.split("="))
    assert named.run("log", "E.toml") == expected
    assert story(named) == [("two", (1, 2)), ("één", (None, 1))]


def test_sha256(project):
    project.git("init", "--quiet", "--object-format=sha256")
    loosen(project, "one", 1, "a/E.toml")
    assert story(project, "a/E.toml") == [("one", (None, 1))]


def test_a_subject_cannot_steer_the_terminal(named):
    loosen(named, "\x1b[2Jone", 1)
    assert "\\x1b[2Jone" in named.run("log", "E.toml").out


def test_a_file_without_commits(named, snapshot):
    named.write("E.toml", config())
    assert named.run("log", "E.toml").whole == snapshot


@pytest.mark.parametrize(
    "arguments", [["absent.toml"], ["."], ["E.toml", " "], ["tiers.yaml"], ["E.supported.toml"]], ids=str
)
def test_bad_input(named, arguments, snapshot):
    loosen(named, "one", 1)
    assert named.run("log", *arguments).whole == snapshot


def test_outside_git(project):
    project.write("E.toml", config())
    run = project.run("log", "E.toml")
    assert run.status == 2 and "log needs a git repository" in run.err


def test_a_key_that_tollint_does_not_model_is_named(repo):
    commit(repo, "plain", override("Conv.*"))
    commit(repo, "odd", override("Conv.*") + "ulps = 4\n")
    out = repo.run("log", "E.toml").out
    assert "tolerance_overrides.ulps was absent and is now 4.\n" in out
