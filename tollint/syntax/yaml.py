"""Parses YAML as `yaml.safe_load` does, and keeps the place of everything through aliases and merges."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from tollint.errors import TollintError
from tollint.source import Source, Span

_MOST_CHARACTERS = 1 << 20
_MOST_VALUES = 200_000
"""With every alias counted as what it stands for."""
_DEEPEST = 100
_ANCHOR = re.compile(r"&([\w-]+)")


class InvalidYamlError(Exception):
    def __init__(self, span: Span, message: str) -> None:
        self.span = span
        self.message = message


class Pair(NamedTuple):
    key: Node
    value: Node


class YamlDocument(NamedTuple):
    """A parsed YAML file, both as data and as nodes that know their places."""

    source: Source
    root: Node | None
    data: Any
    repeats: list[tuple[Node, Node]]
    """Each key that a mapping has twice: the discarded one, and the one that replaces it."""
    comments: list[Span]
    anchors: set[str]

    def node_at(self, path: tuple[Any, ...]) -> Pair | None:
        """Find the value at a path into `data` and its key, or else the nearest ones around it."""
        found = Pair(self.root, self.root) if self.root else None
        for step in path:
            inner = found and (pairs(found.value).get(str(step)) or _item(found.value, step))
            if inner is None:
                break
            found = inner
        return found


def span_of(node: Node) -> Span:
    return Span(node.start_mark.index, node.end_mark.index)


def pairs(node: Node | None) -> dict[str, Pair]:
    """List the pairs of a mapping, with merge keys applied. Any other node has none."""
    if not isinstance(node, MappingNode):
        return {}
    return {str(key.value): Pair(key, value) for key, value in node.value}


def _item(node: Node, index: object) -> Pair | None:
    return Pair(node.value[index], node.value[index]) if isinstance(node, SequenceNode) else None


def parse_yaml(source: Source) -> YamlDocument:
    """Parse a file, or raise `InvalidYamlError` with the place of its fault."""
    if len(source.text) > _MOST_CHARACTERS:
        raise TollintError(f"{source.path}: the file is larger than the limit of 1 MiB for a tier file")
    try:
        loader = yaml.SafeLoader(source.text)
        root = loader.get_single_node()
        nodes = _Measure(source).nodes_below(root) if root else []
        repeats = [repeat for node in nodes if isinstance(node, MappingNode) for repeat in _repeats(node)]
        scalars = sorted(span_of(node) for node in nodes if isinstance(node, ScalarNode))
        data = loader.construct_document(root) if root else None  # this also applies merge keys to the nodes
    except RecursionError:
        raise _too_deep(source) from None
    except yaml.MarkedYAMLError as error:
        at = error.problem_mark.index if error.problem_mark else 0
        raise InvalidYamlError(
            Span(at, at + 1), ", ".join(filter(None, (error.context, error.problem)))
        ) from None
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # a bad character, date or tag
        at = getattr(error, "position", 0)
        raise InvalidYamlError(Span(at, at + 1), str(error).partition("\n")[0]) from None
    anchors = {match[1] for node in nodes if (match := _ANCHOR.match(source.text, span_of(node).start))}
    return YamlDocument(source, root, data, repeats, list(_comments(source.text, scalars)), anchors)


def _too_deep(source: Source) -> TollintError:
    return TollintError(
        f"{source.path}: values nest deeper than the limit of {_DEEPEST}, or an alias holds itself"
    )


class _Measure:
    """Counts the values of a document, with each alias counted as what it stands for."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.sizes: dict[Node, int] = {}

    def nodes_below(self, root: Node) -> list[Node]:
        """Visit each node once, and refuse a document that aliases would blow up."""
        if self._size(root, 0) > _MOST_VALUES:
            raise TollintError(
                f"{self.source.path}: aliases expand to more than the limit of {_MOST_VALUES:,} values"
            )
        return list(self.sizes)

    def _size(self, node: Node, depth: int) -> int:
        if depth > _DEEPEST:
            raise _too_deep(self.source)
        if node not in self.sizes:
            inner = [] if isinstance(node, ScalarNode) else node.value
            children = [part for pair in inner for part in pair] if isinstance(node, MappingNode) else inner
            self.sizes[node] = 1 + sum(self._size(child, depth + 1) for child in children)
        return self.sizes[node]


def _repeats(mapping: MappingNode) -> Iterator[tuple[Node, Node]]:
    """Yield each key of a mapping that a later one replaces, with that later one."""
    seen: dict[str, Node] = {}
    for key, _ in mapping.value:
        if isinstance(key, ScalarNode) and key.value != "<<":
            if key.value in seen:
                yield seen[key.value], key
            seen[key.value] = key


def _comments(text: str, scalars: list[Span]) -> Iterator[Span]:
    """Yield the span of each comment. A `#` inside one of the scalars starts none."""
    reached = 0
    for mark in re.finditer(r"(?<!\S)#", text):
        before = bisect_right(scalars, mark.start(), key=lambda span: span.start)
        if mark.start() >= max(reached, scalars[before - 1].end if before else 0):
            end = text.find("\n", mark.start())
            reached = mark.start() + len(text[mark.start() : end if end >= 0 else None].rstrip("\r"))
            yield Span(mark.start(), reached)
