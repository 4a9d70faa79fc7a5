"""Reads a tree of hipDNN test bundles, which gives names and graphs without a build."""

from tollint.names.bundles.reader import read_bundles

__all__ = ["read_bundles"]
