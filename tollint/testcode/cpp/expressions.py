"""Reads the expressions and statements of C++."""

import re
from collections.abc import Iterator, Sequence
from functools import cache

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser, Range

from tollint.memo import memoized
from tollint.testcode import vocabulary
from tollint.testcode.cpp.directives import Arm, Prepared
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
    Parameter,
    Scope,
    Statement,
    Try,
)
from tollint.testcode.syntax_trees import at, children, lines_of, text_of
from tollint.testcode.terms import NONE, ONE, TRUE, ZERO, Term, number

_NAMES = ("identifier", "field_identifier", "type_identifier", "namespace_identifier", "primitive_type")
_TEMPLATES = ("template_function", "template_type", "template_method")
_OPERATORS = {"&&": "and", "||": "or", "!": "not"}
_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
_SAME_TYPE = ("is_same", "is_same_v", "same_as")
_BUILT_IN = rb"(?:float|double|bool|char|short|int|long|signed|unsigned|u?int\d+_t|size_t)"
_TYPE_AS_ARGUMENT = re.compile(rb"([A-Z\d]\(\s*|,\s*)(%s(?: %s)*)(?=\s*[,)])" % (_BUILT_IN, _BUILT_IN))
_PREDICATE = re.compile(r"(EXPECT|ASSERT)_PRED(_FORMAT)?\d")
_NUMBER = re.compile(r"([-+]?)(0[xX][\da-fA-F]+|0[bB][01]+|[\d.]+(?:[eE][-+]?\d+)?)(?:[a-zA-Z_]\w*)?")


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


def parse_part(code: bytearray, part: Range | None = None) -> Node:
    """Parse a part of some code, or all of it.

    The parser takes no built-in type for an argument, as in `MAKE_TEST(float, 1e-3)`. So it is shown
    `Float`, and the true text is put back afterwards, since the nodes read theirs from `code`.
    """
    span = slice(part.start_byte, part.end_byte) if part else slice(None)
    text = code[span]
    code[span] = _TYPE_AS_ARGUMENT.sub(lambda found: found[1] + found[2].title().replace(b" ", b"_"), text)
    root = Parser(_language(), included_ranges=[part] if part else None).parse(code).root_node
    code[span] = text
    return root


def parse_body(text: bytes, line: int) -> Node | None:
    """Parse some statements as the body of a function that starts at a line, and return that body."""
    root = parse_part(bytearray(b"\n" * (line - 1) + b"void f() {" + text + b"\n;}"))
    return root.children[0].child_by_field_name("body") or root if root.children else None


def declared_name(declarator: Node | None) -> Node | None:
    """Return the name within a declarator such as `*const values[3]`."""
    while declarator and declarator.type.endswith("declarator") and "structured" not in declarator.type:
        inner = children(declarator)
        declarator = declarator.child_by_field_name("declarator") or (inner[0] if inner else None)
    return declarator


def function_declarator(declarator: Node | None) -> Node | None:
    """Return the part of a declarator that has the parameters, if it declares a function."""
    while declarator and declarator.type in ("pointer_declarator", "reference_declarator"):
        declarator = children(declarator)[-1] if children(declarator) else None
    return declarator if declarator and declarator.type.endswith("function_declarator") else None


