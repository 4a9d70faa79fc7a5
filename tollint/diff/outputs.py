"""Tells which output of a test's old graph each output of its new graph is."""

from functools import cache
from itertools import product

from tollint.names.model import Graph


@cache
def pair_outputs(old: Graph, new: Graph) -> dict[int, int]:
    """Give old indices by new ones.

    An output has a name, a uid and a port, and the more of them agree the surer.
    """
    olds, news = (
        [(output.tensor, *port) for output, port in zip(one.outputs, one.ports, strict=True)]
        for one in (old, new)
    )
    agreement = {
        (now, was): [ours == theirs for ours, theirs in zip(news[now], olds[was], strict=True)]
        for now, was in product(range(len(news)), range(len(olds)))
    }
    former: dict[int, int] = {}
    for now, was in sorted(
        agreement, key=lambda pair: (sum(agreement[pair]), agreement[pair][::-1]), reverse=True
    ):
        if any(agreement[now, was]) and now not in former and was not in former.values():
            former[now] = was
    return former
