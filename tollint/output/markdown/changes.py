"""One thing that the author did, as an item of the comment's list."""

from collections.abc import Iterator

from tollint.diff.edits import Block
from tollint.output.edits.sentences import Citation, Statement, statements
from tollint.output.edits.titles import title
from tollint.output.markdown.escaping import code, sentence, text
from tollint.output.markdown.links import Links
from tollint.output.markup import Markup
from tollint.wording import count, listed

MARKDOWN = Markup(lambda value: code(value, 120), text, sentence, most=2)
_MOST_LINES = 6


def told(block: Block, links: Links) -> tuple[str, str, list[str]]:
    """Give the title, the main effect, and the lines that stand under them."""
    lead, *others = statements(block, MARKDOWN)
    lines = list(_details(lead))
    for statement in others[:_MOST_LINES]:
        lines += [f"- {_sentence(statement, links)}", *(f"  {line}" for line in _details(statement))]
    if more := others[_MOST_LINES:]:
        lines.append(f"- And {count(len(more), 'more effect')}.")
    return f"**{title(block, MARKDOWN)}.**", _sentence(lead, links), lines


def _sentence(statement: Statement, links: Links) -> str:
    places = listed((_place(place, links) for place in statement.places), most=3)
    return f"{statement.sentence} <sub>{places}</sub>"


def _details(statement: Statement) -> Iterator[str]:
    yield from (f"- {detail}" for detail in statement.details[:_MOST_LINES])
    if more := statement.details[_MOST_LINES:]:
        yield f"- And {len(more):,} more."


def _place(place: Citation, links: Links) -> str:
    """Name a file by its engine where it has one, since the paths of a monorepo are long."""
    file, line, is_old = place
    path = (file.old_path or file.path) if is_old else file.path
    name = MARKDOWN.some(file.engines) or code(path if line else path.rpartition("/")[2])
    label = f"{name} {'old line' if is_old else 'line'} {line}" if line else name
    return links.to(label, path, line, old=is_old)
