"""Works out the `defaults` setting that would explain a run, in case the harness's defaults have changed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from tollint.harness import is_compared_exactly
from tollint.names.model import Output
from tollint.resolve.grading import Grading
from tollint.rules.model import Tolerance
from tollint.settings.model import Default
from tollint.tuning.bounds import is_printed_as
from tollint.tuning.config import TunedConfig
from tollint.tuning.filters import exact_filter
from tollint.tuning.results.model import Runs
from tollint.tuning.signs import output_of


class OtherDefault(NamedTuple):
    """A default tolerance of tollint's that a run contradicts, and the setting that would replace it."""

    test: str
    known: Tolerance
    setting: Default


class _Sighting(NamedTuple):
    """The tolerance that a run printed for one output that no override covers."""

    test: str
    grading: Grading
    output: Output
    printed: Tolerance


def other_defaults(config: TunedConfig, some: Iterable[Runs]) -> list[OtherDefault]:
    """Return the default tolerances that some runs contradict, where a setting could correct them."""
    by_kind: dict[Hashable, list[_Sighting]] = defaultdict(list)
    for runs in some:
        for seen in _sightings(config, runs):
            graph = seen.grading.graph
            by_kind[(graph.nodes, seen.output.dtype) if graph else seen.test].append(seen)
    found: dict[str, OtherDefault] = {}
    for first, *others in by_kind.values():
        if all(seen.printed == first.printed for seen in others):
            found.update((repr(other.setting), other) for other in _settings_for(*first))
    return list(found.values())


def _sightings(config: TunedConfig, runs: Runs) -> Iterator[_Sighting]:
    platforms = [runs.setup.platform] if runs.setup.platform else config.settings.platforms_in_use
    for test, failure in runs.failures.items():
        gradings = [config.grading_as_run(test, platform) for platform in platforms]
        if any(grading.override for grading in gradings):
            continue
        for comparison in failure.comparisons:
            if comparison.tolerance:
                yield _Sighting(test, gradings[0], output_of(gradings[0], comparison), comparison.tolerance)


def _settings_for(test: str, grading: Grading, output: Output, printed: Tolerance) -> Iterator[OtherDefault]:
    known = grading.default(output)
    if not known or is_printed_as(known, printed) or is_compared_exactly(output.dtype):
        return
    nodes = sorted(grading.graph.nodes) if grading.graph else []
    values = {node: grading.defaults.of_output(frozenset([node]), output.dtype) for node in nodes}
    if not (values and all(values.values())):
        yield OtherDefault(test, known, Default(*printed, filters=[exact_filter(test)]))
        return
    # The loosest node decides. So a fall concerns each node above it, and a rise is put down to the loosest.
    above = [node for node, value in values.items() if value and value > printed]
    for node in above or [max(values, key=lambda node: values[node] or known)]:
        yield OtherDefault(test, known, Default(*printed, node=node, dtype=output.dtype))
