"""Reads what GoogleTest and CTest print. The content tells the format, never the file's name."""

import io
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from tollint.names.listing.collector import Collector
from tollint.names.listing.decoding import check_bytes, decoded, form_of, opening
from tollint.names.listing.limits import MAX_LISTING_BYTES
from tollint.names.listing.refusals import ListingError
from tollint.names.listing.text import read_text
from tollint.names.model import NameSource

__all__ = ["MAX_LISTING_BYTES", "read_listing"]


def read_listing(content: bytes, place: str) -> NameSource:
    """Read the tests in a file, as a "log" if the file shows that there may be more, else as a "listing"."""
    return _Listing(content, place)


class _Listing(NameSource):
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
        """Takes a second reading, since these texts outweigh the names and few commands want them."""
        if self._content is None:
            return {}
        return _read(self._content, self.place, Collector(wants_parameters=True)).parameters


def _read(content: bytes, place: str, collector: Collector) -> Collector:
    try:
        check_bytes(content)
        _reader_for(opening(content))(decoded(io.BytesIO(content)), collector)
    except ListingError as error:
        raise error.at(place) from None
    return collector


def _reader_for(start: str) -> Callable[[Iterable[str], Collector], None]:
    form = form_of(start)
    if form == "xml":
        from tollint.names.listing.xml_report import read_xml

        return read_xml
    if form == "json":
        from tollint.names.listing.json_report import read_json

        return read_json
    return read_text
