"""JSON as the harness's parser, nlohmann::json, takes it: UTF-8, perhaps after a BOM."""

import codecs
import re
from typing import Any

import msgspec

from tollint.source import is_utf16_or_32

_ANYTHING = msgspec.json.Decoder()


class BadJson(Exception):
    """A file is not the JSON that it should be. The message is the cause, worded to follow its name."""


def decode(content: bytes, decoder: msgspec.json.Decoder[Any] = _ANYTHING) -> Any:
    """Return the value in a JSON file, or raise `BadJson`. A decoder with a type skips the keys that the type
    lacks, several times faster than it builds them.

    A document that does not fit the type is returned whole. One nested too deeply raises `RecursionError`.
    """
    if is_utf16_or_32(content):
        raise BadJson("it is saved as UTF-16 or UTF-32, not UTF-8")
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        if not content.isascii():
            content.decode()  # msgspec does not check the strings that it skips
        return decoder.decode(content)
    except UnicodeDecodeError as error:
        raise BadJson(f"line {_line(content, error.start)} is not UTF-8") from None
    except msgspec.DecodeError as error:
        if isinstance(error, msgspec.ValidationError) and decoder is not _ANYTHING:
            return decode(content)
        raise BadJson(_cause(content, str(error))) from None


def decode_or_none(content: bytes, decoder: msgspec.json.Decoder[Any] = _ANYTHING) -> Any:
    try:
        return decode(content, decoder)
    except (BadJson, RecursionError):
        return None


def why_unreadable(content: bytes, form: object) -> str | None:
    """Say why a file is not JSON of some type. None if it is."""
    try:
        msgspec.convert(decode(content), form)
    except BadJson as cause:
        return str(cause)
    except RecursionError:
        return "it is nested too deeply"
    except msgspec.ValidationError as error:
        return f"it has the wrong form ({error})"
    return None


def fingerprint(value: object) -> bytes | None:
    """Return a hash of a JSON value that ignores the order of keys, or None if it nests too deeply."""
    from hashlib import blake2b

    try:
        return blake2b(msgspec.json.encode(value, order="sorted"), digest_size=16).digest()
    except RecursionError:
        return None


def _cause(content: bytes, complaint: str) -> str:
    """Reword msgspec's complaint about a file, with a line number in place of an offset."""
    if found := re.fullmatch(r"JSON is malformed: (.*) \(byte (\d+)\)", complaint):
        return f"line {_line(content, int(found[2]))} is not JSON ({found[1]})"
    if "truncated" in complaint:
        return "it ends too early" if content.strip() else "it is empty"
    return f"it is not JSON ({complaint})"


def _line(content: bytes, offset: int) -> int:
    return content.count(b"\n", 0, offset) + 1
