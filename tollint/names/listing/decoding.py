"""Reads a listing's text a piece at a time, so that a large one is never copied whole."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator

from tollint.names.listing import limits
from tollint.names.listing.refusals import HOW_TO_LIST, ListingError, damaged, over_limit
from tollint.source import open_text
from tollint.tree.base import MIB

_PIECE_SIZE = 1 << 17
"""A piece is small enough to stay in the processor's cache over the several passes that it gets."""

_GZIP_MAGIC = b"\x1f\x8b"
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"BZh91AY", _GZIP_MAGIC)
_CLOSE_NULS = re.compile("\0.?\0", re.DOTALL)


def check_bytes(content: bytes) -> None:
    """Refuse an archive, damaged gzip data or too large a file, before any time goes into parsing it."""
    file = _unpacked(content)
    try:
        if file.read(8).startswith(_ARCHIVE_MAGIC):
            raise ListingError(
                "the file is an archive of a kind that tollint does not open", "unpack it first"
            )
        while file.read(_PIECE_SIZE):
            if file.tell() > limits.MAX_LISTING_BYTES:
                raise over_limit(f"more than {limits.MAX_LISTING_BYTES // MIB:,} MiB")
            if file.tell() > limits.GZIP_ALLOWANCE + limits.MAX_GZIP_RATIO * len(content):
                raise over_limit(f"the gzip data expands more than {limits.MAX_GZIP_RATIO} times")
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("gzip data", error) from None


def decoded(content: bytes) -> Iterator[str]:
    """Yield the text in pieces that may end anywhere. Every line end becomes `\\n`."""
    with open_text(_unpacked(content)) as text:
        while piece := text.read(_PIECE_SIZE):
            if "\0" in piece and _CLOSE_NULS.search(piece):
                raise ListingError("the file is binary, or mixes UTF-16 with another encoding", HOW_TO_LIST)
            yield piece.replace("\ufeff", "")  # files that were joined have byte order marks in the middle


def opening(content: bytes) -> str:
    """Return enough of the text to tell its format, from the first character that is not a space."""
    return next(filter(None, map(str.lstrip, decoded(content))), "")


def _unpacked(content: bytes) -> io.BufferedIOBase:
    file = io.BytesIO(content)
    return gzip.GzipFile(fileobj=file) if content.startswith(_GZIP_MAGIC) else file
