"""How each output of a test is graded, given the default tolerances and the rules that match the test."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from tollint import harness
from tollint.harness import ALLCLOSE, RMS, Platform, is_compared_exactly
from tollint.matching.dialects import HARNESS_DIALECTS, Dialect, parse
from tollint.memo import memoized
from tollint.names.model import Graph, Output
from tollint.resolve.arithmetic import direction
from tollint.rules.model import Override, Tolerance, Validator, ValidatorOverride
from tollint.settings.model import Default


class Defaults:
    """The default tolerances: the harness's table, as the settings amend it."""

    def __init__(self, amendments: Sequence[Default] = (), unknown: frozenset[str] = frozenset()) -> None:
        self._amendments = amendments
        self._unknown = unknown
        self._by_node = [entry for entry in reversed(amendments) if entry.node]
        self.by_name = [entry for entry in reversed(amendments) if entry.filters]
        """From the one that beats all others down."""

    @property
    def filter_texts(self) -> list[str]:
        return [text for entry in self.by_name for text in entry.filters]

    @memoized
    def without(self, nodes: frozenset[str]) -> "Defaults":
        """Return these defaults without the table's values for some node types. The settings still count."""
        return self if nodes <= self._unknown else Defaults(self._amendments, self._unknown | nodes)

    @memoized
    def of_output(self, nodes: frozenset[str], dtype: str | None) -> Tolerance | None:
        """Return the largest default of any node at the output's dtype, or None if one is unknown."""
        known = [value for node in nodes if dtype and (value := self._of_node(node, dtype))]
        if not known or len(known) < len(nodes):
            return None
        return Tolerance(max(value.atol for value in known), max(value.rtol for value in known))

    def _of_node(self, node: str, dtype: str) -> Tolerance | None:
        for entry in self._by_node:
            if harness.node_name(entry.node or "") == node and entry.dtype in (None, dtype):
                return Tolerance(entry.atol, entry.rtol)
        if node in self._unknown:
            return None
        row = harness.DEFAULTS.get(node, harness.OTHER_NODES_DEFAULT)
        column = harness.DEFAULT_COLUMNS.get(dtype)
        return None if row is None or column is None else Tolerance(row[column], row[column])


EXACT = Validator("exact")
"""For integer outputs."""


class Misapplied(Validator):
    """A validator for floats that is set on an integer output. The harness always fails that output."""

    def __str__(self) -> str:
        return f"{super().__str__()}, which always fails on an integer output"


class Grade(NamedTuple):
    """The validator and the tolerance with which one output is compared."""

    validator: Validator
    tolerance: Tolerance | None
    """None if it is an unknown default, or if the validator takes no tolerance."""
    source: Literal["default", "override"]

    @property
    def takes_tolerance(self) -> bool:
        return self.validator.name not in (RMS, EXACT.name) and not self.always_fails

    @property
    def always_fails(self) -> bool:
        return isinstance(self.validator, Misapplied)

    @property
    def narrowed(self) -> "Grade":
        return Grade(self.validator.narrowed, self.tolerance and self.tolerance.narrowed, self.source)


class Grading(NamedTuple):
    """The rules, graph and defaults that decide how each output of a test is compared."""

    platform: Platform
    defaults: Defaults
    override: Override | None
    validators: tuple[ValidatorOverride, ...]
    """Those whose filters match, from the one that beats all others down."""
    graph: Graph | None
    named_default: Tolerance | None
    """What the settings give as the default for the test's name."""

    @property
    def outputs(self) -> tuple[Output, ...]:
        return self.graph.outputs if self.graph else ()

    def default(self, output: Output | None = None) -> Tolerance | None:
        """Return the tolerance that an output has without any override, or None if it is unknown."""
        if self.graph and output:
            return self.defaults.of_output(self.graph.nodes, output.dtype) or self.named_default
        return self.named_default

    def validator_rule(self, tensor: str) -> ValidatorOverride | None:
        """Return the validator override that wins an output tensor, if any names it."""
        return next(iter(for_tensor(self.validators, tensor, HARNESS_DIALECTS[self.platform])), None)

    @property
    def concession(self) -> Literal["loosened", "overridden"] | None:
        """Whether the rules raise a tolerance, set one that cannot be compared, or relax nothing."""
        pairs = [(self.default(output), self.grade(output)) for output in self.outputs or [None]]
        changed = [(default, grade) for default, grade in pairs if grade.source == "override"]
        known = [(default, grade.tolerance) for default, grade in changed if default and grade.tolerance]
        if any(direction(*two) in ("loosened", "mixed") for two in known):
            return "loosened"
        return "overridden" if len(known) < len(changed) or (self.validators and not self.outputs) else None

    def grade(self, output: Output | None = None) -> Grade:
        """Return how an output is compared. For None, answer for one that no validator override names."""
        rule = self.validator_rule(output.tensor) if output else None
        validator = rule.validator if rule else Validator()
        if output and is_compared_exactly(output.dtype):
            if validator.name == ALLCLOSE:
                return Grade(EXACT, None, "default")
            return Grade(Misapplied(*validator), None, "override")
        if validator.name == RMS:
            return Grade(validator, None, "override")
        if self.override:
            return Grade(validator, self.override.tolerance, "override")
        return Grade(validator, self.default(output), "default")


def for_tensor(
    rules: Iterable[ValidatorOverride], tensor: str, dialect: Dialect
) -> tuple[ValidatorOverride, ...]:
    """Return those validator overrides whose `tensors` match an output's name."""
    return tuple(
        rule for rule in rules if any(parse(glob.text, dialect).matches(tensor) for glob in rule.tensors)
    )
