"""Says what the author did, as the title of an edit."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from tollint.diff.model import ON_TESTS, Edit, Effect
from tollint.matching.dialects import filter_patterns
from tollint.output.edits import code
from tollint.output.markup import Markup
from tollint.wording import count, listed, with_article

_NOT_RULES = ("pattern", "exclude", "tier", "file")


def title(edit: Edit, markup: Markup) -> str:
    if edit.action.verb == "coded":
        return code.title(edit, markup)
    if edit.action.verb == "introduced":
        return f"New engine {markup.some(edit.action.subject)}"
    if edit.action.verb == "narrowed":
        return f"The setting {markup.some(edit.action.subject)} takes tests out of tollint's sight"
    if edit.action.verb == "facts":
        return _on_facts(edit, markup)
    if edit.action.verb == "deduplicated":
        homes = markup.some(dict.fromkeys(map(_home, edit.effects)))
        return f"{count(len(edit.tests), 'exact duplicate')} removed from {homes}"
    if edit.action.verb in ON_TESTS:
        return _on_tests(edit, markup)
    return _on_rules(edit, markup)


def _on_rules(edit: Edit, markup: Markup) -> str:
    """Word an edit of a rule, a tier or a whole file."""
    verb, noun, own_subject, old, new, _ = edit.action
    if noun == "override":
        noun = "tolerance override"
    subjects = own_subject or {text: None for effect in edit.effects for text in effect.action.subject}
    subject, was, now = markup.some(subjects), markup.some(old), markup.some(new)
    if noun not in _NOT_RULES:
        thing = f"{noun.capitalize()} for {subject}"
    elif len(subjects) > 1 and not own_subject:
        thing = f"{noun.capitalize()}s {subject}"
    else:
        thing = f"{noun.capitalize()} {subject}"
    match verb:
        case "refiltered":
            return _refiltered(noun, old, new, markup)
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
        case "unshared" if new:
            return f"Arch label {markup.some(own_subject)} is in {now}, but not in every tier file beside it"
        case "unshared":
            return f"Arch label {markup.some(own_subject)} is no longer missing from a tier file"
        case "unlisted":
            return f"{thing} {'left out of' if old else 'let into'} the arch blocks for {was or now}"
        case _:
            return f"{thing} {verb}"


def _refiltered(noun: str, old: Sequence[str], new: Sequence[str], markup: Markup) -> str:
    """Word the filters that a rule lost and gained."""
    whose = with_article(noun)
    if not new:
        return f"{_plural('Filter', old)} {markup.some(old)} {'removed from' if old else 'added to'} {whose}"
    if not old:
        return f"{_plural('Filter', new)} {markup.some(new)} added to {whose}"
    verbs = {(True, False): "widened", (False, True): "narrowed"}
    verb = verbs.get((_covers(new, old), _covers(old, new)), "changed")
    thing = noun.capitalize() if noun in _NOT_RULES else f"{_plural('Filter', old)} of {whose}"
    return f"{thing} {verb} from {markup.some(old)} to {markup.some(new)}"


def _covers(wide: Sequence[str], narrow: Sequence[str]) -> bool:
    """Tell whether some filters match the typical name of each of some others."""
    outer = [pattern for text in wide for pattern in filter_patterns(text)]
    words = [pattern.word for text in narrow for pattern in filter_patterns(text)]
    return all(any(pattern.matches(word) for pattern in outer) for word in words)


def _on_tests(edit: Edit, markup: Markup) -> str:
    """Word an edit that adds, deletes, disables, breaks or renames tests."""
    tests = count(len(edit.tests), "test")
    homes = markup.some(_home(effect) for effect in edit.effects if effect.change.kind == "dropped")
    match edit.action.verb:
        case "created":
            return f"Tests added to {_suites(edit.tests, markup)}"
        case "deleted":
            return f"{tests} deleted from {homes}" if homes else f"{tests} gone from the test names"
        case "disabled":
            return f"{tests} disabled in {homes or _suites(edit.tests, markup)}"
        case "unloadable":
            return f"{tests} in {homes or _suites(edit.tests, markup)} can no longer be loaded"
        case "renamed":
            was = _suites([edit.former_names[name] for name in edit.tests], markup)
            now = _suites(edit.tests, markup)
            return f"Tests renamed in {now}" if was == now else f"Tests renamed from {was} to {now}"
        case _:
            return f"The files of tests in {_suites(edit.tests, markup)} changed"


def _on_facts(edit: Edit, markup: Markup) -> str:
    """Word an edit of the tests' metadata, claims or graphs, or one that tollint cannot judge."""
    kind, subject = edit.action.noun, edit.action.subject
    tests = f"{count(len(edit.tests), 'test')} in {markup.some(map(_home, edit.effects))}"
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
            return (
                f"tollint cannot judge a change to {markup.some(effect.file.path for effect in edit.effects)}"
            )


def _home(effect: Effect) -> str:
    """Return the bundle folder that a test's suite is named after, or else the file that holds the test."""
    folders = PurePosixPath(effect.file.path).parent.parts
    suite = effect.names[0].partition(".")[0] if effect.names else ""
    for start in range(len(folders)):
        tail = "/".join(folders[start:])
        if re.sub(r"\W", "_", tail) == suite:
            return tail
    return effect.file.path


def _suites(tests: Sequence[str], markup: Markup) -> str:
    suites = dict.fromkeys(name.partition(".")[0] for name in tests)
    return listed(map(markup.code, suites), most=min(markup.most, 2))


def _plural(noun: str, items: Sequence[str]) -> str:
    return noun if len(items) == 1 else f"{noun}s"
