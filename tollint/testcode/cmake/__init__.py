"""Reads the tests that CMake files declare, and compares them."""
