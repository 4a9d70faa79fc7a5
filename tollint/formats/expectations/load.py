"""Reads expectations as ANGLE's `GPUTestExpectationsParser.cpp` does, but goes on past each fault."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from tollint.findings import Finding, Related
from tollint.formats.expectations.model import RESULTS, Expectation, Expectations
from tollint.grouping import group_by
from tollint.rules.diagnosis import bare_returns
from tollint.rules.model import Written
from tollint.source import Source, Span
from tollint.syntax.toml import decode_leniently
from tollint.wording import listed, phrase, quoted

_LINE = re.compile(r"^(?P<words>.*?)(?P<comment>(?<!\S)//[^\r\n]*)?\r?$", re.MULTILINE)
_WORD = re.compile(r"\S+", re.ASCII)
_CONFORMANCE_FILE = re.compile(r"deqp|opencl|clcts", re.IGNORECASE)
_CONFORMANCE_TESTS = ("dEQP", "KHR-")
_FORM = phrase("write `BUG TAG... : PATTERN = RESULT`")


def load_expectations(path: str, content: bytes | None) -> Expectations:
    """Read an expectations file with all its faults. No content counts as an empty file."""
    source = Source(path, decode_leniently(content or b""))
    if unsplit := bare_returns(source):
        return Expectations(source, faults=unsplit, fatal_faults=unsplit)
    lines, comments, voided, refused = [], [], [], []
    for line in _LINE.finditer(source.text):
        words = [
            Written(word[0], Span(*word.span())) for word in _WORD.finditer(source.text, *line.span("words"))
        ]
        if not words:
            if line["comment"]:
                comments.append(Span(*line.span("comment")))
            continue
        span = Span(words[0].span.start, words[-1].span.end)
        if fault := _fault([text for text, _ in words]):
            refused.append(_refusal(source, span, *fault))
        elif line["comment"]:
            message = "ANGLE ignores this whole line, because it ends in a comment"
            remedy = "move the comment to a line of its own above"
            voided.append(Finding("ignored-setting", source, span, message, remedy, source[span]))
        else:
            bug, *tags, _, _, _, result = (text for text, _ in words)
            upper = tuple(map(str.upper, tags))
            number = source.position(span.start).line
            reason = f"{result.upper()} for bug {bug}"
            pattern = words[-3]
            is_conformance = _is_conformance(path, pattern.text)
            lines.append(
                Expectation(span, number, (pattern,), (), (), reason, upper, result.upper(), is_conformance)
            )
    refused += _without_bugs(source, lines)
    return Expectations(
        source,
        skips=lines,
        faults=[*refused, *voided, *_conflicts(source, lines)],
        fatal_faults=sorted(refused, key=lambda fault: fault.span),
        blocks=sorted([*(line.header for line in lines), *(fault.span for fault in voided)]),
        comments=comments,
    )


def _is_conformance(path: str, pattern: str) -> bool:
    """Tell from the file's name, or from the pattern, whether a line is for dEQP's or OpenCL's runner."""
    return bool(_CONFORMANCE_FILE.search(PurePath(path).name)) or pattern.startswith(_CONFORMANCE_TESTS)


def _refusal(source: Source, span: Span, cause: str, remedy: str) -> Finding:
    return Finding(
        "invalid-config", source, span, phrase("ANGLE refuses the file: {}", cause), remedy, source[span]
    )


def _fault(words: Sequence[str]) -> tuple[str, str] | None:
    """Return the cause and the remedy for a line that does not have the form of an expectation."""
    results = listed(RESULTS, last="or")
    if words[0] == ":":
        return "this line does not start with a bug", _FORM
    if words.count(":") != 1 or words.count("=") != 1:
        if words[0].startswith("#"):
            return phrase("`#` does not start a comment"), phrase("write `//` instead")
        return phrase("this line needs one `:` and one `=`, each with spaces around it"), _FORM
    if words.index("=") != words.index(":") + 2:
        return phrase("this line needs exactly one pattern between `:` and `=`"), _FORM
    if words[-2] != "=":
        return phrase("this line needs exactly one result after `=`"), f"write one of {results}"
    if words[-1].upper() not in RESULTS:
        return phrase("{} is not a result", quoted(words[-1])), f"write {results}"
    return None


def _without_bugs(source: Source, lines: Sequence[Expectation]) -> Iterator[Finding]:
    """Report each line that lacks its bug id, as shown by a first word that other lines use as a tag."""
    tags = {tag for line in lines for tag in line.tags if not tag.isdigit()}
    for line in lines:
        if (first := source[line.header].split()[0]).upper() in tags:
            yield _refusal(
                source, line.header, f"this line starts with the tag {first}, not with a bug", _FORM
            )


def _conflicts(source: Source, lines: Sequence[Expectation]) -> Iterator[Finding]:
    """Report each line that has an earlier one's pattern, where one has all the tags of the other."""
    for same in group_by(lines, lambda line: line.filters[0].text):
        for index, line in enumerate(same):
            rivals = (
                other
                for other in same[:index]
                if other.tag_set <= line.tag_set or line.tag_set <= other.tag_set
            )
            if rival := next(rivals, None):
                cause = f"line {rival.line} has the same pattern, and one of the two has all the other's tags"
                refusal = _refusal(source, line.header, cause, "remove one of the two lines")
                yield refusal._replace(related=(Related(rival.header, "this has the same pattern"),))
