"""What the head of a test says in frameworks other than GoogleTest: its name, and whether it counts."""

import re
from collections.abc import Sequence

from tollint.testcode import vocabulary
from tollint.testcode.program import Definition
from tollint.testcode.terms import Term
from tollint.testcode.tracing.entries import site_at
from tollint.testcode.tracing.state import Tracer

_SWITCHES = {"disabled", "ignore", "ignored", "skip", "skipped"}
_USUAL_WORDS = {"test", "case", "typed", "f", "p"}
_IS_HIDDEN = re.compile(r"\[(?:\.|!hide\])|\bdisabled\(")
"""The tags of Catch2 and the decorator of Boost.Test that leave a test out, unless a run asks for it."""
_MAY_FAIL = re.compile(r"\[!(?:may|should)fail\]|\b(?:may_fail|should_fail|expected_failures)\((?!false)")
_MAY_SKIP = re.compile(r"\b(?:skip\((?!false)|enable_if<(?!true)|precondition\().*?(?=\s*\*\s*\w+::|$)")
_TITLE = re.compile(r'"((?:[^"\\]|\\.)*)"')


def name_of(arguments: Sequence[str]) -> str:
    """Name a test by the arguments of its macro, less its tags and decorators."""
    if title := _TITLE.match(arguments[0]):
        return title[1]
    return ".".join(argument.strip('"') for argument in arguments if not argument.startswith(("*", '"[')))


def is_switched_off(test: Definition) -> bool:
    """Tell whether a test's macro, such as `TEST_DISABLED`, keeps it from running."""
    own = set(vocabulary.words(test.name)) - _USUAL_WORDS
    return bool(own) and own <= _SWITCHES


def record_skips_in_head(tracer: Tracer, test: Definition) -> None:
    """Record a tag that hides a test or lets it fail, and a macro or a decorator that may skip it."""
    site, options = site_at(tracer.frame.file, test), _options_of(test)
    if _IS_HIDDEN.search(options):
        tracer.recorder.skip("skip", site, Term("marker", "hidden").saying("the run does not ask for it"))
    if _MAY_FAIL.search(options):
        tracer.recorder.skip("expected-failure", site)
    if decorator := _MAY_SKIP.search(options):
        tracer.recorder.skip("skip", site, Term("marker", decorator[0]).saying(decorator[0]))
    if test.arguments and not _SWITCHES.isdisjoint(vocabulary.words(test.name)):
        tracer.recorder.skip("skip", site, Term("marker", test.name).saying(test.name))


def _options_of(test: Definition) -> str:
    """Return the arguments of a test's macro without its title, which may say anything."""
    return _TITLE.sub("", ", ".join(test.arguments), count=1)
