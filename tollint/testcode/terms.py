"""Terms: the expressions that readers find in code, and the values that the tracer works out for them.

A value is a term in which every name that could be followed has been replaced by what it stands for. The
functions here build values, and simplify them as they go, so that two spellings of one value are equal.
"""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple, Protocol

from tollint.testcode.findings import Place

ARITHMETIC = frozenset(["+", "-", "*", "/", "**", "max", "min", "abs"])
_COMMUTATIVE = frozenset(["+", "*", "max", "min", "and", "or", "==", "|", "&"])
_LITERALS = frozenset(["number", "string", "constant"])
_NO_CONDITIONS = _LITERALS | {"list", "dict", "choice"}
_BRANCHING = ARITHMETIC | {"and", "or", "not", "choice"}
_MAY_BE_A_FLOAT = re.compile(r"(?i)real|scalar|precision|^(?:value|data|fp|float|f|d)_?t(?:ype)?$")
"""A type with such a name is chosen by the build, through an alias that may be out of sight."""
_LARGEST_VALUE = 240
"""A larger value counts as unknown, since its shared parts could take very long to go through."""
_LARGEST_CONDITION = 160
"""A larger condition counts as one atom, so that no logic takes long."""
_DEEPEST = 90
"""A deeper term forgets its parts, so that no function here can overflow the stack."""
_ENTRIES = ("pair", "keyword")
"""These keep their parts at any depth, since the dict or the call that holds them relies on that."""
_KEPT: Any = object()
"""Stands for a note that stays as it is."""


class Written(Protocol):
    """A piece of source code, such as a node of a syntax tree."""

    @property
    def text(self) -> bytes | None: ...


class Text(NamedTuple):
    """Words to show for a term that no single piece of source code spells."""

    text: bytes


