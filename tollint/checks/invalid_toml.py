from tollint.lint.context import Check, loader_faults

CHECK = Check(
    "invalid-toml",
    "error",
    "The harness's parser would refuse the file.",
    """
The harness reads TOML 1.0 in UTF-8. A byte order mark and CRLF line ends are fine. UTF-16, the additions
of TOML 1.1, integers beyond 64 bits and floats such as `1e400` are not.

After a syntax error nothing else in the file can be checked.
""",
    loader_faults("invalid-toml"),
    aspects=("tolerance", "validator"),
)
