"""How a format marks users' text inside our sentences."""

from collections.abc import Callable, Iterable
from itertools import accumulate
from typing import NamedTuple

from tollint.wording import listed, quoted

_LETTERS_PER_ITEM = 35


class Markup(NamedTuple):
    """The functions with which one output, such as Markdown, marks and escapes users' text."""

    code: Callable[[str], str]
    """Marks a name, a filter or a value."""
    text: Callable[[str], str]
    """Keeps a user's prose from being read as markup."""
    message: Callable[[str], str]
    """Does that for one of tollint's own phrases, in which the user's words stand in quotes."""
    most: int = 3
    """How many items a list in a sentence shows."""

    def place(self, text: str) -> str:
        """Mark a path with its line. Plain text leaves it bare, so that a terminal can make it a link."""
        return text if self.code is quoted else self.code(text)

    def condition(self, text: str) -> str:
        """Mark a piece of the user's code that ends its line, where plain text needs no quotes."""
        return self.place(text)

    def some(self, items: Iterable[str]) -> str:
        """List the first few of some names, and fewer if they are long."""
        names = list(dict.fromkeys(items))
        lengths = accumulate(map(len, names[: self.most + 1]))
        fitting = max(1, sum(length <= _LETTERS_PER_ITEM * self.most for length in lengths))
        shown = names if fitting == len(names) else names[: min(fitting, self.most)]
        rest = [f"{len(names) - len(shown):,} more"] if names[len(shown) :] else []
        return listed([*map(self.code, shown), *rest], most=len(names))


PLAIN = Markup(quoted, str, str)
