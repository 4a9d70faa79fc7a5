"""Changes of tolerance and of validator."""

from collections.abc import Callable, Iterator

from pyroaring import BitMap

from tollint.diff.alignment import Alignment
from tollint.diff.changed_rows import Part, Way, grouped
from tollint.diff.model import Kind
from tollint.diff.outputs import pair_outputs
from tollint.diff.witnesses import RankedPattern, Witness, find_witnesses
from tollint.harness import Platform
from tollint.matching.dialects import HARNESS_DIALECTS, Dialect, filter_patterns
from tollint.matching.pattern import Pattern, from_byte_text
from tollint.matching.prove import Budget
from tollint.memo import memoized
from tollint.names.model import Output
from tollint.resolve.arithmetic import direction
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Validator, ValidatorOverride

EVERYTHING = RankedPattern(Pattern(["", ""]), "", Validator())
"""Below all validator overrides stands allclose for everything, so that naming it is no change."""


_Compare = Callable[[Grading, Grading, BitMap], Iterator[Part]]


def tolerance_changes(sides: Alignment) -> list[Part]:
    return _on_platforms(sides, _tolerances)


def validator_changes(sides: Alignment) -> list[Part]:
    return _on_platforms(sides, _Validators().compare)


def _on_platforms(sides: Alignment, compare: _Compare) -> list[Part]:
    """Give the changes on Linux, with further parts for what changes otherwise on Windows."""
    old, new = sides.old, sides.new

    def parts(platform: Platform) -> list[Part]:
        # The test is the same on both sides, so one side's graph serves where the other's is unknown.
        return [
            part
            for before, whole in old.gradings(platform).parts.items()
            for after, rows in new.gradings(platform).split(whole)
            if after
            for part in compare(
                before._replace(graph=before.graph or after.graph),
                after._replace(graph=after.graph or before.graph),
                rows,
            )
        ]

    if "linux" not in new.platforms:
        return [_on_windows(part) for part in parts("windows")]
    linux = parts("linux")
    may_differ = any(side.table.dialects_differ or side.rules.validators for side in (old, new))
    if "windows" not in new.platforms or not may_differ:
        return linux
    windows = parts("windows")
    on_linux, on_windows = (
        {group.way.narrowed: group.rows for group in grouped(side)} for side in (linux, windows)
    )
    return [
        part._replace(linux_only=part.rows - on_windows.get(part.way.narrowed, BitMap())) for part in linux
    ] + [
        _on_windows(part._replace(rows=part.rows - on_linux.get(part.way.narrowed, BitMap())))
        for part in windows
    ]


def _on_windows(part: Part) -> Part:
    return part._replace(way=part.way._replace(platform="windows"))


def _paired_outputs(before: Grading, after: Grading) -> list[tuple[Output, Output]]:
    """An output that is new is paired with itself, so that it shows what the rules do to it."""
    former = pair_outputs(before.graph, after.graph) if before.graph and after.graph else {}
    return [
        (before.outputs[former[at]] if at in former else output, output)
        for at, output in enumerate(after.outputs)
    ]


def _tolerances(before: Grading, after: Grading, rows: BitMap) -> Iterator[Part]:
    if not after.graph:
        yield from _tolerance_change(before, after, None, None, rows)
    for old_output, output in _paired_outputs(before, after):
        yield from _tolerance_change(before, after, old_output, output, rows)


class _Validators:
    def __init__(self) -> None:
        self.budget = Budget()

    def compare(self, before: Grading, after: Grading, rows: BitMap) -> Iterator[Part]:
        for old_output, output in _paired_outputs(before, after):
            yield from _validator_change(before, after, old_output, output, rows)
        if after.graph:
            return
        dialect = HARNESS_DIALECTS[after.platform]
        for word, globs, hypothetical in self._tensor_witnesses(before.validators, after.validators, dialect):
            if word is None:
                yield Part(Way("undecided"), rows, before.validators, after.validators, globs)
                continue
            output = Output(from_byte_text(word), None)
            for part in _validator_change(before, after, output, output, rows):
                yield part._replace(way=part.way._replace(hypothetical=hypothetical), tensors=globs)

    @memoized
    def _tensor_witnesses(
        self, before: tuple[ValidatorOverride, ...], after: tuple[ValidatorOverride, ...], dialect: Dialect
    ) -> list[Witness]:
        """Make up tensors whose validator changes, for tests whose outputs are unknown."""
        old, new = (
            [
                RankedPattern(pattern, text, rule.effect)
                for rule in rules
                for text, _ in rule.tensors
                for pattern in filter_patterns(text, dialect)
            ]
            for rules in (before, after)
        )
        return find_witnesses([*old, EVERYTHING], [*new, EVERYTHING], self.budget, thorough=True)


def _tolerance_change(
    before: Grading, after: Grading, old_output: Output | None, output: Output | None, rows: BitMap
) -> Iterator[Part]:
    old, new = before.grade(old_output), after.grade(output)
    if old.takes_tolerance and new.takes_tolerance and (kind := _kind(old, new)):
        sides = (grade._replace(validator=Validator()) if grade.tolerance else None for grade in (old, new))
        way = Way(kind, next(sides), next(sides), output.dtype if output else None)
        if kind == "undecided":
            way = way._replace(reasons=("its default tolerance was unknown, and is now another",))
        yield Part(way, rows, [before.override], [after.override], [output.tensor] if output else [])


def _kind(old: Grade, new: Grade) -> Kind | None:
    if old.tolerance and new.tolerance:
        return direction(old.tolerance, new.tolerance)
    if old.source == new.source and not old.tolerance:  # a default that was unknown
        return "undecided" if new.tolerance else None
    return "overridden" if new.tolerance else "restored"


def _validator_change(
    before: Grading, after: Grading, old_output: Output, output: Output, rows: BitMap
) -> Iterator[Part]:
    old, new = before.grade(old_output), after.grade(output)
    if old.validator.narrowed != new.validator.narrowed:
        old_rule, new_rule = before.validator_rule(output.tensor), after.validator_rule(output.tensor)
        yield Part(Way("validator", old, new, output.dtype), rows, [old_rule], [new_rule], [output.tensor])
