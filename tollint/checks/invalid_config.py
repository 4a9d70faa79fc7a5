from tollint.lint.context import Check, loader_faults

CHECK = Check(
    "invalid-config",
    "error",
    "The harness would refuse to start, or a tolerance makes tests throw.",
    """
A required key is missing, misspelt, empty or of the wrong type, or a validator and its threshold do not
fit together. A tolerance that is negative, NaN or infinite in float32 loads, but every test that gets it
throws.

```toml
[[tolerance_overrides]]
filters = ["*Conv*"]
atol = "1e-3"  # a string
rtol = 1e-3
```

In a tier file it is whatever makes upstream's parser fail: bad YAML, a value of the wrong type, or a
pattern with anything but word characters and `* . - /`. CMake then only warns, and all the tiers vanish.
""",
    loader_faults("invalid-config"),
)
