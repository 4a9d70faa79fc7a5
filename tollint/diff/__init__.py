"""Compares two versions of the rules and tests, and groups the tests that changed in the same way."""
