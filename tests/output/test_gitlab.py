import json

from tests.support import config, override, skip


def test_a_report(repo, snapshot):
    repo.names("Conv.A", "Conv.B", path="sub/tests.txt")
    entries = override("Conv.A"), override("Conv.*", atol=0.2), override("Conv.B", atol=0.3)
    repo.write("sub/E.toml", config(*entries, skip("Conv.A", archs=["gfx110X"])))
    assert repo.run("check", "--format=gitlab", cwd="sub").whole == snapshot


def test_no_findings_make_an_empty_array(project):
    project.write("E.toml", config())
    assert project.run("check", "--format=gitlab") == (0, "[]\n", "")


def test_equal_findings_do_not_merge(project):
    project.names("Conv.A")
    for path in ("E.toml", "F.toml"):
        project.write(path, config(skip("Dead.*"), override("Dead.*")))
    issues = json.loads(project.run("check", "--format=gitlab").out)
    assert len({issue["fingerprint"] for issue in issues}) == len(issues) == 4


def test_it_holds_no_command_for_a_ci_log(project):
    project.write("E.toml", config(skip("A.*", platforms=["##[error]"])))
    out = project.run("check", "--format=gitlab").out
    assert "##[" not in out and "##[error]" in json.loads(out)[0]["description"]
