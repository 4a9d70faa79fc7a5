"""Tells which output of a test's old graph each output of its new graph is."""

from functools import cache
from itertools import product

from tollint.names.model import Graph


@cache
def pair_outputs(old: Graph, new: Graph) -> dict[int, int]:
    """Map the index of each new output to that of the old one which it most resembles.

    Outputs are compared by their name, their uid and the key under which their node lists them.
    """
    olds, news = _marks(old), _marks(new)
    agreement = {}
    for now, was in product(range(len(news)), range(len(olds))):
        agreement[now, was] = [ours == theirs for ours, theirs in zip(news[now], olds[was], strict=True)]

    def certainty(pair: tuple[int, int]) -> tuple[int, list[bool]]:
        return sum(agreement[pair]), agreement[pair][::-1]

    former: dict[int, int] = {}
    for now, was in sorted(agreement, key=certainty, reverse=True):
        if any(agreement[now, was]) and now not in former and was not in former.values():
            former[now] = was
    return former


def _marks(graph: Graph) -> list[tuple[str, int, str]]:
    return [(output.tensor, *port) for output, port in zip(graph.outputs, graph.ports, strict=True)]
