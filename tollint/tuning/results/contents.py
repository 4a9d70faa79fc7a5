"""What one file turns out to hold."""

from array import array
from collections import defaultdict
from collections.abc import Iterator

from tollint.tuning.results.merging import Ledger

_MAX_REMARKS = 10


class Contents:
    def __init__(self, log: str, form: str) -> None:
        self.log = log
        self.form = form
        self.ledger = Ledger()
        self.remarks: list[str] = []
        self.fingerprints: defaultdict[str | None, array[int]] = defaultdict(lambda: array("q"))
        """Those of its runs, by the device that a config's skip names."""

    def marks(self) -> Iterator[tuple[str | None, int]]:
        """Yield each fingerprint after its device."""
        return ((device, mark) for device, marks in self.fingerprints.items() for mark in marks)

    def remark(self, text: str) -> None:
        if len(self.remarks) == _MAX_REMARKS:
            self.remarks.append("more runs are incomplete than are listed here")
        elif len(self.remarks) < _MAX_REMARKS and text not in self.remarks:
            self.remarks.append(text)
