"""Sorts failures into those that a tolerance can cure, and those that it should not or cannot."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from tollint.tuning.bounds import Mismatch, mismatches_of
from tollint.tuning.results.model import Failure, Runs, Symptom

BULK_SHARE = 0.05
LARGE_EXCESS = 20
"""From these up, hipDNN's own triage calls a failure a defect."""

Cause = Symptom | Literal["bulk", "large", "narrow"]
Sort = Literal["curable", "defect", "unmeasured"]

SORTS: dict[Cause, Sort] = {
    "crash": "defect",
    "nan": "defect",
    "engine-error": "defect",
    "broken-claim": "defect",
    "out-of-time": "unmeasured",
    "unverifiable": "unmeasured",
    "other": "unmeasured",
    "rms": "unmeasured",
    "no-numbers": "unmeasured",
    "bulk": "defect",
    "large": "defect",
    "narrow": "curable",
}
"""A test that has several causes goes by the first."""


class FailedTest(NamedTuple):
    name: str
    cause: Cause
    quote: str
    """A line of the log that shows a symptom."""
    mismatches: Sequence[Mismatch]
    failures: int
    runs: int
    """How often it failed or passed."""
    seen_in: Sequence[Runs]

    @property
    def sort(self) -> Sort:
        return SORTS[self.cause]

    @property
    def is_measured(self) -> bool:
        """Whether some tolerance would let it pass."""
        return self.cause in ("bulk", "large", "narrow")

    @property
    def worst(self) -> Mismatch:
        """The output that shows its cause best."""
        if self.cause == "bulk":
            return max(self.mismatches, key=lambda mismatch: mismatch.errors.share)
        return max(self.mismatches, key=lambda mismatch: mismatch.excess(mismatch.worst))


def triage(some: Sequence[Runs]) -> list[FailedTest]:
    seen_in: dict[str, list[Runs]] = defaultdict(list)
    for runs in some:
        for test in runs.failures:
            seen_in[test].append(runs)
    passes = Counter(test for runs in some if seen_in for test in runs.passed if test in seen_in)
    return [_failed_test(test, seen_in[test], passes[test]) for test in sorted(seen_in)]


def _failed_test(test: str, seen_in: list[Runs], passes: int) -> FailedTest:
    failures = [runs.failures[test] for runs in seen_in]
    causes, times = _causes(failures), sum(failure.times for failure in failures)
    cause = next(cause for cause in SORTS if cause in causes)
    return FailedTest(
        test, cause, causes.get(cause, ""), mismatches_of(failures), times, times + passes, seen_in
    )


def _causes(failures: list[Failure]) -> dict[Cause, str]:
    causes: dict[Cause, str] = {one: line for failure in failures for one, line in failure.symptoms.items()}
    for mismatch in mismatches_of(failures):
        is_bulk, is_large = (
            mismatch.errors.share >= BULK_SHARE,
            mismatch.excess(mismatch.worst) >= LARGE_EXCESS,
        )
        causes["bulk" if is_bulk else "large" if is_large else "narrow"] = ""
    return causes or {"no-numbers": ""}
