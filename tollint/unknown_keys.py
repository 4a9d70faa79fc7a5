"""Holds the keys of a file that tollint does not understand. A change to one is `undecided` in a diff."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

_DESCRIPTIVE = ("description", "notes", "comment")
_KNOWN_TO_MATTER = (
    *("extra_args", "test_yaml", "*environment*", "*version", "*exclude*", "*_tolerance.*", "* *"),
    *("*tol", "*_threshold", "archs", "platforms", "tensors", "pytest_*", "runs", "*.enforcement_level"),
    *("*[[]*", "*_includes", "test_categories.*", "*.minimum_vram_mb", "*_reference", "golden", "DISABLED_"),
)
"""Globs for the keys that tollint does not model, but that nobody should be told to call descriptive."""


class UnknownKey(NamedTuple):
    """The value of a key that tollint does not model, and which changes to it count."""

    value: object
    risk: float | None = None
    """If set, only a rise of this counts as a change. A key that is absent has the risk 0."""


class Difference(NamedTuple):
    """An unknown key whose value differs between two versions."""

    key: str
    old: object
    """None where the key is absent."""
    new: object

    @property
    def may_only_describe(self) -> bool:
        """Whether tollint knows nothing of the key, so that it may belong under `descriptive-keys`."""
        return not _matches(self.key, _KNOWN_TO_MATTER)


def leftovers(table: object, known: Collection[str], prefix: str = "") -> dict[str, UnknownKey]:
    """Return the keys of a table that match none of the `known` globs. Nested tables give dotted keys."""
    found: dict[str, UnknownKey] = {}
    if not isinstance(table, dict):
        return found
    for key, value in table.items():
        if key in known or value in (None, [], {}) or _matches(str(key), (*known, *_DESCRIPTIVE)):
            continue
        name = f"{prefix}{key}"
        if isinstance(value, dict):
            found |= leftovers(value, (), f"{name}.")
        else:
            found[name] = UnknownKey(value)
    return found


def differences(
    old: Mapping[str, UnknownKey], new: Mapping[str, UnknownKey], descriptive: Sequence[str]
) -> Iterator[Difference]:
    """Yield each unknown key whose change may matter, leaving out the keys that only describe.

    `descriptive` holds globs for those, which match a dotted key or any run of its parts.
    """
    globs = [form for glob in descriptive for form in (glob, f"*.{glob}", f"{glob}.*", f"*.{glob}.*")]
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        sides = [side for side in (before, after) if side is not None]
        if all(side.risk is not None for side in sides):
            counts = _risk(after) > _risk(before)
        else:
            counts = before != after and repr(before) != repr(after)  # NaN differs from itself
        if counts and not _matches(key, globs):
            yield Difference(key, before and before.value, after and after.value)


def _risk(side: UnknownKey | None) -> float:
    return (side.risk if side else None) or 0


def _matches(key: str, globs: Iterable[str]) -> bool:
    return any(fnmatchcase(key, glob) for glob in globs)