class Reader:
    """Reads the code of one file. Whatever stands within an `#if` is put under its condition."""

    def __init__(self, prepared: Prepared) -> None:
        self._prepared = prepared

    def condition_at(self, line: int, outer_line: int = 0) -> Term:
        """Return the condition of the `#if` around a line, less those that are around an outer line too."""
        arms = self._prepared.arms_at(line)
        if not arms:
            return TRUE
        outer = self._prepared.arms_at(outer_line)
        conditions = [self._arm(arm) for arm in arms if arm not in outer]
        return Term("and", "", conditions) if len(conditions) > 1 else next(iter(conditions), TRUE)

    @memoized
    def _arm(self, arm: Arm) -> Term:
        match Reader(Prepared(bytearray())).block(parse_body(b"return " + arm.condition, arm.line)):
            case [Leave(value=Term() as condition)]:
                return Term("build", "", [condition]).noting(line=arm.line, written=condition.written)
        return Term("other", arm.condition.decode(errors="replace"))

    def _own_condition(self, node: Node, outer: Node) -> Term:
        return self.condition_at(node.start_point[0] + 1, outer.start_point[0] + 1)

    # Statements

    def block(self, node: Node | None) -> list[Statement]:
        """Read the statements in a pair of braces, or else a single statement."""
        if node is None:
            return []
        if node.type not in ("compound_statement", "ERROR"):
            return self.statement(node)
        return self._sequence(children(node), node)

    def _sequence(self, nodes: Sequence[Node], outer: Node) -> list[Statement]:
        found: list[Statement] = []
        for node in nodes:
            condition, steps = self._own_condition(node, outer), self.statement(node)
            last = found[-1] if found else None
            if condition is TRUE:
                found += steps
            elif isinstance(last, If) and last.condition == condition and not last.otherwise:
                found[-1] = If(condition, [*last.then, *steps])
            else:
                found.append(If(condition, steps))
        return found

    def _body(self, node: Node, field: str = "body") -> Block:
        body = node.child_by_field_name(field)
        return self._sequence([body], node) if body else []

    def statement(self, node: Node) -> list[Statement]:
        operands = children(node)
        match node.type:
            case "expression_statement":
                return [Evaluate(self.expression(operand)) for operand in operands]
            case "declaration" | "field_declaration" | "type_definition" | "alias_declaration":
                return list(self.declarations(node))
            case "static_assert_declaration":
                return [Assert(self._field(node, "condition"))]
            case "compound_statement":
                return [Scope(self.block(node))]
            case "if_statement":
                clause = node.child_by_field_name("alternative")
                otherwise = self._sequence(children(clause), node) if clause else []
                start, condition = self._head(node)
                return [*start, If(condition, self._body(node, "consequence"), otherwise)]
            case "switch_statement":
                return self._switch(node)
            case "for_range_loop":
                target = self._target(node.child_by_field_name("declarator"))
                return [Loop(target, self._field(node, "right"), self._body(node))]
            case "for_statement":
                initializer = node.child_by_field_name("initializer")
                start = self.statement(initializer) if initializer else []
                counters = [step.target for step in start if isinstance(step, Assign)]
                is_endless = node.child_by_field_name("condition") is None
                return [Scope([*start, Loop(next(iter(counters), None), None, self._body(node), is_endless)])]
            case "do_statement" | "while_statement":
                goes_on, body = text_of(node.child_by_field_name("condition")), self._body(node)
                is_once, is_endless = goes_on in ("(0)", "(false)"), goes_on in ("(1)", "(true)")
                return list(body) if is_once else [Loop(None, None, body, is_endless)]
            case "return_statement":
                return [
                    Leave("return", self.expression(operands[0]) if operands else None, at(node, "other"))
                ]
            case "throw_statement":
                return [Leave("raise", self.expression(operands[0]) if operands else None, at(node, "other"))]
            case "continue_statement":
                return [Leave("continue", None, at(node, "other"))]
            case "break_statement":
                return [Leave("break", None, at(node, "other"))]
            case "try_statement":
                clauses = [child for child in operands if child.type == "catch_clause"]
                handlers = [(self._caught_by(clause), self._body(clause)) for clause in clauses]
                return [Try(self._body(node), handlers)]
            case "function_definition":  # a macro before a block, such as a loop of the project's own
                return list(self._body(node))
            case "ERROR" | "labeled_statement" | "attributed_statement":
                return self._sequence(operands, node)
            case "call_expression" | "assignment_expression":
                return [Evaluate(self.expression(node))]
        return []

    def _caught_by(self, clause: Node) -> Term:
        """Return the type of exception that a `catch` takes. `exception` stands for any."""
        match self.parameters(clause.child_by_field_name("parameters")):
            case [Parameter(type=Term(op="name") as caught)] if caught.last_name != "exception":
                return caught
        return at(clause, "name", "exception")

    def _head(self, node: Node) -> tuple[list[Statement], Term]:
        """Read the brackets after `if` or `switch`: what they declare, and the value."""
        clause = node.child_by_field_name("condition")
        if clause is None:
            return [], NONE
        start = [
            step
            for child in children(clause.child_by_field_name("initializer"))
            for step in self.statement(child)
        ]
        value = clause.child_by_field_name("value")
        if value and value.type == "declaration":
            return [*start, *self.statement(value)], self._target(value.child_by_field_name("declarator"))
        return start, self._field(clause, "value")

    def _switch(self, node: Node) -> list[Statement]:
        """Read a `switch` as a chain of `if`. A case without `break` takes in the statements of the next."""
        start, subject = self._head(node)
        arms: list[tuple[Term | None, list[Statement]]] = []
        following: list[Statement] = []
        for case in reversed(children(node.child_by_field_name("body"))):
            label = case.child_by_field_name("value")
            own = self._sequence([child for child in children(case) if child != label], case)
            following = _up_to_break(own + following)
            test = label and Term("==", "", [subject, self.expression(label)]).noting(line=lines_of(label)[0])
            arms.append((test, following))
        chain = next((steps for test, steps in arms if test is None), [])
        for test, steps in arms:
            if test is not None:
                chain = [If(test, steps, chain)]
        return start + chain

    def declarations(self, node: Node) -> Iterator[Assign]:
        """Read a declaration of variables or of another name for a type."""
        written = node.child_by_field_name("type")
        is_a_class = written is not None and written.type in ("struct_specifier", "class_specifier")
        declared = self._field(written, "name") if written and is_a_class else self._field(node, "type")
        if node.type == "alias_declaration":
            yield Assign(self._field(node, "name"), declared, NONE)
        for declarator in node.children_by_field_name("declarator"):
            target = self._target(declarator)
            if node.type == "type_definition":
                yield Assign(target, declared, NONE)
                continue
            given = declarator.child_by_field_name("value") or node.child_by_field_name("default_value")
            given = given or declarator.child_by_field_name("parameters") or node.child_by_field_name("value")
            if given is None or text_of(given) == "{}":
                yield Assign(target, at(declarator, "unset", target.name), declared)
            elif _is_an_array_of_values(declarator, given):
                yield Assign(target, self.expression(given), NONE)
            elif given.type in ("argument_list", "parameter_list"):
                yield Assign(
                    target, at(declarator, "construct", "", [declared, *self._items(given)]), declared
                )
            else:
                yield Assign(target, self.expression(given), declared)

    def _target(self, declarator: Node | None) -> Term:
        name = declared_name(declarator)
        if name is None:
            return Term("name", "_")
        if name.type == "structured_binding_declarator":
            return at(name, "list", "", self._items(name))
        target = self.expression(name)
        while target.op == "template":
            target = target.args[0]
        return at(name, "name", target.last_name)

    def parameters(self, node: Node | None) -> list[Parameter]:
        """Read the parameters of a function or of a template."""
        found = []
        for index, child in enumerate(children(node)):
            declarator = child.child_by_field_name("declarator") or child.child_by_field_name("name")
            if child.type.endswith("type_parameter_declaration") and not declarator and children(child):
                declarator = children(child)[0]
            default = child.child_by_field_name("default_value") or child.child_by_field_name("default_type")
            is_indirect = bool(re.match(r"[*&]", text_of(declarator)))
            if declarator or text_of(child) != "void":
                found.append(
                    Parameter(
                        text_of(declared_name(declarator)) or f"_{index}",
                        default and self.expression(default),
                        "rest" if child.type.startswith("variadic") else "one",
                        is_indirect and "const" not in text_of(child).split(),
                        self._field(child, "type"),
                    )
                )
        return found

    # Expressions

    def _field(self, node: Node, field: str) -> Term:
        child = node.child_by_field_name(field)
        return self.expression(child) if child else NONE

    def _items(self, node: Node | None) -> list[Term]:
        """Read what stands between some brackets."""
        found = []
        for child in children(node):
            condition, value = self._own_condition(child, node or child), self.expression(child)
            found.append(value if condition is TRUE else at(child, "only", "", [condition, value]))
        return found

    def expression(self, node: Node) -> Term:
        kind = node.type
        if kind in _NAMES or kind == "sized_type_specifier":
            return at(node, "name", text_of(node))
        if kind in _TEMPLATES:
            arguments = self._items(node.child_by_field_name("arguments"))
            template = self._field(node, "name")
            if template.name in _SAME_TYPE and len(arguments) == 2:
                return at(node, "same", "", arguments)
            return at(node, "template", "", [template, *arguments])
        match kind:
            case "number_literal" | "user_defined_literal":
                return _number(node)
            case "string_literal" | "concatenated_string" | "raw_string_literal" | "char_literal":
                return at(node, "string", re.sub(r'"\s*"', "", text_of(node)[1:-1]))
            case "true" | "false":
                return at(node, "constant", kind.capitalize())
            case "null":
                return at(node, "constant", "None")
            case "this":
                return at(node, "name", "this")
            case "qualified_identifier":
                return self._qualified(node)
            case "field_expression":
                return _member(node, self._field(node, "argument"), self._field(node, "field"))
            case "call_expression":
                return self._call(node)
            case "binary_expression":
                op = text_of(node.child_by_field_name("operator"))
                return at(
                    node, _OPERATORS.get(op, op), "", [self._field(node, "left"), self._field(node, "right")]
                )
            case "unary_expression" | "pointer_expression" | "update_expression":
                return self._unary(node)
            case "assignment_expression":
                op = text_of(node.child_by_field_name("operator")).removesuffix("=")
                target, value = self._field(node, "left"), self._field(node, "right")
                return at(node, "assign", "", [target, at(node, op, "", [target, value]) if op else value])
            case "conditional_expression":
                fields = ("condition", "consequence", "alternative")
                return at(node, "choice", "", [self._field(node, field) for field in fields])
            case "cast_expression":
                return self._field(node, "value")
            case "type_descriptor" | "parameter_declaration":
                return self._field(node, "type")
            case "initializer_list" | "argument_list":
                return at(node, "list", "", self._items(node))
            case "initializer_pair":
                field = text_of(node.child_by_field_name("designator")).lstrip(".")
                return at(node, "keyword", field, [self._field(node, "value")])
            case "compound_literal_expression":
                given = self._items(node.child_by_field_name("value"))
                made = self._field(node, "type")
                return made if made.op == "same" else at(node, "construct", "", [made, *given])
            case "subscript_expression":
                keys = self._items(node.child_by_field_name("indices")) or [NONE]
                return at(node, "index", "", [self._field(node, "argument"), keys[0]])
            case "lambda_expression":
                return self._lambda(node)
        operands = self._items(node)
        if kind in ("parenthesized_expression", "dependent_name", "dependent_type") and len(operands) == 1:
            return operands[0]
        return at(node, "other", kind if operands else text_of(node), operands)

    def _qualified(self, node: Node) -> Term:
        """Read `a::b<T>::c`. Plain names are joined by dots."""
        scope: Term | None = None
        rest: Node | None = node
        while rest and rest.type == "qualified_identifier":
            if outer := rest.child_by_field_name("scope"):
                scope = _scoped(node, scope, self.expression(outer))
            rest = rest.child_by_field_name("name")
        return _scoped(node, scope, self.expression(rest) if rest else NONE)

    def _call(self, node: Node) -> Term:
        function, arguments = (
            self._field(node, "function"),
            self._items(node.child_by_field_name("arguments")),
        )
        if function.op == "template" and function.args[0].name in _CASTS and len(arguments) == 1:
            return arguments[0]
        if function.op == "same":
            return function
        if function.name == "defined" and len(arguments) == 1:
            return at(node, "defined", arguments[0].name)
        macro = _PREDICATE.fullmatch(function.name)
        if macro and arguments and arguments[0].last_name in ("FloatLE", "DoubleLE"):
            function, arguments = at(node, "name", f"{macro[1]}_LE"), arguments[1:]
        elif macro and arguments:
            predicate, *given = arguments
            texts = [Term("string")] * len(given) if macro[2] else []  # a formatter is given their words too
            function = at(node, "name", f"{macro[1]}_TRUE")
            arguments = [at(node, "call", "", [predicate, *texts, *given])]
        return at(node, "call", "", [function, *arguments])

    def _unary(self, node: Node) -> Term:
        op, operand = text_of(node.child_by_field_name("operator")), self._field(node, "argument")
        match op:
            case "!" | "not":
                return at(node, "not", "", [operand])
            case "-":
                return at(node, "-", "", [ZERO, operand])
            case "++" | "--":
                return at(node, "assign", "", [operand, at(node, op[0], "", [operand, ONE])])
            case "&":
                return at(node, "address", "", [operand])
        return at(node, "other", op, [operand]) if op == "~" else operand

    def _lambda(self, node: Node) -> Term:
        def read() -> Code:
            declarator = node.child_by_field_name("declarator")
            parameters = self.parameters(declarator and declarator.child_by_field_name("parameters"))
            return Code(self.block(node.child_by_field_name("body")), parameters)

        function = at(node, "lambda", "lambda")
        function.meaning = Definition("function", "lambda", node.text or b"", lines_of(node), read)
        return function


