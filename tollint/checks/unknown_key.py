from tollint.lint.context import Check, loader_faults

CHECK = Check(
    "unknown-key",
    "warning",
    "A key or table is like none that tollint knows.",
    """
Either the harness ignores it, or the harness is newer than tollint and has gained it. In the second case
add an ignore comment, and bear in mind that tollint's answers leave the key out.
""",
    loader_faults("unknown-key"),
    aspects=("tolerance", "validator"),
)
