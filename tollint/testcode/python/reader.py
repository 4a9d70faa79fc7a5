"""Reads a Python file into definitions, statements and expressions."""

import re
from collections.abc import Iterator
from functools import cache

import tree_sitter_python
from tree_sitter import Language, Node, Parser

from tollint.testcode.program import (
    Assert,
    Assign,
    Block,
    Code,
    Definition,
    Evaluate,
    If,
    Leave,
    Loop,
    Module,
    Parameter,
    Scope,
    Statement,
    Try,
    assigned_names,
)
from tollint.testcode.syntax_trees import at, children, lines_of, text_of, unreadable_lines
from tollint.testcode.terms import NONE, TRUE, ZERO, Term, number

_DEFINITIONS = ("function_definition", "class_definition", "decorated_definition")
_COMPOUND = (
    *("if_statement", "elif_clause", "else_clause", "try_statement", "except_clause", "finally_clause"),
    *("for_statement", "with_statement", "block", "ERROR"),
)
_LISTS = ("list", "tuple", "set", "expression_list", "pattern_list", "tuple_pattern", "list_pattern")
_COMPREHENSIONS = (
    "list_comprehension",
    "set_comprehension",
    "generator_expression",
    "dictionary_comprehension",
)
_CHANGING_METHODS = re.compile(rb"(\w+)\.(?:append|extend|update|remove|pop|add|discard|insert)\(")
_CATCHES = re.compile(r"[\w.]*(?:suppress\(|[rR]aises\w*\(\s*(?:AssertionError|Exception))")
_IMPORT = re.compile(rb"^[ \t]*(?:from[ \t]+[\w.]+[ \t]+)?import\b", re.MULTILINE)


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_python.language()))


def read_module(text: bytes) -> Module:
    root = _parser().parse(text).root_node
    imports: dict[str, str] = {}
    stars: list[str] = []
    for found in _IMPORT.finditer(text):  # imports inside functions count too
        keyword = root.descendant_for_byte_range(found.end() - 1, found.end())
        if keyword and keyword.type == "import" and keyword.parent:
            _add_import(keyword.parent, imports, stars)
    return Module(list(_definitions(root, "")), imports, stars, list(unreadable_lines(root)))


def _add_import(statement: Node, imports: dict[str, str], stars: list[str]) -> None:
    module = text_of(statement.child_by_field_name("module_name"))
    prefix = module if module.endswith(".") or not module else f"{module}."
    if any(child.type == "wildcard_import" for child in statement.children):
        stars.append(prefix)
    for imported in statement.children_by_field_name("name"):
        if imported.type == "aliased_import":
            alias = text_of(imported.child_by_field_name("alias"))
            imports[alias] = prefix + text_of(imported.child_by_field_name("name"))
        else:
            head = text_of(imported).partition(".")[0]
            imports[head] = prefix + head


# Definitions


def _definitions(body: Node | None, owner: str) -> Iterator[Definition]:
    """Yield what the body of a module or a class defines."""
    for node in children(body):
        if node.type in _DEFINITIONS:
            yield _definition(node, owner)
        elif not node.type.startswith(("import", "future")):
            yield from _loose_code(node, owner)


def _loose_code(node: Node, owner: str) -> Iterator[Definition]:
    """Yield a statement outside functions: as itself, and as a definition of each name that it sets."""
    text, lines = node.text or b"", lines_of(node)

    def read() -> Code:
        return Code(_statement(node))

    if node.type != "expression_statement" or node.children[0].type == "call":
        yield Definition("statement", "", text, lines, read, owner)
    is_main = text.startswith(b"if __name__")
    for name in dict.fromkeys(() if is_main else _names_set_by(node)):
        yield Definition("variable", name, text, lines, read, owner)
    for nested, condition in _nested_definitions(node, TRUE):
        definition = _definition(nested, owner)
        definition.condition = condition
        yield definition


def _names_set_by(node: Node) -> Iterator[str]:
    if node.type in _COMPOUND:
        for child in children(node):
            yield from _names_set_by(child)
    elif node.type == "delete_statement":
        yield from re.findall(r"\b(test\w*|Test\w*)\s*(?:,|$)", text_of(node))  # so they hide those tests
    elif node.type == "expression_statement":
        step: Node | None = node.children[0]
        if changed := _CHANGING_METHODS.match(node.text or b""):
            yield changed[1].decode()
        while step and step.type in ("assignment", "augmented_assignment"):
            yield from assigned_names(_field(step, "left"))
            step = step.child_by_field_name("right")


