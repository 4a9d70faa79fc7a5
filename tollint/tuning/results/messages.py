"""What the harness says when a test fails or is skipped. Logs and reports hold the same texts."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from tollint.rules.model import Tolerance
from tollint.tuning.results.model import Element, Errors, FailedOutput, Failure, Symptom

_LINE_LENGTH = 200
_ROWS_PRINTED = 5
_MAX_ELEMENTS = 50

_NUMBER = r"(\d++(?:\.\d*+)?(?:[eE][-+]?\d++)?)"
_BLOCK = re.compile(r"omparison FAILED *$", re.MULTILINE)
_TENSOR = re.compile(r"\n *+Tensor: (.*) \(UID ")
_DTYPE = re.compile(r"\n *+Shape: .*\] ++(\w{1,40})")
_TOLERANCE = re.compile(rf"\n *+Tolerance: ++atol={_NUMBER} rtol={_NUMBER}(?!\S)")
_RMS = re.compile(rf"\n *+Tolerance: ++relative RMS <= {_NUMBER}(?!\S)")
_COUNTS = re.compile(r"Total elements: ++(\d{1,18})\s.*?Mismatched: ++(\d{1,18}) ", re.DOTALL)
_ROW = re.compile(rf"\]: ref=-?{_NUMBER}, impl=-?{_NUMBER}, diff={_NUMBER} *$", re.MULTILINE)
_NOT_FINITE = re.compile(
    r"\n *+(?:Mismatched: ++0 |Non-finite: ++[1-9]"
    r"|(?:\[[\d, ]*+\]: ref|Max abs diff:).*?[= ][-+]?(?i:nan|inf)\b).*"
)
_NO_DIFF = re.compile(r"\(no element-wise diff.*")
_FIRST_LINE = re.compile(r"^(?!Failed *$) *+\S.*", re.MULTILINE)
_CONFIG_SKIP = re.compile(r"\s*+\[arch ([^\]\n]++)\] ?(.*)")
_DECLINED = re.compile(r"Engine (\S++) does not support this graph|Engine could not execute bundle")

_PHRASES: dict[str, Symptom] = {
    "SEH exception with code": "crash",
    "C++ exception with description": "crash",
    "Unknown C++ exception thrown": "crash",
    "Engine failed on bundle": "engine-error",
    "Unverifiable:": "unverifiable",
    "CLAIM_BROKEN": "broken-claim",
    "Mismatch found in tensor": "no-numbers",
}


def config_skip(message: str) -> tuple[str, str] | None:
    """Return the device and the reason, if it was the config that skipped the test."""
    skip = _CONFIG_SKIP.match(message)
    return (skip[1], skip[2].rstrip()) if skip else None


def declining_engine(message: str) -> str | None:
    """Return the engine that declined a test, "" if the message does not name it, or None if none did."""
    names = _DECLINED.findall(message)
    return names[-1] if names else None


def add_message(failure: Failure, message: str) -> None:
    """Add one failed assertion, without the line that gives its place in the source."""
    blocks = _BLOCK.split(message)[1:]
    phrases = [phrase for phrase in _PHRASES if phrase in message]
    for block in blocks:
        _add_block(failure, block)
    for phrase in phrases:
        start = message.rfind("\n", 0, message.find(phrase)) + 1
        add_symptom(failure, _PHRASES[phrase], message[start:])
    if not blocks and not phrases:
        add_symptom(failure, "other", _found(_FIRST_LINE, message))


def add_symptom(failure: Failure, symptom: Symptom, text: str = "") -> None:
    """Record one way in which a test failed, with the first line of `text`, unless it is known already."""
    failure.symptoms.setdefault(symptom, text.lstrip()[:_LINE_LENGTH].partition("\n")[0].rstrip())


def _add_block(failure: Failure, block: str) -> None:
    """Add what one `Comparison FAILED` block says to a failure."""
    tensor = _found(_TENSOR, block, 1)
    dtype = _found(_DTYPE, block, 1).lower()
    not_finite = _found(_NOT_FINITE, block)
    if not_finite:
        add_symptom(failure, "nan", not_finite)
    errors = None
    if rms := _RMS.search(block):
        add_symptom(failure, "rms", rms[0])
        add_comparison(failure, FailedOutput(tensor, dtype, None, float(rms[1])), None)
    elif values := _TOLERANCE.search(block):
        errors = _errors(block, bool(not_finite))
        tolerance = Tolerance(float(values[1]), float(values[2]))
        add_comparison(failure, FailedOutput(tensor, dtype, tolerance), errors)
    if not (errors or rms or not_finite):
        add_symptom(failure, "no-numbers", _found(_NO_DIFF, block))


def _errors(block: str, has_nan: bool) -> Errors | None:
    """Return the errors that a block prints, or None if a row is lost, since that may be the worst."""
    counts = _COUNTS.search(block, max(0, block.rfind("Total elements:")))
    rows = [Element(float(ref), float(diff)) for ref, _, diff in _ROW.findall(block)]
    if not counts or not rows or not math.isfinite(sum(map(sum, rows))):
        return None
    total, mismatched = int(counts[1]), int(counts[2])
    printed = block.count("]: ref=") if has_nan else len(rows)
    if not min(mismatched, _ROWS_PRINTED) <= printed <= mismatched <= total:
        return None
    unlisted = rows[-1].diff if mismatched > printed else 0.0
    return Errors(worst_elements(rows), unlisted, mismatched / total)


def _found(pattern: re.Pattern[str], text: str, group: int = 0) -> str:
    """Return a group of a pattern's first match, or "" if there is none."""
    match = pattern.search(text)
    return match[group] if match else ""


def worst_elements(elements: Iterable[Element]) -> tuple[Element, ...]:
    """Return the elements that need the largest atol at some rtol, in rising order."""
    kept: list[Element] = []
    for element in sorted(elements):
        if not kept or element.diff > kept[-1].diff:
            if kept and element.ref == kept[-1].ref:
                kept.pop()
            kept.append(element)
    while len(kept) > _MAX_ELEMENTS:
        gaps = [high.diff - low.diff for low, high in pairwise(kept)]
        at = gaps.index(min(gaps))
        kept[at : at + 2] = [Element(kept[at].ref, kept[at + 1].diff)]
    return tuple(kept)


def add_comparison(failure: Failure, comparison: FailedOutput, errors: Errors | None) -> None:
    """Add a failed output to a failure, and join its errors with those of earlier runs."""
    known = failure.comparisons.get(comparison)
    if known and errors:
        errors = Errors(
            worst_elements(known.elements + errors.elements),
            max(known.unlisted, errors.unlisted),
            max(known.share, errors.share),
        )
    failure.comparisons[comparison] = errors or known
