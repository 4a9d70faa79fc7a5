"""Works out what Python's built-in functions and methods, and their likes in numeric libraries, return."""

from tollint.testcode import terms
from tollint.testcode.terms import ABSENT, FALSE, NONE, TRUE, Term, number
from tollint.testcode.tracing.calls import Call

NUMERIC = ("math", "cmath", "numpy", "torch", "jax", "cupy", "mlx", "paddle", "xp")


def result_of(call: Call, package: str) -> Term | None:
    """Return the result of a call of a function from some package, or None if that cannot be told."""
    return _collection_method(call) or _arithmetic(call, package) or _builtin(call)


def _arithmetic(call: Call, package: str) -> Term | None:
    """Return the result of a function on numbers or conditions."""
    if call.function.meaning is not None or call.keywords:
        return None
    is_method = call.function.op == "attribute" and call.receiver is not None and call.receiver.label != "xp"
    if not is_method and "." in call.name and package not in NUMERIC:
        return None
    args = [call.receiver, *call.args] if is_method and call.receiver else call.args
    match call.last_name, args:
        case "max" | "min" | "maximum" | "minimum", [_, _, *_] if not is_method:
            return Term(call.last_name[:3], "", args)
        case "abs" | "fabs" | "absolute", [_]:
            return Term("abs", "", args)
        case "sqrt", [operand]:
            return Term("**", "", [operand, number(0.5)]).noting(written=call.written.written)
        case "pow", [_, _]:
            return Term("**", "", args)
        case "float" | "float32" | "float64" | "bool" | "item" | "dtype" | "canonicalize_dtype", [operand]:
            return operand
        case "all" | "any", [operand]:
            return _over_all_items(call.last_name, operand)
        case "finfo", [operand]:
            epsilon = Term("epsilon", "", [operand]).saying("eps")
            return Term("record", "", [call.as_value(), terms.keyword("eps", epsilon)])
    return None


def _over_all_items(quantifier: str, operand: Term) -> Term | None:
    """Return the condition within `all(...)` or `any(...)`, which a single item stands for."""
    if operand.op == "list":
        entries = [entry.args[0].args[0] if _is_each(entry) else entry for entry in operand.args]
        return terms.operation("and" if quantifier == "all" else "or", entries)
    return operand if operand.op in ("close", "<", "not", "==", "&", "|") else None


def _is_each(entry: Term) -> bool:
    return entry.op == "spread" and entry.args[0].op == "each"


def _builtin(call: Call) -> Term | None:
    """Return the result of a built-in function on collections, where that can be told."""
    maker = call.function
    if maker.op == "call" and maker.args[0].last_name == "namedtuple" and len(maker.args) > 2:
        fields = " ".join(part.name for part in terms.parts(maker.args[2])).replace(",", " ").split()
        given = dict(zip(fields, call.args, strict=False)) | dict(call.keywords)
        record = Term("record", maker.args[1].name, [terms.keyword(*field) for field in given.items()])
        return record.noting(written=call.written.written)
    match call.name, call.args:
        case "dict", [] | [Term(op="dict")]:
            pairs = [Term("pair", "", [terms.string(key), value]) for key, value in call.keywords.items()]
            return Term("dict", "", [*(call.args[0].args if call.args else ()), *pairs])
        case "list" | "tuple" | "sorted" | "set" | "frozenset", [Term(op="list" | "dict") as collection]:
            return terms.listing(terms.items_of(collection))
        case "enumerate", [Term(op="list") as collection] if _is_plain(collection):
            return terms.listing(terms.listing([terms.unknown("index"), entry]) for entry in collection.args)
        case "zip", lists if lists and all(map(_is_plain, lists)):
            return terms.listing(map(terms.listing, zip(*(each.args for each in lists), strict=False)))
        case "itertools.product", lists if lists and not call.keywords:
            return Term("product", "", lists)
        case "isinstance", [value, kind] if value.op in ("dict", "number", "constant") and kind.op == "name":
            return TRUE if (value.op, kind.name) in (("dict", "dict"), ("number", "float")) else FALSE
        case "len", [_]:
            return terms.operation("len", call.args).noting(written=call.written.written)
        case "getattr", [Term(op="record") as owner, Term(op="string") as field, *_]:
            return terms.attribute(owner, field.name)
    return None


def _is_plain(collection: Term) -> bool:
    return collection.op == "list" and all(entry.op not in ("spread", "only") for entry in collection.args)


def _collection_method(call: Call) -> Term | None:
    """Return the result of a method of a known list or dict. `changes` holds the collection's new value."""
    owner = call.receiver
    if owner is None or owner.op not in ("list", "dict", "choice") or call.written.args[0].op != "attribute":
        return None
    match call.name, call.args:
        case "get", [key, *default]:
            return terms.item(owner, key, default[0] if default else NONE)
        case "items", [] if owner.op == "dict":
            return terms.listing(terms.listing(pair.args) for pair in owner.args)
        case "values", [] if owner.op == "dict":
            return terms.listing(pair.args[1] for pair in owner.args)
        case "copy" | "keys", []:
            return owner
        case "append" | "add", [entry]:
            changed = terms.listing([*terms.items_of(owner), entry])
        case "extend", [entries]:
            changed = terms.listing([*terms.items_of(owner), *terms.items_of(entries)])
        case "remove" | "discard", [entry] if entry in terms.items_of(owner):
            changed = terms.listing(other for other in terms.items_of(owner) if other != entry).through(
                entry.edits
            )
        case "update", [] | [Term(op="dict")]:
            pairs = [pair.args for given in call.args for pair in given.args]
            changed = owner
            for key, value in [*pairs, *((terms.string(key), value) for key, value in call.keywords.items())]:
                changed = terms.with_item(changed, key, value)
        case "setdefault", [key, default] if owner.op == "dict" and call.is_statement:
            changed = terms.with_item(owner, key, terms.item(owner, key, default))
        case "pop", [key, default] if owner.op == "dict":
            return terms.item(owner, key, default)
        case _:
            changed = terms.unknown("changed", owner) if call.is_statement else ABSENT
    return None if changed is ABSENT else Term("changes", "", [changed])
