from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context, Example
from tollint.wording import phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    unverified = [
        (written, reason) for written, (state, reason) in context.filter_statuses() if state == "unverified"
    ]
    # A filter that only a made-up parameter name could match is more often a typo than not.
    suspect = [text for (text, _), _ in unverified if text in context.evaluation.table.may_match]
    repairs = context.repairs(suspect)
    for written, reason in unverified:
        message = phrase(
            "{} matches no test that tollint can see, but may match others: {}", quoted(written.text), reason
        )
        plural = phrase("match no test that tollint can see, but may match others: {}", reason)
        if repair := repairs.get(written.text):
            remedy = phrase("did you mean {}?", quoted(repair.text))
            yield context.about_filter(
                CHECK, written, message, remedy, suggestions=(repair.text,), plural=plural
            )
        else:
            yield context.about_filter(
                CHECK,
                written,
                message,
                "to find out, give the output of --gtest_list_tests with --tests",
                plural=plural,
            )


CHECK = Check(
    "unverified-filter",
    "note",
    "A filter matches no test that tollint can see, but it may match others.",
    """
tollint calls a filter dead only if its sources of test names would hold the filter's tests. It cannot be
sure of that when:

- the only source is the log of a run, which holds just the tests that ran;
- the only sources are bundles, and the filter has a `/`, which only the names of C++ tests have;
- the filter starts with `dnn_benchmarking_`, and there is no list from `--gtest_list_tests`;
- the filter could match a parameter's name, which the C++ source does not show;
- the filter names a part of some C++ tests that tollint cannot name in full, such as their suite;
- git tracks a source that this clone does not hold.

This check also tells you when tollint gave up on a proof for another check, because it took too many steps.
""",
    find,
    Example(
        """
        [[test_skips]]
        filters = ["*Atention*"]
        reason = "The kernel hangs"
        """,
        mend=("Atention", "Attention"),
        beside={
            "tollint.toml": 'sources = ["test.cpp"]',
            "test.cpp": """
            TEST_P(Attention, Run) {}
            INSTANTIATE_TEST_SUITE_P(Smoke, Attention, Shapes(), NameOfShape);
            """,
        },
    ),
    names="helpful",
)
