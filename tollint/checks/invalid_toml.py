from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "invalid-toml",
    "error",
    "The harness cannot parse the file as TOML.",
    """
The harness reads TOML 1.0 in UTF-8. It accepts a byte order mark and CRLF line ends. It refuses UTF-16, the
additions of TOML 1.1, integers beyond 64 bits and floats such as `1e400`.

tollint cannot check the rest of a file until its syntax is right.
""",
    loader_faults("invalid-toml"),
    Example(
        """
        [[tolerance_overrides]]
        filters = ["*Conv*"]
        atol = .01
        rtol = 0.01
        """,
        mend=("= .01", "= 0.01"),
    ),
    aspects=("tolerance", "validator"),
)
