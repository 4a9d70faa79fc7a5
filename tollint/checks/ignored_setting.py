from tollint.checks.base import Check, loader_faults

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
""",
    loader_faults("ignored-setting"),
)
