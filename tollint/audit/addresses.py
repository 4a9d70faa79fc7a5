"""Gives each rule a name for links, which owes nothing to its place in the file or to its values."""

import hashlib
import re
from collections import Counter

from tollint.rules.model import Rule, Skip, ValidatorOverride


def address(engine: str, rule: Rule) -> str:
    scope = (*rule.archs, *rule.platforms) if isinstance(rule, Skip) else ()
    tensors = rule.tensors if isinstance(rule, ValidatorOverride) else ()
    texts = sorted({text for text, _ in (*rule.filters, *scope, *tensors)})
    digest = hashlib.sha256(ascii(texts).encode()).hexdigest()
    return f"{re.sub('[^0-9A-Za-z_]+', '-', engine)}-{rule.noun.split()[0]}-{digest[:8]}"


def unique(name: str, taken: Counter[str]) -> str:
    """Number the second and later uses of an address."""
    taken[name] += 1
    return name if taken[name] == 1 else f"{name}-{taken[name]}"
