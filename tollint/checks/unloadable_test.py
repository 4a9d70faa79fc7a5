from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.source import Source
from tollint.tree.base import shown
from tollint.wording import count, phrase


def find(context: Context) -> Iterator[Finding]:
    if not context.known_tests:
        return
    for source in context.known_tests.sources:
        for text, span, file, reasons in source.load_faults():
            name, reason = next(iter(reasons.items()))
            others = f" and {count(len(reasons) - 1, 'more test')} of this file" if len(reasons) > 1 else ""
            yield Finding(
                CHECK.name,
                Source(shown(file, context.start), text),
                span,
                phrase("the harness leaves out {}{}: {}", name, others, reason),
                "correct the file, because CI stays green when a test is left out",
                subject=file.name,
                extent={name.partition(".")[2]: 0 for name in reasons},
                file=file,
            )


CHECK = Check(
    "unloadable-test",
    "warning",
    "The harness cannot load a bundle test, and would leave it out of the run.",
    """
The harness only writes a line to its log for a bundle that it cannot load, and the run stays green. That
happens when a placeholder in the graph's template has no value, when the graph is invalid, and when a case
of a sweep has no `metadata` with a `format_version`. A bundle with a single graph needs a `.meta.json` only
if it has golden files.

If none of your bundles has such metadata, tollint does not ask for it. It reports each file once.
""",
    find,
    Example(
        """
        {"cases": [{"id": "small", "values": {"type": "half"}}]}
        """,
        mend=('"type"', '"dtype"'),
        path="bundles/quick/Conv/sweep.json",
        beside={
            "tollint.toml": 'bundles = ["bundles"]',
            "ENGINE.toml": "[meta]\nversion = 1",
            "bundles/quick/Conv/graph.template.json": """
            {"nodes": [{"type": "ConvolutionFwdAttributes", "outputs": {"y_tensor_uid": 1}}],
             "tensors": [{"uid": 1, "data_type": "${case.dtype}"}]}
            """,
        },
    ),
    names="needed",
    reads=(traits.facts,),
)
