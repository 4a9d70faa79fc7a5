from collections.abc import Iterator

from tollint.findings import Finding
from tollint.harness import ARCHS
from tollint.lint.context import Check, Context, Example
from tollint.rules.targets import unknown_arch
from tollint.wording import phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    for skip in context.rules.skips:
        for text, span in skip.archs:
            arch = unknown_arch(text)
            if arch and not any(
                arch in device for device in [*context.settings.archs, *context.settings.devices]
            ):
                meant = [known for known in ARCHS if sorted(known) == sorted(arch) or known == arch[:-1]][:1]
                lead = phrase("did you mean {}? If", quoted(meant[0])) if meant else "if"
                yield Finding(
                    CHECK.name,
                    context.rules.source,
                    span,
                    phrase("no GPU that tollint knows has {} in its name", quoted(arch)),
                    phrase("{} the arch is new, list it under `archs` in the settings", lead),
                    subject=text,
                    suggestions=tuple(meant),
                )


CHECK = Check(
    "unknown-arch",
    "warning",
    "An arch looks right, but tollint knows no GPU with that in its name.",
    """
The arch has a typo, or the GPU is newer than tollint. To tell tollint about a new GPU, list it under
`archs` in the settings.
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["*Conv*"]
        archs = ["gfx924"]
        reason = "The kernel hangs"
        """,
        mend=("gfx924", "gfx942"),
    ),
    aspects=("tolerance", "validator"),
)
