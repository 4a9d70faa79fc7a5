"""An answer that is remembered does not depend on the questions that came before it."""

import pytest

from tollint.names.known_tests import KnownTests
from tollint.names.model import NameSource
from tollint.project.checkout import Options
from tollint.project.workspace import Workspace
from tollint.resolve.liveness import Liveness
from tollint.resolve.match_table import MatchTable
from tollint.resolve.name_index import NameIndex


def test_costly_filters_leave_the_proofs_of_others_alone():
    tail = "?" * 40
    external = [*(f"*{char}{tail}{char}" for char in "cdefg"), f"*[ab]{tail}", f"*[!ab]{tail}", "Far?.*"]
    costly, easy = [f"x{index}*?{tail}" for index in range(30)], "Far1.a*"
    known = KnownTests([NameSource("listing", "tests.txt", ["A.a"])])
    liveness = Liveness(MatchTable([*costly, easy], (), NameIndex(known.names)), known, external)
    assert {liveness.status(text, []).state for text in costly} == {"unverified"}
    assert liveness.status(easy, []).state == "alive"


@pytest.mark.parametrize("revisions", [("HEAD", None), (None, "HEAD")])
def test_each_tree_names_an_unchanged_listing_in_its_own_way(repo, monkeypatch, revisions):
    repo.write("tests.txt", "[ RUN      ] A.a\n[       OK ] A.a (0 ms)\n")
    repo.write("tollint.toml", 'tests = ["tests.txt"]')
    repo.commit()
    monkeypatch.chdir(repo.root)
    with Workspace(Options()) as workspace:
        tests = {revision: workspace.at(revision).known_tests(None) for revision in revisions}
    assert tests[None].sources[0].place == "tests.txt"
    assert tests["HEAD"].sources[0].place == "tests.txt (in HEAD)"
    assert tests["HEAD"].remarks == [
        remark.replace("tests.txt", "tests.txt (in HEAD)") for remark in tests[None].remarks
    ]
    assert tests["HEAD"].has_same_content_as(tests[None])
