"""Judges the keys of one table: what a stray key was meant to be, and what the harness does instead."""

from collections.abc import Collection, Iterator
from typing import Any

from tollint import schema
from tollint.findings import MOST_RELATED, Finding, Fix, Related
from tollint.harness import RMS
from tollint.source import Edit, Span
from tollint.syntax.spans import KeyPath
from tollint.syntax.toml import Document
from tollint.wording import listed, nearest, phrase

OVERRIDES, VALIDATORS, SKIPS = RULE_TABLES = ("tolerance_overrides", "validator_overrides", "test_skips")

REFUSED = "so the harness refuses to start"

_SYNONYMS = {
    "filters": "pattern patterns test tests glob globs gtest_filter name names match",
    "archs": "architecture architectures arches gpu gpus device devices gfx target targets",
    "platforms": "os oses system systems",
    "reason": "why message because",
    "atol": "abs_tol abstol absolute_tolerance",
    "rtol": "rel_tol reltol relative_tolerance",
    "rms_threshold": "threshold rms",
    "tensors": "output outputs",
    OVERRIDES: "overrides override tolerances tolerance",
    VALIDATORS: "validators",
    SKIPS: "skips skip skip_tests skipped_tests",
}
_SCOPES = {
    "archs": "on every GPU arch",
    "platforms": "on every platform",
    "tensors": "to every output tensor",
}


def table_keys(path: KeyPath) -> tuple[list[str], list[str]]:
    """Return the keys of a table that upstream's main branch reads, and those that only others read."""
    table = schema.load("config")
    for step in path:
        table = table["items"] if isinstance(step, int) else table["properties"][step]
    dialect = [key for key, rule in table["properties"].items() if rule.get("$ref") == "#/$defs/dialect"]
    return [key for key in table["properties"] if key not in dialect], dialect


def table_title(path: KeyPath) -> str:
    """Name a table for a message: `[meta]`, `[[test_skips]]` or `the top level`."""
    if not path:
        return "the top level"
    return f"[[{path[0]}]]" if len(path) > 1 else f"[{path[0]}]"


def unlimited(table: str | int, key: str) -> str:
    """Return the end of a message that says how widely an entry applies without a key such as `archs`."""
    return f"so this {'skip' if table == SKIPS else 'override'} applies {_SCOPES[key]}"


def meant_key(key: str, choices: Collection[str], present: Collection[str] = ()) -> str | None:
    """Return the choice that a stray key misspells or is another word for, or None.

    Another word for a key counts only where the key itself is not `present`.
    """
    synonym = (c for c in choices if c not in present and key.lower() in _SYNONYMS.get(c, "").split())
    return nearest(key, choices) or next(synonym, None)


