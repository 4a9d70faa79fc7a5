"""The report in real Chromium."""

import random
import re
import shutil

import pytest

from tests.cli.test_report_history import commit_on, import_commits
from tests.support import config, override, skip, validator

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
HOSTILE = "</script></style></title><img src=x onerror=alert(1)><script>alert(2)</script>\"'&amp;{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("chromium is not on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def visit(browser, repo):
    """Opens the report of the project. Any error, dialog or request fails the test."""
    events, pages = [], []
    file = repo.root / "audit.html"

    def visit(address="", width=1400, arguments=(), **options):
        assert repo.run("report", "-o", file, *arguments).status == 0
        page = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        pages.append(page)
        page.on("request", lambda request: events.append(request.url))
        for name in ("pageerror", "console"):
            page.on(name, lambda event: events.append(str(event)))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(file.as_uri() + address)
        return page

    yield visit
    for page in pages:
        page.close()
    assert events == [file.as_uri()] * len(pages)


@pytest.fixture(autouse=True)
def rules(repo):
    """On lines 4, 9, 15, 20 and 25."""
    repo.names(*(f"Conv.fp16_{index}" for index in range(10)), "Norm.a", "Norm.b", "Pool.a", "Rms.a")
    repo.write("tollint.toml", 'defaults = [{ filters = ["Conv.*", "Norm.*"], atol = 0.01, rtol = 0.01 }]\n')
    entries = [
        override("Conv.*", atol=0.09, rtol=0),
        override("Norm.*", atol=1, rtol=0.5) + "# owner/repo#12\n",
        override("Pool.*", atol=0, rtol=0),
        skip("Norm.a", reason="Hangs the GPU", archs=["gfx90a"]),
        validator("Rms.*"),
    ]
    repo.write("E.toml", config(*entries))
    repo.commit()


def lines(page):
    return [int(text.split()[-1]) for text in page.locator(".rules tbody th:visible").all_inner_texts()]


def chosen(page):
    return page.locator(".detail:visible h4").all_inner_texts()


def test_sorting(visit):
    page = visit()
    for header, order in [
        ("Tests won", [4, 9, 15, 20, 25]),
        ("Tests won", [15, 20, 25, 9, 4]),
        ("Factor", [9, 4, 15, 20, 25]),
        ("Factor", [4, 9, 15, 20, 25]),
        ("Rule", [15, 4, 9, 20, 25]),
        ("Engine and line", [4, 9, 15, 20, 25]),
        ("Engine and line", [25, 20, 15, 9, 4]),
    ]:
        page.get_by_role("button", name=header).click()
        assert lines(page) == order, header
        assert page.locator("[aria-sort]").all_inner_texts() == [header]


def test_filtering(visit):
    page = visit()
    for text, found in [("norm", [9, 20]), ("gpu HANGS", [20]), ("#12", [9]), ("(", []), ("Norm.", [9, 20])]:
        page.get_by_label("Search").fill(text)
        assert lines(page) == found
    page.get_by_label("Kind").select_option("skip")
    assert lines(page) == [20]
    assert page.get_by_role("status").inner_text() == "1 of 5 shown"


def test_choosing_a_rule(visit):
    page = visit()
    assert chosen(page) == []
    page.get_by_role("radio").first.check()
    assert chosen(page) == ["The override on line 4"]
    assert page.locator(".detail:visible .legend").first.inner_text().splitlines() == [
        "this rule: atol 0.09, rtol 0",
        "default for half: atol 0.01, rtol 0.01",
        "one rounding step of half",
    ]
    page.locator("td.rule", has_text="Pool.*").click()
    assert chosen(page) == ["The override on line 15"]
    widths = page.locator(".detail:visible figure > svg .curve").evaluate_all(
        "all => all.map(c => c.getBBox().width)"
    )
    assert len(widths) == 1 and min(widths) > 300
    page.locator(".coverage").get_by_role("link", name="line 20").first.click()
    assert chosen(page) == ["The skip on line 20"]


def test_the_rules_of_all_engines_share_one_table(visit, repo):
    repo.write("Other.toml", config(skip("Pool.*"), skip("Rms.*")))
    page = visit()
    assert lines(page) == [4, 9, 15, 20, 25, 4, 8]
    page.get_by_label("Search").fill("other")
    assert lines(page) == [4, 8]


