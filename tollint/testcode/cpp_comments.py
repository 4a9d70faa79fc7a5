"""Blanks the comments of C++ text, so that every line and column stays where it is."""

import re

_COMMENT = rb"//(?:[^\n\\]|\\.)*|/\*.*?(?:\*/|\Z)"
_STRING = rb"R\"(?P<fence>\w*)\(.*?\)(?P=fence)\"|\"(?:[^\"\\\n]|\\.)*\"|(?<![\w])'(?:[^'\\\n]|\\.){1,8}'"
_COMMENT_OR_STRING = re.compile(rb"(?=[/\"'R])(?:" + _COMMENT + b"|" + _STRING + b")", re.DOTALL)
_SPACES = bytes(byte if byte == ord("\n") else ord(" ") for byte in range(256))


def without_comments(text: bytes) -> bytes:
    return _COMMENT_OR_STRING.sub(lambda found: blank(found[0]) if found[0][:1] == b"/" else found[0], text)


def blank(text: bytes | bytearray) -> bytes:
    return bytes(text.translate(_SPACES))
