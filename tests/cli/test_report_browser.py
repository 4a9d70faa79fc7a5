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

    def visit(**options):
        assert repo.run("report", "-o", file).status == 0
        page = browser.new_page(viewport={"width": 1400, "height": 900}, offline=True, **options)
        pages.append(page)
        page.on("request", lambda request: events.append(request.url))
        for name in ("pageerror", "console"):
            page.on(name, lambda event: events.append(str(event)))
        page.on("dialog", lambda dialog: (events.append(dialog.message), dialog.dismiss()))
        page.goto(file.as_uri())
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
    return [int(text) for text in page.locator(".rules tbody tr:visible th").all_inner_texts()]


def chosen(page):
    return page.locator(".detail:visible h4").all_inner_texts()


def test_sorting(visit):
    page = visit()
    for header, order in [
        ("Tests won", [4, 9, 15, 20, 25]),
        ("Tests won", [15, 20, 25, 9, 4]),
        ("Over default", [9, 4, 15, 20, 25]),
        ("Over default", [4, 9, 15, 20, 25]),
        ("Rule", [15, 4, 9, 20, 25]),
        ("Line", [4, 9, 15, 20, 25]),
        ("Line", [25, 20, 15, 9, 4]),
    ]:
        page.get_by_role("button", name=header).click()
        assert lines(page) == order, header
        assert page.locator("[aria-sort]").all_inner_texts() == [header]


def test_filtering(visit):
    page = visit()
    for text, found in [("norm", [9, 20]), ("gpu HANGS", [20]), ("#12", [9]), ("(", []), ("Norm.", [9, 20])]:
        page.get_by_label("Filter").fill(text)
        assert lines(page) == found
    page.get_by_label("Kind").select_option("skip")
    assert lines(page) == [20]
    assert page.get_by_role("status").inner_text() == "1 of 5 shown"


def test_choosing_a_rule(visit):
    page = visit()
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
    assert len(widths) == 3 and min(widths) > 300
    page.locator(".skips").get_by_role("link", name="20").first.click()
    assert chosen(page) == ["The skip on line 20"]


def test_each_config_has_its_own_controls(visit, repo):
    repo.write("F.toml", config(skip("Pool.*"), skip("Rms.*")))
    page = visit()
    page.get_by_label("Filter").last.fill("rms")
    page.get_by_role("radio").last.check()
    assert lines(page) == [4, 9, 15, 20, 25, 8]
    assert chosen(page) == ["The override on line 4", "The skip on line 8"]


def test_by_keyboard_alone(visit):
    page = visit()

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)

    press("Tab", *"atol", "Tab", "Tab", "Enter")
    assert lines(page) == [15, 9, 4]
    press(*["Tab"] * 7)  # past five more headers and a link, to the chosen rule
    press("ArrowUp")
    assert chosen(page) == ["The override on line 9"]
    assert page.locator(":focus").evaluate("node => getComputedStyle(node).outlineStyle") == "solid"


def test_without_scripts_all_is_shown(visit):
    page = visit(java_script_enabled=False)
    assert lines(page) == [4, 9, 15, 20, 25] and len(chosen(page)) == 5
    assert not page.get_by_label("Filter").is_visible()


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_contrast(visit, scheme):
    def luminance(colour):
        shares = [int(part) / 255 for part in re.findall(r"\d+", colour)[:3]]
        linear = [share / 12.92 if share <= 0.04045 else ((share + 0.055) / 1.055) ** 2.4 for share in shares]
        return sum(weight * share for weight, share in zip((0.2126, 0.7152, 0.0722), linear, strict=True))

    page = visit(color_scheme=scheme)
    inks = page.locator("body *").evaluate_all("all => all.map(node => getComputedStyle(node).color)")
    papers = page.locator("body, .card, tr:has(:checked)").evaluate_all(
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
    assert "Suite.a<img/src=x>" in page.locator(".examples").first.inner_text()
    assert "a&lt;'b.toml" in page.locator("h2").all_inner_texts()
    assert "\u202e" not in page.content() and "\\u202e" in page.content()
    assert page.locator("script").count() == 1 and page.locator("img, [onerror], [onfocus]").count() == 0
    outward = page.locator("a:not([href^='#'])").evaluate_all("all => all.map(link => link.href)")
    assert outward == ["https://example.invalid/"]
