"""The comment fits, however large the change."""

import re

from tests.support import config, override, skip
from tollint.diff.edits import edits_in, sole_effect
from tollint.diff.model import Change, ComparedFile, Diff, FileDiff, GradeChange
from tollint.github.comments import MOST_CHARACTERS, marked
from tollint.output.markdown.comment import comment_body
from tollint.project.review import Review
from tollint.project.setting_edits import IgnoreEdit
from tollint.unknown_keys import Difference


def fits(body):
    return len(marked(body, "x" * 100)) <= MOST_CHARACTERS


def test_a_million_tests(project):
    project.names(*(f"Suite{index // 1000}.Case/{index % 1000}" for index in range(1_000_000)))
    project.write("old.toml", config())
    project.write("new.toml", config(skip("Suite*")))
    body = project.run("diff", "--format=markdown", "--no-index", "old.toml", "new.toml").out
    assert fits(body) and body.startswith("**1,000,000 tests newly skipped")
    assert "and 999,990 more" in body


def test_whole_rows_are_dropped_from_the_least_important_up(repo):
    suites = range(1, 401)
    repo.names(*(f"Suite{suite}.{'x' * 60}{case}" for suite in suites for case in range(5)))
    for path in ("A.toml", "B.toml"):
        repo.write(path, config(override("Suite*", atol=1)))
    repo.commit()
    for path, values in (("A.toml", [1 / (suite + 1) for suite in suites]), ("B.toml", range(2, 402))):
        entries = (override(f"Suite{suite}.*", atol=atol) for suite, atol in zip(suites, values, strict=True))
        repo.write(path, config(*entries))
    body = repo.run("diff", "--format=markdown").out
    kept = [int(atol) for atol in re.findall(r"tests get atol (\d+),", body)]
    assert fits(body) and len(body) > 60_000
    assert kept == list(range(401, 401 - len(kept), -1)) and "tighter" not in body
    assert f"**{800 - len(kept)} less important items did not fit.**" in body
    assert body.count("<details>") == body.count("</details>")
    command = re.search("`tollint (diff .*?)` lists every change", body)[1]
    assert repo.run(*command.split()).out.count("tightened: Tolerance override") == 400


def review(changes, ignores=()):
    file = ComparedFile("E.toml")
    files = [FileDiff(file, [sole_effect(file, change) for change in changes])]
    return Review(Diff("old", "new", files, edits_in(files)), [], ignores, ["HEAD"])


def test_a_flood_of_one_rank_hides_no_other():
    changes = [Change("undecided", difference=Difference(f"key{index}", 1, 2)) for index in range(5000)]
    body = comment_body(review(changes, [IgnoreEdit("added", "E.toml", 4, "# tollint: ignore[x]", ())]))
    assert fits(body) and "`# tollint: ignore[x]`" in body and "cannot judge" in body


def test_a_huge_row_is_shortened_and_not_dropped():
    huge = ["\N{PILE OF POO}`|" * 50_000] * 100
    body = comment_body(
        review(
            [Change("skipped", huge, reasons=huge, grades=GradeChange(tensors=huge), new_lines=range(1, 999))]
        )
    )
    assert fits(body) and "They are skipped" in body and "did not fit" not in body
