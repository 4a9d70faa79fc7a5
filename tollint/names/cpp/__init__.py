"""Reads the tests that C++ sources declare with GoogleTest's macros, without a compiler."""

from tollint.names.cpp.reader import read_sources

__all__ = ["read_sources"]
