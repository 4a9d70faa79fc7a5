"""Compares test data in YAML, as rocBLAS and its relatives write it.

An entry under `Tests` stands for every combination of the values of its keys. Authors split and merge entries
freely, so the old combinations are compared with all the new ones, and entries are never paired.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import yaml

from tollint import wording
from tollint.testcode import vocabulary
from tollint.testcode.codebase import Codebase
from tollint.testcode.findings import Finding, FindingKind, MovedBound, Place
from tollint.testcode.program import CodeFile
from tollint.testcode.spelling import shortened

_INCLUDE = re.compile(r"^include\s*:\s*(\S+)", re.MULTILINE)
_CATEGORIES = ("smoke", "quick", "pre_checkin", "nightly", "stress", "known_bug")
"""From the one that is run most often to the one that never is."""
_LEAVE_OUT = ("skip_hardware", "known_bug_platforms", "gpu_arch_exclude")
_LIMIT_TO = ("hardware", "gpu_arch", "os_flags")
_DEEPEST = 12
_LONGEST_TEXT = 400
_MOST_PIECES = 500


@dataclass(eq=False)
class _Node:
    """A scalar, a list or a mapping. An alias that no file defines is a scalar that starts with `*`."""

    line: int
    scalar: str | None = None
    items: list["_Node"] = field(default_factory=list)
    is_mapping: bool = False
    anchor: str = ""
    text: str = ""

    @property
    def pairs(self) -> dict[str, "_Node"]:
        found: dict[str, _Node] = {}
        for key, value in zip(self.items[::2], self.items[1::2], strict=False) if self.is_mapping else ():
            found |= value.pairs if key.text == "<<" and value is not self else {key.text: value}
        return found


def _load(text: str, anchors: dict[str, _Node], *, has_lines: bool = True) -> _Node:
    """Read the documents of a file as one mapping, and add its anchors to those that are known."""
    stack = [_Node(0)]
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        line = event.start_mark.line + 1 if has_lines and event.start_mark else 0
        if isinstance(event, yaml.CollectionStartEvent):
            stack.append(
                _Node(line, is_mapping=isinstance(event, yaml.MappingStartEvent), anchor=event.anchor or "")
            )
        elif isinstance(event, yaml.AliasEvent):
            unknown = _Node(line, f"*{event.anchor}", text=f"*{event.anchor}")
            stack[-1].items.append(anchors.get(event.anchor or "", unknown))
        elif isinstance(event, yaml.ScalarEvent | yaml.CollectionEndEvent):
            node = (
                _Node(line, event.value, anchor=event.anchor or "")
                if isinstance(event, yaml.ScalarEvent)
                else stack.pop()
            )
            node.text = _text_of(node)
            anchors[node.anchor] = node
            stack[-1].items.append(node)
    return _Node(
        0,
        items=[item for document in stack[0].items if document.is_mapping for item in document.items],
        is_mapping=True,
    )


def _text_of(node: _Node) -> str:
    if node.scalar is not None:
        return f"{_number(node.scalar):g}" if re.fullmatch(r"-?\d{1,6}\.0*", node.scalar) else node.scalar
    if node.is_mapping and node.anchor:
        return node.anchor
    inner = [f"{key}: {value.text}" for key, value in sorted(node.pairs.items())] or [
        item.text for item in node.items
    ]
    return ("{%s}" if node.is_mapping else "[%s]") % ", ".join(inner)[:_LONGEST_TEXT]


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?", text) else None


def _values(node: _Node, depth: int = 0) -> dict[str, int]:
    """Map each value that a key takes to its line. `name: [a, b]` within a list stands for two values."""
    if node.scalar is not None or depth > _DEEPEST or len(node.pairs) > 1:
        return {node.text: node.line}
    found: dict[str, int] = {}
    for key, inner in node.pairs.items():
        found |= {f"{key}: {value}": node.line for value in _values(inner, depth + 1)}
    for item in list(dict.fromkeys(node.items)) if not node.is_mapping else ():
        found |= _values(item, depth + 1) if len(found) < _MOST_PIECES else {}
    return found


_Cases = Mapping[str, Mapping[str, int]]
"""The values of each key, with their lines. It stands for all their combinations."""


class _Test(NamedTuple):
    name: str
    line: int
    cases: _Cases
    treatment: _Cases
    """The keys that say where and how strictly the cases are run."""


class _Data(NamedTuple):
    tests: list[_Test]
    known_bugs: dict[str, _Node]
    lists: dict[str, _Node]
    """The lists that the file defines under a name, for other files to use."""
    root: _Node


def _read(codebase: Codebase, file: CodeFile | None) -> _Data:
    text = file.text.decode() if file else ""
    anchors: dict[str, _Node] = {}
    for name in _INCLUDE.findall(text) if file and "\nTests:" in f"\n{text}" else ():
        if file and (included := codebase.included(file.path.parent, name)):
            _load(included.text.decode(), anchors, has_lines=False)
    root = _load(text, anchors)
    sections = [
        (key.text.lower(), value) for key, value in zip(root.items[::2], root.items[1::2], strict=False)
    ]
    tests = [
        _test(entry) for key, value in sections if key == "tests" for entry in value.items if entry.is_mapping
    ]
    bugs = {entry.text: entry for key, value in sections if key == "known bugs" for entry in value.items}
    lists = {name: node for name, node in anchors.items() if name and node.line and not node.is_mapping}
    return _Data(tests, bugs, lists, root)


def _test(entry: _Node) -> _Test:
    keys = {key: _values(value) for key, value in entry.pairs.items()}
    name = next(iter(keys.pop("name", None) or keys.get("function") or ["a test"]))
    treatment = {key: keys.pop(key) for key in list(keys) if _is_treatment(key)}
    return _Test(name, entry.line, keys, treatment)


def _is_treatment(key: str) -> bool:
    return key in ("category", *_LEAVE_OUT, *_LIMIT_TO) or vocabulary.is_tolerance(key)


def findings_in(
    old: Codebase, new: Codebase, paths: Sequence[Path], is_commented_out: Callable[[Place], bool]
) -> Iterator[Finding]:
    sides: dict[Path, tuple[_Data, _Data]] = {}
    for path in paths:
        try:
            sides[path] = _read(old, old.file(path)), _read(new, new.file(path))
        except (yaml.YAMLError, RecursionError):
            yield Finding(
                "rewritten", "file", (), (Place(path, 1),), reason="it is not valid YAML on both sides"
            )
    candidates = [(path, test) for path, (_, after) in sides.items() for test in after.tests]
    for path, (before, after) in sides.items():
        kept = [_plain(test) for test in after.tests]
        for test in before.tests:
            if _plain(test) not in kept:
                yield from _Remains(path, test, is_commented_out).findings(candidates)
        yield from _known_bugs(path, before, after)
        if not before.tests:
            yield from _shorter_lists(path, before, after)
            yield from _named_tolerances(path, before.root, after.root, 0)


def _plain(test: _Test) -> dict[str, set[str]]:
    return {key: set(values) for key, values in {**test.cases, **test.treatment}.items()}


class _Remains:
    """The cases of an old entry for which no new entry has been found yet."""

    def __init__(self, path: Path, test: _Test, is_commented_out: Callable[[Place], bool]) -> None:
        self._path, self._test, self._is_commented_out = path, test, is_commented_out
        self._pieces: list[_Cases] = [test.cases]

    def findings(self, candidates: Sequence[tuple[Path, _Test]]) -> Iterator[Finding]:
        """Find the new entries that run the cases, the strictest first, and report what none runs."""
        test = self._test
        alike = [(path, other) for path, other in candidates if _is_alike(test, other)]
        judged = [(list(_treated_anew(self._path, test, path, other)), other) for path, other in alike]
        judged.sort(key=lambda pair: (sum(found.kind not in _STRICTER for found in pair[0]), len(pair[0])))
        for changes, other in judged:
            covered = self._take_out(other)
            if covered is not None:
                for finding in changes:
                    yield finding._replace(
                        condition=finding.condition or self._described(covered), tests=(test.name,)
                    )
        successors = [other for _, other in alike if other.name == test.name]
        for piece in self._pieces:
            yield self._lost(piece, successors)._replace(tests=(test.name,))

    def _take_out(self, other: _Test) -> _Cases | None:
        """Take out the cases that an entry runs, and return some of them, if there are any."""
        remaining: list[_Cases] = []
        covered = None
        for piece in self._pieces:
            shared = {key: _among(values, other.cases.get(key, values)) for key, values in piece.items()}
            if not all(shared[key] or not piece[key] for key in piece) or len(remaining) > _MOST_PIECES:
                remaining.append(piece)
                continue
            covered, rest = shared, dict(piece)
            for key, values in piece.items():
                if others := {value: line for value, line in values.items() if value not in shared[key]}:
                    remaining.append(rest | {key: others})
                    rest[key] = shared[key]
        self._pieces = remaining
        return covered

    def _described(self, piece: _Cases) -> str:
        own = {key: values for key, values in piece.items() if len(values) < len(self._test.cases[key])}
        return shortened("; ".join(f"{key}: {', '.join(values)}" for key, values in own.items()))

    def _lost(self, piece: _Cases, successors: Sequence[_Test]) -> Finding:
        test = self._test
        if piece is test.cases and successors:  # a key has only new values, so name the nearest entry's
            nearest = max(
                successors,
                key=lambda other: sum(
                    bool(_among(values, other.cases.get(key, values))) for key, values in piece.items()
                ),
            )
            own = {
                key: values
                for key, values in piece.items()
                if not _among(values, nearest.cases.get(key, values))
            }
        else:
            own = {key: values for key, values in piece.items() if len(values) < len(test.cases[key])}
        lines = [line for values in own.values() for line in values.values() if line]
        place = Place(self._path, lines[0] if lines else test.line)
        how = "commented out" if self._is_commented_out(place) else ""
        if not own:
            return Finding("dropped", "test", (place,), (), how=how)
        text = shortened("; ".join(f"{key}: {', '.join(values)}" for key, values in own.items()))
        is_unlisted = bool(re.search(r"\*|\d\.\.-?\d", text)) and not how
        return Finding(
            "rewritten" if is_unlisted else "dropped", "case", (place,), (), old_value=text, how=how
        )


_STRICTER = ("tightened", "unskipped")


def _is_alike(old: _Test, new: _Test) -> bool:
    """Tell whether two entries are about the same thing, since they share a name or a function."""
    if "function" in old.cases and "function" in new.cases:
        return old.name == new.name or bool(_among(old.cases["function"], new.cases["function"]))
    return old.name == new.name


def _among(values: Mapping[str, int], others: Mapping[str, int]) -> dict[str, int]:
    """Keep the values that are among some others. A mapping is there if one with further keys is."""
    mappings = [set(other[1:-1].split(", ")) for other in others if other.startswith("{")]
    kept = {}
    for value, line in values.items():
        if value in others or (
            value.startswith("{") and any(set(value[1:-1].split(", ")) <= other for other in mappings)
        ):
            kept[value] = line
    return kept


def _treated_anew(old_path: Path, old: _Test, new_path: Path, new: _Test) -> Iterator[Finding]:
    """Yield what happens to a case that moves from one entry to another."""
    for key in {**old.treatment, **new.treatment}:
        before, after = old.treatment.get(key, {}), new.treatment.get(key, {})
        old_places = tuple(
            Place(old_path, line) for line in list(before.values())[:1] if line and old_path == new_path
        )
        new_places = (Place(new_path, next(iter(after.values()), 0) or new.line),)
        if before.keys() == after.keys():
            continue
        if vocabulary.is_tolerance(key):
            default = "1" if key == "tolm" else ""
            yield from _moved(
                key, next(iter(before), default), next(iter(after), default), old_places, new_places
            )
            continue
        if key == "category":
            ranks = [
                min((_CATEGORIES.index(name) for name in side if name in _CATEGORIES), default=2)
                for side in (before, after)
            ]
            is_weaker = ranks[1] > ranks[0] if ranks[0] != ranks[1] else None
        elif key in _LEAVE_OUT:
            is_weaker = bool(_words(after) - _words(before))
        else:
            is_weaker = bool(after) and (not before or bool(_words(before) - _words(after)))
        if is_weaker is not None:
            condition, former = (f"{key}: {', '.join(side)}" if side else "" for side in (after, before))
            finding = Finding(
                "skipped" if is_weaker else "unskipped", "limit", old_places, new_places, condition or former
            )
            yield finding._replace(old_value=former if condition else "")


def _words(values: Mapping[str, int]) -> set[str]:
    return {word for value in values for word in re.findall(r"[\w?*]+", value)}


def _moved(
    key: str, old: str, new: str, old_places: Sequence[Place], new_places: Sequence[Place]
) -> Iterator[Finding]:
    before, after = _number(old), _number(new)
    if before == after:
        return
    kind: FindingKind = "overridden" if before is None else "restored"
    factor, direction = None, ""
    if before is not None and after is not None:
        kind, direction = ("loosened", "up") if after > before else ("tightened", "down")
        factor = after / before if before else float("inf")
    texts = (wording.number(value) if value is not None else "" for value in (before, after))
    yield Finding(
        kind,
        "bound",
        old_places,
        new_places,
        bounds=(MovedBound(key, before, after, factor, direction, *texts),),
    )


def _known_bugs(path: Path, before: _Data, after: _Data) -> Iterator[Finding]:
    """Report a known bug that matches cases which no old one did, and the opposite."""

    def is_within(bug: _Node, others: Mapping[str, _Node]) -> bool:
        own = {key: set(_values(value)) for key, value in bug.pairs.items()}
        wider = [
            {key: set(_values(value)) for key, value in other.pairs.items()} for other in others.values()
        ]
        return bug.text in others or any(
            all(key in own and own[key] <= values for key, values in other.items())
            for other in wider
            if other
        )

    for text, bug in after.known_bugs.items():
        if not is_within(bug, before.known_bugs):
            yield Finding(
                "skipped", "known-bug", (), (Place(path, bug.line),), shortened(text), new_value=text
            )
    for text, bug in before.known_bugs.items():
        if not is_within(bug, after.known_bugs):
            yield Finding("unskipped", "known-bug", (Place(path, bug.line),), (), shortened(text))


def _shorter_lists(path: Path, before: _Data, after: _Data) -> Iterator[Finding]:
    for name, old in before.lists.items():
        kept = _among(_values(old), _values(after.lists[name])) if name in after.lists else _values(old)
        for value in _values(old).keys() - kept.keys():
            yield Finding(
                "dropped", "case", (Place(path, old.line),), (), old_value=f"{name}: {value}", function=name
            )


def _named_tolerances(path: Path, old: _Node, new: _Node, depth: int) -> Iterator[Finding]:
    """Compare the numbers under keys that are named like tolerances, in data of any other layout."""
    if depth > _DEEPEST:
        return
    for key, value in old.pairs.items():
        other = new.pairs.get(key)
        if other and value.scalar and other.scalar and vocabulary.is_tolerance(key):
            yield from _moved(
                key, value.scalar, other.scalar, (Place(path, value.line),), (Place(path, other.line),)
            )
        elif other:
            yield from _named_tolerances(path, value, other, depth + 1)
    if not old.is_mapping and len(old.items) == len(new.items):
        for value, other in dict.fromkeys(zip(old.items, new.items, strict=True)):
            yield from _named_tolerances(path, value, other, depth + 1)
