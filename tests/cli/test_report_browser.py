"""The report in real Chromium."""

import re
import shutil

import pytest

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

    def visit(address="", width=1400, **options):
        assert repo.run("report", "-o", file).status == 0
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
