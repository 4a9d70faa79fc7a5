"""The figures behind the audit page."""
