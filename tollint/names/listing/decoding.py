"""From a file's bytes to its text, a piece at a time, so that a large listing is never copied whole."""

import codecs
import re
from collections.abc import Iterator
from itertools import accumulate, chain

from tollint.names.listing import limits
from tollint.names.listing.refusals import HOW_TO_LIST, ListingError, damaged, over_limit

_PIECE_BYTES = 1 << 17
"""Small enough to stay in the processor's cache over the several passes that each piece gets."""

_GZIP_MAGIC = b"\x1f\x8b"
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"BZh91AY", _GZIP_MAGIC)
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",  # starts like the mark of UTF-16, so it comes first
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_STRAY_BYTES = re.compile("[\udc80-\udcff]+")
_CLOSE_NULS = re.compile("\0.?\0", re.DOTALL)


def check_size(content: bytes) -> None:
    """Unpacks gzip data just to measure it, which takes far less time than to parse up to the limit."""
    sizes = accumulate(map(len, _inflated(content))) if content.startswith(_GZIP_MAGIC) else [len(content)]
    for size in sizes:
        if size > limits.MAX_LISTING_BYTES:
            raise over_limit(f"more than {limits.MAX_LISTING_BYTES // limits.MIB:,} MiB")
        if size > limits.GZIP_ALLOWANCE + limits.MAX_GZIP_RATIO * len(content):
            raise over_limit(f"the gzip data expands more than {limits.MAX_GZIP_RATIO} times")


def decoded(content: bytes) -> Iterator[str]:
    """The text in pieces that may end anywhere, with no byte order mark and no NUL."""
    pieces = _unpacked(content)
    first = next(pieces, b"")
    if first.startswith(_ARCHIVE_MAGIC):
        raise ListingError("the file is an archive of a kind that tollint does not open", "unpack it first")
    encoding = _encoding(first)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if encoding == "utf-8" else "replace")
    for piece in chain([first], pieces):
        yield _mended(decoder.decode(piece))
    yield _mended(decoder.decode(b"", final=True))


def opening(content: bytes) -> str:
    """Enough of the text to tell its format, from the first character that is not a space."""
    return next(filter(None, map(str.lstrip, decoded(content))), "")


def from_utf8(raw: bytes) -> str:
    """Bytes as `decoded` would read them in a file."""
    return _mended(raw.decode(errors="surrogateescape"))


def _unpacked(content: bytes) -> Iterator[bytes]:
    if content.startswith(_GZIP_MAGIC):
        return _inflated(content)
    return (content[start : start + _PIECE_BYTES] for start in range(0, len(content), _PIECE_BYTES))


def _inflated(content: bytes) -> Iterator[bytes]:
    import gzip
    import io
    import zlib

    try:
        with gzip.GzipFile(fileobj=io.BytesIO(content)) as file:
            while piece := file.read(_PIECE_BYTES):
                yield piece
    except (OSError, EOFError, zlib.error) as error:
        raise damaged("gzip data", error) from None


def _encoding(start: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if start.startswith(mark):
            return encoding
    # Listings are nearly all ASCII, so in UTF-16 every other byte is zero.
    even, odd = start[0:1024:2], start[1:1024:2]
    for high, low, encoding in ((odd, even, "utf-16-le"), (even, odd, "utf-16-be")):
        if high.count(0) > len(high) / 2 and low.count(0) < len(low) / 10:
            return encoding
    return "utf-8"


def _mended(text: str) -> str:
    if "\0" in text:
        if _CLOSE_NULS.search(text):
            raise ListingError("the file is binary, or mixes UTF-16 with another encoding", HOW_TO_LIST)
        text = text.replace("\0", " ")
    if text.isascii():
        return text
    # Files that were joined have byte order marks in the middle.
    return _STRAY_BYTES.sub(_as_windows_text, text).replace("\ufeff", "")


def _as_windows_text(stray: re.Match[str]) -> str:
    """Bytes that are not UTF-8 come from a Windows editor, or from a value cut inside a character."""
    return stray[0].encode(errors="surrogateescape").decode("cp1252", "replace")
