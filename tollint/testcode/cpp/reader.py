"""Reads a C++ file into its definitions: functions, tests, classes, variables and macros."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node, Range

from tollint.testcode.cpp.directives import Macro, Prepared, prepare
from tollint.testcode.cpp.expressions import (
    Reader,
    declared_name,
    function_declarator,
    parse_body,
    parse_part,
)
from tollint.testcode.program import Assign, Code, Definition, Evaluate, Leave, Module, Parameter, Statement
from tollint.testcode.syntax_trees import at, children, lines_of, text_of, unreadable_lines
from tollint.testcode.terms import NONE, Term

_CLASSES = ("class_specifier", "struct_specifier", "union_specifier")
_DECLARATIONS = ("declaration", "field_declaration", "type_definition", "alias_declaration")
_BOUNDARY = re.compile(
    rb"(?=[{}\"'neR])(?:(?P<string>R\"(\w*)\((?s:.*?)\)\2\"|\"(?:[^\"\\\n]|\\.)*\"|'(?:[^'\\\n]|\\.)')"
    rb"|(?P<scope>\bnamespace\b(?P<name>[\w\s:]*)|\bextern\s*\"C\"\s*)\{|\{|\}[ \t]*;?)"
)
_ENDS_A_DEFINITION = re.compile(rb"[ \t]*\n(?!\s*[,;){.])")
_CONTAINERS = ("namespace_definition", "linkage_specification")


class _Context(NamedTuple):
    """What stands around a definition."""

    namespace: str = ""
    owner: str = ""
    template: Node | None = None


def read_module(text: bytes) -> Module:
    prepared = prepare(text)
    outline = _Outline(prepared)
    definitions = list(map(outline.macro, prepared.macros))
    unreadable: list[range] = []
    for namespace, piece in _pieces(bytes(prepared.code)):
        root = parse_part(prepared.code, piece)
        own = list(outline.definitions(root, _Context(namespace)))
        definitions += own
        unreadable += unreadable_lines(root)
        if root.has_error and own and own[-1].kind == "function":  # the parser may have ended it too soon
            unreadable.append(range(own[-1].lines.stop, piece.end_point[0] + 2))
    module = Module(definitions, unreadable=unreadable)
    for definition in module.every_definition():
        if definition.kind != "class":
            definition.text += prepared.conditions_within(definition.lines)
    return module


def _pieces(code: bytes) -> Iterator[tuple[str, Range]]:
    """Cut code between definitions, so that a fault in one cannot lead the parser astray in the next.

    Each piece comes with the name of the namespace that it lies in.
    """
    namespaces = [""]
    depth = start = line = 0
    for found in _BOUNDARY.finditer(code):
        namespace, end = namespaces[-1], found.start()
        if found["string"]:
            continue
        if found["scope"] and depth == 0:
            namespaces.append((found["name"] or b"").strip().rpartition(b"::")[2].decode() or namespace)
        elif found[0].endswith(b"{"):
            depth += 1
            continue
        elif depth == 0:
            namespaces = namespaces[:-1] or [""]
        else:
            depth, end = depth - 1, found.end()
            if depth or not _ENDS_A_DEFINITION.match(code, end):
                continue
        next_line = line + code.count(b"\n", start, found.end())
        if code[start:end].strip():
            yield namespace, Range((line, 0), (next_line, 0), start, end)
        start, line = found.end(), next_line
    if code[start:].strip():
        yield namespaces[-1], Range((line, 0), (line + code.count(b"\n", start), 0), start, len(code))


def macro_arguments(text: str) -> list[str]:
    """Split the text between a macro's brackets at the commas that no inner bracket holds."""
    arguments = [""]
    depth = 0
    for piece in re.findall(r'"(?:[^"\\]|\\.)*"|[^"]', text):
        depth += (piece in "([{") - (piece in ")]}")
        if piece == "," and depth == 0:
            arguments.append("")
        else:
            arguments[-1] += piece
    return [" ".join(argument.split()) for argument in arguments]


