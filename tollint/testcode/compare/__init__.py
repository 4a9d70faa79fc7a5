"""Compares the old and the new behaviour of tests, whatever language they are in."""
