"""Changes of tolerance and of validator. Row by row, the two resolutions hold the same test."""

from collections.abc import Iterator

from pyroaring import BitMap

from tollint.diff.groups import Part, Way, grouped
from tollint.diff.model import Kind
from tollint.diff.witnesses import Claim, Witness, find_witnesses
from tollint.harness import Platform
from tollint.matching.pattern import Pattern, from_byte_text
from tollint.matching.prove import Budget
from tollint.memo import memoized
from tollint.names.model import Output
from tollint.resolve.arithmetic import direction
from tollint.resolve.evaluation import Resolution
from tollint.resolve.grading import Grade, Grading
from tollint.rules.model import Validator, ValidatorOverride
from tollint.rules.patterns import filter_patterns

EVERYTHING = Claim(Pattern(["", ""]), "", Validator())
"""Below all validator overrides stands allclose for everything, so that naming it is no change."""


def grade_changes(old: Resolution, new: Resolution) -> list[Part]:
    """As on Linux, with further parts for what changes otherwise on Windows."""
    differ = _Differ(old, new)
    if "linux" not in new.platforms:
        return [_on_windows(part) for part in differ.parts("windows")]
    linux = list(differ.parts("linux"))
    globs_agree = not (old.catalog.platforms_differ or new.catalog.platforms_differ)
    if "windows" not in new.platforms or (
        globs_agree and not (old.config.validators or new.config.validators)
    ):
        return linux
    windows = list(differ.parts("windows"))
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


class _Differ:
    def __init__(self, old: Resolution, new: Resolution) -> None:
        self.old = old
        self.new = new
        self.budget = Budget()

    def parts(self, platform: Platform) -> Iterator[Part]:
        for before, whole in self.old.gradings(platform).parts.items():
            for after, rows in self.new.gradings(platform).split(whole):
                if after is not None:
                    yield from self._between(before, after, rows)

    def _between(self, before: Grading, after: Grading, rows: BitMap) -> Iterator[Part]:
        # The test is the same on both sides, so one side's graph serves where the other's is unknown.
        before, after = (
            before._replace(graph=before.graph or after.graph),
            after._replace(graph=after.graph or before.graph),
        )
        old_outputs = {output.tensor: output for output in before.outputs}
        for output in after.outputs:
            old_output = old_outputs.get(output.tensor, output)
            yield from _tolerance_change(before, after, old_output, output, rows)
            yield from _validator_change(before, after, old_output, output, rows)
        if after.outputs:
            return
        yield from _tolerance_change(before, after, None, None, rows)
        for word, globs, hypothetical in self.tensor_witnesses(
            before.validators, after.validators, after.platform
        ):
            if word is None:
                yield Part(Way("undecided"), rows, before.validators, after.validators, globs)
                continue
            output = Output(from_byte_text(word), None)
            for part in _validator_change(before, after, output, output, rows):
                yield part._replace(way=part.way._replace(hypothetical=hypothetical), tensors=globs)

    @memoized
    def tensor_witnesses(
        self, before: tuple[ValidatorOverride, ...], after: tuple[ValidatorOverride, ...], platform: Platform
    ) -> list[Witness]:
        """For tests whose outputs are unknown, made-up tensors whose validator changes."""
        old, new = (
            [
                Claim(pattern, text, rule.effect)
                for rule in rules
                for text, _ in rule.tensors
                for pattern in filter_patterns(text, platform)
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
        yield Part(way, rows, [before.override], [after.override], [output.tensor] if output else [])


def _kind(old: Grade, new: Grade) -> Kind | None:
    if old.tolerance and new.tolerance:
        return direction(old.tolerance, new.tolerance)
    if old.source == new.source:  # the default on both sides, and unknown on at least one
        return None
    return "overridden" if new.tolerance else "restored"


def _validator_change(
    before: Grading, after: Grading, old_output: Output, output: Output, rows: BitMap
) -> Iterator[Part]:
    old, new = before.grade(old_output), after.grade(output)
    if old.validator.narrowed != new.validator.narrowed:
        old_rule, new_rule = before.validator_rule(output.tensor), after.validator_rule(output.tensor)
        yield Part(Way("validator", old, new, output.dtype), rows, [old_rule], [new_rule], [output.tensor])
