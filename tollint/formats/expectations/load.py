"""Reads expectations as ANGLE's `GPUTestExpectationsParser.cpp` does, but goes on past each fault."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePath

from tollint.findings import Finding, Related
from tollint.formats.expectations.grammar import Refusal, refusal_of
from tollint.formats.expectations.model import Expectation, Expectations, TraceExpectations
from tollint.formats.expectations.runners import TRACE, Runner, runner_of_file, runner_of_line
from tollint.formats.expectations.tags import (
    NEVER_SET,
    SANITIZERS,
    TAGS,
    clash_among,
    is_far_fetched,
    with_implied,
)
from tollint.grouping import group_by
from tollint.rules.lines import faults_of_saving, source_as_saved, within_limit
from tollint.rules.model import Written
from tollint.rules.ruleset import Section
from tollint.source import Source, Span
from tollint.unknown_keys import UnknownKey
from tollint.wording import nearest, phrase, quoted

_LINE = re.compile(r"^(?P<words>.*?)(?P<comment>(?<!\S)//[^\r\n]*)?\r?$", re.MULTILINE | re.ASCII)
_WORD = re.compile(r"\S+", re.ASCII)


def load_expectations(path: str, content: bytes | None) -> Expectations:
    """Read an expectations file with all its faults. No content counts as an empty file."""
    source = source_as_saved(path, content)
    if "capture_replay" in PurePath(path).name:
        foreign = "the expectations of ANGLE's capture and replay script"
        return Expectations(source, foreign=foreign, sections=lambda: list(_foreign_lines(source)))
    runner = runner_of_file(path)
    kind = TraceExpectations if runner is TRACE else Expectations
    if unreadable := faults_of_saving(source):
        return kind(source, faults=unreadable, fatal_faults=unreadable)

    lines, comments, dropped, refused = [], [], [], []
    for line in _LINE.finditer(source.text):
        found = _WORD.finditer(source.text, *line.span("words"))
        words = [Written(word[0], Span(*word.span())) for word in found]
        if not words:
            if line["comment"]:
                comments.append(Span(*line.span("comment")))
            continue
        span = Span(words[0].span.start, words[-1].span.end)
        if refusal := refusal_of([text for text, _ in words], runner, is_cut_short=bool(line["comment"])):
            refused.append(_refused(source, span, refusal))
        elif line["comment"]:
            message = "ANGLE ignores this whole line, because it ends in a comment"
            dropped.append(_ignored(source, span, message, "move the comment to a line of its own above"))
        else:
            lines.append(_expectation(source, span, words, runner))
    doubts = [fault for line in lines for fault in _faults_of_line(source, line)]
    return kind(
        source,
        skips=lines,
        faults=[*refused, *dropped, *doubts, *_conflicts(source, lines)],
        fatal_faults=refused,
        blocks=sorted([*(line.header for line in lines), *(fault.span for fault in dropped)]),
        comments=comments,
    )


def _expectation(source: Source, span: Span, words: Sequence[Written], of_file: Runner) -> Expectation:
    bug, *tags, _, pattern, _, result = words
    return Expectation(
        header=span,
        line=source.position(span.start).line,
        filters=(within_limit(source, pattern),),
        archs=(),
        platforms=(),
        reason=f"{result.text.upper()} for bug {bug.text}",
        tags=tuple(tag.text.upper() for tag in tags),
        result=result.text.upper(),
        runner=runner_of_line(of_file, pattern.text),
    )


def _foreign_lines(source: Source) -> Iterator[Section]:
    """Yield each line of a file in another syntax as an unknown key, so that a diff reports a new one."""
    for number, line in enumerate(source.text.split("\n"), 1):
        words = line.split()
        if words and not words[0].startswith("#"):
            subject, _, result = " ".join(words[1:]).rpartition(" = ")
            key = subject.removeprefix(": ") or " ".join(words)
            yield Section(frozenset([key]), number, {key: UnknownKey(result)}, is_modelled_if_gone=True)


def _refused(source: Source, span: Span, refusal: Refusal) -> Finding:
    message = phrase("ANGLE refuses the file: {}", refusal.cause)
    return Finding("invalid-config", source, span, message, refusal.remedy, source[span])


def _ignored(source: Source, span: Span, message: str, remedy: str) -> Finding:
    return Finding("ignored-setting", source, span, message, remedy, source[span])


def _faults_of_line(source: Source, line: Expectation) -> Iterator[Finding]:
    """Report the tags and results that the line's runner does not know, or does nothing with.

    An unknown tag leaves the file usable, since a later version of ANGLE may know it.
    """
    for tag in dict.fromkeys(line.tags):
        if tag not in TAGS:
            meant = nearest(tag, sorted(TAGS))
            remedy = f"did you mean {meant}?" if meant else "if your ANGLE knows it, add an ignore comment"
            refusal = Refusal(phrase("it does not know the tag {}", quoted(tag)), remedy)
            yield _refused(source, line.header, refusal)._replace(subject=f"tag {tag}")
    if NEVER_SET in line.tags and line.runner.loads_for_one_machine:
        cause = f"its {line.runner.name} tests do not support the tag {NEVER_SET}"
        yield _refused(source, line.header, Refusal(cause, "write LINUX, or remove the line"))
    if line.runner is TRACE and line.result in ("FAIL", "FLAKY", "TIMEOUT"):
        message = f"ANGLE's trace tests heed only SKIP, so under {line.result} a test runs as usual"
        yield _ignored(source, line.header, message, "write SKIP, or remove the line")


def _conflicts(source: Source, lines: Sequence[Expectation]) -> Iterator[Finding]:
    """Report each line that has an earlier one's pattern, where ANGLE cannot load both."""
    for same in group_by(lines, lambda line: line.filters[0].text):
        for index, line in enumerate(same):
            if finding := _conflict(source, line, same[:index]):
                yield finding


