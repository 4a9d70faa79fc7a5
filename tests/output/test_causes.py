"""Each thing that an author does is one block, which says what was done."""

import json
import re

import pytest

from tests.support import config, override, skip, sweep

SETTINGS = 'configs = ["*/config"]\ntiers = ["*/*.yaml"]\nbundles = ["bundles"]\nsources = ["src"]\n'
TIERS = """\
test_categories:
  quick:
    test_patterns: ["quick_*", "Sort.*"]
    labels: [quick]
  full:
    test_patterns: ["*"]
    labels: [full]
"""
LOOSE = override("quick_Conv_Default.*_fp16", atol=0.035, rtol=0.01)
FLAKY = skip("*_Padded.*", archs=["gfx11"], reason="No solver")
ONE, OTHER = "one/config/ONE.toml", "other/config/OTHER.toml"
TIER_FILE = "one/test_categories_integration.yaml"
CASES = [
    {"id": f"{size}_{token}", "dtype": dtype, "size": size}
    for size in (1, 2)
    for token, dtype in (("fp16", "half"), ("fp32", "float"))
]


@pytest.fixture
def providers(repo):
    repo.write("tollint.toml", SETTINGS)
    repo.write("src/sort.cpp", "TEST(Sort, Small) { run(); }\n")
    for folder, node in (("quick/Conv/Default", "Matmul"), ("quick/Conv/Padded", "ConvolutionFwd")):
        sweep(repo, f"bundles/{folder}", *CASES, node=node)
    claims = {
        "ONE": [
            {"cases": [case["id"] for case in CASES], "support": {"gfx942": ["linux"], "gfx950": ["linux"]}}
        ]
    }
    repo.write("bundles/quick/Conv/Default/support.json", json.dumps({"version": 1, "claims": claims}))
    for path in (ONE, OTHER):
        repo.write(path, config(LOOSE, FLAKY))
        repo.write(f"{path.partition('/')[0]}/test_categories_integration.yaml", TIERS)
    repo.commit()
    return repo


def replace(repo, path, old, new):
    text = (repo.root / path).read_text()
    assert old in text
    repo.write(path, text.replace(old, new, 1))


