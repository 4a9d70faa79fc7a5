"""Works out what a change does to test code, in all its languages. This is the package's entry."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from pathlib import Path

from tollint.testcode.anchors import Anchors
from tollint.testcode.change import Change, Comments, edited_lines
from tollint.testcode.codebase import Codebase, Parsed
from tollint.testcode.compare.conditions import either
from tollint.testcode.compare.skip_versions import forget_spellings
from tollint.testcode.files import Language, language_of
from tollint.testcode.findings import Finding
from tollint.testcode.logic import forget_conditions
from tollint.testcode.program import Module
from tollint.testcode.programs import ProgramComparison
from tollint.testcode.spelling import shortened

_LONGEST_CONDITION = 240


def findings_in(change: Change, parsed: Parsed) -> list[Finding]:
    """Return what a change does to tests. Each edit is there once, with all the tests that it reaches."""
    edited = {path: edited_lines(path, *texts) for path, texts in change.texts.items()}
    old, new = (
        Codebase(
            *files,
            change.top,
            change.test_code,
            {path: lines[side] for path, lines in edited.items()},
            parsed,
        )
        for side, files in enumerate((change.old, change.new))
    )
    comments = Comments(change.texts)
    by_language: dict[Language | None, list[Path]] = defaultdict(list)
    for path in change.texts:
        by_language[language_of(path)].append(path)

    findings: list[Finding] = []
    for language, paths in by_language.items():
        if language in ("cpp", "python"):
            findings += ProgramComparison(change, language, old, new, paths, comments.has).findings()
        elif language == "cmake":
            from tollint.testcode.cmake import differ as cmake  # like the other readers, only if it is needed

            findings += cmake.findings_in(change, old, new, paths, comments.has)
        else:
            from tollint.testcode import yaml_data  # it imports PyYAML

            findings += yaml_data.findings_in(old, new, paths, comments.has)
    forget_conditions()
    forget_spellings()
    anchors = Anchors(old, new, change.texts)
    return [finding._replace(anchor=anchors.of(finding)) for finding in _merged(findings)]


def new_parser() -> Parsed:
    """Return an empty store of parsed files, which several changes can share."""
    return Parsed(_reader_for)


def _reader_for(language: Language | None) -> Callable[[bytes], Module]:
    """Import and return a language's reader, so that a change pays only for the languages that it is in."""
    if language == "python":
        from tollint.testcode.python.reader import read_module
    else:
        from tollint.testcode.cpp.reader import read_module
    return read_module


def _merged(findings: Iterable[Finding]) -> list[Finding]:
    """Make one finding of those that differ only in their tests, or in their conditions."""
    groups: dict[Finding, list[Finding]] = defaultdict(list)
    for finding in findings:
        is_about_bounds = finding.subject in ("bound", "range")
        key = finding._replace(tests=(), function="", condition="" if is_about_bounds else finding.condition)
        if finding.factor is not None and not any(isinstance(bound.new, float) for bound in finding.bounds):
            key = key._replace(bounds=(), old_value=f"{finding.factor:.6g}")  # whatever else it multiplies
        if finding.is_a_skip and finding.how:  # one list of devices may be read in two places
            key = key._replace(condition="", reason="")
        groups[key].append(finding)
    merged = []
    for same in groups.values():
        tests = sorted({test for finding in same for test in finding.tests})
        condition = shortened(either(finding.condition for finding in same), _LONGEST_CONDITION)
        condition = same[0].condition if same[0].is_a_skip else condition
        merged.append(same[0]._replace(tests=tuple(tests), condition=condition))
    return merged
