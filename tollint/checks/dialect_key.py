from tollint.lint.context import Check, loader_faults

CHECK = Check(
    "dialect-key",
    "warning",
    "Only some branches of the harness read a key.",
    """
One branch reads `atol` and `rtol` in allclose validator overrides. Another reads the tables
`conv_fwd_tolerance`, `conv_dgrad_tolerance` and `conv_wrw_tolerance`. Both still say `version = 1`.
tollint follows the main line, which appears to ignore all of these.

In a tier file it is an empty `exclude_gpu`, or a bare list under it: upstream's documentation shows the
list, but the version of its parser that tollint follows fails on both.
""",
    loader_faults("dialect-key"),
)
