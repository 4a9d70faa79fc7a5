"""Words for what is wrong with a settings file."""

from collections.abc import Iterable, Iterator
from typing import Any

from jsonschema import ValidationError

from tollint.errors import TollintError
from tollint.syntax.spans import KeyPath
from tollint.syntax.toml import Document
from tollint.wording import listed, nearest

_TYPES = {"array": "an array", "object": "a table", "string": "a string", "number": "a number"}


def complaint(document: Document, within: KeyPath, errors: list[ValidationError]) -> TollintError:
    """Make one error with a line for each fault."""
    misspelt = {tuple(error.absolute_path) for error in errors if error.validator == "additionalProperties"}
    faults = {
        (document.source.position(document.place((*within, *path)).key.start), message)
        for error in errors
        if error.validator != "required" or tuple(error.absolute_path) not in misspelt
        for path, message in _faults(error)
    }
    lines = [
        f"{document.source.path}:{line}:{column}: {message}" for (line, column), message in sorted(faults)
    ]
    return TollintError("\n".join(lines), "`tollint schema settings` describes every key")


def _faults(error: ValidationError) -> Iterator[tuple[KeyPath, str]]:
    path: KeyPath = tuple(error.absolute_path)
    key = next((step for step in reversed(path) if isinstance(step, str)), "tollint")
    value: Any = error.instance
    rule: Any = error.validator_value
    schema: Any = error.schema
    match error.validator:
        case "additionalProperties":
            for stray in value.keys() - schema["properties"].keys():
                yield (*path, stray), f"unknown key `{stray}`; {_choices(stray, schema['properties'])}"
        case "required":
            missing = listed(f"`{name}`" for name in rule if name not in value)
            alternative = " or `filters`" if rule == ["node"] else ""
            yield path, f"an entry of `{key}` needs {missing}{alternative}"
        case "enum":
            yield (*path, str(value)), f"`{key}` cannot hold `{value}`; {_choices(str(value), rule)}"
        case "type":
            subject = f"an item of `{key}`" if path and isinstance(path[-1], int) else f"`{key}`"
            yield path, f"{subject} must be {_TYPES[rule]}"
        case "pattern":
            examples = "gfx942 or gfx90a:sramecc+:xnack-" if key == "archs" else "float, half or bfloat16"
            yield path, f"`{key}` cannot hold `{value}`; write a name such as {examples}"
        case "not":
            yield path, f"`{key}` cannot stand beside `filters`"
        case "minimum" | "maximum":
            yield path, f"`{key}` must be a finite number, 0 or more"
        case _:
            yield path, f"`{key}` cannot be or hold something empty"


def _choices(word: str, choices: Iterable[str]) -> str:
    meant = nearest(word, choices)
    return f"did you mean `{meant}`?" if meant else f"choose from {listed(choices, most=30, last='or')}"