class Term:
    """An operator with its operands. Terms are equal if `op`, `name` and `args` are; the rest are notes.

    | `op` | `name` | `args` |
    |---|---|---|
    | number, string, constant, name, parameter | the value or name | |
    | attribute, keyword | the name | the object, or the value |
    | call | | the function, then the arguments and keywords |
    | list, dict, record | a record's class | items, pairs or keywords |
    | choice | | a condition, the value if it holds, and the value if not |
    | only | | a condition, and an item of a list that is there only if it holds |
    | close | | two operands, then a keyword for each bound on their difference |
    | `+`, `<`, `and`, index and the like | | the operands |
    """

    __slots__ = (
        "_inner_edits",
        "args",
        "depth",
        "edits",
        "has_parameter",
        "is_fixed",
        "key",
        "label",
        "line",
        "meaning",
        "name",
        "op",
        "size",
        "stamp",
        "written",
    )

    def __init__(self, op: str, name: str = "", args: Sequence["Term"] = ()) -> None:
        depth = size = 0
        has_parameter = op == "parameter"
        keys = []
        for arg in args:
            keys.append(arg.key)
            size += arg.size
            if arg.has_parameter:
                has_parameter = True
            if arg.depth > depth:
                depth = arg.depth
        if op in _COMMUTATIVE:
            keys.sort()
        self.key: int = hash((op, name, tuple(keys)))
        if depth > _DEEPEST and op not in _ENTRIES:
            op, args, depth, has_parameter = "other", (), 0, False
        if op not in _BRANCHING:
            size = 0
        elif op == "choice":
            size -= args[0].size
        if size >= _LARGEST_VALUE and (op in ARITHMETIC or op == "choice"):
            op, size = "other", 0
        self.op = op
        self.name = name
        self.args = tuple(args)
        self.depth: int = depth + 1
        self.size: int = size + 1
        """How many operators and operands a condition, a choice or some arithmetic has."""
        self.has_parameter: bool = has_parameter
        self.line = 0
        """The line of an expression in its file. A value has none."""
        self.written: Written | None = None
        self.label = ""
        """The name of the variable through which the value came."""
        self.edits: tuple[Place, ...] = ()
        """The edited lines through which the value came, apart from those of its operands."""
        self.is_fixed = False
        """Whether a name is known to be a type or a constant, and so differs from any other name."""
        self.meaning: Any = None
        """The definitions, object or closure that the term refers to, or the choice that a condition was."""
        self.stamp: Term | None = None
        """What tells its data from that of an equal value.

        That is the `moment` when it was read, the call that `filled` it, the value of which it holds a
        `copy`, or a choice among those.
        """
        self._inner_edits: tuple[Place, ...] | None = None if args else ()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Term) and self.key == other.key

    def __hash__(self) -> int:
        return self.key

    def __repr__(self) -> str:
        return f"{self.op}({', '.join(filter(None, [self.name, *map(repr, self.args)]))})"

    def noting(
        self,
        *,
        line: int = _KEPT,
        written: Written | None = _KEPT,
        label: str = _KEPT,
        edits: tuple[Place, ...] = _KEPT,
        is_fixed: bool = _KEPT,
        meaning: Any = _KEPT,
        stamp: "Term | None" = _KEPT,
    ) -> "Term":
        """Return an equal term with some other notes."""
        twin = object.__new__(Term)
        twin.op, twin.name, twin.args = self.op, self.name, self.args
        twin.key, twin.depth, twin.size = self.key, self.depth, self.size
        twin.has_parameter, twin._inner_edits = self.has_parameter, self._inner_edits
        twin.line = self.line if line is _KEPT else line
        twin.written = self.written if written is _KEPT else written
        twin.label = self.label if label is _KEPT else label
        twin.edits = self.edits if edits is _KEPT else edits
        twin.is_fixed = self.is_fixed if is_fixed is _KEPT else is_fixed
        twin.meaning = self.meaning if meaning is _KEPT else meaning
        twin.stamp = self.stamp if stamp is _KEPT else stamp
        return twin

    def through(self, edits: tuple[Place, ...]) -> "Term":
        """Return this value, with the note that it came through some more edited lines."""
        if not edits or edits == self.edits:
            return self
        edits = self.edits + edits
        return self.noting(edits=tuple(dict.fromkeys(edits)) if len(edits) > 1 else edits)

    @property
    def inner_edits(self) -> tuple[Place, ...]:
        """The edited lines through which its operands came, at any depth."""
        if self._inner_edits is None:
            self._inner_edits = tuple(edits_in(*self.args))
        return self._inner_edits

    def saying(self, words: str) -> "Term":
        """Return this value, to be shown as some words."""
        return self.noting(written=Text(words.encode()))

    @property
    def last_name(self) -> str:
        """The name without the modules, namespaces or objects before it."""
        return self.name.rpartition(".")[2]

    @property
    def keywords(self) -> dict[str, "Term"]:
        """The keyword arguments of a call, or the fields of a record."""
        return {arg.name: arg.args[0] for arg in self.args if arg.op == "keyword"}


TRUE = Term("constant", "True")
FALSE = Term("constant", "False")
NONE = Term("constant", "None")
ABSENT = Term("constant", "absent")
"""What a table gives for a key that it lacks. Code that asks for it did not run."""
DEFAULT = Term("constant", "default")
"""A bound that tollint cannot find."""


def number(value: float) -> Term:
    return Term("number", repr(float(value)))


ZERO = number(0)
ONE = number(1)


def string(value: str) -> Term:
    return Term("string", value)


def name(text: str) -> Term:
    return Term("name", text)


def keyword(key: str, value: Term) -> Term:
    return Term("keyword", key, [value])


def unknown(what: str, *sources: Term) -> Term:
    """Return a value of which nothing is known but what it was made from."""
    return Term("other", what, sources)


def fixed(term: Term) -> Term:
    """Return a value in which a bare name counts as a type or a constant."""
    if term.op == "name" and not term.is_fixed:
        return term.noting(is_fixed=True)
    return term


def without_types(term: Term) -> Term:
    """Return the `vector` of `vector<float>`, and any other term as it is."""
    return term.args[0] if term.op == "template" else term


def is_literal(term: Term) -> bool:
    return term.op in _LITERALS


# Looking into terms


def parts(*terms: Term) -> Iterator[Term]:
    """Yield the terms and all that they are made of, each shared part once, the leftmost first."""
    seen: set[int] = set()
    pending = list(reversed(terms))
    while pending:
        term = pending.pop()
        if id(term) not in seen:
            seen.add(id(term))
            yield term
            pending += reversed(term.args)


