"""Reads the tests that C++ sources declare with GoogleTest's macros, without a compiler."""

from tollint.names.cpp.reader import read_sources, source_files

__all__ = ["read_sources", "source_files"]