class _Outline:
    """Finds the definitions of one file, and leaves their insides to be read later."""

    def __init__(self, prepared: Prepared) -> None:
        self._reader = Reader(prepared)

    def definitions(self, parent: Node | None, context: _Context) -> Iterator[Definition]:
        nodes = children(parent)
        for node, following in zip(nodes, [*nodes[1:], None], strict=False):
            if node.type in _CONTAINERS:
                inner = context._replace(
                    namespace=text_of(node.child_by_field_name("name")) or context.namespace
                )
                body = node.child_by_field_name("body")
                yield from self.definitions(body if body and body.type == "declaration_list" else node, inner)
            elif node.type == "template_declaration":
                yield from self.definitions(node, context._replace(template=node))
            elif node.type == "function_definition":
                yield from self._function(node, context)
            elif node.type in _CLASSES:
                yield from self._class(node, context)
            elif node.type in _DECLARATIONS:
                yield from self._declaration(node, context)
            elif node.type == "expression_statement":
                yield from self._macro_call(node, following, context)
            elif node.is_error:
                yield from self.definitions(node, context)

    def _define(self, node: Node, name: str, read: Callable[[], Code], context: _Context) -> Definition:
        """Return the definition of a function. Its callers change what differs for other kinds."""
        whole = context.template or node
        lines = lines_of(whole)
        definition = Definition("function", name, whole.text or b"", lines, read, context.owner)
        definition.condition = self._reader.condition_at(lines[0])
        definition.namespace = context.namespace
        return definition

    def _templated(self, name: Term, context: _Context, code: Code) -> Code:
        """Add a template's parameters to some code, and the arguments for which it is specialised."""
        template = context.template and context.template.child_by_field_name("parameters")
        specialised_for = name.args[1:] if name.op == "template" else ()
        return code._replace(
            type_parameters=self._reader.parameters(template), specialised_for=specialised_for
        )

    def _function(self, node: Node, context: _Context) -> Iterator[Definition]:
        declarator = function_declarator(node.child_by_field_name("declarator"))
        name_node = declarator and declared_name(declarator)
        if declarator is None or name_node is None:
            return
        name = self._reader.expression(name_node)
        owner, own_name = _owner_and_name(name)
        parameters = declarator.child_by_field_name("parameters")

        def read() -> Code:
            body = [*self._initialisers(node), *self._reader.block(node.child_by_field_name("body"))]
            return self._templated(name, context, Code(body, self._reader.parameters(parameters)))

        definition = self._define(node, own_name, read, context._replace(owner=owner or context.owner))
        if not definition.owner and not node.child_by_field_name("type"):
            definition.arguments = macro_arguments(text_of(parameters)[1:-1])
        yield definition

    def _initialisers(self, constructor: Node) -> Iterator[Statement]:
        """Read the members that a constructor sets before its body."""
        for clause in constructor.children:
            for member in children(clause) if clause.type == "field_initializer_list" else ():
                if not children(member):  # a second `:`, from another arm of an `#if`
                    continue
                field, given = children(member)[0], self._reader.expression(children(member)[-1])
                target = at(field, "attribute", text_of(field), [at(field, "name", "this")])
                yield Assign(target, given.args[0] if len(given.args) == 1 else given)

    def _class(self, node: Node, context: _Context) -> Iterator[Definition]:
        body, name_node = node.child_by_field_name("body"), node.child_by_field_name("name")
        if body is None or name_node is None:
            return
        name = self._reader.expression(name_node)

        def read() -> Code:
            clauses = [child for child in node.children if child.type == "base_class_clause"]
            bases = [
                base for clause in clauses for base in children(clause) if base.type != "access_specifier"
            ]
            return self._templated(name, context, Code(bases=list(map(self._reader.expression, bases))))

        definition = self._define(node, _owner_and_name(name)[1], read, context)
        definition.kind = "class"
        definition.text = definition.text[: body.start_byte - (context.template or node).start_byte]
        definition.members = list(self.definitions(body, _Context(context.namespace, definition.name)))
        yield definition

    def _declaration(self, node: Node, context: _Context) -> Iterator[Definition]:
        declared = node.child_by_field_name("type")
        if declared and declared.type in _CLASSES:
            yield from self._class(declared, context)
        declarators = node.children_by_field_name("declarator") or node.children_by_field_name("name")
        for index, declarator in enumerate(declarators):
            name_node = declared_name(declarator)
            if name_node is None:
                continue
            if function := function_declarator(declarator):
                yield from self._prototype(node, text_of(name_node), function, context)
                continue
            name = self._reader.expression(name_node)
            owner, own_name = _owner_and_name(name)

            def read(index: int = index, name: Term = name) -> Code:
                body = list(self._reader.declarations(node))[index : index + 1]
                return self._templated(name, context, Code(body))

            definition = self._define(node, own_name, read, context._replace(owner=owner or context.owner))
            definition.kind = "variable"
            yield definition

    def _prototype(self, node: Node, name: str, function: Node, context: _Context) -> Iterator[Definition]:
        """Read a function's declaration, if it has defaults, as a helper that hands them to that function."""
        parameters = function.child_by_field_name("parameters")

        def read() -> Code:
            own = self._reader.parameters(parameters)
            names = [name, *(parameter.name for parameter in own)]
            call = at(node, "call", "", [at(node, "name", each) for each in names])
            return self._templated(call, context, Code([Evaluate(call)], own))

        if "=" in text_of(parameters):
            yield self._define(node, f"{name}()", read, context)

    def _macro_call(self, node: Node, following: Node | None, context: _Context) -> Iterator[Definition]:
        """Read a call outside functions. With a block after it, it declares a test."""
        call = node.children[0]
        if call.type != "call_expression":
            return
        body = following if following and following.type == "compound_statement" else None

        def read() -> Code:
            return Code(self._reader.block(body) if body else [Evaluate(self._reader.expression(call))])

        definition = self._define(node, text_of(call.child_by_field_name("function")), read, context)
        definition.arguments = macro_arguments(text_of(call.child_by_field_name("arguments"))[1:-1])
        if body:
            definition.text += body.text or b""
            definition.lines = range(definition.lines[0], lines_of(body).stop)
        else:
            definition.kind = "statement"
        yield definition

    def macro(self, macro: Macro) -> Definition:
        """Read a `#define`: as a variable if it is a value without parameters, and else as a macro."""

        def read() -> Code:
            body = _macro_body(macro)
            if is_value:
                target = Term("name", macro.name).noting(line=macro.lines[0])
                return Code(
                    [Assign(target, step.value) for step in body if isinstance(step, Leave) and step.value]
                )
            parameters = [
                Parameter("__VA_ARGS__", takes="rest") if name.endswith("...") else Parameter(name)
                for name in macro.parameters or ()
            ]
            return Code(body, parameters)

        is_value = macro.parameters is None and b";" not in macro.body
        definition = Definition(
            "variable" if is_value else "macro", macro.name, macro.body, macro.lines, read
        )
        definition.arguments = macro.parameters or ()
        definition.condition = self._reader.condition_at(macro.lines[0])
        return definition