def test_searching_for_a_test_or_an_arch(visit, repo):
    entries = [
        override("Conv.Run/14"),
        override("*v.R?n/[0-3]"),
        skip("conv.*", archs=["gfx11"], platforms=["windows"]),
        skip("conv.*", "*n*n*1*é", archs=["gfx90a"], platforms=["linux"], reason="works on gfx1100"),
        skip("Pool.*", archs=["xnack+"]),
        skip("*a" * 30 + "*b"),
    ]
    repo.write("E.toml", config(*entries))
    page = visit()
    for text, found in [
        ("Conv.Run/1", [9, 14]),
        (" Conv.Run/14 ", [4, 14]),
        ("Conv.Run/1é", [14, 20]),
        ("A." + "a" * 99, []),
        ("gfx1100", [4, 9, 14, 31]),
        ("gfx90a", [4, 9, 20, 26, 31]),
        ("Conv.Run/1 gfx90a", [9]),
    ]:
        page.get_by_label("Search").fill(text)
        assert lines(page) == found, text


def verdicts(page, text):
    """Searches, and gives the line of each rule that is shown with what the page says of it."""
    page.get_by_label("Search").fill(text)
    marks = page.locator(".rules tbody:visible .verdict").all_text_contents()
    return dict(zip(lines(page), marks, strict=True))


def test_a_search_for_a_test_marks_the_winners(visit, repo):
    entries = [
        override("Conv.*"),
        override("*_1"),
        skip("Conv.*", archs=["gfx12"]),
        skip("*_1"),
        override("conv.fp16_2"),
    ]
    repo.write("E.toml", config(*entries))
    page = visit()
    overrides = {4: "Loses to line 9", 9: "Wins"}
    for text, found in [
        ("Conv.fp16_1", overrides | {14: "Wins where it applies", 19: "Wins, except where line 14 wins"}),
        ("Conv.fp16_1 on gfx1201", overrides | {14: "Wins", 19: "Loses to line 14"}),
        ("Conv.fp16_1 gfx942", overrides | {19: "Wins"}),
        ("Conv.fp16_2 gfx942", {4: "Wins, except where line 23 wins", 23: "Wins on Windows only"}),
        ("Conv.fp16_2 gfx942/linux", {4: "Wins"}),
        ("Conv.fp16_2 gfx942 Windows", {4: "Loses to line 23", 23: "Wins"}),
        ("Pool.a", {}),
    ]:
        assert verdicts(page, text) == found, text
    assert page.get_by_text("No rule matches this test.").is_visible()
    assert set(verdicts(page, "").values()) == {""}


def test_validators_compete_only_for_the_same_outputs(visit, repo):
    entries = [validator("Rms.*", tensors=[tensor]) for tensor in ("DX", "Y", "D*")]
    repo.write("E.toml", config(*entries))
    wins = "Wins for the outputs that it names"
    assert list(verdicts(visit(), "Rms.a").values()) == ["Loses to line 16", wins, wins]


def test_the_winners_are_those_of_explain(visit, repo):
    chance = random.Random(7)
    filters = ["Conv.*", "*_[1-4]", "conv.*3", "*.a", "Norm.?", "*", "*_1"]
    entries = []
    for _ in range(6):
        archs = chance.sample(["gfx9", "gfx90a", "gfx11", "gfx1201"], chance.randrange(3))
        platforms = chance.sample(["linux", "windows"], chance.randrange(2))
        entries.append(skip(chance.choice(filters), archs=archs, platforms=platforms))
        entries.append(override(chance.choice(filters)))
    repo.write("E.toml", config(*entries))
    page = visit()
    for test in ("Conv.fp16_1", "Conv.fp16_3", "Norm.a"):
        for arch, platform in [("gfx1201", "linux"), ("gfx90a", "windows")]:
            rules = repo.json("explain", "E.toml", test, "--arch", arch, "--platform", platform)["rules"]
            found = verdicts(page, f"{test} {arch} {platform}")
            winners = {line for line, verdict in found.items() if verdict == "Wins"}
            assert winners == {rule["line"] for rule in rules if rule["wins"]}