def edits_in(*terms: Term) -> list[Place]:
    """List the edited lines through which any part of some values came."""
    places: list[Place] = []
    for term in terms:
        places += term.edits
        places += term.inner_edits
    return list(dict.fromkeys(places)) if len(places) > 1 else places


def amount(term: Term, guess: Callable[[Term], float | None] = lambda term: None) -> float | None:
    """Work out a value as a number. `guess` gives the number for a part that is no arithmetic, if any."""
    if term.op == "number":
        return float(term.name)
    if term.op not in ARITHMETIC:
        return guess(term)
    operands = []
    for arg in term.args:
        operand = amount(arg, guess)
        if operand is None:
            return None
        operands.append(operand)
    try:
        return _calculate(term.op, operands)
    except (ArithmeticError, ValueError):
        return None


def _calculate(op: str, operands: Sequence[float]) -> float:
    match op:
        case "+":
            return sum(operands)
        case "*":
            return math.prod(operands)
        case "-":
            return operands[0] - operands[1]
        case "/":
            return operands[0] / operands[1]
        case "**":
            return math.pow(*operands)
        case "abs":
            return abs(operands[0])
    return max(operands) if op == "max" else min(operands)


def rank(term: Term) -> tuple[float, ...] | None:
    """Return what a number, a version such as `"2.1"` or a tuple of numbers sorts by."""
    if term.op == "string" and re.fullmatch(r"\d{1,9}(\.\d{1,9})*", term.name):
        return tuple(map(float, term.name.split(".")))
    if term.op == "call" and len(term.args) == 2 and term.args[1].op == "string":
        return rank(term.args[1]) if re.search("(?i)version|parse", term.args[0].name) else None
    ranks = [amount(item) for item in (term.args if term.op == "list" else [term])]
    known = tuple(item for item in ranks if item is not None)
    return known if known and len(known) == len(ranks) else None


# Conditions


def truth(term: Term) -> Term:
    """Return the condition that a value counts as true."""
    if term.op not in _NO_CONDITIONS:
        return term
    if term.op == "choice" and term.size > _LARGEST_CONDITION:
        return unknown("condition", term)
    if term.op == "choice":
        condition, then, otherwise = term.args
        holds = any_of([all_of([condition, then]), all_of([negation(condition), otherwise])])
        return (
            holds.through(term.edits).noting(meaning=term) if holds.op == "or" else holds.through(term.edits)
        )
    if term.op == "constant":
        return FALSE.through(term.edits) if term.key == NONE.key else term
    is_empty = term == ZERO or not (term.name or term.args)
    return _boolean(not is_empty).through(term.edits)


def _boolean(holds: bool, *causes: Term) -> Term:
    return (TRUE if holds else FALSE).through(tuple(edits_in(*causes)) if causes else ())


def negation(term: Term) -> Term:
    term = truth(term)
    if term.op == "not":
        return term.args[0].through(term.edits)
    if term.op == "constant" and term in (TRUE, FALSE):
        return _boolean(term == FALSE).through(term.edits)
    return Term("not", "", [term])


def all_of(terms: Iterable[Term]) -> Term:
    return _junction("and", terms, neutral=TRUE, decisive=FALSE)


def conjuncts(condition: Term) -> Sequence[Term]:
    """List the parts of a condition that must all hold. One that the code writes as a whole stays whole."""
    return condition.args if condition.op == "and" and condition.written is None else [condition]


def any_of(terms: Iterable[Term]) -> Term:
    return _junction("or", terms, neutral=FALSE, decisive=TRUE)


def _junction(op: str, terms: Iterable[Term], neutral: Term, decisive: Term) -> Term:
    kept: dict[int, Term] = {}
    edits: tuple[Place, ...] = ()
    for term in terms:
        if term.op in _NO_CONDITIONS:
            term = truth(term)
        if term.key == decisive.key:
            return term
        if term.key == neutral.key:
            edits += term.edits
        elif term.op == op and term.written is None:
            for operand in term.args:
                kept.setdefault(operand.key, operand)
            edits += term.edits
        else:
            kept.setdefault(term.key, term)
    operands = list(kept.values())
    if len(operands) < 2:
        return (operands[0] if operands else neutral).through(edits)
    for operand in operands:
        if operand.op == "not" and operand.args[0].key in kept:
            return decisive
    junction = Term(op, "", operands)
    return (junction if junction.size <= _LARGEST_CONDITION else unknown("condition", junction)).through(
        edits
    )