def move(repo, old, new):
    (repo.root / "bundles" / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", f"bundles/{old}", f"bundles/{new}")


def delete_two_cases(repo):
    path = repo.root / "bundles/quick/Conv/Padded/sweep.json"
    document = json.loads(path.read_text())
    path.write_text(json.dumps(document | {"cases": document["cases"][2:]}))


ARCH_BLOCK = (
    'exclude_gpu:\n  exclude_gpu_gfx950:\n    test_patterns: ["Sort.*"]\n    labels: [quick, ex_gpu_gfx950]\n'
)
EDITS = {
    "widen": lambda repo: replace(repo, ONE, "Default.*_fp16", "*"),
    "loosen two engines": lambda repo: [replace(repo, path, "0.035", "0.21") for path in (ONE, OTHER)],
    "tighten": lambda repo: replace(repo, ONE, "0.035", "0.007"),
    "skip": lambda repo: repo.write(
        ONE, config(LOOSE, FLAKY, skip("Sort.*", archs=["gfx9"], reason="Hangs"))
    ),
    "skip on more archs": lambda repo: replace(repo, ONE, '"gfx11"', '"gfx11", "gfx942"'),
    "skip on fewer archs": lambda repo: replace(repo, ONE, '"gfx11"', '"gfx110"'),
    "widen and loosen": lambda repo: repo.write(
        ONE, config(override("quick_Conv_Default.*", atol=0.07, rtol=0.01), FLAKY)
    ),
    "delete": delete_two_cases,
    "disable": lambda repo: replace(repo, "src/sort.cpp", "Small", "DISABLED_Small"),
    "move between tiers": lambda repo: move(repo, "quick/Conv/Padded", "full/Conv/Padded"),
    "rename": lambda repo: move(repo, "quick/Conv/Default", "quick/Conv/Basic"),
    "unclaim": lambda repo: replace(
        repo, "bundles/quick/Conv/Default/support.json", '"gfx942": ["linux"], ', ""
    ),
    "relabel": lambda repo: replace(repo, TIER_FILE, "[quick]", "[fast]"),
    "exclude": lambda repo: replace(
        repo, TIER_FILE, "    labels", '    exclude: ["*.1_*", "Sort.*"]\n    labels'
    ),
    "narrow a pattern": lambda repo: replace(repo, TIER_FILE, "quick_*", "quick_*_fp16"),
    "remove a tier": lambda repo: repo.write(TIER_FILE, TIERS.partition("  full:")[0]),
    "add an arch block": lambda repo: repo.write(TIER_FILE, TIERS + ARCH_BLOCK),
    "unknown key": lambda repo: replace(
        repo, TIER_FILE, "    labels", '    extra_args: ["--fast"]\n    labels'
    ),
    "change a dtype": lambda repo: replace(repo, "bundles/quick/Conv/Padded/sweep.json", "float", "half"),
    "delete a config": lambda repo: repo.git("rm", "-q", OTHER),
}


@pytest.mark.parametrize("edit", EDITS)
def test_the_text_names_the_cause(providers, edit, snapshot):
    EDITS[edit](providers)
    run = providers.run("diff", "--fail-on=weakened")
    assert run.out + run.err == snapshot


def test_a_new_order_is_one_block(providers, snapshot):
    wide = override("quick_*", atol=0.5, rtol=0.01)
    providers.write(ONE, config(wide, LOOSE))
    providers.commit()
    providers.write(ONE, config(LOOSE, wide))
    assert providers.run("diff", "--verbose").out == snapshot


def test_a_mixture_counts_and_lists_each_test_once(providers, snapshot):
    for edit in ("widen", "skip", "delete", "unclaim", "exclude"):
        EDITS[edit](providers)
    body = providers.run("diff", "--format=markdown").out
    assert body == snapshot
    changed = {test for group in providers.json("diff")["changes"] for test in group["tests"]}
    counts = re.findall(r"(?:^\*\*|; )(\d+) (?!new (?:warning|error))", body.partition("\n")[0])
    assert sum(map(int, counts)) == len(changed)
    listed = re.findall(r"^(?:quick_|Sort\.)\S+$", body, re.MULTILINE)
    assert sorted(listed) == sorted(changed)


def test_the_unfolded_part_of_a_comment_fits_a_screen(repo):
    repo.names(*(f"Suite{index}.Case" for index in range(60)))
    repo.write("E.toml", config())
    repo.commit()
    repo.write("E.toml", config(*(skip(f"Suite{index}.*", f"Dead{index}.*") for index in range(60))))
    body = repo.run("diff", "--format=markdown").out
    unfolded = re.sub(r"<details>.*?</details>", "fold", body, flags=re.DOTALL)
    assert len([line for line in unfolded.splitlines() if line]) < 26
    assert "Skip for" in unfolded and "dead-filter" in unfolded and body.count("** 1 test is skipped") == 60


def test_a_block_does_not_mention_the_idle_filter_of_another(project):
    project.names("Blit.Depth")
    project.write("old_expectations.txt", "")
    project.write("new_expectations.txt", "2 MAC : Blit.* = FAIL\n3 : Blit.Colour* = SKIP\n")
    first, second, _ = project.run(
        "diff", "--no-index", "old_expectations.txt", "new_expectations.txt"
    ).out.split("\n\n")
    assert "Blit.Depth" in first and "Colour" not in first
    assert "Colour" in second


def test_a_long_reason_is_broken_into_lines(repo):
    repo.write("tollint.toml", 'configs = ["config"]\n')
    repo.write("config/ONE.toml", config())
    repo.commit()
    reason = " ".join(["The sums are taken in another order."] * 12)
    repo.write("config/ONE.toml", config(f"# {reason}\n" + override("*_fp16", atol=0.1, rtol=0.1).lstrip()))
    printed = repo.run("diff").whole
    assert f"Reason: {reason}" in " ".join(printed.split())
    assert all(len(line) <= 110 for line in printed.splitlines() if "another order" in line)