def test_a_part_of_a_name_finds_the_rules_of_its_tests(visit, repo):
    repo.names("Smoke/GpuConv.Run/1", "Smoke/GpuConv.Run/14", "Full/GpuConv.Run/1", "Smoke/GpuNorm.Run/1")
    repo.write("E.toml", config(override("Smoke/*"), override("*/14"), override("*Norm*")))
    page = visit()
    some = "Wins 1 of these tests"
    for text, found in [
        ("Conv.Run/14", {4: "Loses to line 9", 9: "Wins"}),
        ("gpuconv.ru", {4: f"{some}, except where line 9 wins", 9: some}),
        ("Smoke/GpuConv.Run/1", {4: "Wins"}),
        ("smoke GpuNorm", {4: "Loses to line 14", 14: "Wins"}),
        ("0.1 GpuNorm.Run/1", {4: "Loses to line 14", 14: "Wins"}),
        ("smoke Full/GpuConv.Run/1", {}),
        ("Smoke/New.Run", {4: "Wins"}),
    ]:
        assert verdicts(page, text) == found, text
    assert page.get_by_text("knows no test with Smoke/New.Run in its name").is_visible()
    page.get_by_label("Search").fill("Conv.Run linux")
    page.get_by_role("button", name="Smoke/GpuConv.Run/14").click()
    assert page.get_by_label("Search").input_value() == "Smoke/GpuConv.Run/14 linux"
    assert lines(page) == [4, 9]


def test_a_part_of_a_name_is_found_with_unknown_parameters_or_no_names(visit, repo):
    (repo.root / "tests.txt").unlink()
    repo.write("E.toml", config(override("Smoke/*"), override("Smoke/GpuConv.Run/14")))
    assert list(verdicts(visit(), "Conv.Run")) == [9]
    repo.write("a.cpp", "TEST_P(GpuConv, Run) {}\nINSTANTIATE_TEST_SUITE_P(Smoke, GpuConv, shapes());\n")
    repo.write("tollint.toml", 'sources = ["a.cpp"]\n')
    page = visit()
    assert verdicts(page, "Conv.Run/7") == {4: "Wins"}
    assert verdicts(page, "Conv.Run/14") == {4: "Loses to line 9", 9: "Wins"}


def test_searching_for_a_family_or_a_platform(visit, repo):
    entries = [
        skip("Conv.*", archs=["gfx1201"], platforms=["linux"]),
        skip("Norm.*", archs=["gfx12"], platforms=["windows"]),
        skip("Pool.*", archs=["gfx942"], reason="fine on gfx1201 and on Linux"),
    ]
    repo.write("E.toml", config(*entries))
    page = visit()
    for text, found in [
        ("gfx120X", [4, 10]),
        ("gfx120X-all", [4, 10]),
        ("gfx12*", [4, 10]),
        ("gfx1201 linux", [4]),
        ("GFX1201/Windows", [10]),
        ("gfx1200 linux", []),
        ("gfx1299", [10]),
        ("linux", [4, 16]),
        ("gfx94X", [16]),
        ("gfx942:sramecc+:xnack-", [16]),
        ("MI300X", [16]),
        ("gfx942 gfx1200", [10, 16]),
    ]:
        assert list(verdicts(page, text)) == found, text


