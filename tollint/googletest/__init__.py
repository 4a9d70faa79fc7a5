"""Reads what GoogleTest prints and writes, for both the names of tests and the results of runs."""
