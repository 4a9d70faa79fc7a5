from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "dialect-key",
    "warning",
    "Only some branches of the harness read this key.",
    """
One branch of the harness reads `atol` and `rtol` in an allclose validator override. Another reads the
tables `conv_fwd_tolerance`, `conv_dgrad_tolerance` and `conv_wrw_tolerance`. Configs for both still say
`version = 1`. tollint follows the main branch, which appears to ignore all of these.

In a tier file, this check reports an `exclude_gpu` that is empty or has a bare list under it. ROCm's
documentation shows such a list, but the version of its parser that tollint follows fails on both.

It also reports patterns that are joined with `:`. The parser of ROCm/rocm-systems accepts those, and that of
ROCm/rocm-libraries fails on them. In hipDNN's own tier files they are therefore `invalid-config`.
""",
    loader_faults("dialect-key"),
    Example(
        """
        [conv_fwd_tolerance]
        atol = 0.01
        rtol = 0.01
        """,
        mend=("[conv_fwd_tolerance]", '[[tolerance_overrides]]\n        filters = ["*ConvFwd*"]'),
    ),
)