def choice(condition: Term, then: Term, otherwise: Term) -> Term:
    """Return the value that is `then` if a condition holds, and `otherwise` if it does not."""
    condition = truth(condition)
    if condition.key == TRUE.key:
        return then.through(condition.edits)
    if condition.key == FALSE.key:
        return otherwise.through(condition.edits)
    if (
        then.op == "*" and len(then.args) == 2 and then.args[0] == otherwise
    ):  # each `*=` would double the size
        factor = Term("choice", "", [condition, then.args[1].through(then.edits), ONE])
        return Term("*", "", [otherwise, factor])
    if then != otherwise:
        return Term("choice", "", [condition, then, otherwise])
    if then.stamp == otherwise.stamp:
        return then
    return then.noting(stamp=Term("choice", "", [condition, then.stamp or NONE, otherwise.stamp or NONE]))


def in_each_arm(term: Term, change: Callable[[Term], Term]) -> Term:
    """Apply a function to a value or, if that is a choice, to each value that it may have."""
    if term.op != "choice":
        return change(term)
    condition, then, otherwise = term.args
    return choice(condition, in_each_arm(then, change), in_each_arm(otherwise, change)).through(term.edits)


def equality(left: Term, right: Term) -> Term:
    """Return the condition that two values are equal. If one is a constant, it comes second."""
    if left.op == "choice":
        return truth(in_each_arm(left, lambda arm: equality(arm, right)))
    if right.op == "choice":
        return equality(right, left)
    if is_literal(left) and is_literal(right):
        return _boolean(left == right, left, right)
    if left.op == right.op == "name":
        for own, other in ((left, right), (right, left)):
            if other.name in ("float", "double") and _MAY_BE_A_FLOAT.search(own.last_name):
                return Term("==", "", [own.noting(is_fixed=False), fixed(other)])
            if own.is_fixed and own.name.endswith(f".{other.name}"):  # as after `using half_float::half`
                return _boolean(True, left, right)
    if _is_settled(left) and _is_settled(right) and (left.op == right.op or NONE in (left, right)):
        return _boolean(left == right, left, right)
    if left.op == "name" and left == right and left.label != right.label:  # a constant that was passed on
        return _boolean(True, left, right)
    if left.op == right.op == "name" and _are_of_one_enumeration(left, right):
        return _boolean(left.last_name == right.last_name, left, right)
    if (
        is_literal(left)
        or left.is_fixed
        or (left.op == "name" and right.op != "name" and not is_literal(right))
    ):
        left, right = right, left
    if right.op == "constant" and right != NONE:
        return truth(left) if right == TRUE else negation(left)
    if right == NONE and (left.op in ARITHMETIC or left.op in ("list", "dict", "record", "function")):
        return FALSE
    if right == ZERO and left.op in ("and", "or", "not", "==", "&"):
        return negation(left)
    return Term("==", "", [left, right])


def _is_settled(term: Term) -> bool:
    """Tell whether a value is a literal, a type, a constant or a list of those."""
    if term.op == "list":
        return all(map(_is_settled, term.args))
    return is_literal(term) or term.is_fixed


def _are_of_one_enumeration(left: Term, right: Term) -> bool:
    """Tell whether two names are constants of one kind, such as `Mode.Fast` and `Mode.Exact`."""
    owner = left.name.rpartition(".")[0]
    is_shared = owner == right.name.rpartition(".")[0] and owner.rpartition(".")[2][:1].isupper()
    return is_shared or left.is_fixed or right.is_fixed


def less(left: Term, right: Term) -> Term:
    """Return the condition `left < right`. The other three orderings are built from it."""
    low, high = rank(left), rank(right)
    if low is not None and high is not None:
        return _boolean(low < high, left, right)
    return Term("<", "", [left, right])


def membership(item: Term, collection: Term) -> Term:
    """Return the condition that an item is in a list, among a dict's keys or in a string."""
    if collection.op == "choice":
        return truth(in_each_arm(collection, lambda arm: membership(item, arm)))
    if collection.op == "list" and all(entry.op != "spread" for entry in collection.args):
        return any_of(equality(item, fixed(entry)) for entry in collection.args)
    if collection.op == "dict":
        return any_of(equality(item, pair.args[0]) for pair in collection.args)
    if item.op == collection.op == "string":
        return _boolean(item.name in collection.name)
    return Term("in", "", [item, collection])


