"""Finds the default tolerances of tollint's that a run shows to be out of date."""

from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from tollint.harness import is_compared_exactly
from tollint.names.model import Output
from tollint.resolve.grading import Grading
from tollint.results.model import Runs
from tollint.rules.model import Tolerance
from tollint.settings.model import Default
from tollint.tuning.bounds import is_printed_as
from tollint.tuning.evidence import Evidence, output_of
from tollint.tuning.filters import exact_filter


class StaleDefault(NamedTuple):
    """A default tolerance of tollint's that a run contradicts."""

    test: str
    ours: Tolerance
    mend: Default


class _Sighting(NamedTuple):
    test: str
    grading: Grading
    output: Output
    printed: Tolerance


def stale_defaults(evidence: Evidence, some: Iterable[Runs], *, is_trial: bool) -> list[StaleDefault]:
    """Find the defaults that runs contradict. Where the runs disagree, the loosest value counts.

    A trial run had no override, so all its values are defaults.
    """
    loosest: dict[Hashable, _Sighting] = {}
    for seen in (one for runs in some for one in _defaults_seen(evidence, runs, is_trial=is_trial)):
        key = (seen.grading.graph.nodes, seen.output.dtype) if seen.grading.graph else seen.test
        if key not in loosest or seen.printed > loosest[key].printed:
            loosest[key] = seen
    return list({repr(stale.mend): stale for seen in loosest.values() for stale in _stale(*seen)}.values())


def _defaults_seen(evidence: Evidence, runs: Runs, *, is_trial: bool) -> Iterator[_Sighting]:
    for test, failure in runs.failures.items():
        gradings = [evidence.grading(test, platform) for platform in evidence.platforms_of(runs.setup)]
        if is_trial or not any(grading.override for grading in gradings):
            for comparison in failure.comparisons:
                if comparison.tolerance:
                    yield _Sighting(
                        test, gradings[0], output_of(gradings[0], comparison), comparison.tolerance
                    )


def _stale(test: str, grading: Grading, output: Output, printed: Tolerance) -> Iterator[StaleDefault]:
    ours = grading.default(output)
    if not ours or is_printed_as(ours, printed) or is_compared_exactly(output.dtype):
        return
    nodes = sorted(grading.graph.nodes) if grading.graph else []
    values = {node: grading.defaults.of_output(frozenset([node]), output.dtype) for node in nodes}
    if not (values and all(values.values())):
        yield StaleDefault(test, ours, Default(*printed, filters=[exact_filter(test)]))
        return
    # The loosest node decides. So a fall concerns each node above it, and a rise is put down to the loosest.
    above = [node for node, value in values.items() if value and value > printed]
    for node in above or [max(values, key=lambda node: values[node] or ours)]:
        yield StaleDefault(test, ours, Default(*printed, node=node, dtype=output.dtype))
