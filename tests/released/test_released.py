"""Whatever the release documented still works, and files that were stored with the first release still open.

Fields, flags, checks, kinds and trailing CSV columns may be added, and prose may be reworded.
"""

import json

import pytest

from tests.github.server import BOT, NUMBER, REPOSITORY, TOKEN, GitHub
from tests.released import record
from tests.support import ROOT, Project

RECORDED = json.loads(record.RECORDING.read_text("utf-8"))
STORED = json.loads(record.STORED.read_text("utf-8"))
CHECKS = {check["name"] for check in RECORDED["checks --format json"]["out"]["checks"]}
KINDS = {value.removeprefix("=") for value in RECORDED["schema diff"]["out"]["changes"]["kind"]}

PROBE = f"probe {record.ALPHA} -o ../trial.toml --format json"
CORRECTED = {
    (PROBE, ".out.reason"): "the canary has changed, so that no trial under the old rule of evidence counts",
    (PROBE, ".out.command"): "the trial repeats each test 100 times",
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


def all_losses(recorded, today):
    """Return a line for each run that broke, and for each loss that is no listed correction."""
    assert today.keys() == recorded.keys()
    lost = [f"{name}: {result['broken']}" for name, result in today.items() if "broken" in result]
    for name, old in recorded.items():
        for place, how in losses(old, today[name]):
            if (name, place) not in CORRECTED:
                lost.append(f"{name}: {place} {how}")
    return lost


def test_all_that_was_documented_still_holds(tmp_path):
    """One test, so that the commands run once however many workers there are."""
    today = record.observe(ROOT, tmp_path.resolve(), record.LINES)
    today |= record.manifests(lambda name: (ROOT / name).read_text("utf-8"))
    lost = all_losses(RECORDED, today)
    assert not lost, "\n".join(lost)


def test_settings_and_ignore_comments_of_the_first_release_mean_the_same(tmp_path):
    lost = all_losses(STORED, record.observe(ROOT, tmp_path.resolve(), record.STORED_LINES))
    assert not lost, "\n".join(lost)


def test_comments_that_the_first_release_posted_are_edited_in_place(tmp_path):
    project = Project(record.build(tmp_path.resolve() / "project"))
    with GitHub() as github:
        env = {"GITHUB_API_URL": github.url, "GITHUB_TOKEN": TOKEN, "no_proxy": "127.0.0.1"}
        for line in record.LINES["marker"]:
            comment = github.add_comment(f"{STORED[line]['out']}\nAs it was.", BOT)
            arguments = line.replace(" --dry-run", "").split()
            run = project.run(*arguments, "--repo", REPOSITORY, "--pr", NUMBER, env=env)
            assert run.status == STORED[line]["status"], run.err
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
