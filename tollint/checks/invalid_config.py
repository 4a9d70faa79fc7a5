from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "invalid-config",
    "error",
    "The harness would refuse to start, or a tolerance makes tests throw.",
    """
The harness refuses a config if a required key is missing, misspelt, empty or of the wrong type, or if a
validator does not fit its threshold. It does load a tolerance that is negative, NaN or infinite in float32,
but every test that gets that tolerance throws.

In a tier file, this check reports whatever makes ROCm's parser of tier files fail: bad YAML, a value of the
wrong type, or a pattern with anything but letters, digits and `_ * . - /`. CMake then only prints a
warning, and CI runs none of the file's tiers.

In a [filter file or an expectations file](formats.md), it reports the lines for which the
test program refuses the file, such as one with a tag that ANGLE does not know.
""",
    loader_faults("invalid-config"),
    Example(
        """
        [[tolerance_overrides]]
        filters = ["*Conv*"]
        atol = "1e-3"
        rtol = 0.01
        """,
        mend=('"1e-3"', "1e-3"),
    ),
)
