"""What makes a tier file's tiers vanish, and what its parser drops without a word."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from yaml import MappingNode, Node

from tollint import schema
from tollint.findings import Finding, Related
from tollint.harness import OWN_TIER_FILES
from tollint.source import Source, Span
from tollint.syntax.yaml import Pair, YamlDocument, pairs, span_of
from tollint.wording import nearest, phrase, quoted

if TYPE_CHECKING:
    from jsonschema import ValidationError

BLOCK_KEY = re.compile(r"exclude_gpu_(gfx\w+?)(?:_(windows|linux))?")

_TYPES = {"object": "a mapping", "array": "a list", "string": "a string", "number": "a number"}
_INSTEAD = {
    "test_categories": "so the file has no tiers",
    "exclude_gpu": "so no arch leaves out any test",
    "test_patterns": "so this entry has no patterns",
    "exclude": "so these tests still run",
    "exclude_linux": "so these tests still run",
    "exclude_windows": "so these tests still run",
    "labels": "so CI cannot find this entry",
}


_SYNONYMS = {
    "patterns": "test_patterns",
    "excluded": "exclude",
    "exclude_patterns": "exclude",
    "exclude_win": "exclude_windows",
}


def vanishing(source: Source, span: Span, cause: str, remedy: str = "", subject: str = "") -> Finding:
    """Report a fault on which the parser fails, so that all of the file's tiers vanish."""
    message = phrase("{}, so the parser fails, CMake only warns, and all of this file's tiers vanish", cause)
    return Finding("invalid-config", source, span, message, remedy, subject)


def ignored(source: Source, node: Node, message: str, remedy: str, **more: Any) -> Finding:
    """Report something that the parser drops without a word."""
    return Finding("ignored-setting", source, span_of(node), message, remedy, str(node.value), **more)


def find_faults(document: YamlDocument) -> list[Finding]:
    """Return a tier file's departures from the schema, and its misspelt and repeated keys."""
    keys = pairs(document.root)
    explained = "test_categories" not in keys and any(
        meant_key(key, ["test_categories"]) for key in keys if key[:1] != "_"
    )
    errors = [
        e for e in schema.violations("tier-file", document.data) if e.validator != "required" or not explained
    ]
    faults = [
        *filter(None, (_violation(document, error) for error in errors)),
        *_misspelt_keys(document),
        *_repeated_keys(document),
    ]
    return list(
        {(fault.check, fault.span): fault for fault in faults}.values()
    )  # an alias repeats its faults


def _violation(document: YamlDocument, error: "ValidationError") -> Finding | None:
    """Turn a departure from the schema into a finding, or return None if it does no harm."""
    source = document.source
    path = tuple(error.absolute_path)
    value = error.instance
    is_key = "propertyNames" in error.absolute_schema_path
    found = document.node_at((*path, value) if is_key else path)
    if found is None or not path:
        cause = phrase("there is no `test_categories` mapping, so the file has no tiers")
        return Finding("invalid-config", source, Span(0, 0), cause, "is this a tier file?", "test_categories")
    key = next(str(step) for step in reversed(path) if not isinstance(step, int) or len(path) < 3)
    span = span_of(found.key if is_key or error.validator == "type" else found.value)
    if error.validator == "pattern":
        is_filter = not is_key and ("patterns" in key or key.startswith("exclude"))
        is_joined = is_filter and re.search(str(error.validator_value), str(value).replace(":", ""))
        if is_joined and not source.path.endswith(OWN_TIER_FILES):
            message = phrase(
                "{} joins patterns with `:`, which works in ROCm/rocm-systems, but the parser of "
                "ROCm/rocm-libraries then drops all of this file's tiers",
                quoted(str(value)),
            )
            remedy = "give each pattern as an item of its own"
            return Finding("dialect-key", source, span, message, remedy, str(value))
        allowed = "letters, digits and _ * . - /" if is_filter else "letters, digits and _ . -"
        return vanishing(
            source,
            span,
            phrase("{} is not allowed here", quoted(str(value))),
            f"use only {allowed}",
            str(value),
        )
    if isinstance(value, str) and len(path) == 3 and key in ("test_patterns", "labels"):
        message = phrase("`{}` is a string, not a list, so each of its characters counts as one item", key)
        if len(value) == 1:
            return None
        return ignored(source, found.key, message, phrase("write [{}]", quoted(value)))
    types: Any = error.validator_value
    wanted = _TYPES[types if isinstance(types, str) else types[0]]
    if (
        path[0] == "exclude_gpu"
        and not is_key
        and (value is None if len(path) == 1 else len(path) == 2 and not BLOCK_KEY.fullmatch(key))
    ):
        message = phrase(
            "`{}` is not {}, and some versions of the parser then drop all of this file's tiers", key, wanted
        )
        return Finding("dialect-key", source, span, message, "remove it, or move it to the top level", key)
    if isinstance(path[-1], int) and isinstance(value, list) and (outer := document.node_at(path[:-1])):
        # An alias has the place of its anchor, which is not where the mistake is.
        span = span if span_of(outer.value).holds(span) else span_of(outer.key)
        remedy = "copy the inner list's items here, since YAML does not join lists"
        return vanishing(source, span, phrase("`{}` has a list inside its list", key), remedy, key)
    if is_key:
        what = "this key"
    elif isinstance(path[-1], int):
        what = phrase("an item of `{}`", key)
    else:
        what = phrase("`{}`", key)
    return vanishing(source, span, phrase("{} is not {}", what, wanted), phrase("write {}", wanted), key)