class TableKeys:
    """One table with keys that the schema does not allow, or without some that it requires."""

    def __init__(self, document: Document, path: KeyPath, table: dict[str, Any], missing: list[str]) -> None:
        self.document = document
        self.path = path
        self.table = table
        self.missing = missing
        self.own, self.dialect = table_keys(path)

    def faults(self) -> Iterator[Finding]:
        """Report each stray key, and then the missing keys that no stray one explains."""
        strays = [key for key in self.table if key not in self.own and key not in self.dialect]
        if len(self.path) < 2 and (homeless := [key for key in strays if key in _rule_keys()]):
            strays = [key for key in strays if key not in homeless]
            yield self._without_entry(homeless)
        for key in strays:
            yield self._stray(key)
        if self.missing:
            yield self._missing()

    def _finding(self, check: str, key: str, message: str, remedy: str) -> Finding:
        span = self.document.place((*self.path, key)).key
        subject = f"{table_title(self.path)} {key}"
        return Finding(check, self.document.source, span, message, remedy, subject)

    def _stray(self, key: str) -> Finding:
        """Report a key that does not belong here, with what it was probably meant to be."""
        if key == "version" and "meta" in self.missing:
            self.missing.remove("meta")
            message = phrase("`version` is not in a [meta] table, {}", REFUSED)
            return self._finding("invalid-config", key, message, phrase("put a line `[meta]` above it"))
        if meant := meant_key(key, self.missing):
            self.missing.remove(meant)
            message = phrase("`{}` is missing, {}", meant, REFUSED)
            return self._renamed(self._finding("invalid-config", key, message, ""), key, meant)
        elsewhere = (
            [*_rule_keys(), *RULE_TABLES, "version"] if len(self.path) > 1 else [*RULE_TABLES, "version"]
        )
        if key not in elsewhere and (meant := meant_key(key, self.own, self.table if self.path else ())):
            message = phrase("the harness ignores `{}`", key) + self._instead(meant)
            return self._renamed(self._finding("ignored-setting", key, message, ""), key, meant)
        if key in elsewhere:
            return self._misplaced(key, key)
        if len(self.path) > 1 and (meant := meant_key(key, ["archs", "platforms"])):
            return self._misplaced(key, meant)
        message = phrase(
            "tollint does not know `{}` in {}, and the harness probably ignores it",
            key,
            table_title(self.path),
        )
        remedy = f"the known keys are {listed(self.own)}; if your harness is newer, add an ignore comment"
        return self._finding("unknown-key", key, message, remedy)

    def _instead(self, meant: str) -> str:
        """Return the end of a message: what the harness does for lack of the key that was meant."""
        if meant in RULE_TABLES:
            return " whole, so no rule in it applies"
        if meant in ("archs", "platforms") and meant not in self.table:
            return f", {unlimited(SKIPS, meant)}"
        return ""

    def _renamed(self, finding: Finding, key: str, meant: str) -> Finding:
        """Return a finding that suggests the key that was meant, with a fix unless that key is there."""
        spans = self._spellings(key)
        headers_only = self.document.source[self.document.place((*self.path, key)).value].startswith("[[")
        fixable = meant not in self.table or (not self.path and headers_only)
        return finding._replace(
            remedy=phrase("did you mean `{}`", meant)
            + (phrase(" for `{}`?", key) if finding.check == "invalid-config" else "?"),
            suggestions=(meant,),
            related=tuple(Related(span, "spelt the same way") for span in spans[1 : MOST_RELATED + 1]),
            fix=Fix(phrase("rename to `{}`", meant), tuple(Edit(span, meant) for span in spans))
            if fixable
            else None,
        )

    def _spellings(self, key: str) -> list[Span]:
        """Return every place that spells a key. A table of entries has a header for each."""
        path, value = (*self.path, key), self.table[key]
        items = (
            [self.document.place((*path, i)) for i in range(len(value))] if isinstance(value, list) else []
        )
        return [item.key for item in items if item.key != item.value] or [self.document.place(path).key]

    def _misplaced(self, key: str, meant: str) -> Finding:
        """Report a key that the harness reads only in another table."""
        message = phrase("the harness ignores `{}` in {}", key, table_title(self.path))
        if meant in _SCOPES and self.path[0] != SKIPS:
            message += f", {unlimited(self.path[0], meant)}"
        elif meant == "tensors":
            message += ", so the whole test is skipped"
        homes = [f"[[{table}]]" for table in RULE_TABLES if meant in table_keys((table, 0))[0]]
        remedy = phrase("only {} can have `{}`", listed(homes), meant) if homes else "it belongs in [meta]"
        if meant in RULE_TABLES:
            message += ", so no rule in it applies"
            remedy = phrase("write each entry under `[[{}]]`", meant)
        elif meant == "reason":
            remedy = "write it as a comment above the entry"
        return self._finding("ignored-setting", key, message, remedy)

    def _without_entry(self, keys: list[str]) -> Finding:
        """Report the keys of a rule that stand outside any entry."""
        named = listed(phrase("`{}`", key) for key in keys)
        message = phrase("the harness ignores {} in {}, outside any rule", named, table_title(self.path))
        table = max(RULE_TABLES, key=lambda table: len({*keys} & {*table_keys((table, 0))[0]}))
        return self._finding(
            "ignored-setting", keys[0], message, phrase("is a header `[[{}]]` missing above?", table)
        )

    def _missing(self) -> Finding:
        header = self.document.place(self.path).value
        if not self.path:
            message = "[meta] is missing"
            remedy = phrase("start the file with the lines `[meta]` and `version = 1`")
        else:
            message = phrase(
                "{} has no {}",
                table_title(self.path),
                listed((phrase("`{}`", key) for key in self.missing), last="or"),
            )
            remedy = (
                phrase("add `version = 1`")
                if self.missing == ["version"]
                else "add " + ("them" if self.missing[1:] else "it")
            )
        subject = f"{table_title(self.path)} {' '.join(self.missing)}"
        return Finding(
            "invalid-config",
            self.document.source,
            header,
            phrase("{}, {}", message, REFUSED),
            remedy,
            subject,
        )


def _rule_keys() -> list[str]:
    return [key for table in RULE_TABLES for key in table_keys((table, 0))[0]]


def dialect_faults(document: Document) -> Iterator[Finding]:
    """Report the keys that only some branches of the harness read.

    The schema allows them, so that editors accept the files of every branch.
    """
    remedy = "if your branch reads it, add an ignore comment"
    for key in table_keys(())[1]:
        if key in document.data:
            message = f"only some branches of the harness read [{key}]; the main line, and tollint, ignore it"
            yield Finding("dialect-key", document.source, document.place((key,)).key, message, remedy, key)
    dialect = table_keys((VALIDATORS, 0))[1]
    for index, entry in document.entries(VALIDATORS):
        if keys := [key for key in entry if key in dialect]:
            span = document.place((VALIDATORS, index, keys[0])).key
            named = listed(phrase("`{}`", key) for key in keys)
            if entry.get("validator") == RMS:
                message = phrase(
                    "the harness ignores {} here, and grades these tensors by `rms_threshold` alone", named
                )
                yield Finding(
                    "ignored-setting", document.source, span, message, phrase("remove {}", named), RMS
                )
            else:
                message = phrase(
                    "only some branches of the harness read {} in a validator override; on the main line the "
                    "tests keep their usual tolerance",
                    named,
                )
                advice = phrase("use [[{}]] or, {}", OVERRIDES, remedy)
                yield Finding("dialect-key", document.source, span, message, advice, VALIDATORS)
