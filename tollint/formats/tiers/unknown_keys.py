"""What a tier file holds besides the patterns and labels that tollint models."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tollint.formats.tiers.faults import has_anchor
from tollint.harness import LABEL_EXCLUSIONS
from tollint.rules.model import Rule
from tollint.rules.ruleset import Section
from tollint.syntax.yaml import YamlDocument, pairs, span_of
from tollint.unknown_keys import UnknownKey, leftovers

_TIER_KEYS = ("test_patterns", "exclude", "exclude_linux", "exclude_windows", "labels")
_ONLY_DESCRIBE = ("test_files", "*timeout*")
_LABEL_LISTS = ("labels", "added_supplementary_labels")
_POSITIVE_LISTS = ("test_patterns", "test_tags", "test_paths", "test_labels", *_LABEL_LISTS)
_CTEST_INCLUDES = ("regex_includes", "label_includes")
"""Without items, such a list lets every test through."""
_CTEST_EXCLUDES = ("regex_excludes", "label_excludes")


def sections(document: YamlDocument, tiers: Mapping[str, Sequence[Rule]] | None) -> Iterator[Section]:
    """Yield each tier and then the rest of the file, with the keys that tollint does not model.

    `tiers` holds each tier's patterns. Without it the file is for another program, and nothing is modelled.
    """
    data, top = document.data, pairs(document.root)
    if not isinstance(data, dict):
        return
    # What only lends its value through an anchor counts where it is used.
    lent = [
        key for key, (_, value) in top.items() if key.startswith("_") or has_anchor(document.source, value)
    ]
    unread = leftovers(data, ["test_categories", "exclude_gpu", "execution_settings", *lent])
    unread |= leftovers(data.get("execution_settings"), _ONLY_DESCRIBE, "execution_settings.")
    for name, block in _tables(data.get("exclude_gpu")):
        known = () if tiers is None else ("test_patterns", "labels")
        unread |= leftovers(block, known, f"exclude_gpu.{name}.")
        for label in _labels(block):
            if str(label).endswith(LABEL_EXCLUSIONS):
                unread[f"exclude_gpu.{name}.labels[{label}]"] = UnknownKey(label, risk=1)

    places = pairs(top["test_categories"].value if "test_categories" in top else None)
    for name, tier in _tables(data.get("test_categories")):
        line = document.source.position(span_of(places[name].key).start).line if name in places else 1
        labels = _labels(tier)
        marks = frozenset([f"key {name}", f"name {name}", *(f"name {label}" for label in labels)])
        if tiers is None:
            yield Section(marks, line, _all_keys(tier), is_harmless_if_new=True)
            continue
        if name not in tiers:  # newer parsers refuse the whole file for it
            unread[f"test_categories.{name}"] = UnknownKey("a tier without patterns", risk=1)
        keys = leftovers(tier, (*_TIER_KEYS, *_ONLY_DESCRIBE))
        yield Section(
            marks,
            line,
            keys,
            tiers.get(name, ()),
            is_harmless_if_new=True,
            is_modelled_if_gone=True,
            tier=name,
        )
    yield Section(frozenset([""]), 1, unread)


def _all_keys(tier: dict[str, Any]) -> dict[str, UnknownKey]:
    """Return every key of a tier that is meant for another program, as unknown keys.

    Each item in a list of what to run is a key of its own, and is a risk only when it is removed. An item
    that CTest leaves out is a risk only when it is added.
    """
    listed = (*_POSITIVE_LISTS, *_CTEST_INCLUDES, *_CTEST_EXCLUDES)
    lists = {key: _flattened(tier[key]) for key in listed if isinstance(tier.get(key), list)}
    found = leftovers(tier, (*lists, *_ONLY_DESCRIBE))
    for key, items in lists.items():
        if key in _CTEST_INCLUDES and items:
            found[key] = UnknownKey(items, risk=1)
        for item in items:
            found[f"{key}[{item}]"] = UnknownKey(item, risk=1 if _leaves_out(key, str(item)) else -1)
    return found


def _flattened(items: list[object]) -> list[object]:
    """Return a list with the items of its inner lists, which aliases leave there, in their place."""
    flat: list[object] = []
    for item in items:
        flat += item if isinstance(item, list) else [item]
    return flat


def _leaves_out(key: str, item: str) -> bool:
    """Tell whether an item of one of a tier's lists takes tests out of the tier."""
    if key in _LABEL_LISTS:
        return item.endswith(LABEL_EXCLUSIONS)
    return key in _CTEST_EXCLUDES or item.startswith("~")


def _labels(table: dict[str, Any]) -> list[object]:
    labels = table.get("labels")
    return labels if isinstance(labels, list) else []


def _tables(value: object) -> list[tuple[str, dict[str, Any]]]:
    """List the entries of a mapping whose values are mappings too."""
    items = value.items() if isinstance(value, dict) else ()
    return [(str(name), table) for name, table in items if isinstance(table, dict)]