def _repeated_keys(document: YamlDocument) -> Iterator[Finding]:
    for discarded, key in document.repeats:
        line = document.source.position(span_of(discarded).start).line
        message = phrase("`{}` is repeated, so all that line {} gave it is discarded", key.value, line)
        related = (Related(span_of(discarded), "discarded"),)
        yield ignored(document.source, key, message, "merge the two", related=related)


def _misspelt_keys(document: YamlDocument) -> Iterator[Finding]:
    """Report the keys that are nearly a known one. Other unknown keys are common and harmless."""
    known = schema.load("tier-file")["properties"]
    top = pairs(document.root)
    yield from _strays(document.source, top, list(known))
    for name in ("test_categories", "exclude_gpu"):
        for entry in pairs(top[name].value if name in top else None).values():
            yield from _strays(
                document.source, pairs(entry.value), list(known[name]["additionalProperties"]["properties"])
            )
    for name, (key, value) in top.items():
        if BLOCK_KEY.fullmatch(name) and "labels" in pairs(value) and not has_anchor(document.source, value):
            yield ignored(
                document.source,
                key,
                phrase("the parser ignores `{}` here", name),
                phrase("move it under `exclude_gpu`"),
            )
    for name, (key, value) in pairs(top["exclude_gpu"].value if "exclude_gpu" in top else None).items():
        is_block = isinstance(value, MappingNode) and ("gfx" in name.lower() or "labels" in pairs(value))
        if is_block and not BLOCK_KEY.fullmatch(name) and not has_anchor(document.source, value):
            message = phrase("the parser ignores `{}`, so these tests still run", name)
            yield ignored(
                document.source, key, message, "name it exclude_gpu_<arch>, as in exclude_gpu_gfx90a"
            )


def meant_key(key: str, known: Sequence[str]) -> str | None:
    """Return the known key that an unknown one was probably meant to be."""
    meant = None if key in known else nearest(key, known) or _SYNONYMS.get(key)
    return meant if meant in known else None


def _strays(source: Source, entries: dict[str, Pair], known: Sequence[str]) -> Iterator[Finding]:
    """Report those keys of one mapping that seem to be meant as a known key that matters."""
    for name, (key, value) in entries.items():
        meant = None if name.startswith("_") or has_anchor(source, value) else meant_key(name, known)
        if meant in _INSTEAD:
            instead = "" if meant in entries else f", {_INSTEAD[meant]}"
            finding = ignored(
                source,
                key,
                phrase("the parser ignores `{}`", name) + instead,
                phrase("did you mean `{}`?", meant),
                suggestions=(meant,),
            )
            if meant == "test_categories" and instead:
                finding = finding._replace(check="invalid-config")
            yield finding


def has_anchor(source: Source, node: Node) -> bool:
    """Tell whether a value has a YAML anchor, and so is there to be used elsewhere."""
    return source.text.startswith("&", span_of(node).start)