def _macro_body(macro: Macro) -> Sequence[Statement]:
    """Read a macro's text. If that is an expression, the macro returns it."""
    text = re.sub(rb"[ \t]*##[ \t]*|#", b"", macro.body)
    is_statement = b";" in text or re.match(rb"\s*(?:if|do|for|return|throw)\b", text)
    has_types = re.search(rb"<[^()]*,", text)
    is_a_list = not has_types and len(macro_arguments(text.decode(errors="replace"))) > 1
    if not is_statement:
        text = b"return {%s}" % text if is_a_list else b"return " + (macro.body if has_types else text)
    steps = Reader(Prepared(bytearray())).block(parse_body(text, macro.lines[0]))
    if is_statement:
        return steps
    results = [step._replace(written=Term("value")) for step in steps if isinstance(step, Leave)]
    if is_a_list:
        return [step._replace(value=Term("spread", "", [step.value or NONE])) for step in results]
    return results


def _owner_and_name(name: Term) -> tuple[str, str]:
    """Split a declared name such as `Fixture<T>::SetUp` into its class and its own name."""
    while name.op == "template":
        name = name.args[0]
    if name.op == "attribute":
        return _owner_and_name(name.args[0])[1], name.name
    scope, _, own = name.name.rpartition(".")
    return scope.rpartition(".")[2], own
