from tollint.lint.context import Check, Example, loader_faults

CHECK = Check(
    "conflicting-lines",
    "warning",
    "Two expectations have one pattern, so ANGLE refuses the file on a machine where both hold.",
    """
ANGLE's dEQP and trace tests keep the lines of their [expectations file](formats.md) that hold on the
machine, and then forget the tags. Two of those lines with one pattern make them refuse the whole file.

It is only a note if the machine must also have a sanitizer, since few do. If one line holds wherever the
other does, it is an `invalid-config`.
""",
    loader_faults("conflicting-lines"),
    Example(
        """
        71 WIN : dEQP-GLES2.clip.* = SKIP
        72 AMD : dEQP-GLES2.clip.* = SKIP
        """,
        mend=("72 AMD", "72 LINUX AMD"),
        path="deqp_expectations.txt",
        beside={"tollint.toml": 'expectations = ["deqp_expectations.txt"]\n'},
    ),
    aspects=("skip",),
)
