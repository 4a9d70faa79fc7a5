from tollint.lint.context import Check, loader_faults

CHECK = Check(
    "unreachable-tier",
    "warning",
    "A tier seems meant for a label that CI asks for, and no tier carries that label.",
    """
CI picks tiers by label, never by key. TheRock's runner asks for `quick`, `standard`, `comprehensive` or
`full`, or for one of those after `ffm-`. Where no tier has the label, CTest runs nothing and passes.

A tier that has no `labels` at all goes by its key here, and draws no finding.
""",
    loader_faults("unreachable-tier"),
    aspects=("selection",),
)
