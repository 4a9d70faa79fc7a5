"""Whatever the release offered still works: today's output holds all that `record.py` took from it.

Fields, flags, checks, kinds and trailing CSV columns may be added, and prose may be reworded.
"""

import json
import sys

import pytest

from tests.github.server import BOT, NUMBER, REPOSITORY, TOKEN, GitHub
from tests.released import record
from tests.support import ROOT, Project

RECORDED = json.loads(record.RECORDING.read_text("utf-8"))
CHECKS = {check["name"] for check in RECORDED["checks --format json"]["out"]["checks"]}
KINDS = set(RECORDED["schema diff"]["out"])

CORRECTED = {
    ("script", ".out.diff.files[0].changes[2].factor"): "a new rms_threshold has a factor",
    ("explain config/ALPHA.toml quick_Gemm_Plain.large_fp16 --format json", ".out.rules[0].comment"): (
        "a rule without a comment shares that of the entry before it"
    ),
}
"""Results that the release got wrong, which are no break: the reason, by the name and place in a failure."""


def is_new(item, place):
    """Whether an item of a list is, or comes from, a check or a kind that the release did not have."""
    if place.endswith(".left_out"):
        return item not in CHECKS
    if not isinstance(item, dict):
        return False
    own = ["name"] if place.endswith(".checks") else ["id"] if place.endswith(".driver.rules") else []
    if any(key in item and item[key] not in CHECKS for key in ["check", "check_name", "ruleId", *own]):
        return True
    change = item.get("change", item)
    return "kind" in change and change["kind"] not in KINDS


def losses(old, new, place=""):
    """Each place where `new` lacks something of `old`, and how."""
    if isinstance(old, dict) and isinstance(new, dict):
        for key, value in old.items():
            if key in new:
                yield from losses(value, new[key], f"{place}.{key}")
            else:
                yield f"{place}.{key}", "is gone"
    elif isinstance(old, list) and isinstance(new, list):
        known = [item for item in new if not is_new(item, place)]
        if len(known) != len(old):
            yield place, f"had {len(old)} items, and has {len(known)}: {known}"
        else:
            for index, pair in enumerate(zip(old, known, strict=True)):
                yield from losses(*pair, f"{place}[{index}]")
    elif old != new or isinstance(old, bool) != isinstance(new, bool):
        yield place, f"was {old!r}, and is {new!r}"


@pytest.fixture(scope="module")
def today(tmp_path_factory):
    env = record.environment() | {"PYTHONPATH": str(ROOT)}
    results = record.observe(sys.executable, tmp_path_factory.mktemp("released").resolve(), env)
    return results | record.manifests(lambda name: (ROOT / name).read_text("utf-8"))


def test_all_that_was_recorded_still_holds(today):
    """One test, so that the commands run once however many workers there are."""
    assert today.keys() == RECORDED.keys()
    lost = [f"{name}: {result['broken']}" for name, result in today.items() if "broken" in result] + [
        f"{name}: {place} {how}"
        for name, old in RECORDED.items()
        for place, how in losses(old, today[name])
        if (name, place) not in CORRECTED
    ]
    assert not lost, "\n".join(lost)


def test_comments_that_the_release_posted_are_edited_in_place(tmp_path):
    project = Project(record.build(tmp_path.resolve() / "project"))
    with GitHub() as github:
        env = {"GITHUB_API_URL": github.url, "GITHUB_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
        for line in record.LINES["marker"]:
            comment = github.add_comment(f"{RECORDED[line]['out']}\nAs it was.", BOT)
            arguments = line.replace(" --dry-run", "").split()
            run = project.run(*arguments, "--repo", REPOSITORY, "--pr", NUMBER, env=env)
            assert run.status == RECORDED[line]["status"], run.err
            assert "As it was." not in comment["body"]
        assert github.writes == ["PATCH", "PATCH"]


@pytest.mark.parametrize(
    ("new", "places"),
    [
        ([{"check": "dead-filter", "line": 1, "more": 2}, {"check": "yet-to-come"}, {"kind": "novel"}], []),
        ([{"check": "dead-filter"}], ["[0].line"]),
        ([{"check": "dead-filter", "line": True}], ["[0].line"]),
        ([{"check": "renamed", "line": 1}], [""]),
        ([{"check": "dead-filter", "line": 1}] * 2, [""]),
    ],
)
def test_only_additions_pass(new, places):
    assert [place for place, _ in losses([{"check": "dead-filter", "line": 1}], new)] == places
