"""Reads support claims. A malformed part gives no claim, so a diff that breaks one shows it as withdrawn."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any, TypedDict

from tollint.harness import PLATFORMS
from tollint.names.model import Claim
from tollint.unknown_keys import UnknownKey, leftovers


class _Group(TypedDict):
    cases: list[str]
    support: dict[str, list[str]]


class SweepSupport(TypedDict, total=False):
    """The form of a sweep's `support.json`."""

    claims: dict[str, list[_Group]]


class SingleSupport(TypedDict, total=False):
    """The form of `X.support.json`."""

    claims: dict[str, dict[str, list[str]]]


def single_claims(document: object) -> frozenset[Claim]:
    """Read `X.support.json`."""
    return frozenset(claim for engine, support in _engines(document) for claim in _claims(engine, support))


def sweep_claims(document: object) -> dict[str, frozenset[Claim]]:
    """Read a sweep's `support.json`, by the ids of its cases."""
    groups: dict[str, list[frozenset[Claim]]] = defaultdict(list)
    for engine, written in _engines(document):
        for group in _array(written):
            claims = frozenset(_claims(engine, _object(group).get("support")))
            for case in _array(_object(group).get("cases")):
                if isinstance(case, str):
                    groups[case].append(claims)
    joined = cache(frozenset[Claim]().union)  # most cases are in the same groups, and then share one set
    return {case: joined(*some) for case, some in groups.items()}


def unknown_support_keys(document: object) -> dict[str, UnknownKey]:
    is_usual = _object(document).get("version") == 1
    return leftovers(document, ["claims", "version"] if is_usual else ["claims"], "support.")


def _engines(document: object) -> Iterable[tuple[str, object]]:
    return _object(_object(document).get("claims")).items()


def _claims(engine: str, support: object) -> Iterator[Claim]:
    for arch, platforms in _object(support).items():
        yield from (Claim(engine, arch, platform) for platform in PLATFORMS if platform in _array(platforms))


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
