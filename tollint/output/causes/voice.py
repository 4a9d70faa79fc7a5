"""How a format marks users' text inside our sentences."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from tollint.wording import listed, quoted


class Voice(NamedTuple):
    code: Callable[[str], str]
    """Marks a name, a filter or a value."""
    text: Callable[[str], str]
    """Keeps a user's prose from being read as markup."""
    message: Callable[[str], str]
    """Does that for one of tollint's own phrases, in which the user's words stand in quotes."""
    most: int = 3
    """How many items a list in a sentence shows."""

    def some(self, items: Iterable[str]) -> str:
        return listed(map(self.code, dict.fromkeys(items)), most=self.most)


PLAIN = Voice(quoted, str, str)