def _masked(left: Term, right: Term) -> Term:
    """Return `left & right`. With a mask of named flags, that is whether any one of them is set."""
    for mask, value in ((left, right), (right, left)):
        if mask.op == "choice" and mask.args[1].op in ("|", "name"):
            return truth(in_each_arm(mask, partial(_masked, value)))
        if mask.op == "|" and all(flag.op == "name" for flag in mask.args):
            return any_of(Term("&", "", [value, flag]) for flag in mask.args).through(mask.edits)
    return Term("&", "", [right, left] if left.op == "name" and right.op != "name" else [left, right])


# Data


def attribute(owner: Term, field: str) -> Term:
    """Return a field of a value."""
    if owner.op == "choice":
        return in_each_arm(owner, lambda arm: attribute(arm, field))
    if owner.op == "name":
        return name(f"{owner.name}.{field}").through(owner.edits)
    if owner.op in ("record", "call", "list") and field in owner.keywords:
        return owner.keywords[field].through(owner.edits).noting(label=field)
    if owner.op == "record" and owner.args and owner.args[0].op != "keyword":
        return attribute(owner.args[0], field)
    if owner.op == "list" and len(owner.args) == 2 and field in ("first", "second"):
        return owner.args[field == "second"]
    return Term("attribute", field, [owner])


def with_attribute(owner: Term, field: str, value: Term) -> Term:
    """Return an object with one field set. An object that is no record becomes the first part of one."""
    if owner.op != "record":
        return Term("record", "", [owner, keyword(field, value)])
    others = [arg for arg in owner.args if arg.op != "keyword" or arg.name != field]
    return Term("record", owner.name, [*others, keyword(field, value)]).noting(meaning=owner.meaning)


def item(collection: Term, key: Term, default: Term = ABSENT) -> Term:
    """Return an item of a list or a dict. With an unknown key, that is a choice among a dict's values."""
    if collection.op == "choice":
        return in_each_arm(collection, lambda arm: item(arm, key, default))
    if collection.op == "dict" and len(collection.args) < _DEEPEST // 2:
        found = default
        for pair in collection.args:
            found = choice(equality(key, pair.args[0]), pair.args[1], found)
        return found.through(collection.edits)
    if (
        collection.op == "list"
        and (key.op, key.name) == ("other", "slice")
        and (part := _sliced(collection, key))
    ):
        return part
    position = amount(key)
    if collection.op in ("list", "record") and position is not None and math.isfinite(position):
        entries = collection.args
        is_plain = all(entry.op not in ("spread", "only") for entry in entries)
        if is_plain and -len(entries) <= position < len(entries):
            entry = entries[int(position)]
            return (entry.args[0] if entry.op == "keyword" else entry).through(collection.edits)
    return Term("index", "", [collection, key] if default == ABSENT else [collection, key, default])


def _sliced(collection: Term, key: Term) -> Term | None:
    """Return the part of a plain list that a slice of whole numbers takes, or None for any other."""
    limits = [None if limit == NONE else amount(limit) for limit in key.args]
    for limit, written in zip(limits, key.args, strict=True):
        if written != NONE and (limit is None or not float(limit).is_integer()):
            return None
    if len(limits) != 3 or limits[2] == 0 or any(entry.op in ("spread", "only") for entry in collection.args):
        return None
    taken = collection.args[slice(*(None if limit is None else int(limit) for limit in limits))]
    return listing(taken).through((*edits_in(key), *collection.edits))


def with_item(collection: Term, key: Term, value: Term) -> Term:
    """Return a collection of which one item was set."""
    if collection.op == "choice":
        return in_each_arm(collection, lambda arm: with_item(arm, key, value))
    if collection.op != "dict":
        return unknown("changed", collection, key, value)
    others = [pair for pair in collection.args if pair.args[0] != key]
    return Term("dict", "", [*others, Term("pair", "", [fixed(key), value])])


