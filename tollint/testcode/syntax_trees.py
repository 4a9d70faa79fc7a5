"""What the readers of Python and C++ both need of tree-sitter's syntax trees."""

from collections.abc import Iterator, Sequence

from tree_sitter import Node

from tollint.testcode.terms import Term


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def lines_of(node: Node) -> range:
    """Return the lines that a node covers, counted from 1."""
    return range(node.start_point[0] + 1, node.end_point[0] + 2)


def at(node: Node, op: str, name: str = "", args: Sequence[Term] = ()) -> Term:
    """Return an expression that stands at a node."""
    term = Term(op, name, args)
    term.line = node.start_point[0] + 1
    term.written = node
    return term


def children(node: Node | None) -> list[Node]:
    """List a node's children, less punctuation and comments."""
    return [child for child in node.named_children if not child.is_extra or child.is_error] if node else []


def unreadable_lines(root: Node) -> Iterator[range]:
    """Yield the lines that the parser could not make sense of.

    After an error the parser goes on, and whole statements and definitions within an error's node are sound.
    """
    pending = [root] if root.has_error else []
    while pending:
        node = pending.pop()
        if node.is_missing and node.type != ";":
            yield lines_of(node)
        for child in node.children:
            is_whole = child.type.endswith(("statement", "definition", "declaration", "comment"))
            if node.is_error and not is_whole:
                yield lines_of(child)
            elif child.has_error:
                pending.append(child)