def _nested_definitions(node: Node, condition: Term) -> Iterator[tuple[Node, Term]]:
    """Yield the functions and classes within an `if` or a `try`, each with the condition around it."""
    for child in children(node) if node.type in _COMPOUND else ():
        if child.type in _DEFINITIONS:
            yield child, condition
        elif node.type == "if_statement" and not node.child_by_field_name("alternative"):
            yield from _nested_definitions(child, _field(node, "condition"))
        else:
            yield from _nested_definitions(child, condition)


def _definition(whole: Node, owner: str) -> Definition:
    node = whole.child_by_field_name("definition") or whole
    name = text_of(node.child_by_field_name("name"))
    body = node.child_by_field_name("body")

    def read() -> Code:
        markers = [child for child in whole.children if child.type == "decorator"]
        decorators = [_expression(children(marker)[0]) for marker in markers if children(marker)]
        if node.type == "class_definition":
            bases = children(node.child_by_field_name("superclasses"))
            return Code(decorators=decorators, bases=list(map(_expression, bases)))
        return Code(_block(body), list(_parameters(node)), decorators)

    if node.type == "class_definition":
        head = (whole.text or b"")[: (body or whole).start_byte - whole.start_byte]
        return Definition("class", name, head, lines_of(whole), read, owner, list(_definitions(body, name)))
    return Definition("function", name, whole.text or b"", lines_of(whole), read, owner)


def _parameters(function: Node) -> Iterator[Parameter]:
    for node in children(function.child_by_field_name("parameters")):
        bare = children(node)[0] if node.type == "typed_parameter" else node
        if bare.type == "identifier":
            yield Parameter(text_of(bare))
        elif bare.type == "list_splat_pattern":
            yield Parameter(text_of(bare).lstrip("*"), takes="rest")
        elif bare.type == "dictionary_splat_pattern":
            yield Parameter(text_of(bare).lstrip("*"), takes="keywords")
        elif bare.child_by_field_name("value"):
            yield Parameter(text_of(bare.child_by_field_name("name")), _field(bare, "value"))


# Statements


def _block(node: Node | None) -> Block:
    return [statement for child in children(node) for statement in _statement(child)]


def _statement(node: Node) -> list[Statement]:
    operands = children(node)
    match node.type:
        case "expression_statement":
            return [statement for child in operands for statement in _simple_statement(child)]
        case "assert_statement" if operands:
            return [Assert(_expression(operands[0]))]
        case "if_statement":
            return _branches([node, *node.children_by_field_name("alternative")])
        case "for_statement":
            body = _block(node.child_by_field_name("body"))
            return [Loop(_field(node, "left"), _field(node, "right"), body), *_else_of(node)]
        case "while_statement":
            is_endless = text_of(node.child_by_field_name("condition")) in ("True", "1")
            return [Loop(None, None, _block(node.child_by_field_name("body")), is_endless), *_else_of(node)]
        case "return_statement":
            return [Leave("return", _expression(operands[0]) if operands else None, at(node, "other"))]
        case "raise_statement":
            return [Leave("raise", _expression(operands[0]) if operands else None, at(node, "other"))]
        case "continue_statement":
            return [Leave("continue", None, at(node, "other"))]
        case "break_statement":
            return [Leave("break", None, at(node, "other"))]
        case "with_statement":
            return _with(node)
        case "try_statement":
            return _try(node)
        case "match_statement":
            return _match(node)
        case "function_definition" | "decorated_definition" | "class_definition":
            definition = _definition(node, "")
            function = at(node, "lambda", definition.name)
            function.meaning = definition
            return [Assign(at(node, "name", definition.name), function)]
        case "ERROR":
            return list(_block(node))
    return []


