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
    for key in {**old, **new}:
        before, after = old.get(key), new.get(key)
        if isinstance(before, dict) or isinstance(after, dict):
            yield from setting_edits(before or {}, after or {}, f"{prefix}{key}.")
        elif (was := _items(before)) != (now := _items(after)):
            removed, added = [*(Counter(was) - Counter(now))], [*(Counter(now) - Counter(was))]
            if removed or added:
                yield SettingEdit(prefix + key, removed, added)
            elif isinstance(new[key][0], dict):  # among tables, order decides which one applies
                yield SettingEdit(prefix + key, was, now)


def _items(value: Any) -> list[str]:
    return [] if value is None else [*map(_toml, value if isinstance(value, list) else [value])]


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
    if old and old.says_the_same_as(new):
        return []
    gone, come = _ignores(old) if old else [], []
    for ignore in _ignores(new):
        twin = next((was for was in gone if _is_alike(was, ignore) and was.filters == ignore.filters), None)
        if twin:
            gone.remove(twin)
        else:
            come.append(ignore)
    for index, ignore in enumerate(come):
        if twin := next((was for was in gone if _is_alike(was, ignore)), None):
            gone.remove(twin)
            come[index] = ignore._replace(action="moved")
    return [*come, *(ignore._replace(action="removed") for ignore in gone)]


def _is_alike(one: IgnoreEdit, other: IgnoreEdit) -> bool:
    return one.comment.split() == other.comment.split()


def _ignores(file: RuleFile) -> list[IgnoreEdit]:
    """Describe each ignore comment of a file, as if it were new."""
    config = file.rules
    source, filters = config.source, [written for entry in config.entries for written in entry.filters]
    return [
        IgnoreEdit(
            "added",
            file.shown,
            source.position(ignore.directive.start).line,
            source.text[ignore.directive.start : ignore.comment.end].strip(),
            tuple(sorted(text for text, span in filters if ignore.scope.holds(span))),
        )
        for ignore in find_ignores(config)
    ]
