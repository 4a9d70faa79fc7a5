"""Small pieces of English that messages share."""

import shlex
from collections.abc import Iterable


def count(number: int, noun: str) -> str:
    """Count things: `1 test` or `1,080 tests`."""
    return f"{number:,} {noun if number == 1 else noun + 's'}"


def with_article(noun: str) -> str:
    """Put the article before a noun: `a skip` or `an override`."""
    return f"{'an' if noun[0] in 'aeiou' else 'a'} {noun}"


def listed(items: Iterable[object], most: int = 5, last: str = "and") -> str:
    """`a, b and c`, or `a, b and 7 more` past `most` items."""
    words = [str(item) for item in items]
    if len(words) > most + 1:
        words[most:] = [f"{len(words) - most:,} more"]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def quoted(text: str, most: int = 160) -> str:
    """Put a user's text in quotes, cut short if no one could read it."""
    return f'"{text}"' if len(text) <= most else f'"{text[:most]}..."'


def command_line(*words: str, paths: Iterable[str] = ()) -> str:
    """Spell a command in backticks, so that it can be pasted into a shell. No path reads as a flag."""
    return f"`{shlex.join([*words, *(f'./{path}' if path.startswith('-') else path for path in paths)])}`"


def number(value: float) -> str:
    """Spell a tolerance as people write it: `0.2`, `5e-5`, `3`."""
    return repr(value).removesuffix(".0").replace("e-0", "e-").replace("e+", "e")


def rounded(value: float, digits: int = 3) -> str:
    """Spell a computed figure, to a few significant digits."""
    return number(float(f"{value:.{digits}g}"))


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """Pick the choice that `word` is most likely a misspelling of, if any is close."""
    from rapidfuzz.distance import OSA

    def plain(text: str) -> str:
        return text.lower().replace("_", "").replace("-", "").replace(" ", "")

    ranked = [(OSA.distance(plain(word), plain(choice)), choice) for choice in choices]
    distance, choice = min(ranked, key=lambda pair: pair[0], default=(0, None))
    return choice if choice and distance <= max(1, min(3, len(choice) // 4)) else None
