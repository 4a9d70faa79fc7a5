"""`check` as GitHub Actions' workflow commands, which put each finding beside its line."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tollint.lint.fingerprints import Placed
from tollint.output.page import inert, visible

_COMMANDS = {"error": "error", "warning": "warning", "note": "notice"}
_SHOWN_PER_LEVEL = 10


def annotations(placed: Sequence[Placed], *, with_notes: bool) -> Iterator[str]:
    listed = [item for item in placed if with_notes or item.finding.severity != "note"]
    yield from map(_annotation, listed)
    if max(Counter(item.finding.severity for item in listed).values(), default=0) > _SHOWN_PER_LEVEL:
        yield f"GitHub annotates only {_SHOWN_PER_LEVEL} findings of each level. This log has them all.\n"


def _annotation(item: Placed) -> str:
    finding, path, _ = item
    start, end = finding.position, finding.source.position(finding.span.end)
    properties = {"title": f"tollint {finding.check}", "file": path, "line": start.line, "endLine": end.line}
    if start.line == end.line:  # columns are refused on an annotation of several lines
        properties |= {"col": start.column, "endColumn": end.column}
    # The log shows the message alone, so that repeats the place.
    lines = [
        f"{path}:{start.line}:{start.column}: {finding.sentence} [{finding.check}]",
        *(f"line {finding.source.position(span.start).line}: {text}" for span, text in finding.related),
    ]
    fields = ",".join(f"{key}={_property(str(value))}" for key, value in properties.items())
    return f"::{_COMMANDS[finding.severity]} {fields}::{'%0A'.join(map(_data, lines))}\n"


def _data(text: str) -> str:
    return inert(visible(text)).replace("%", "%25")


def _property(text: str) -> str:
    """A line end is escaped and not spelled out, so that the path still names its file."""
    escapes = {ord(character): f"%{ord(character):02X}" for character in "%\r\n:,"}
    return inert(visible(text.translate(escapes)))
