"""How large GoogleTest's output may be. The largest real listing has 1.2 million names, in about 500 MB."""

from tollint.tree.base import MIB

MAX_LISTING_BYTES = 2048 * MIB
"""Both as stored and after gzip."""

MAX_PROGRAM_OUTPUT = 768 * MIB
"""This is lower, since a program that never stops printing fills this much of the disk."""

MAX_GZIP_RATIO = 250
"""Listings shrink by a factor of 10 to 100, and a run of one byte by 1,000."""

GZIP_ALLOWANCE = MIB
"""This much is let through at any ratio."""

MAX_LINE_LENGTH = 16 * MIB
MAX_NAME_LENGTH = 10_000
MAX_NAMES = 5_000_000

MAX_NAME_CHARACTERS = 600_000_000
"""In all names together. A suite is written once for all its tests, so a small file can reach this."""

MAX_XML_DEPTH = 50
