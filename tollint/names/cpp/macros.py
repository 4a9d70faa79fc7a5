"""The macros in force at one point of a translation unit, under every setting of its conditionals."""

from collections import defaultdict

from tollint.names.cpp.text import ANY_DIGITS

Definitions = tuple[str, ...]
"""What may follow a macro's name in its `#define`. More than one where arms differ; none if undefined."""

MOST_DEFINITIONS = 256
BUILT_IN: dict[str, Definitions] = {"__LINE__": (ANY_DIGITS,), "__COUNTER__": (ANY_DIGITS,)}


class _Arms:
    def __init__(self) -> None:
        self.finished = 0
        self.before: dict[str, Definitions] = {}
        """What the current arm has replaced."""
        self.after: defaultdict[str, list[Definitions]] = defaultdict(list)
        """How each finished arm left a macro, if it changed it."""


class Macros:
    """A macro that only some arms define counts as defined: code that uses it relies on those arms."""

    def __init__(self) -> None:
        self.defined = dict(BUILT_IN)
        self._conditionals: list[_Arms] = []

    def set(self, name: str, definitions: Definitions) -> None:
        if self._conditionals:
            self._conditionals[-1].before.setdefault(name, self.defined.get(name, ()))
        self.defined[name] = definitions

    def start_arms(self) -> None:
        self._conditionals.append(_Arms())

    def next_arm(self) -> None:
        arms = self._conditionals[-1]
        for name in arms.before:
            arms.after[name].append(self.defined[name])
        self.defined |= arms.before
        arms.before = {}
        arms.finished += 1

    def join_arms(self) -> None:
        self.next_arm()
        arms = self._conditionals.pop()
        for name, outcomes in arms.after.items():
            if len(outcomes) < arms.finished:
                outcomes.append(self.defined[name])
            possible = dict.fromkeys(definition for outcome in outcomes for definition in outcome)
            self.set(name, tuple(possible)[:MOST_DEFINITIONS])