def _simple_statement(node: Node) -> list[Statement]:
    if node.type == "augmented_assignment":
        op = text_of(node.child_by_field_name("operator")).removesuffix("=")
        target = _field(node, "left")
        return [Assign(target, at(node, op, "", [target, _field(node, "right")]))]
    if node.type != "assignment":
        return [] if node.type == "string" else [Evaluate(_expression(node))]
    right = node.child_by_field_name("right")
    if right is None:
        return []
    if right.type == "assignment":
        return [*_simple_statement(right), Assign(_field(node, "left"), _field(right, "left"))]
    return [Assign(_field(node, "left"), _expression(right))]


def _branches(clauses: list[Node]) -> list[Statement]:
    """Read an `if` and its `elif` and `else` clauses."""
    rest: list[Statement] = []
    for clause in reversed(clauses):
        if clause.type == "else_clause":
            rest = list(_block(clause.child_by_field_name("body")))
        else:
            rest = [If(_field(clause, "condition"), _block(clause.child_by_field_name("consequence")), rest)]
    return rest


def _else_of(loop: Node) -> Block:
    clause = loop.child_by_field_name("alternative")
    return _block(clause.child_by_field_name("body")) if clause else []


def _with(node: Node) -> list[Statement]:
    """Read a `with`. One that swallows or expects an exception is a `try` that does nothing about it."""
    steps: list[Statement] = []
    caught: list[tuple[Term, Block]] = []
    for manager in children(children(node)[0]):
        value = manager.child_by_field_name("value") or manager
        if value.type == "as_pattern":
            called = _expression(children(value)[0])
            steps.append(Assign(_field(value, "alias"), called))
        else:
            called = _expression(value)
            steps.append(Evaluate(called))
        if _CATCHES.match(text_of(value)) and called.op == "call" and called.args[1:]:
            caught.append((called.args[1], []))
    body = _block(node.child_by_field_name("body"))
    return [*steps, Try(body, caught)] if caught else [*steps, Scope(body)]


def _try(node: Node) -> list[Statement]:
    handlers: list[tuple[Term, Block]] = []
    otherwise: list[Statement] = []
    after: list[Statement] = []
    for clause in children(node)[1:]:
        steps = _block(children(clause)[-1]) if children(clause) else []
        if clause.type.startswith("except"):
            caught = clause.child_by_field_name("value")
            if caught and caught.type == "as_pattern":
                caught = children(caught)[0]
            handlers.append((_expression(caught) if caught else at(clause, "name", "BaseException"), steps))
        else:
            (otherwise if clause.type == "else_clause" else after).extend(steps)
    return [Try(_block(node.child_by_field_name("body")), handlers, otherwise), *after]


def _match(node: Node) -> list[Statement]:
    """Read a `match` as a chain of `if`. A pattern that is no plain value becomes a condition of its own."""
    subject = _field(node, "subject")
    rest: list[Statement] = []
    for clause in reversed(children(node.child_by_field_name("body"))):
        steps = _block(clause.child_by_field_name("consequence"))
        patterns = [_pattern(subject, child) for child in children(clause) if child.type == "case_pattern"]
        guard = clause.child_by_field_name("guard")
        condition = Term("and", "", [*patterns, *map(_expression, children(guard)), TRUE])
        rest = [If(condition, steps, rest)]
    return rest


def _pattern(subject: Term, node: Node) -> Term:
    if text_of(node) == "_":
        return TRUE
    if node.type in ("case_pattern", "union_pattern"):
        return Term("or", "", [_pattern(subject, child) for child in children(node)])
    equal = Term("==", "", [subject, _expression(node)])
    equal.line = node.start_point[0] + 1
    return equal


# Expressions


def _field(node: Node, field: str) -> Term:
    child = node.child_by_field_name(field)
    return _expression(child) if child else NONE


