"""Writes down a test's behaviour while the tracer follows it, with the conditions of each step."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple, cast

from tollint.testcode import vocabulary
from tollint.testcode.findings import Place, SkipWay
from tollint.testcode.model import PASSED, Behaviour, Check, Row, Skip, Table
from tollint.testcode.program import CodeFile
from tollint.testcode.spelling import source_text
from tollint.testcode.terms import (
    FALSE,
    TRUE,
    Term,
    all_of,
    amount,
    any_of,
    choice,
    edits_in,
    fixed,
    in_each_arm,
    listing,
    negation,
    parts,
    truth,
    unknown,
    without_condition,
)
from tollint.testcode.tracing.bounds import (
    UNSURE,
    closeness,
    holds_a_bound,
    is_a_fraction,
    is_named_tolerance,
    is_small,
    measured_and_limit,
    named_bounds,
    ordering_in,
    read_ordering,
    rounding_of,
)
from tollint.testcode.tracing.calls import Call
from tollint.testcode.tracing.ranges import numbers_in, with_ranges_listed

_Sort = Literal["comparison", "named", "plain", "step", "setting", "range"]


class Site(NamedTuple):
    """An expression, in the file and the function where it stands."""

    written: Term
    file: CodeFile

    @property
    def place(self) -> Place:
        return Place(self.file.path, self.written.line)

    @property
    def edits(self) -> tuple[Place, ...]:
        return (self.place,) if self.written.line in self.file.edited else ()


def site_of(call: Call) -> Site:
    return Site(call.written, call.file)


class Recorder:
    """The behaviour of one test so far."""

    def __init__(self) -> None:
        self.behaviour = Behaviour()
        self.path: list[Term] = []
        """The conditions under which the current step is reached."""
        self.skips: tuple[Skip, ...] = ()
        """The skips that bear on the current step."""
        self.calls: list[Site] = []
        """The calls that lead to the current step."""
        self.bare_loops: list[int] = []
        """The tables of the test's own loops over literals that check nothing. They may be its cases."""
        self.function = ""
        self.case = Term("parameter", "GetParam()")
        """What stands for the value with which GoogleTest runs the test."""
        self.is_swallowing = False
        """Whether a failure here is caught and ignored."""
        self.is_making_cases = False
        """Whether the current step builds the test's parameters."""
        self.moment = Term("moment", "0")
        """Stands for the time since the last step that may have changed what a function returns."""
        self.copied: set[Term] = set()
        """The values of which the test has taken a copy."""
        self._adopted: set[int] = set()
        self._unasserted: dict[Term, list[Check]] = {}

    def finish(self) -> Behaviour:
        """Add the comparisons that no assertion has taken up, and return the behaviour."""
        self.behaviour.checks += (check for checks in self._unasserted.values() for check in checks)
        if not any(check.can_fail for check in self.behaviour.checks):  # it passes if it does not crash
            for index in self.bare_loops:
                self.behaviour.tables[index] = self.behaviour.tables[index]._replace(noun="case")
        return self.behaviour

    def adopt(self, other: Behaviour) -> None:
        """Take over the settings, tables and sources that were recorded for a value which this test uses."""
        own = self.behaviour
        has_checks = any(check.can_fail for check in other.checks)  # then its functions are compared apart
        own.followed.update(
            found for found in other.followed if not (has_checks and found.kind == "function")
        )
        own.passed_over |= other.passed_over
        if id(other) not in self._adopted:
            self._adopted.add(id(other))
            own.checks += (check for check in other.checks if check.sort == "setting")
            own.tables += other.tables
            masks = [skip for skip in other.skips if skip.how == "skip"]
            own.skips += masks
            self.skips += tuple(masks)

    @property
    def count(self) -> int:
        """How many checks and skips there are so far, apart from early returns."""
        return len(self.behaviour.checks) + sum(skip.how != "return" for skip in self.behaviour.skips)

    @property
    def is_in_the_test(self) -> bool:
        """Whether the current step is in the test's own body, and not in a helper's."""
        return len(self.calls) == 1 and not self.calls[0].written.line

    def next_moment(self) -> None:
        self.moment = Term("moment", str(int(self.moment.name) + 1))

    @contextmanager
    def under(self, condition: Term) -> Iterator[None]:
        """Take some steps under a further condition."""
        depth = len(self.path)
        self.path.append(condition)
        yield
        del self.path[depth:]

    def _edits(self, site: Site) -> list[Place]:
        steps = (site, *reversed(self.calls))
        return [step.place for step in steps if step.written.line in step.file.edited]

    # Checks

    def _check(self, sort: _Sort, operands: Sequence[Term], bounds: Mapping[str, Term], site: Site) -> Check:
        calls = [call.written for call in self.calls]
        guard, edits = all_of(self.path), self._edits(site)
        return Check(
            sort,
            operands,
            bounds,
            site.written,
            site.place,
            self.function,
            guard,
            self.skips,
            edits,
            calls,
            moment=self.moment,
        )

    def add(
        self, sort: _Sort, operands: Sequence[Term], bounds: Mapping[str, Term], site: Site, **more: Any
    ) -> None:
        if not self.is_swallowing:
            self.behaviour.checks.append(self._check(sort, operands, bounds, site)._replace(**more))

    def compared(self, condition: Term, site: Site, read_as: Term | None = None) -> Term:
        """Note a comparison with a bound, whose result may or may not be asserted later, and return it."""
        sort, operands, bounds = _reading(read_as or condition)
        if bounds:
            check = self._check(sort, operands, bounds, site)._replace(is_incidental=True)
            self._unasserted.setdefault(condition, []).append(check)
        return condition

    def ordered(self, ordering: Term, site: Site) -> None:
        """Note an ordering with a tolerance. Whichever way round it is, a larger tolerance lets more pass."""
        bare = ordering.args[0] if ordering.op == "not" else ordering
        sides = measured_and_limit(bare)
        if sides is None:  # the small number may be an input's, such as a probability
            measured, limit = sorted(bare.args, key=is_small)
            self.compared(bare, site, closeness([measured], {f"{UNSURE} limit": limit}, "named"))
            return
        measured, limit = sides
        is_below = limit.op == "-" and is_named_tolerance(limit.args[1])
        self.compared(bare, site, Term("<", "", [limit, measured] if is_below else [measured, limit]))

    def may_be_masks(self, values: Sequence[Term]) -> None:
        """Doubt the unnamed limits of orderings that are used to pick data, since that may be an input."""
        for value in values if self._unasserted else ():
            ordering = ordering_in(value)
            checks = self._unasserted.get(ordering, []) if ordering else []
            for position, check in enumerate(checks):
                limits = list(check.bounds.values())
                if len(limits) == 1 and not is_named_tolerance(limits[0]):
                    checks[position] = check._replace(sort="named", bounds={f"{UNSURE} limit": limits[0]})

    def asserts(self, condition: Term, site: Site, alternatives: Sequence[Term] = (), **more: Any) -> None:
        """Record that the test fails unless a condition holds."""
        inner = condition.args[0] if condition.op == "not" else condition
        operands = [negation(arg) for arg in inner.args] if inner is not condition else list(inner.args)
        if isinstance(condition.meaning, Term):
            self._asserts_each_arm(condition.meaning, site, alternatives, **more)
        elif inner.op in ("and", "or", "&", "|"):
            needs_all = (inner.op in ("and", "&")) == (inner is condition)
            for operand in operands:
                others = [] if needs_all else [other for other in operands if other is not operand]
                self.asserts(operand.through(condition.edits), site, [*alternatives, *others], **more)
        elif condition.op == "choice":
            self._asserts_either(condition, site, alternatives, **more)
        elif condition != TRUE:
            self._unasserted.pop(inner, None)
            matchers = _matchers_in(condition)
            for matcher in matchers:
                self._unasserted.pop(matcher, None)
            self.add(*_reading(condition), site, alternatives=alternatives, **more)
            for matcher in matchers[1:]:  # as in `got == [approx(1), approx(2)]`
                self.add(*_reading(matcher), site, is_incidental=True)
        elif not _is_always_true(site.written):  # the tracer may not have seen what makes it false
            self.add("plain", [unknown(source_text(site.written.written))], {}, site, **more)

    def _asserts_each_arm(self, value: Term, site: Site, alternatives: Sequence[Term], **more: Any) -> None:
        """Record a comparison with a value that is a choice. The check is made in whichever arm holds."""
        if value.op != "choice":
            self.asserts(value, site, alternatives, **more)
        elif TRUE in value.args[1:] or FALSE in value.args[1:]:
            self._asserts_either(value, site, alternatives, **more)
        else:
            for holds, arm in ((value.args[0], value.args[1]), (negation(value.args[0]), value.args[2])):
                with self.under(holds.noting(label=PASSED)):
                    self._asserts_each_arm(arm, site, alternatives, **more)

    def _asserts_either(self, either: Term, site: Site, alternatives: Sequence[Term], **more: Any) -> None:
        """Record an asserted choice, such as the result of a helper with several `return` statements."""
        condition, then, otherwise = either.args
        for holds, arm, other in ((condition, then, otherwise), (negation(condition), otherwise, then)):
            if arm == FALSE:
                self.asserts(negation(holds), site, alternatives, **more)
                if other != TRUE:
                    self.asserts(other, site, alternatives, **more)
                return
        for holds, arm in ((condition, then), (negation(condition), otherwise)):
            if arm != TRUE:
                with self.under(holds):
                    self.asserts(arm, site, alternatives, **more)

    def fails(self, site: Site, *, is_incidental: bool = False) -> None:
        """Record that the test fails here, which asserts the opposite of the last condition."""
        if not self.path:
            return
        condition = self.path.pop()
        is_an_else = condition.op == "not" and condition.written is None
        if condition.written is not None:
            site = Site(site.written.noting(written=condition.written), site.file)
        ends_a_chain = is_an_else and bool(self.path) and self.path[-1].op == "not"  # as in "unknown dtype"
        self.asserts(negation(condition), site, is_incidental=is_incidental or ends_a_chain)
        self.path.append(condition)

    # Calls that cannot be followed

    def unfollowed(self, call: Call, parameters: Mapping[str, Term] | None = None) -> Term | None:
        """Record what a function's name says that a call does. Return its result if that is a comparison.

        `parameters` is given if the function was followed, and no bound was found in it.
        """
        name, site = call.last_name, site_of(call)
        is_check = vocabulary.is_check(name)
        if not is_check and not (vocabulary.runs_a_test(name) and parameters is None):
            return None
        bounds = named_bounds(call, parameters)
        if not is_check and "run" in vocabulary.words(name) and not call.is_on_the_test:
            bounds = {
                f"{UNSURE} {role}".replace(f"{UNSURE} {UNSURE}", UNSURE): bounds[role] for role in bounds
            }
        given = [*filter(None, [call.receiver]), *call.args]
        operands = [
            arg for arg in given if arg.op not in ("this", "close", "string") and arg not in bounds.values()
        ]
        is_asserted = call.is_statement or vocabulary.is_assertion(name)
        if bounds and not is_asserted:
            return self.compared(closeness(operands, bounds, "named"), site)
        for matcher in call.args:
            self._unasserted.pop(matcher, None)
        if bounds or (call.is_statement and parameters is None):
            sort: _Sort = "named" if bounds or vocabulary.is_approximate(name) else "plain"
            is_incidental = parameters is not None or not vocabulary.is_assertion(name)
            sort = "step" if is_incidental and sort == "plain" else sort
            self.add(sort, operands or [call.function], bounds, site, is_incidental=is_incidental)
        return None

    def put_off(self, helper: str, call: Call, note: Hashable) -> None:
        """Note the call of a helper that may check something, and that is not followed for now."""
        self.behaviour.put_off.setdefault(helper, []).append(note)
        if call.function.op == "method" or any(
            arg.has_parameter for arg in (*call.args, *call.keywords.values())
        ):
            self.behaviour.given_rows.add(helper)
        if call.is_statement:
            is_step = not vocabulary.is_assertion(helper)
            self.add(
                "step" if is_step else "plain",
                [call.function, *call.args],
                {},
                site_of(call),
                is_incidental=is_step,
            )

    def has_bounds_after(self, count: int) -> bool:
        """Tell whether a bound that is no mere count was recorded since there were so many checks."""
        recent = [*self.behaviour.checks[count:], *(checks[-1] for checks in self._unasserted.values())]
        own = [check for check in recent if len(check.calls) > len(self.calls)]
        return any(is_real_bound(bound) for check in own for bound in check.bounds.values())

    # Skips and cases

    def skip(self, how: SkipWay, site: Site, condition: Term = TRUE, reason: Term | None = None) -> None:
        """Record that the rest of the test is skipped, if this step is reached and a condition holds."""
        condition = all_of([*self.path, condition])
        if condition != FALSE:
            why = (
                reason.name
                if reason is not None and reason.op in ("string", "other") and not reason.args
                else ""
            )
            ends_the_test = how == "return" and self.is_in_the_test
            skip = Skip(condition, how, site.place, self._edits(site), why, self.function, ends_the_test)
            self.skips += (skip,)
            self.behaviour.skips.append(skip)

    def runs_only_on(self, mask: Term, site: Site) -> None:
        """Record the devices on which a test runs, in place of any earlier list of the same name."""
        saying = f"the GPU is not in {site.written.name}"
        earlier = [skip for skip in self.skips if source_text(skip.condition.written) == saying]
        self.skips = tuple(skip for skip in self.skips if skip not in earlier)
        self.behaviour.skips = [skip for skip in self.behaviour.skips if skip not in earlier]
        is_left_out = choice(all_of(self.path), _is_outside(mask), any_of(skip.condition for skip in earlier))
        outer, self.path = self.path, []
        self.skip("skip", site, truth(is_left_out).through(tuple(edits_in(mask))).saying(saying))
        self.path = outer

    def end_skips(self, earlier: tuple[Skip, ...], *ways: SkipWay) -> None:
        """Forget the skips in some ways since some earlier ones, because their function or loop ends."""
        self.skips = (*earlier, *(skip for skip in self.skips[len(earlier) :] if skip.how not in ways))

    def parameter(self, name: str, values: Term, site: Site, noun: Any = "case") -> Term:
        """Record the rows of a parameter, and return the term that stands for it.

        Each factor of a product is a parameter of its own.
        """
        if values.op == "product":
            names = name.split(",") if name.count(",") + 1 == len(values.args) else [name] * len(values.args)
            return listing(
                self.parameter(own, factor, site, noun)
                for own, factor in zip(names, values.args, strict=True)
            )
        tables = self.behaviour.tables
        count = sum(table.stem == name for table in tables)
        rows = []
        for entry in with_ranges_listed(values):
            condition, value = without_condition(entry)
            rows.append(Row(fixed(value), condition))
        edits = [*values.edits, *self._edits(site)]
        tables.append(
            Table(f"{name}#{count}" if count else name, rows, site.place, edits, noun, noun == "loop")
        )
        return Term("parameter", tables[-1].name).noting(label=name)

    def counts(self, name: str, values: Term, site: Site) -> None:
        """Record the numbers that a loop goes through, if its values are a small range."""
        numbers = numbers_in(values)
        if numbers is not None:
            table = Table(name, list(map(Row, numbers)), site.place, self._edits(site), is_of_a_loop=True)
            self.behaviour.counts.append(table)


