"""Reads a config the way the harness does, but goes on past each fault."""

import glob
from collections.abc import Iterator, Sequence
from typing import Any

from tollint.errors import TollintError
from tollint.findings import Finding
from tollint.formats.hipdnn.faults import find_faults
from tollint.formats.hipdnn.keys import OVERRIDES, RULE_TABLES, SKIPS, VALIDATORS, table_keys
from tollint.formats.hipdnn.model import Config
from tollint.matching.dialects import LONGEST_GLOB
from tollint.rules.model import Override, Rule, Skip, Tolerance, Validator, ValidatorOverride, Written
from tollint.rules.ruleset import Section
from tollint.source import Source
from tollint.syntax import toml
from tollint.syntax.spans import KeyPath
from tollint.unknown_keys import UnknownKey, leftovers
from tollint.wording import phrase

_CONVOLUTION_TABLES = ("conv_fwd_tolerance", "conv_dgrad_tolerance", "conv_wrw_tolerance")
"""A harness that reads these computes each convolution's default from its shapes and inputs."""
_CONVOLUTIONS = frozenset(["ConvolutionFwd", "ConvolutionBwd", "ConvolutionWrw"])


def load_config(path: str, content: bytes | None) -> Config:
    """Read a config with all its faults. No content stands for a file that does not exist."""
    if content is None:
        return Config(Source(path, ""))
    try:
        document = toml.parse(toml.decode(path, content))
    except toml.InvalidTomlError as error:
        faults = [
            Finding(
                "invalid-toml",
                error.source,
                span,
                phrase("the harness cannot parse this file: {}", message),
                remedy,
            )
            for span, message, remedy in error.refusals
        ]
        return Config(error.source, faults=faults, fatal_faults=faults)
    located = sorted(find_faults(document), key=lambda found: found[1].span)
    fatal = [(where, fault) for where, fault in located if fault.check == "invalid-config"]
    entries = list(_entries(document, {where[:2] for where, _ in fatal}))
    computes_defaults = any(table in document.data for table in _CONVOLUTION_TABLES)
    return Config(
        document.source,
        overrides=[entry for entry in entries if isinstance(entry, Override)],
        validators=[entry for entry in entries if isinstance(entry, ValidatorOverride)],
        skips=[entry for entry in entries if isinstance(entry, Skip)],
        lists=[entry for entry in entries if type(entry) is Rule],
        faults=[fault for _, fault in located],
        fatal_faults=[fault for _, fault in fatal],
        blocks=document.layout.blocks,
        comments=document.layout.comments,
        sections=lambda: list(_sections(document, entries, [fault for _, fault in located])),
        unknown_defaults=_CONVOLUTIONS if computes_defaults else frozenset(),
    )


def _sections(
    document: toml.Document, entries: Sequence[Rule], faults: Sequence[Finding]
) -> Iterator[Section]:
    """Yield the top level and each entry, with the keys in it that tollint does not know.

    A key that the harness is known to ignore, such as a misspelt one, does not count as unknown.
    """
    dropped = {fault.span for fault in faults if fault.check == "ignored-setting"}

    def unread(path: KeyPath, table: object, prefix: str) -> dict[str, UnknownKey]:
        keys = table if isinstance(table, dict) else ()
        known = [*table_keys(path)[0], *(key for key in keys if document.place((*path, key)).key in dropped)]
        return leftovers(table, list(map(glob.escape, known)), prefix)

    yield Section(
        frozenset([""]),
        1,
        unread((), document.data, "") | unread(("meta",), document.data.get("meta"), "meta."),
    )
    tables = ((table, index, entry) for table in RULE_TABLES for index, entry in document.entries(table))
    for (table, index, entry), rule in zip(tables, entries, strict=True):
        marks = [f"{table} {text}" for text, _ in rule.filters]
        yield Section(
            frozenset([*marks, table]), rule.line, unread((table, index), entry, f"{table}."), [rule]
        )


def _entries(document: toml.Document, fatal: set[KeyPath]) -> Iterator[Rule]:
    for table in RULE_TABLES:
        for index, entry in document.entries(table):
            yield _rule(document, (table, index), entry, refused=(table, index) in fatal)


def _rule(document: toml.Document, path: KeyPath, entry: dict[str, Any], *, refused: bool) -> Rule:
    """Make the rule of one entry. Of an entry that the harness refuses, only the filters are kept."""

    def strings(key: str) -> tuple[Written, ...]:
        """Return the strings of an array. Any other value counts as absent."""
        items = entry[key] if isinstance(entry.get(key), list) else ()
        found = tuple(
            Written(item, document.place((*path, key, index)).value)
            for index, item in enumerate(items)
            if isinstance(item, str)
        )
        if any(len(written.text) > LONGEST_GLOB for written in found):
            raise TollintError(
                f"{document.source.path}:{line}: a value in `{key}` is longer than "
                f"the limit of {LONGEST_GLOB:,} characters"
            )
        return found

    header = document.place(path).value
    line = document.source.position(header.start).line
    filters = strings("filters")
    if not refused and path[0] == OVERRIDES:
        return Override(header, line, filters, Tolerance(entry["atol"], entry["rtol"]))
    if not refused and path[0] == VALIDATORS:
        validator = Validator(entry["validator"], entry.get("rms_threshold"))
        return ValidatorOverride(header, line, filters, strings("tensors"), validator)
    if not refused and path[0] == SKIPS:
        return Skip(header, line, filters, strings("archs"), strings("platforms"), entry["reason"])
    return Rule(header, line, filters)
