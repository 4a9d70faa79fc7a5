"""`tollint comment`: posts the review of a change to its pull request."""

import sys
from collections.abc import Sequence

import click

from tollint.commands import options, revisions
from tollint.commands.diff import annotations, base_tests_option, enforce, fail_on_option, max_factor_option
from tollint.diff.gate import Gate
from tollint.errors import TollintError
from tollint.github import site
from tollint.github.api import Api, Transport
from tollint.github.comments import MOST_CHARACTERS, marked, post, saved_body, too_long
from tollint.github.job import Event, add_to_summary, read_event, take_token
from tollint.github.pull_request import merge_group_sides, pull_request_sides
from tollint.output import console
from tollint.output.markdown.comment import NO_NEWS, comment_body
from tollint.project.changes import diff_of
from tollint.project.checkout import Options
from tollint.project.comparison import compare_trees, require_files
from tollint.project.review import Review, review_of
from tollint.project.workspace import Workspace
from tollint.tree.revisions import sides


@click.command("comment", cls=revisions.RevisionsCommand)
@click.argument("arguments", nargs=-1, metavar="[REVS] [-- PATH...]")
@options.shared(options.NAMES, options.TEST_CODE, options.TARGET)
@base_tests_option
@fail_on_option
@max_factor_option
@click.option("--repo", metavar="OWNER/NAME", help="In place of GITHUB_REPOSITORY.")
@click.option("--pr", type=click.IntRange(1), metavar="NUMBER", help="In place of the job's pull request.")
@click.option("--id", "name", default="default", metavar="NAME", help="Each name has a comment of its own.")
@click.option("--author", metavar="LOGIN", help="Whom an app's token writes as, such as `NAME[bot]`.")
@click.option("--dry-run", is_flag=True, help="Print the comment, and contact no server.")
@click.option("--annotate", is_flag=True, help="Also print what `diff --format github` does, to stderr.")
@click.option("--body-file", metavar="FILE", help="Post a comment that was rendered earlier.")
@options.seconds("--timeout", 30, 0.1, "For each answer from the server.")
@options.seconds("--max-wait", 180, 0, "For all pauses between attempts together.")
def command(
    shared: Options,
    arguments: Sequence[str],
    base_tests: Sequence[str],
    fail_on: Sequence[str],
    max_factor: str | None,
    repo: str | None,
    pr: int | None,
    name: str,
    author: str | None,
    dry_run: bool,
    annotate: bool,
    body_file: str | None,
    timeout: float,
    max_wait: float,
) -> int:
    """Post or update the pull-request comment.

    It reads GITHUB_TOKEN, GITHUB_API_URL, GITHUB_REPOSITORY and GITHUB_EVENT_PATH. REVS reads as in
    `tollint diff`. Without it, a pull-request job compares the pull request with its base.
    """
    gate = Gate.of_flags(fail_on, max_factor)
    if body_file and (revisions.all_arguments(arguments) or base_tests or gate.is_set):
        raise click.UsageError(
            "--body-file compares nothing, so it takes no REVS, PATH, --base-tests or gate"
        )
    with take_token() as token:
        event = read_event()
        if body_file:
            result, body = None, saved_body(body_file)
        else:
            result, marks = _review(shared, arguments, base_tests, event, gate, annotate=annotate)
            body = comment_body(result, site.blobs_url(repo), _editor_url(event))
            console.show(token.masked(marks), sys.stderr)
        body = marked(token.masked(body), name)
        if len(body) > MOST_CHARACTERS:
            raise too_long(body_file or "the comment")
        try:
            if dry_run:
                console.emit_lines(body.removesuffix("\n").split("\n"))
            elif event and event.merge_group and not pr:
                add_to_summary(body)
                console.remark(["this job runs in a merge queue, so no comment is posted"])
            else:
                transport = Transport(site.api_url(), token.reveal(), timeout)
                api = Api(transport, max_wait, tell=lambda text: console.remark([token.masked(text)]))
                has_news = not body.rstrip().endswith(NO_NEWS)
                post(api, repo, pr, event or Event(), author, body, has_news=has_news)
        finally:  # a failure to post must not hide what the gate has to say
            status = enforce(gate, result.stops, result.accept_arguments) if result else 0
    return status


def _editor_url(event: Event | None) -> str | None:
    head = event.pull_request.head if event and event.pull_request else None
    return site.editor_url(head.repo.full_name, head.ref) if head and head.repo and head.ref else None


def _review(
    shared: Options,
    arguments: Sequence[str],
    base_tests: Sequence[str],
    event: Event | None,
    gate: Gate,
    *,
    annotate: bool,
) -> tuple[Review, str]:
    """Review the given revisions, or else the job's pull request or merge queue. Annotate it if asked."""
    revs, paths = revisions.split(arguments)
    with Workspace(shared, paths) as workspace:
        repo, pull = workspace.need_repo("comment"), event.pull_request if event else None
        if revs is None and pull and pull.base and pull.base.sha:
            trees = pull_request_sides(repo, pull.base.sha, pull.head.sha if pull.head else "")
        elif revs is None and event and event.merge_group:
            trees = merge_group_sides(repo, event.merge_group.base_sha, event.merge_group.head_sha)
        elif revs is None and event:  # a clean checkout would read as a change withdrawn
            raise TollintError("this job's event does not say what to compare", "give REVS or --body-file")
        else:
            trees = sides(repo, revs)
        comparison = compare_trees(workspace, trees, paths, base_tests)
        require_files(comparison)
        review = review_of(comparison, diff_of(comparison), gate)
        return review, "".join(annotations(comparison, review.diff, review.stops)) if annotate else ""
