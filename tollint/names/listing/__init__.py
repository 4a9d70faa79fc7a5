"""Reads what GoogleTest and CTest print. The content tells the format, never the file's name."""

import io
from collections.abc import Callable, Iterable, Mapping
from copy import copy
from functools import cached_property

from tollint.errors import TollintError
from tollint.googletest.decoding import check_bytes, decoded, form_of, opening
from tollint.googletest.limits import MAX_LISTING_BYTES
from tollint.names.listing.collector import Collector, refusal_of
from tollint.names.listing.text import read_text
from tollint.names.model import NameSource

__all__ = ["MAX_LISTING_BYTES", "read_listing", "with_place"]


def read_listing(content: bytes, place: str) -> NameSource:
    """Return the tests in a listing, log or report. Its kind is "log" if it may lack some tests."""
    return _Listing(content, place)


def with_place(listing: NameSource, place: str) -> NameSource:
    """Return a copy of a listing that messages name by another place. The copy shares its names."""
    moved = copy(listing)
    moved.place = place
    moved.remarks = [place + remark.removeprefix(listing.place) for remark in listing.remarks]
    return moved


class _Listing(NameSource):
    """The tests in one listing, log or report."""

    def __init__(self, content: bytes, place: str) -> None:
        found = _read(content, place, Collector())
        super().__init__(
            "log" if found.partial else "listing",
            place,
            found.names(),
            list(dict.fromkeys(found.families)),
            [f"{place}: {remark}" for remark in dict.fromkeys(found.remarks)],
        )
        self._content = content if found.has_parameters else None

    def parameters(self) -> Mapping[str, str]:
        return self._parameters

    @cached_property
    def _parameters(self) -> Mapping[str, str]:
        """The text of each test's parameter.

        It takes a second reading, since it is large and seldom wanted.
        """
        if self._content is None:
            return {}
        return _read(self._content, self.place, Collector(wants_parameters=True)).parameters


def _read(content: bytes, place: str, collector: Collector) -> Collector:
    """Fill a collector from a file's content, and return it."""
    try:
        check_bytes(content)
        _reader_for(opening(content))(decoded(io.BytesIO(content)), collector)
    except TollintError as error:
        raise refusal_of(place, error) from None
    return collector


def _reader_for(start: str) -> Callable[[Iterable[str], Collector], None]:
    """Return the function that reads a listing with this opening."""
    form = form_of(start)
    if form == "text":
        return read_text
    from tollint.names.listing.reports import read_json, read_xml

    return read_xml if form == "xml" else read_json
