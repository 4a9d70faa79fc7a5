"""What tells one edit from every other, wherever its lines move and whichever tests the base gains."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

_DIGITS = 12


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()[:_DIGITS]


def is_id(text: str) -> bool:
    return len(text) == _DIGITS and set(text) <= set("0123456789abcdef")


def fact(*values: object) -> str:
    """Spell what was done, from values that JSON can hold."""
    return json.dumps(values, default=str, skipkeys=True)


@dataclass(frozen=True, eq=False)
class Fingerprint:
    """What an edit does, and to what.

    Each pair of a fact and a subject is one *part*, such as the deletion of one test. Two changes that are
    merged may form one edit with a new id, but its parts are still theirs.
    """

    subjects: Mapping[str, Sequence[str]]
    """The sorted names of the things that were edited, by the `fact` that says how."""

    @classmethod
    def of(cls, what: str, subjects: Iterable[str] = ()) -> Self:
        return cls({what: sorted(set(subjects)) or [""]})

    @classmethod
    def joined(cls, fingerprints: Iterable["Fingerprint"]) -> "Fingerprint":
        """Return the fingerprint that has the parts of all of some others."""
        distinct = list(dict.fromkeys(fingerprints))
        if len(distinct) == 1:
            return distinct[0]
        united: dict[str, set[str]] = {}
        for fingerprint in distinct:
            for what, subjects in fingerprint.subjects.items():
                united.setdefault(what, set()).update(subjects)
        return cls({what: sorted(subjects) for what, subjects in united.items()})

    @cached_property
    def id(self) -> str:
        """A hash of all the parts. With only one part, it is the hash of that part."""
        return digest("\n".join(_spelled(what, self.subjects[what]) for what in sorted(self.subjects)))

    @cached_property
    def parts(self) -> list[str]:
        """The hash of each part."""
        hashes: list[str] = []
        for what, subjects in self.subjects.items():
            hashes += (digest(_spelled(what, [subject])) for subject in subjects)
        return sorted(hashes)


def _spelled(what: str, subjects: Sequence[str]) -> str:
    return "\0".join([what, *subjects])
