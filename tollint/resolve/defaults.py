"""The tolerance that an output has when no override applies."""

from collections.abc import Sequence

from tollint import harness
from tollint.memo import memoized
from tollint.rules.model import Tolerance
from tollint.settings.model import Default


class Defaults:
    """The harness's table, as the settings amend it."""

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
        row, column = (
            harness.DEFAULTS.get(node, harness.OTHER_NODES_DEFAULT),
            harness.DEFAULT_COLUMNS.get(dtype),
        )
        return None if row is None or column is None else Tolerance(row[column], row[column])
