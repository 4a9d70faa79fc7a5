"""Edits to what tollint itself is told. They can hide a finding or a change, so a reviewer must see them."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from tollint.lint.ignores import find_ignores
from tollint.project.discovery import RuleFile


class SettingEdit(NamedTuple):
    key: str
    removed: list[str]
    """Values in TOML's notation. Of an array, only the items that differ."""
    added: list[str]


class IgnoreEdit(NamedTuple):
    action: Literal["added", "moved", "removed"]
    """`moved` is for a comment that reads as before, but covers other filters."""
    path: str
    line: int
    """In the old file, for one that was removed."""
    comment: str
    filters: tuple[str, ...]


def setting_edits(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> Iterator[SettingEdit]:
    """Yield an edit for each key whose value differs between two tables of settings, at any depth."""
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) or isinstance(after, dict):
            yield from setting_edits(before or {}, after or {}, f"{prefix}{key}.")
            continue
        was, now = _items(before), _items(after)
        if was == now:
            continue
        removed = list(Counter(was) - Counter(now))
        added = list(Counter(now) - Counter(was))
        if removed or added:
            yield SettingEdit(prefix + key, removed, added)
        elif isinstance(new[key][0], dict):  # among tables, order decides which one applies
            yield SettingEdit(prefix + key, was, now)


def _items(value: Any) -> list[str]:
    """Spell in TOML each item of an array, or a single value. An absent value has no items."""
    if value is None:
        return []
    if isinstance(value, list):
        return [_toml(item) for item in value]
    return [_toml(value)]


def _toml(value: Any) -> str:
    """Write a value on one line, with sorted keys so that equal values read the same."""
    import tomlkit

    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_toml(item)}" for key, item in sorted(value.items()))
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list):
        return f"[{', '.join(map(_toml, value))}]"
    return str(tomlkit.item(value).as_string())


def ignore_edits(old: RuleFile | None, new: RuleFile) -> list[IgnoreEdit]:
    """List the ignore comments that the new version of a rule file adds, moves or removes."""
    if old and old.says_the_same_as(new):
        return []
    unpaired = _ignores(old) if old else []
    changed = []
    for ignore in _ignores(new):
        if not _take_match(unpaired, ignore, with_same_filters=True):
            changed.append(ignore)
    edits = []
    for ignore in changed:
        is_moved = _take_match(unpaired, ignore, with_same_filters=False)
        edits.append(ignore._replace(action="moved" if is_moved else "added"))
    return edits + [ignore._replace(action="removed") for ignore in unpaired]


def _take_match(candidates: list[IgnoreEdit], ignore: IgnoreEdit, *, with_same_filters: bool) -> bool:
    """Remove the first candidate that has the same words as an ignore comment, and tell whether one had."""
    for candidate in candidates:
        if with_same_filters and candidate.filters != ignore.filters:
            continue
        if candidate.comment.split() == ignore.comment.split():
            candidates.remove(candidate)
            return True
    return False


def _ignores(file: RuleFile) -> list[IgnoreEdit]:
    """Describe each ignore comment of a file, as if it were new."""
    source = file.rules.source
    filters = [written for entry in file.rules.entries for written in entry.filters]
    described = []
    for ignore in find_ignores(file.rules):
        line = source.position(ignore.directive.start).line
        comment = source.text[ignore.directive.start : ignore.comment.end].strip()
        covered = sorted(text for text, span in filters if ignore.scope.holds(span))
        described.append(IgnoreEdit("added", file.shown, line, comment, tuple(covered)))
    return described
