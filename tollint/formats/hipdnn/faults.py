"""Turns a config's departures from the schema into findings: one for each mistake."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from tollint import schema
from tollint.findings import Finding, Fix
from tollint.formats.hipdnn.keys import (
    OVERRIDES,
    REFUSED,
    RULE_TABLES,
    SKIPS,
    VALIDATORS,
    TableKeys,
    dialect_faults,
    table_title,
    unlimited,
)
from tollint.harness import LARGEST_EXACT_INTEGER, RMS, float32
from tollint.source import Edit
from tollint.syntax.spans import KeyPath
from tollint.syntax.toml import Document
from tollint.wording import listed, nearest, phrase

if TYPE_CHECKING:
    from jsonschema import ValidationError

_KINDS = {
    str: "a string",
    bool: "a boolean",
    int: "a number",
    float: "a number",
    list: "an array",
    dict: "a table",
}
_WANTED = {"array": "an array", "string": "a string", "number": "a number", "object": "a table"}


def find_faults(document: Document) -> Iterator[tuple[KeyPath, Finding]]:
    """Yield each fault, with the path of the table or value that has it."""
    tables: dict[KeyPath, TableKeys] = {}
    for error in schema.violations("config", document.data):
        path: KeyPath = tuple(error.absolute_path)
        if error.validator in ("required", "additionalProperties"):
            keys = tables.setdefault(path, TableKeys(document, path, _instance(error), []))
            required: Any = error.validator_value if error.validator == "required" else ()
            keys.missing += [key for key in required if key not in keys.table and key not in keys.missing]
        elif fault := _value_fault(document, path, error):
            yield path, fault
    for path, keys in tables.items():
        yield from ((path, fault) for fault in keys.faults())
    yield from _number_faults(document)
    yield from (((), fault) for fault in dialect_faults(document))


def _instance(error: "ValidationError") -> Any:
    return error.instance


def _at(document: Document, path: KeyPath, check: str, message: str, remedy: str) -> Finding:
    """Make a finding that points at the value with a path."""
    subject = " ".join(step for step in path if isinstance(step, str))
    return Finding(check, document.source, document.place(path).value, message, remedy, subject)


def _replacing(finding: Finding, text: str) -> Finding:
    """Return a finding with the advice, and the fix, to write some text in its place."""
    fix = Fix(phrase("write `{}`", text), (Edit(finding.span, text),))
    return finding._replace(remedy=fix.title, suggestions=(text,), fix=fix)


def _value_fault(document: Document, path: KeyPath, error: "ValidationError") -> Finding | None:
    """Return the finding for a value that breaks the schema. Ranges and filters are judged elsewhere."""
    key = next(step for step in reversed(path) if isinstance(step, str))
    match error.validator, key:
        case "type", _:
            return _type_fault(document, path, key, _instance(error), _WANTED[str(error.validator_value)])
        case "not", _:
            message = phrase("`rms_threshold` is set but the validator is not `{}`, {}", RMS, REFUSED)
            remedy = phrase('remove it, or write `validator = "{}"`', RMS)
            return _at(document, (*path, "rms_threshold"), "invalid-config", message, remedy)
        case "enum", "version":
            return _at(
                document,
                path,
                "invalid-config",
                phrase("`version` is not 1, {}", REFUSED),
                phrase("write `version = 1`"),
            )
        case "enum", "validator":
            return _unknown_validator(document, path, error)
        case ("minItems", _) | ("minLength", "reason"):
            remedy = (
                "say why the tests are skipped"
                if key == "reason"
                else phrase('add a glob, or "*" to match everything')
            )
            return _at(document, path, "invalid-config", phrase("`{}` is empty, {}", key, REFUSED), remedy)
        case "minLength", "archs":
            message = f"every device name contains the empty string, {unlimited(SKIPS, key)}"
            return _at(document, path, "ignored-setting", message, phrase("name an arch, or remove `archs`"))
    return None


def _type_fault(document: Document, path: KeyPath, key: str, value: object, wanted: str) -> Finding | None:
    """Report a value of the wrong type, with a fix where it is plain what was meant."""
    written = document.source[document.place(path).value]
    kind = _KINDS.get(type(value), "a date")
    if len(path) == 1 and key in RULE_TABLES:
        message = phrase(
            "`{}` is {}, not an array of tables, so the harness ignores it: no rule in it applies", key, kind
        )
        fault = _at(
            document, path, "ignored-setting", message, phrase("write each entry under `[[{}]]`", key)
        )
        return _replacing(fault, f"[{written}]") if written.replace(" ", "") == f"[{key}]" else fault
    if len(path) == 3 and key in ("archs", "platforms"):
        message = phrase(
            "the harness ignores `{}` because it is {}, not an array, {}", key, kind, unlimited(SKIPS, key)
        )
        fault = _at(document, path, "ignored-setting", message, "write an array of strings")
    else:
        what = phrase("an item of `{}`", key) if isinstance(path[-1], int) else phrase("`{}`", key)
        remedy = f"write {table_title(path)}" if wanted == "a table" else phrase("write {}", wanted)
        fault = _at(
            document,
            path,
            "invalid-config",
            phrase("{} is {}, not {}, {}", what, kind, wanted, REFUSED),
            remedy,
        )
    if isinstance(value, str) and wanted == "an array":
        return _replacing(fault, f"[{written}]")
    if isinstance(value, str) and wanted == "a number" and (spelled := _as_number(value)):
        return _replacing(fault, spelled)
    return fault


def _as_number(text: str) -> str | None:
    import tomlkit

    try:
        return tomlkit.item(float(text)).as_string() if math.isfinite(float(text)) else None
    except ValueError:
        return None


def _unknown_validator(document: Document, path: KeyPath, error: "ValidationError") -> Finding:
    choices: Any = error.validator_value
    written = document.source[document.place(path).value]
    if len(written) > 1 and written[0] == written[-1] == '"':
        written = phrase('"{}"', written[1:-1])
    message = phrase("{} is not a validator, {}", written, REFUSED)
    fault = _at(document, path, "invalid-config", message, f"choose {listed(choices, last='or')}")
    if meant := nearest(str(error.instance), choices):
        return _replacing(fault, f'"{meant}"')._replace(
            remedy=phrase('did you mean "{}"?', meant), suggestions=(meant,)
        )
    return fault


def _number_faults(document: Document) -> Iterator[tuple[KeyPath, Finding]]:
    """Report the numbers that are out of range. JSON Schema knows neither NaN nor float32."""
    for table, keys in ((OVERRIDES, ("atol", "rtol")), (VALIDATORS, ("rms_threshold",))):
        for index, entry in document.entries(table):
            if table == VALIDATORS and entry.get("validator") != RMS:
                continue
            for key in keys:
                if type(entry.get(key)) in (int, float) and (fault := _number_fault(key, entry[key])):
                    yield (table, index), _at(document, (table, index, key), "invalid-config", *fault)


def _number_fault(key: str, value: float) -> tuple[str, str] | None:
    """Return the message and the remedy for a number that is out of range, or None."""
    held = float32(value)
    if isinstance(value, int) and abs(value) > LARGEST_EXACT_INTEGER:
        return phrase("`{}` is an integer beyond 2^53, {}", key, REFUSED), "write a smaller number"
    if key == "rms_threshold" and not held > 0:
        narrowed = " in float32" if value > 0 else ""
        return phrase("`{}` is not positive{}, {}", key, narrowed, REFUSED), "write a number above 0"
    if math.isfinite(held) and held >= 0:
        return None
    state = "NaN" if math.isnan(held) else "negative" if held < 0 else "infinite in float32"
    return (
        phrase("`{}` is {}, so every test that this entry wins throws", key, state),
        "write a finite number, 0 or more",
    )
