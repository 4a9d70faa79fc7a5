"""The GoogleTest pattern that can never match, because it is only a part of a name."""

from tollint.rules.diagnosis import Diagnosis
from tollint.wording import quoted


def diagnose_dotless(text: str) -> Diagnosis | None:
    """Give None unless the pattern has neither a `.` nor a wildcard."""
    if not text or any(char in text for char in ".*?"):
        return None
    return Diagnosis(
        "a pattern must match a whole name, and every GoogleTest name has a `.` after its suite",
        [],
        f"write {quoted(f'{text}.*')} for a suite, or {quoted(f'*.{text}')} for a test",
    )