@pytest.mark.parametrize("width", [390, 1400])
def test_what_never_runs_on_an_arch_is_what_coverage_says(visit, repo, width):
    repo.write("E.toml", config(skip("Conv.*", archs=["gfx12"]), skip("Norm.*", archs=["gfx1"])))
    repo.write("F.toml", config(skip("*", platforms=["windows"]), skip("*v.*", "Norm.*", archs=["gfx120"])))
    page = visit(width=width)
    for arch, said in [
        ("gfx1100", ["Every test runs on gfx1100.", "2 tests never run on gfx1100 on Windows."]),
        ("gfx942", ["Every test runs on gfx942."]),
        ("gfx1201", ["12 tests never run on gfx1201."]),
    ]:
        page.locator("#arch-choice select").select_option(arch)
        assert page.locator(".gaps :is(p, summary):visible").all_inner_texts() == said
        runs = sorted(row["runs"] for row in repo.json("coverage", "--arch", arch)["engines"])
        shown = page.locator(".coverage td b:visible").all_inner_texts()
        assert sorted(int(text.split()[0]) for text in shown) == runs
    page.locator(".gaps summary:visible").click()
    *suites, command = page.locator(".listing code:visible").all_inner_texts()
    assert suites == ["Conv", "Norm"]
    assert len(repo.run(*command.split()[1:]).out.splitlines()) == 12
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_only_the_pairs_in_use_count(visit, repo):
    repo.write("tollint.toml", 'targets = ["gfx942/linux", "gfx1201/windows"]\n')
    repo.write("E.toml", config(skip("Norm.*", platforms=["windows"]), skip("Norm.a")))
    page = visit()
    assert page.locator(".coverage tbody th").all_inner_texts() == ["gfx942 on Linux", "gfx1201 on Windows"]
    assert page.locator(".gaps summary").all_inner_texts() == [
        "1 test runs nowhere: under no engine, on no target.",
        "2 tests never run on gfx1201 on Windows.",
        "1 test never runs on gfx942 on Linux.",
    ]
    assert len(repo.json("coverage", "--arch", "gfx1201")["nowhere"]) == 2
    assert verdicts(page, "Norm.a gfx1201") == {4: "Wins", 9: "Loses to line 4"}
    assert verdicts(page, "Norm.a gfx942") == {9: "Wins"}


def test_a_link_to_a_rule_survives_edits(visit, repo):
    page = visit()
    page.locator("td.rule", has_text="Pool.*").click()
    address = page.evaluate("location.hash")
    assert chosen(visit(address)) == ["The override on line 15"]
    repo.write("E.toml", config(skip("Rms.*"), override("Pool.*", "Rms.*", atol=3)))
    assert chosen(visit(address)) == ["The override on line 8"]
    repo.write("E.toml", config(skip("Rms.*")))
    page = visit(address)
    assert chosen(page) == [] and page.get_by_text("no longer in its config").is_visible()


def test_two_rules_with_the_same_filters_have_their_own_links(visit, repo):
    repo.write("E.toml", config(override("Conv.*"), override("Conv.*", atol=1)))
    page = visit()
    page.get_by_role("radio").last.check()
    assert chosen(visit(page.evaluate("location.hash"))) == ["The override on line 9"]


def test_the_panel_goes_and_comes_with_its_rule(visit):
    page = visit()
    page.locator("td.rule", has_text="Norm.a").click()
    page.get_by_label("Search").fill("pool")
    assert chosen(page) == []
    page.locator(".coverage").get_by_role("link", name="line 20").first.click()
    assert chosen(page) == ["The skip on line 20"]


@pytest.mark.parametrize("width", [380, 1400])
def test_by_keyboard_alone(visit, width):
    page = visit(width=width)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    page.get_by_label("Search").focus()
    press(*"atol", "Tab", "Tab", "Enter")
    assert lines(page) == [15, 9, 4]
    press(*["Tab"] * 6, "ArrowDown")  # past five more headers, to the rules
    assert chosen(page) == ["The override on line 9"]
    assert page.locator(":focus").evaluate("node => getComputedStyle(node).outlineStyle") == "solid"
    for part in (":focus", ".detail:visible figure > svg"):
        box = page.locator(part).bounding_box()
        assert 0 <= box["y"] <= 900 - box["height"], part


def test_a_narrow_window_shows_true_shares(visit, repo):
    repo.names(*(f"Conv.fp16_{index}" for index in range(98)), "Pool.a", "Plain.a")
    page = visit(width=380)
    widths = page.locator(".bar span").evaluate_all(
        "all => all.map(part => part.getBoundingClientRect().width)"
    )
    assert [100 * width / sum(widths) for width in widths] == pytest.approx([98, 1, 1], abs=0.1)
    assert page.evaluate("document.documentElement.scrollWidth") == 380