def _is_an_array_of_values(declarator: Node, given: Node) -> bool:
    """Tell whether braces hold the items of an array, of which none has braces to construct it.

    An array that holds one value throughout, such as `{0}`, is a buffer that something else fills.
    """
    inner = declarator.child_by_field_name("declarator")
    if inner is None or inner.type != "array_declarator":
        return False
    items = children(given)
    is_a_buffer = len(set(map(text_of, items))) == 1 and not vocabulary.is_tolerance(text_of(inner))
    return not is_a_buffer and all(item.type != "initializer_list" for item in items)


def _scoped(node: Node, scope: Term | None, inner: Term) -> Term:
    if scope is None:
        return inner
    if "same" in (scope.op, inner.op):  # with `std::` before it, or `::value` after it
        return at(node, "same", "", (scope if scope.op == "same" else inner).args)
    if inner.op == "template":
        return at(node, "template", "", [_scoped(node, scope, inner.args[0]), *inner.args[1:]])
    if scope.op == "name":
        return at(node, "name", f"{scope.name}.{inner.name}")
    return at(node, "attribute", inner.name, [scope])


def _member(node: Node, owner: Term, field: Term) -> Term:
    if field.op == "template":
        return at(node, "template", "", [_member(node, owner, field.args[0]), *field.args[1:]])
    return at(node, "attribute", field.last_name, [owner])


def _number(node: Node) -> Term:
    found = _NUMBER.fullmatch(text_of(node).replace("'", ""))
    try:
        sign, digits = found.groups() if found else ("", "")
        value = number(int(sign + digits, 0) if digits[:2].lower() in ("0x", "0b") else float(sign + digits))
    except (ValueError, OverflowError):
        return at(node, "other", text_of(node))
    return at(node, "number", value.name)


def _up_to_break(steps: list[Statement]) -> list[Statement]:
    """Return the statements of a `case` that come before its `break`."""
    for index, step in enumerate(steps):
        match step:
            case If(condition, [Leave("break")] | [Scope([Leave("break")])], []):
                return [*steps[:index], If(condition, (), _up_to_break(steps[index + 1 :]))]
        if isinstance(step, Leave):
            return steps[: index + (step.how != "break")]
        if isinstance(step, Scope) and any(isinstance(inner, Leave) for inner in step.body):
            return [*steps[:index], Scope(_up_to_break(list(step.body)))]
    return steps
