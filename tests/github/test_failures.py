"""What happens when the server does not simply say yes."""

import time

import pytest

from tests.github.server import BOT, COMMENTS, NUMBER, TOKEN, Fault, GitHub
from tollint.errors import TollintError
from tollint.github.api import Api, Transport
from tollint.github.comments import Comment

NOW = {"Retry-After": "0"}
SPENT = {"X-RateLimit-Remaining": "0"}
SECONDARY = {"message": "You have exceeded a secondary rate limit."}


@pytest.mark.parametrize(
    ("fault", "writes"),
    [
        (Fault("GET", 503, NOW), ["POST"]),
        (Fault("GET", 403, NOW, SECONDARY, path="/user"), ["POST"]),
        (Fault("POST", 429, NOW), ["POST", "POST"]),
        (Fault("POST", 403, NOW, SECONDARY), ["POST", "POST"]),
        (Fault("POST", 403, SPENT | {"X-RateLimit-Reset": "1"}), ["POST", "POST"]),
        (Fault("POST", 500, NOW, b"<html>"), ["POST", "POST"]),
        (Fault("POST", 502, NOW, carried_out="at once"), ["POST"]),
        (Fault("POST", 504, NOW, carried_out="late"), ["POST", "POST", "DELETE"]),
        (Fault("POST", "hang up", carried_out="at once"), ["POST"]),
        (Fault("POST", "hang", carried_out="at once"), ["POST"]),
    ],
)
def test_a_retry_leaves_one_comment(pull, github, fault, writes):
    github.faults = [fault]
    run = pull.comment("--timeout", "1" if fault.status == "hang" else "30")
    assert (run.status, github.writes, len(github.comments)) == (0, writes, 1)
    assert "trying again" in run.err


def test_a_lost_answer_posts_once_though_the_author_is_unknown(pull, github):
    github.login = "checker[bot]"
    github.faults = [Fault("POST", 502, NOW, carried_out="at once")]
    pull.comment()
    assert github.writes == ["POST"]


def test_a_post_in_doubt_is_not_repeated_blind(pull, github):
    empty_list = Fault("GET", 200, content=[])
    github.faults = [
        empty_list,
        Fault("POST", 502, NOW, carried_out="at once"),
        *[Fault("GET", 500, NOW)] * 4,
    ]
    assert (pull.comment().status, github.writes) == (2, ["POST"])


def test_an_edit_is_retried(pull, github):
    github.add_comment("<!-- tollint:default -->\nold", BOT)
    github.faults = [Fault("PATCH", 502, NOW)]
    assert (pull.comment().status, github.writes) == (0, ["PATCH", "PATCH"])


def test_retries_end_and_the_gate_still_speaks(pull, github, snapshot):
    github.faults = [Fault("POST", 503, NOW)] * 9
    assert pull.comment("--fail-on", "loosened").whole == snapshot
    assert github.writes == ["POST"] * 4


def test_a_long_rate_limit_is_not_waited_for_nor_taken_for_a_fork(pull, github, tmp_path):
    github.faults = [Fault("POST", 403, {"Retry-After": "3000"}, SECONDARY)]
    run = pull.comment(env={"GITHUB_STEP_SUMMARY": str(tmp_path / "summary")})
    assert (run.status, github.writes) == (2, ["POST"])
    assert "3,000 s is more than --max-wait" in run.err


@pytest.mark.parametrize(
    ("faults", "pauses"),
    [
        ([Fault("GET", 500)] * 3, [1, 2, 4]),
        ([Fault("GET", 403, content=SECONDARY)] * 2, [60, 120]),
        ([Fault("GET", 429, {"Retry-After": "soon"})], [60]),
        ([Fault("GET", 403, SPENT | {"X-RateLimit-Reset": "1045"})], [45]),
        ([Fault("GET", 403, SPENT | {"X-RateLimit-Reset": "1045", "Retry-After": "7"})], [7]),
    ],
)
def test_pauses_are_as_github_asks(github, monkeypatch, faults, pauses):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "time", lambda: 1000)
    github.faults = list(faults)
    api = Api(Transport(github.url, TOKEN, timeout=30), max_wait=180, tell=print)
    assert (list(api.items(COMMENTS, list[Comment])), slept) == ([], pauses)


def test_pauses_share_one_budget(github, monkeypatch):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    github.faults = [Fault("GET", 429, {"Retry-After": "100"})] * 2
    with pytest.raises(TollintError, match="--max-wait"):
        Api(Transport(github.url, TOKEN, timeout=30), 180, print).get(COMMENTS, list[Comment])


def test_a_read_only_token_falls_back_to_the_summary(pull, github, tmp_path, snapshot):
    github.is_read_only = True
    (summary := tmp_path / "summary").write_text("earlier")
    env = {"GITHUB_STEP_SUMMARY": str(summary)}
    assert pull.comment(env=env).whole == snapshot
    assert summary.read_text() == f"earlier\n{pull.comment('--dry-run').out}"
    assert pull.comment("--fail-on", "weakened", env=env).status == 1


def test_a_read_only_token_is_an_error_without_a_summary(pull, github):
    github.is_read_only = True
    run = pull.comment()
    assert run.status == 2 and "pull-requests: write" in run.err


@pytest.mark.parametrize(
    ("fault", "complaint"),
    [
        (Fault("GET", 401, content={"message": f"Bad credentials {TOKEN}"}), "Bad credentials ***"),
        (Fault("GET", 404), "check the repository and the number"),
        (Fault("POST", 422, content={"message": "\x1b[2J\n::error::x"}), r"422 (\x1b[2J ::error::x)"),
        (Fault("GET", 200, content=b"<html>"), "not what GitHub's API gives"),
        (Fault("GET", 200, content=[{"id": "x"}]), "not what GitHub's API gives"),
        (Fault("GET", 302, {"Location": "http://[broken"}), "the token goes only to"),
    ],
)
def test_other_answers_are_errors(pull, github, fault, complaint):
    github.faults = [fault]
    run = pull.comment()
    assert (run.status, github.comments) == (2, [])
    assert complaint in run.err


def test_an_echoed_token_is_masked_in_a_retry(pull, github):
    github.faults = [Fault("GET", 500, NOW, {"message": TOKEN})]
    assert "500 (***)" in pull.comment().err


@pytest.mark.parametrize(("method", "status"), [("GET", 200), ("GET", 301), ("GET", 302), ("POST", 307)])
def test_no_other_host_is_contacted(pull, github, method, status):
    with GitHub() as other:
        there = other.url + COMMENTS
        github.faults = [Fault(method, status, {"Location": there, "Link": f'<{there}>; rel="next"'}, [])]
        run = pull.comment()
    assert (run.status, other.requests, github.comments) == (2, [], [])
    assert "the token goes only to" in run.err


def test_a_renamed_repository_is_followed(pull, github):
    moved = {"Location": f"{github.url}/repositories/1/issues/{NUMBER}/comments"}
    github.faults = [Fault("GET", 301, moved), Fault("POST", 307, moved)]
    assert (pull.comment().status, len(github.comments)) == (0, 1)


@pytest.mark.parametrize(("status", "complaint"), [(302, "redirected 5 times"), (200, "more than 100 pages")])
def test_loops_end(pull, github, status, complaint):
    here = github.url + COMMENTS
    github.faults = [Fault("GET", status, {"Location": here, "Link": f'<{here}>; rel="next"'}, [])] * 200
    run = pull.comment()
    assert run.status == 2 and complaint in run.err
