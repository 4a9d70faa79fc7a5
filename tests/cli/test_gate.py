import pytest

from tests.support import config, override, skip


@pytest.fixture
def diff(project):
    project.names("Conv.A", "Conv.B", "Norm.A")

    def run(old, new, *arguments):
        project.write("old.toml", config(old))
        project.write("new.toml", config(new))
        return project.run("diff", "--no-index", "old.toml", "new.toml", *arguments)

    return run


def conv(atol, rtol=0.1):
    return override("Conv.*", atol=atol, rtol=rtol)


@pytest.mark.parametrize(
    ("old", "new", "factor", "reason"),
    [
        (conv(0.1), conv(0.3), "3", None),
        (conv(0.7), conv(2.1), "3", None),
        (conv(0.1), conv(0.31), "3", "loosened 3.1 times"),
        (conv(0.1), conv(0.1, rtol=0.5), "3", "loosened 5 times"),
        (conv(0.1), conv(0.01, rtol=0.5), "3", "mixed 5 times"),
        (conv(0), conv(1e-9), "1.7976931348623157e308", "loosened from zero"),
        ("", conv(1e-9), "1e9", "overridden from an unknown default"),
        (conv(0.5), conv(0), "1", None),
        ("", skip("Conv.*"), "1", None),
    ],
)
def test_max_factor(diff, old, new, factor, reason):
    run = diff(old, new, "--max-factor", factor)
    assert (run.status, bool(run.err)) == (int(bool(reason)), bool(reason))
    assert not reason or f"failed: new.toml:4: 2 tests {reason}, which exceeds --max-factor" in run.err


@pytest.mark.parametrize("factor", ["nan", "inf", "1e999", "0", "-2", "0.5", "twice", ""])
def test_a_factor_that_makes_no_sense_is_refused(diff, factor):
    run = diff("", "", f"--max-factor={factor}")
    assert (run.status, run.out) == (2, "") and "at least 1" in run.err


@pytest.mark.parametrize("form", ["text", "json"])
@pytest.mark.parametrize(("kinds", "status"), [("weakened", 1), ("loosened,skipped", 1), ("loosened", 0)])
def test_the_gate_changes_only_status_and_stderr(diff, form, kinds, status):
    run = diff("", skip("Conv.*"), "--format", form, "--fail-on", kinds)
    assert (run.status, run.out) == (status, diff("", skip("Conv.*"), "--format", form).out)
    assert run.err == "failed: new.toml:4: 2 tests skipped, which --fail-on forbids\n" * status


@pytest.mark.parametrize(("kinds", "status", "standing"), [("weakened", 1, "is"), ("loosened", 0, "is not")])
def test_the_comment_says_where_the_change_stands(diff, kinds, status, standing):
    """Two files outside git have no place for a record, so no command is offered."""
    run = diff("", skip("Conv.*"), "--format", "markdown", "--fail-on", kinds)
    assert (run.status, f"This pull request {standing} blocked" in run.out) == (status, True)
    assert "tollint accept" not in run.whole


def test_an_edit_that_the_sources_cannot_vouch_for_counts(diff, project):
    assert diff("", skip("Full/*"), "--fail-on=weakened").status == 0
    project.write("tollint.toml", 'external-tests = ["Full/*"]\n')
    assert "1 filter skipped" in diff("", skip("Full/*"), "--fail-on=weakened").err


def test_a_hypothetical_change_does_not_count(diff, project):
    (project.root / "tests.txt").unlink()
    one, other = override("*A*", atol=0.1), override("*B*", atol=0.9)
    run = diff(other + one, one + other, "--fail-on=weakened", "--max-factor=1")
    assert run.status == 0 and "hypothetical" in run.out


def test_many_reasons_are_counted(diff, project, snapshot):
    project.names(*(f"Suite{index}.A" for index in range(12)))
    entries = "".join(override(f"Suite{index}.*", atol=index + 1) for index in range(12))
    assert diff(override("*"), entries, "--max-factor=2").err == snapshot
