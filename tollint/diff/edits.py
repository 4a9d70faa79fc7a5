"""Gathers the effects in all files into one edit for each thing that the author did."""

from collections import defaultdict
from collections.abc import Iterable
from typing import cast

from tollint.diff.model import ON_TESTS, Action, Change, ComparedFile, Edit, Effect, FileDiff, Risk, Verb


def edits_in(files: Iterable[FileDiff]) -> list[Edit]:
    """Return the edits behind some files' effects, the worst first. Hypothetical effects are left out."""
    effects = [effect for file in files for effect in file.effects]
    by_action: dict[tuple[Action, str | None], list[Effect]] = defaultdict(list)
    for effect in sorted(effects, key=_badness):
        if not effect.change.by_filter.is_hypothetical:
            by_action[_shared_action(effect), effect.accepted].append(effect)
    edits = []
    for (action, _), own in by_action.items():
        telling = [effect for effect in own if not _is_about_another_rule(effect)]
        edits.append(Edit(action, telling or own))
    return sorted(edits, key=lambda edit: (_gravity(edit.effects[0]), -len(edit.tests)))


def sole_effect(file: ComparedFile, change: Change) -> Effect:
    """Return the effect of a change that no edited rule explains, such as a deleted test."""
    if change.kind == "dropped":
        action = Action(cast(Verb, change.cause))
    elif change.cause == "unwatched" and change.difference:
        action = Action("narrowed", "setting", (change.difference.key,), outcome=(file.path, change.stamp))
    elif change.duplicate_of:
        action = Action("deduplicated")
    elif change.cause == "unreadable":
        action = Action("facts", change.kind)
    else:
        subject = change.difference.key if change.difference else change.engine or change.cause
        action = Action("facts", change.kind, (subject,) if subject else ())
    return Effect(file, change, action, change.tests or change.by_filter.filters)


def _shared_action(effect: Effect) -> Action:
    """Return the action of an effect's edit. A whole file counts as one edit, as does a list of patterns."""
    action, file = effect.action, effect.file
    if action.verb in (*ON_TESTS, "coded", "narrowed", "deduplicated", "introduced"):
        return action
    if file.status in ("added", "deleted"):
        return Action("added" if file.status == "added" else "removed", "file", (file.path,))
    if action.noun in ("pattern", "exclude"):
        return action._replace(subject=())
    return action


def _is_about_another_rule(effect: Effect) -> bool:
    """Tell whether an effect would only change future tests that another rule's filter describes."""
    rules = filter(None, (effect.old_rule, effect.new_rule))
    own_filters = {text for rule in rules for text, _ in rule.filters}
    return effect.is_idle and bool(own_filters) and own_filters.isdisjoint(effect.names)


def _badness(effect: Effect) -> tuple[object, ...]:
    """Return a key that sorts the worst effect first."""
    return _gravity(effect), effect.change.badness


def _gravity(effect: Effect) -> tuple[object, ...]:
    """Return a key that sorts effects by what they do, whatever the number of their tests and targets."""
    change = effect.change
    is_mild = effect.risk != Risk.PRESENT_TESTS
    return is_mild, bool(effect.accepted), bool(change.dormancy), not change.starts_weak, change.gravity
