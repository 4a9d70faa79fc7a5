"""Python: its reader, the comparisons of its libraries, and how pytest and unittest run a test."""
