from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "ignored-setting",
    "error",
    "The harness silently ignores something that you wrote.",
    """
The harness ignores keys and tables that it does not expect. It also ignores `archs` and `platforms` unless
they are arrays. A skip that was meant for one GPU then applies to all of them.

Only a skip can be limited to an arch or a platform. A tolerance or validator override always applies
everywhere.

In a tier file, this check reports a repeated or misspelt key, and a block under `exclude_gpu` that no
`ex_gpu_` label uses. It also reports an `exclude_linux` or `exclude_windows` that leaks into later tiers,
which happens when they share one `exclude` list through a YAML alias.
""",
    loader_faults("ignored-setting"),
    Example(
        """
        [[test_skips]]
        filters = ["*Conv*"]
        arch = ["gfx90a"]
        reason = "The kernel hangs"
        """,
        mend=("arch =", "archs ="),
    ),
)