def _expression(node: Node) -> Term:
    kind = node.type
    match kind:
        case "identifier":
            return at(node, "name", text_of(node))
        case "attribute":
            return at(
                node, "attribute", text_of(node.child_by_field_name("attribute")), [_field(node, "object")]
            )
        case "call":
            given = node.child_by_field_name("arguments")
            arguments = [given] if given and given.type == "generator_expression" else children(given)
            return at(node, "call", "", [_field(node, "function"), *map(_expression, arguments)])
        case "keyword_argument":
            return at(node, "keyword", text_of(node.child_by_field_name("name")), [_field(node, "value")])
        case "integer" | "float":
            return _number(node)
        case "string" | "concatenated_string":
            return _string(node)
        case "true" | "false" | "none":
            return at(node, "constant", kind.capitalize())
        case "binary_operator" | "boolean_operator":
            op = text_of(node.child_by_field_name("operator"))
            return at(node, op, "", [_field(node, "left"), _field(node, "right")])
        case "comparison_operator":
            return _comparison(node)
        case "not_operator":
            return at(node, "not", "", [_field(node, "argument")])
        case "unary_operator":
            return _unary(node)
        case "subscript":
            keys = list(map(_expression, node.children_by_field_name("subscript")))
            key = keys[0] if len(keys) == 1 else at(node, "list", "", keys)
            return at(node, "index", "", [_field(node, "value"), key])
        case "slice":
            return at(node, "other", "slice", _limits_of_slice(node))
        case "named_expression":
            return at(node, "assign", "", [_field(node, "name"), _field(node, "value")])
        case "lambda":
            return _lambda(node)
    operands = list(map(_expression, children(node)))
    match kind, operands:
        case "parenthesized_expression" | "await" | "as_pattern_target", [inner]:
            return inner
        case "conditional_expression", [then, condition, otherwise]:
            return at(node, "choice", "", [condition, then, otherwise])
        case "list_splat" | "list_splat_pattern" | "dictionary_splat", [_]:
            return at(node, "spread", "**" if kind == "dictionary_splat" else "", operands)
        case "dictionary", _:
            return at(node, "dict", "", operands)
        case "pair" | "yield" | "for_in_clause" | "if_clause", _:
            return at(node, kind, "", operands)
        case "dotted_name", [first, *others]:
            for other in others:
                first = at(node, "attribute", other.name, [first])
            return first
    if kind in _COMPREHENSIONS:
        return at(node, "comprehension", "", operands)
    return at(node, "list" if kind in _LISTS else "other", "" if kind in _LISTS else kind, operands)


def _limits_of_slice(node: Node) -> list[Term]:
    """Return the start, the stop and the step of a slice, with None for those that are left out."""
    limits, position = [NONE, NONE, NONE], 0
    for child in node.children:
        if child.type == ":":
            position += 1
        elif child.type != "comment" and position < len(limits):
            limits[position] = _expression(child)
    return limits


def _number(node: Node) -> Term:
    text = text_of(node).replace("_", "")
    try:
        value = number(int(text, 0) if text[:2].lower() in ("0x", "0o", "0b") else float(text))
    except (ValueError, OverflowError):  # a complex number, for one
        return at(node, "other", text)
    return at(node, "number", value.name)


def _string(node: Node) -> Term:
    pieces = children(node) if node.type == "concatenated_string" else [node]
    contents = [part for piece in pieces for part in piece.named_children]
    text = "".join(text_of(part) for part in contents if part.type in ("string_content", "interpolation"))
    is_formatted = any(part.type == "interpolation" for part in contents)
    return at(node, "other" if is_formatted else "string", text)


def _unary(node: Node) -> Term:
    op, operand = text_of(node.child_by_field_name("operator")), _field(node, "argument")
    if op == "-" and operand.op == "number":
        return at(node, "number", number(-float(operand.name) or 0).name)
    if op == "-":
        return at(node, "-", "", [ZERO, operand])
    return operand if op == "+" else at(node, "other", op, [operand])


def _comparison(node: Node) -> Term:
    """Read a comparison, which may be a chain such as `a < b < c`."""
    operands = list(map(_expression, children(node)))
    links = []
    for index, operator in enumerate(node.children_by_field_name("operators")[: len(operands) - 1]):
        op = {"is": "==", "is not": "!="}.get(operator.type, operator.type)
        link = at(node, op.removeprefix("not "), "", operands[index : index + 2])
        links.append(at(node, "not", "", [link.noting(written=None)]) if op == "not in" else link)
    return links[0] if len(links) == 1 else at(node, "and", "", links)


def _lambda(node: Node) -> Term:
    def read() -> Code:
        return Code([Leave("return", _field(node, "body"), at(node, "other"))], list(_parameters(node)))

    function = at(node, "lambda", "".join(text_of(node).split()))
    function.meaning = Definition("function", "lambda", node.text or b"", lines_of(node), read)
    return function