def items_of(collection: Term) -> list[Term]:
    """List the items of a collection. What cannot be listed stays whole, as one `spread`."""
    if collection.op == "list":
        return list(collection.args)
    if collection.op == "dict":
        return [pair.args[0] for pair in collection.args]
    if collection.op != "choice":
        return [Term("spread", "", [collection])]
    condition, then, otherwise = collection.args
    first, second = items_of(then), items_of(otherwise)
    shared = {entry.key for entry in first} & {entry.key for entry in second}
    opposite = negation(condition)
    found = [entry if entry.key in shared else only(condition, entry) for entry in first]
    return found + [only(opposite, entry) for entry in second if entry.key not in shared]


def only(condition: Term, entry: Term) -> Term:
    """Return an item of a list that is there only under a condition."""
    if entry.op == "only":
        return only(all_of([condition, entry.args[0]]), entry.args[1])
    return entry if condition == TRUE else Term("only", "", [condition, entry])


def without_condition(entry: Term) -> tuple[Term, Term]:
    """Return the condition under which an item of a list is there, and the bare item."""
    return (entry.args[0], entry.args[1]) if entry.op == "only" else (TRUE, entry)


def listing(entries: Iterable[Term]) -> Term:
    """Return a list, with the items of each `spread` in its place where they are known."""
    found: list[Term] = []
    for entry in entries:
        if entry.op == "spread":
            found += items_of(entry.args[0])
        elif entry.op != "only" or entry.args[0] != FALSE:
            found.append(entry)
    return Term("list", "", found)


# Any operator


def operation(op: str, args: Sequence[Term], label: str = "") -> Term:
    """Apply an operator to values, and simplify the result."""
    match op, args:
        case "and", _:
            return all_of(args)
        case "or", _:
            return any_of(args)
        case "not", [operand]:
            return negation(operand)
        case "choice", [condition, then, otherwise]:
            return choice(condition, then, otherwise)
        case "==", [left, right]:
            return equality(left, right)
        case "!=", [left, right]:
            return negation(equality(left, right))
        case "<", [left, right]:
            return less(left, right)
        case ">", [left, right]:
            return less(right, left)
        case "<=", [left, right]:
            return negation(less(right, left))
        case ">=", [left, right]:
            return negation(less(left, right))
        case "in", [entry, collection]:
            return membership(entry, collection)
        case "attribute", [owner]:
            return attribute(owner, label)
        case "index", [collection, key, *default]:
            return item(collection, key, *default)
        case "list", _:
            return listing(args)
        case "len", [Term(op="list", args=entries)] if all(
            entry.op not in ("spread", "only") for entry in entries
        ):
            return number(len(entries))
        case "+", [left, right] if "list" in (left.op, right.op):
            return listing([*items_of(left), *items_of(right)])
        case "+", [left, right] if left == ZERO:
            return right.through(left.edits)
        case "|", [left, right] if left.op == right.op == "dict":
            return Term("dict", "", [*left.args, *right.args])
        case "|", [Term(op="choice") as mask, flag]:
            return in_each_arm(mask, lambda arm: operation("|", [arm, flag]))
        case "|", _:
            return Term("|", "", [flag for arg in args for flag in (arg.args if arg.op == "|" else [arg])])
        case "&", [left, right]:
            return _masked(left, right)
        case "<<", [left, right] if left.op == right.op == "number":
            return Term("*", "", [left, Term("**", "", [number(2), right])])
    return Term(op, label, args)


def with_parameters(term: Term, values: dict[str, Term], done: dict[int, Term] | None = None) -> Term:
    """Put values in the place of some parameters, and simplify the result."""
    if not term.has_parameter or not values:
        return term
    if term.op == "parameter":
        value = values.get(term.name)
        return term if value is None else value.through(term.edits).noting(label=term.label or value.label)
    done = {} if done is None else done
    if term.op == "choice" and id(term) not in done:
        condition = truth(with_parameters(term.args[0], values, done))
        if condition in (TRUE, FALSE):  # the other arm need not be worked out
            arm = with_parameters(term.args[1 if condition == TRUE else 2], values, done)
            done[id(term)] = arm.through(condition.edits + term.edits).noting(label=arm.label or term.label)
    if id(term) not in done:
        args = [with_parameters(arg, values, done) for arg in term.args]
        result = operation(term.op, args, term.name).through(term.edits)
        if result.op == term.op:
            result = result.noting(written=term.written, label=term.label, meaning=term.meaning)
        done[id(term)] = result
    return done[id(term)]