def _conflict(source: Source, line: Expectation, earlier: Sequence[Expectation]) -> Finding | None:
    """Return the worst conflict of a line with the earlier ones that have its pattern."""
    if not line.runner.loads_for_one_machine:
        covering = [other for other in earlier if _nest(other.tag_set, line.tag_set)]
        return _always_refused(source, line, covering[0]) if covering else None
    rivals = [other for other in earlier if not clash_among([*other.tags, *line.tags])]
    for rival in rivals:
        if _nest(with_implied(rival.tag_set), with_implied(line.tag_set)):
            return _always_refused(source, line, rival)
    likely = [rival for rival in rivals if not is_far_fetched([*rival.tags, *line.tags])]
    findings = [_refused_where_both_hold(source, line, rival) for rival in likely]
    return min(findings, key=lambda finding: finding.is_note, default=None)


def _always_refused(source: Source, line: Expectation, rival: Expectation) -> Finding:
    cause = f"line {rival.line} has the same pattern, and one of the two has all the other's tags"
    finding = _refused(source, line.header, Refusal(cause, "remove one of the two lines"))
    return finding._replace(related=(Related(rival.header, "this has the same pattern"),))


def _refused_where_both_hold(source: Source, line: Expectation, rival: Expectation) -> Finding:
    tags = dict.fromkeys([*rival.tags, *line.tags])
    return Finding(
        "conflicting-lines",
        source,
        line.header,
        f"ANGLE's {line.runner.name} tests refuse the file on a machine that is {' '.join(tags)}, "
        f"where line {rival.line} holds too and has the same pattern",
        "if you test on such a machine, add a tag that keeps the two lines apart",
        source[line.header],
        related=(Related(rival.header, "this has the same pattern"),),
        is_note=not SANITIZERS.isdisjoint(tags),
    )


def _nest(first: frozenset[str], second: frozenset[str]) -> bool:
    """Tell whether one set of tags holds all of the other."""
    return first <= second or second <= first
