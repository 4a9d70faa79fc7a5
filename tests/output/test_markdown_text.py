"""Users' text stays text, as judged by GitHub's own Markdown parser."""

import random
import re
from html.parser import HTMLParser

import cmarkgfm
import pytest

from tests.support import config, skip
from tollint.output.markdown.escaping import block, code, sentence, text
from tollint.output.page import visible

MARKUP = r"""*a* _a_ **a** ~~a~~ | \| \ ` `` ``` <b> </details> <!-- --> &amp; [a](b) ![a](b) [^1] 1. - >"""
REFERENCES = "@team #12 GH-12 a/b#1 deadbeef1 1234567 :smile: $a$ www.a.example https://a.example a@b.example"
TRICKS = [*MARKUP.split(), *REFERENCES.split(), *'"(),.\n\r\t \u202e', "\x1b[31m", "word", "0.5"]
# What GitHub looks for in the HTML, outside of code.
EXPANDED = re.compile(r"@\w|#\d|GH-\d|\b[0-9a-f]{7,}\b|:\w+:|\$")


class Rendered(HTMLParser):
    def __init__(self, markdown):
        super().__init__()
        self.tags, self.text, self.prose = [], "", ""
        self._in_code = False
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, cmarkgfm.Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self._in_code = tag == "code"

    def handle_endtag(self, tag):
        self._in_code = False

    def handle_data(self, data):
        self.text += data
        self.prose += " " if self._in_code else data


def samples():
    chooser = random.Random(1)
    mixed = ("".join(chooser.choices(TRICKS, k=chooser.randint(2, 6))) for _ in range(3000))
    return [*TRICKS, *mixed]


@pytest.mark.parametrize("render", [code, text, sentence])
def test_an_item_shows_its_text_and_nothing_else(render):
    def characters(value):
        """A sentence's quotes give way to code."""
        return re.sub(r'["`]' if render is sentence else "$^", "", value).split()

    for sample in samples():
        page = Rendered(f"- **x {render(sample)} y.** z")
        assert " ".join(page.tags).replace(" code", "") == "ul li strong", sample
        assert characters(page.text) == characters(f"x {visible(sample)} y. z"), sample
        assert not EXPANDED.search(page.prose), sample


def test_a_block_cannot_be_left():
    for sample in samples():
        page = Rendered(f"{block([sample, sample])}\n\nafter")
        assert (page.tags, page.prose.strip()) == (["pre", "code", "p"], "after"), sample


def test_plain_words_stay_plain():
    assert text("Doesn't converge on gfx90a (off by 1,024.5); see #12") == (
        "Doesn't converge on gfx90a (off by 1,024.5); see `#12`"
    )


def test_punctuation_stays_outside_the_span_of_a_name():
    assert text("It hits quick_Conv.a_1; and x_y, too") == "It hits `quick_Conv.a_1`; and `x_y`, too"


def test_every_place_in_a_comment(repo):
    nasty = "*_|`<b>@team#12</details>##[error]"
    path = "_a_ `b` @team #12 [c](d).toml"
    repo.write(path, config())
    repo.write("tollint.toml", "")
    repo.commit()
    repo.write("tollint.toml", f'external-tests = ["{nasty}"]\n')
    entry = skip(f"::error::{nasty}", reason=f"{nasty}\n::error::\x1b[2J\n\n# a", archs=["gfx90a", nasty])
    repo.write(path, config(entry, f"# tollint: ignore[{nasty}] {nasty}\n"))
    body = repo.run("diff", "--format=markdown", "--", path).out
    page = Rendered(body)
    own = "p strong h4 code details summary pre ul li sub"
    assert set(page.tags) <= set(own.split())
    assert page.tags.count("h4") == 4 and not EXPANDED.search(page.prose)
    assert not re.search(r"^\s*::|##\[|\x1b", body, re.MULTILINE)
