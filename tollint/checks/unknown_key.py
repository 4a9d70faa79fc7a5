from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "unknown-key",
    "warning",
    "tollint does not know a key or table, and it resembles no known one.",
    """
Either the harness ignores the key, or your harness is newer than tollint and reads it. If it does, add an
ignore comment. tollint's answers will still not take the key into account.
""",
    loader_faults("unknown-key"),
    Example(
        """
        [[test_skips]]
        filters = ["*Conv*"]
        ticket = "GPU-123"
        reason = "The kernel hangs"
        """,
        mend=('ticket = "GPU-123"', "# See GPU-123."),
    ),
    aspects=("tolerance", "validator"),
)