def test_without_scripts_all_is_shown(visit):
    page = visit(java_script_enabled=False)
    assert lines(page) == [4, 9, 15, 20, 25] and len(chosen(page)) == 5
    assert not page.get_by_label("Search").is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_contrast(visit, scheme):
    def luminance(colour):
        shares = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
        return sum(weight * share for weight, share in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    page = visit(color_scheme=scheme)
    page.get_by_role("radio").first.check()
    inks = page.locator("body *").evaluate_all("all => all.map(node => getComputedStyle(node).color)")
    papers = page.locator("body, .card, tbody:has(:checked)").evaluate_all(
        "all => all.map(node => getComputedStyle(node).backgroundColor)"
    )
    assert (luminance(papers[0]) > 0.5) == (scheme == "light")
    for ink in set(inks):
        for paper in set(papers):
            darker, lighter = sorted(map(luminance, (ink, paper)))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5, (ink, paper)


def test_users_text_stays_text(visit, repo):
    links = 'javascript:alert(3) https://example.invalid/"onfocus="alert(4)'
    entries = [
        f"\n# {HOSTILE} {links}" + override("*"),
        skip(HOSTILE, reason=f"{HOSTILE}\u202e", archs=["gfx90a", HOSTILE]),
        validator("*", tensors=[HOSTILE]),
    ]
    repo.write("E.toml", config(*entries))
    repo.write("a&lt;'b.toml", HOSTILE + "\n[meta]\n")
    repo.write("tests.txt", "Suite.\n  a<img/src=x>\n")
    repo.commit(HOSTILE)
    page = visit()
    for place in ("td.rule", "td.why", ".history", ".findings"):
        assert HOSTILE in "".join(page.locator(place).all_text_contents()), place
    assert "Suite.a<img/src=x>" in page.locator(".examples").first.text_content()
    assert "a&lt;'b.toml" in page.locator(".overview th small").all_inner_texts()
    assert "\u202e" not in page.content() and "\\u202e" in page.content()
    assert page.locator("script").count() == 1 and page.locator("img, [onerror], [onfocus]").count() == 0
    outward = page.locator("a:not([href^='#'])").evaluate_all("all => all.map(link => link.href)")
    assert outward == ["https://example.invalid/"]


# The history


def test_a_month_a_file_and_a_factor_lead_to_their_commits(visit, repo):
    commit_on(repo, "2026-02-10", "Add a test", rtol="1e-5")
    commit_on(repo, "2026-03-10", "Stop the flakes", rtol="1e-3")
    commit_on(repo, "2026-05-10", "Tighten", rtol="1e-4")
    page = visit(arguments=["--since", "HEAD~3"])
    opened = page.locator("details[id][open]")
    assert opened.count() == 0
    page.get_by_role("link", name="May 2026: 0 weaker and 1 stricter of 1 commit").click()
    page.locator("#month-2026-05").get_by_text("Tighten", exact=False).first.wait_for()
    page.locator("summary", has_text="tests/test_image.py").click()
    for link in (page.locator(".edits a"), page.locator(".words a"), page.locator(".words a")):
        link.click()
        page.locator("#month-2026-03").get_by_text("rose from 1e-5 to 1e-3").wait_for()
        page.locator("#month-2026-03 > summary").click()
    assert not page.locator("#gone").is_visible()
    page.get_by_label("Search").fill("norm")
    assert lines(page) == [9, 20]


@pytest.mark.parametrize("months", [1, 12, 13, 120])
def test_the_chart_fits_a_phone(visit, repo, months):
    repo.git("rm", "--quiet", "E.toml", "tollint.toml")
    start = repo.commit()
    import_commits(repo, [(2016 + (month + 5) // 12, (month + 5) % 12 + 1) for month in range(months)])
    page = visit(width=390, arguments=["--since", start])
    boxes = page.locator(".chart a").evaluate_all("all => all.map(a => a.getBoundingClientRect().toJSON())")
    assert len(boxes) == months and all(box["width"] >= 24 and box["right"] <= 390 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_users_text_in_the_history_stays_text(visit, repo):
    repo.write("E.toml", config(skip("Pool.*", reason=HOSTILE)))
    assert repo.run("accept", "--reason", HOSTILE).status == 0
    commit = repo.commit(HOSTILE + "x" * 500)
    page = visit(f"#commit-{commit[:12]}", width=390, arguments=["--since", "HEAD~"])
    assert HOSTILE in page.locator(".folds .folds summary").inner_text()
    assert page.locator(".reason").first.inner_text() == f"Accepted: {HOSTILE}"
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 390