def is_real_bound(bound: Term) -> bool:
    """Tell whether a bound is more than a count, such as the 0 in `size > 0`."""
    value = amount(bound)
    return value is None or not value.is_integer() or vocabulary.may_be_tolerance(bound.label)


def _is_outside(mask: Term) -> Term:
    """Return the condition that the GPU is none of those in a mask. It never holds if the mask is unknown."""

    def for_one(own: Term) -> Term:
        flags = own.args if own.op == "|" else [own]
        if any(flag.op != "name" or flag.last_name.lower() == "all" for flag in flags):
            return FALSE
        return negation(any_of(Term("&", "", [unknown("the GPU"), flag]) for flag in flags))

    return in_each_arm(mask, for_one)


def _reading(condition: Term) -> tuple[_Sort, Sequence[Term], Mapping[str, Term]]:
    """Return the sort, the operands and the bounds of the check that a condition makes."""
    if condition.op == "not" and condition.args[0].op == "<":
        condition = Term("<", "", condition.args[0].args[::-1])
    if condition.op == "<":
        operands, bounds = read_ordering(*condition.args)
        return "comparison" if bounds else "plain", operands, bounds
    matchers = _matchers_in(condition)
    if matchers:
        operands = [part for part in matchers[0].args if part.op != "keyword"]
        if matchers[0] is not condition:
            operands += (arg for arg in condition.args[condition.op == "call" :] if arg.op != "close")
        return cast(_Sort, matchers[0].name), operands, matchers[0].keywords or rounding_of(operands)
    if condition.op == "==":
        return "comparison", condition.args, rounding_of(condition.args)
    given = condition.args[1:] if condition.op == "call" else ()
    bounds = {f"{UNSURE} {at}": _bare(arg) for at, arg in enumerate(given, 1) if holds_a_bound(_bare(arg))}
    if given and vocabulary.is_check(name := condition.args[0].last_name):
        last, has_a_bound = _bare(given[-1]), f"{UNSURE} {len(given)}" in bounds
        if has_a_bound or (vocabulary.is_approximate(name) and is_a_fraction(last)):
            bounds.pop(f"{UNSURE} {len(given)}", None)
            bounds["tolerance"] = last
    if bounds:  # an unknown predicate, which is given something like a tolerance
        return (
            "named",
            [condition.args[0], *(arg for arg in given if _bare(arg) not in bounds.values())],
            bounds,
        )
    return "plain", [condition], {}


def _bare(argument: Term) -> Term:
    return argument.args[0] if argument.op == "keyword" else argument


def _matchers_in(condition: Term) -> list[Term]:
    """List the comparisons that a condition is, or that it applies, as `x == approx(y)` does."""
    if condition.op == "close":
        return [condition]
    if condition.op not in ("==", "call"):
        return []
    inner = [part for arg in condition.args for part in (arg.args if arg.op in ("call", "list") else [arg])]
    inner += (pair.args[-1] for arg in condition.args if arg.op == "dict" for pair in arg.args)
    return [part for part in inner if part.op == "close"]


def _is_always_true(written: Term) -> bool:
    """Tell whether an assertion cannot fail as it is written, like `assert x or True`."""
    tested = written.args[1:] if written.op == "call" and len(written.args) > 1 else [written]
    if tested[0].op == "or":
        return any(_is_always_true(operand) for operand in tested[0].args if operand.op != "call")
    return all(part.op not in ("name", "call") for part in parts(*tested))
