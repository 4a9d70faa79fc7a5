"""Reads a file's text a piece at a time, so that a large one is never copied whole."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from typing import Literal

from tollint.errors import TollintError
from tollint.googletest import limits
from tollint.googletest.errors import OverLimitError, WrongFileError, damaged
from tollint.source import open_text, peeked
from tollint.tree.base import MIB

_PIECE_SIZE = 1 << 17
"""A piece is small enough to stay in the processor's cache over the several passes that it gets."""

GZIP_ERRORS = (gzip.BadGzipFile, EOFError, zlib.error)

_GZIP_MAGIC = b"\x1f\x8b"
_ARCHIVE_MAGIC = (b"PK\x03\x04", b"\xfd7zXZ\0", b"\x28\xb5\x2f\xfd", b"BZh91AY", _GZIP_MAGIC)
_CLOSE_NULS = re.compile("\0.?\0", re.DOTALL)
_XML_START = re.compile(r"<(?:\?xml|!|testsuite)")
_TEXT_AT_MARGIN = re.compile(r"\n(?:\w|\[[ =])")


def check_bytes(content: bytes) -> None:
    """Refuse an archive, damaged gzip data or too large a file, before any time goes into parsing it."""
    try:
        file = _unpacked(io.BytesIO(content))
        while file.read(_PIECE_SIZE):
            if file.tell() > limits.MAX_LISTING_BYTES:
                raise OverLimitError(f"more than {limits.MAX_LISTING_BYTES // MIB:,} MiB")
            if file.tell() > limits.GZIP_ALLOWANCE + limits.MAX_GZIP_RATIO * len(content):
                raise OverLimitError(f"the gzip data expands more than {limits.MAX_GZIP_RATIO} times")
    except (OSError, *GZIP_ERRORS) as error:
        raise damaged("gzip data", error) from None


def decoded(file: io.BufferedIOBase) -> Iterator[str]:
    """Yield the text in pieces that may end anywhere. Every line end becomes `\\n`."""
    with open_text(_unpacked(file)) as text:
        while piece := text.read(_PIECE_SIZE):
            if "\0" in piece and _CLOSE_NULS.search(piece):
                raise WrongFileError("the file is binary, or mixes UTF-16 with another encoding")
            yield piece.replace("\ufeff", "")  # files that were joined have byte order marks in the middle


def opening(content: bytes) -> str:
    """Return enough of the text to tell its format, from the first character that is not a space."""
    for piece in decoded(io.BytesIO(content)):
        start = piece.lstrip()
        if start:
            return start
    return ""


def form_of(start: str) -> Literal["xml", "json", "text"]:
    """Tell a file's format from its opening."""
    if _XML_START.match(start):
        return "xml"
    # A program that logs in JSON may open its text with a brace too.
    return "json" if start.startswith("{") and not _TEXT_AT_MARGIN.search(start) else "text"


def _unpacked(file: io.BufferedIOBase) -> io.BufferedIOBase:
    """Return a file that reads through any gzip. Any other archive is an error."""
    start, file = peeked(file, 8)
    if start.startswith(_GZIP_MAGIC):
        start, file = peeked(gzip.GzipFile(fileobj=file), 8)
    if start.startswith(_ARCHIVE_MAGIC):
        raise TollintError("the file is an archive of a kind that tollint does not open", "unpack it first")
    return file
