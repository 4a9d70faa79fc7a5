"""Says what the author did."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from tollint.matching.dialects import filter_patterns
from tollint.diff.edits import ON_TESTS, Block, Effect
from tollint.output.markup import Markup
from tollint.wording import count, listed, with_article


def title(block: Block, markup: Markup) -> str:
    if block.deed.action == "facts":
        return _on_facts(block, markup)
    return _on_tests(block, markup) if block.deed.action in ON_TESTS else _on_rules(block, markup)


def _on_rules(block: Block, markup: Markup) -> str:
    action, noun, _, old, new, _ = block.deed
    noun = "tolerance override" if noun == "override" else noun
    subjects = {text: None for effect in block.effects for text in effect.strand.deed.subject}
    subject, was, now = markup.some(block.deed.subject or subjects), markup.some(old), markup.some(new)
    is_rule = noun not in ("pattern", "exclude", "tier", "file")
    plural = "s" if not (is_rule or block.deed.subject) and len(subjects) > 1 else ""
    thing = f"{noun.capitalize()}{plural}{' for' if is_rule else ''} {subject}"
    match action:
        case "refiltered":
            return _refiltered(noun, old, new, markup, is_rule=is_rule)
        case "changed" if noun == "validator override" and (old or new):
            return f"{thing} changed from the tensors {was} to {now}"
        case "changed" if old or new:
            return f"{thing} changed from {was or 'every target'} to {now or 'every target'}"
        case "reordered":
            return f"{thing} now wins over the one for {was}"
        case "relabelled" if old and new:
            return f"{_plural('Label', old)} of the tier {subject} changed from {was} to {now}"
        case "relabelled":
            return f"{thing} {'lost' if old else 'gained'} the {_plural('label', old or new)} {was or now}"
        case "unlisted":
            return f"{thing} {'left out of' if old else 'let into'} the arch blocks for {was or now}"
        case _:
            return f"{thing} {action}"


def _refiltered(noun: str, old: Sequence[str], new: Sequence[str], markup: Markup, *, is_rule: bool) -> str:
    whose = with_article(noun)
    if not (old and new):
        what = f"{_plural('Filter', old or new)} {markup.some(old or new)}"
        return f"{what} {'removed from' if old else 'added to'} {whose}"
    verbs = {(True, False): "widened", (False, True): "narrowed"}
    verb = verbs.get((_covers(new, old), _covers(old, new)), "changed")
    thing = f"{_plural('Filter', old)} of {whose}" if is_rule else noun.capitalize()
    return f"{thing} {verb} from {markup.some(old)} to {markup.some(new)}"


def _covers(wide: Sequence[str], narrow: Sequence[str]) -> bool:
    outer, inner = ([one for text in texts for one in filter_patterns(text)] for texts in (wide, narrow))
    return all(any(pattern.matches(one.word) for pattern in outer) for one in inner)


def _on_tests(block: Block, markup: Markup) -> str:
    tests, held = (
        count(len(block.tests), "test"),
        markup.some(_home(e) for e in block.effects if e.change.kind == "dropped"),
    )
    match block.deed.action:
        case "created":
            return f"Tests added to {_suites(block.tests, markup)}"
        case "deleted":
            return f"{tests} deleted from {held}" if held else f"{tests} gone from the test names"
        case "disabled":
            return f"{tests} disabled in {held or _suites(block.tests, markup)}"
        case "unloadable":
            return f"{tests} in {held or _suites(block.tests, markup)} can no longer be loaded"
        case "renamed":
            was = _suites([block.former_names[name] for name in block.tests], markup)
            now = _suites(block.tests, markup)
            return f"Tests renamed in {now}" if was == now else f"Tests renamed from {was} to {now}"
        case _:
            return f"The files of tests in {_suites(block.tests, markup)} changed"


def _on_facts(block: Block, markup: Markup) -> str:
    kind, subject = block.deed.noun, block.deed.subject
    tests = f"{count(len(block.tests), 'test')} in {markup.some(map(_home, block.effects))}"
    match kind, subject:
        case "unclaimed", _:
            return f"{markup.some(subject)} withdrew its support claim on {tests}"
        case "uncompared", ("output",):
            return f"Outputs removed from {tests}"
        case "uncompared", _:
            return f"Comparison switched off for {tests}"
        case "skipped" | "unskipped", _:
            return f"Arch lock changed in the metadata of {tests}"
        case _, (key,):
            return f"{markup.code(key)} changed, and tollint cannot judge that"
        case _:
            return f"tollint cannot judge a change to {markup.some(one.file.path for one in block.effects)}"


def _home(effect: Effect) -> str:
    """Give the bundle folder that a test's suite is named after, or else the file that holds the test."""
    folders = PurePosixPath(effect.file.path).parent.parts
    suite = "".join(effect.strand.names[:1]).partition(".")[0]
    tails = ("/".join(folders[start:]) for start in range(len(folders)))
    return next((tail for tail in tails if re.sub(r"\W", "_", tail) == suite), effect.file.path)


def _suites(tests: Sequence[str], markup: Markup) -> str:
    suites = {name.partition(".")[0]: None for name in tests}
    return listed(map(markup.code, suites), most=min(markup.most, 2))


def _plural(noun: str, items: Sequence[str]) -> str:
    return noun if len(items) == 1 else f"{noun}s"
