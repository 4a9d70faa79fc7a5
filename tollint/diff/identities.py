"""Gives each effect the fingerprint of its edit.

A fingerprint holds all that could make the edit worse. It holds no line number and no reason, and an edit of
a rule or of a helper holds none of the tests that it reaches. Open pull requests store these hashes, so
whatever changes one is an upgrade step for the changelog.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from tollint.diff.fingerprint import Fingerprint, fact
from tollint.diff.model import ON_TESTS, Effect, FileDiff, Risk
from tollint.grouping import group_by
from tollint.resolve.grading import Grade
from tollint.rules.model import Rule
from tollint.testcode.findings import Finding, MovedBound, unformatted

_LOSSES = ("deleted", "disabled", "unloadable")


def with_fingerprints(files: Sequence[FileDiff]) -> list[FileDiff]:
    """Return some files' diffs, in which each effect has its fingerprint."""
    losses = _losses_in(files)
    marked = []
    for file in files:
        found = {id(effect): fingerprint for effect, fingerprint in _fingerprints(file.effects, losses)}
        effects = [effect._replace(fingerprint=found[id(effect)]) for effect in file.effects]
        marked.append(file._replace(effects=effects))
    return marked


def _fingerprints(
    effects: Sequence[Effect], losses: Mapping[str, str]
) -> Iterator[tuple[Effect, Fingerprint]]:
    """Pair each effect in one file with its fingerprint."""
    in_code, on_rules, on_keys = [], [], []
    for effect in effects:
        change = effect.change
        if _is_loss(effect):
            yield effect, _of_lost_tests(effect, losses)
        elif change.code:
            in_code.append((effect, _fact_of_code(effect.file.path, change.code)))
        elif effect.action.verb == "narrowed":
            yield effect, Fingerprint.of(fact(effect.file.path, change.difference, change.stamp))
        elif effect.action.verb not in ON_TESTS:
            on_rules.append(effect)
        elif change.difference and (change.old_lines or change.new_lines):  # a key of a rule file
            on_keys.append((effect, fact(effect.file.path, change.difference)))
        else:
            yield effect, Fingerprint.of(_fact_of_tests(effect), effect.names)
    yield from _numbered([*in_code, *on_keys])
    for of_one_edit in group_by(on_rules, lambda effect: effect.action):
        risky = [effect for effect in of_one_edit if effect.risk != Risk.NONE]
        fingerprint = Fingerprint.joined(map(_of_rule_edit, risky or of_one_edit))
        yield from ((effect, fingerprint) for effect in of_one_edit)


def _numbered(facts: Sequence[tuple[Effect, str]]) -> Iterator[tuple[Effect, Fingerprint]]:
    """Number the edits that only their lines tell apart, so that a record of one does not cover the next."""
    seen: Counter[str] = Counter()
    for effect, what in sorted(
        facts, key=lambda pair: [*pair[0].change.old_lines, *pair[0].change.new_lines]
    ):
        seen[what] += 1
        yield effect, Fingerprint.of(what, [str(seen[what])])


# Tests


def _is_loss(effect: Effect) -> bool:
    """Tell whether an effect is that whole tests stop running, or follows from that."""
    code = effect.change.code
    if code:
        return code.kind == "dropped" and code.subject in ("test", "script") and bool(code.tests)
    return effect.action.verb in _LOSSES


def _losses_in(files: Sequence[FileDiff]) -> dict[str, str]:
    """Map each test that stops running to the fact that says how, and in which file."""
    losses: dict[str, str] = {}
    for file in files:
        for effect in file.effects:
            if effect.change.kind == "dropped" and _is_loss(effect):
                losses |= dict.fromkeys(effect.names, _fact_of_loss(effect))
    return losses


def _fact_of_loss(effect: Effect) -> str:
    code = effect.change.code
    return fact(effect.file.path, "dropped", (code.how or "deleted") if code else effect.action.verb)


def _of_lost_tests(effect: Effect, losses: Mapping[str, str]) -> Fingerprint:
    """Return the fingerprint of lost tests. That they leave a tier or a rule too is no further edit."""
    own = _fact_of_loss(effect)
    if effect.change.kind == "dropped":
        return Fingerprint.of(own, effect.names)
    by_fact = defaultdict(list)
    for name in effect.names:
        by_fact[losses.get(name, own)].append(name)
    return Fingerprint.joined([Fingerprint.of(*pair) for pair in by_fact.items()] or [Fingerprint.of(own)])


def _fact_of_tests(effect: Effect) -> str:
    """Say what was done to the name, the metadata, the claims or the graph of some tests."""
    change = effect.change
    # A lock's stamp is its arch, and its targets are all the others that this release knows.
    extent = None if change.cause == "metadata" else _targets(effect)
    return fact(
        effect.file.path,
        effect.action.verb,
        [change.kind, change.cause, change.engine, extent, change.difference, change.stamp],
        [_values(change.grades.before), _values(change.grades.after), change.grades.tensors],
        _tier(effect),
    )


def _targets(effect: Effect) -> object:
    """Return where a change holds, by the words of its rule if it has one."""
    return _terms(effect.rule) if effect.rule else sorted(map(str, effect.change.targets))


def _values(grade: Grade | None) -> object:
    return grade and [grade.validator, grade.tolerance]


# Rules


def _of_rule_edit(effect: Effect) -> Fingerprint:
    """Return the fingerprint of an edit of a rule, as far as one of its effects shows it."""
    action, change = effect.action, effect.change
    edit = [effect.file.path, action.verb, action.noun, sorted(action.subject), change.engine, _tier(effect)]
    edit += [_terms(effect.old_rule), _terms(effect.new_rule)]
    moved = [*(f"-{text}" for text in action.old), *(f"+{text}" for text in action.new)]
    own = Fingerprint.of(fact(edit), moved)
    if change.tier or change.by_filter.is_hypothetical or not effect.displaced:
        return own
    # A rule gets worse without a change to its text, if it is moved to where it wins over a stricter one.
    losers = [fact(sorted(text for text, _ in rule.filters), _terms(rule)) for rule in effect.displaced]
    return Fingerprint.joined([own, Fingerprint.of(fact(edit, "wins over"), losers)])


def _terms(rule: Rule | None) -> object:
    return rule and [rule.effect, sorted(rule.conditions)]


def _tier(effect: Effect) -> object:
    tier = effect.change.tier
    return tier and [tier.name, tier.arch, tier.platform]


# Test code


def _fact_of_code(path: str, finding: Finding) -> str:
    what = [finding.kind, finding.subject, unformatted(finding.how), unformatted(finding.condition)]
    values = [unformatted(finding.old_value), unformatted(finding.new_value), *map(_move, finding.bounds)]
    return fact(path, what, values, finding.anchor)


def _move(bound: MovedBound) -> object:
    """Return how a bound moved. An expression is spelled for one caller, so its factor stands for it."""
    if bound.factor is not None and isinstance(bound.new, str):
        return [bound.name, f"{bound.factor:.6g}"]
    return [bound.name, *(f"{side:.6g}" if isinstance(side, float) else side for side in bound[1:3])]
