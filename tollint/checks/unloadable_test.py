from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context
from tollint.source import Source
from tollint.tree.base import shown
from tollint.wording import count


def find(context: Context) -> Iterator[Finding]:
    for source in context.inventory.sources if context.inventory else ():
        for text, span, file, reasons in source.load_faults():
            name, reason = next(iter(reasons.items()))
            others = f" and {count(len(reasons) - 1, 'more test')} of this file" if len(reasons) > 1 else ""
            yield Finding(
                CHECK.name,
                Source(shown(file, context.start), text),
                span,
                f"the harness leaves out {name}{others}: {reason}",
                "mend the file, since a run stays green without what is left out",
                subject=file.name,
                extent={name.partition(".")[2]: 0 for name in reasons},
                file=file,
            )


CHECK = Check(
    "unloadable-test",
    "warning",
    "The harness would leave a bundle test out.",
    """
The harness writes one line to its log for a bundle that it cannot load, and the run stays green. That happens
when a placeholder of the template has no value, when the graph is invalid, and when a sweep's case has no
`metadata` with a `format_version`. A single graph needs a `.meta.json` only if it has golden files.

In a tree where no bundle has such metadata, tollint does not ask for it. Each file gets one finding.
""",
    find,
    names="needed",
)
