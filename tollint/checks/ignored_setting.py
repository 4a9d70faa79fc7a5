from tollint.lint.context import Check, loader_faults

CHECK = Check(
    "ignored-setting",
    "error",
    "The harness silently drops what was written.",
    """
The harness passes over keys and tables that it does not expect, and over `archs` or `platforms` that are
not arrays. What was meant to narrow a rule is then gone, and the rule applies everywhere.

```toml
[[test_skips]]
arch = ["gfx90a"]  # not `archs`: skipped on every GPU
filters = ["*Conv*"]
reason = "no solver"
```

A tolerance or validator override cannot be limited to an arch or a platform at all.

In a tier file it is a repeated or misspelt key, an arch block that no `ex_gpu_` label uses, or an
`exclude_linux` or `exclude_windows` that leaks into later tiers because their `exclude` is the same alias.
""",
    loader_faults("ignored-setting"),
)
