from collections.abc import Iterator

from tollint.findings import Finding
from tollint.lint.context import Check, Context
from tollint.wording import quoted


def find(context: Context) -> Iterator[Finding]:
    unverified = [
        (written, reason) for written, (state, reason) in context.verdicts() if state == "unverified"
    ]
    # A filter that only a made-up parameter name could match is more often a typo than not.
    suspect = [text for (text, _), _ in unverified if text in context.evaluation.catalog.may_match]
    repairs = context.repairs(suspect)
    for written, reason in unverified:
        message = f"{quoted(written.text)} matches no known test, but may be alive: {reason}"
        if repair := repairs.get(written.text):
            remedy = f"did you mean {quoted(repair.text)}?"
            yield context.about_filter(CHECK, written, message, remedy, suggestions=(repair.text,))
        else:
            yield context.about_filter(
                CHECK, written, message, "a full listing, given with --tests, would tell"
            )


CHECK = Check(
    "unverified-filter",
    "note",
    "The sources at hand cannot tell whether a filter is dead, or a proof ran out of budget.",
    """
tollint calls a filter dead only when its sources would hold the filter's tests. They would not when:

- the only source is a run log, which holds just the tests that ran;
- the only sources are bundles, and the filter has a `/`, as only C++ tests do;
- the filter starts with `dnn_benchmarking_`, and there is no listing;
- its text fits only inside a parameter that C++ source does not tell;
- git tracks a source that this clone does not hold.
""",
    find,
    names="helpful",
)
