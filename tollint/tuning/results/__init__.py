"""Reads the results of test runs from text logs and from GoogleTest's reports."""
