"""A linter and differ for the files that loosen test tolerances and skip tests."""

__version__ = "0.1.0"
