"""The checks, one to a module, and the table that lists them in the order of the manual."""

from importlib import import_module

from tollint.errors import TollintError
from tollint.lint.context import Check
from tollint.wording import nearest

_NAMES = """
    invalid-toml invalid-config ignored-setting unknown-key dialect-key unmatchable stray-include
    conflicting-lines unknown-arch unported-rule dead-filter shadowed-rule redundant-filter
    unverified-filter overlapping-rules refined-rule overlapping-skips platform-mismatch dtype-bleed
    vacuous-tolerance over-ceiling below-ulp no-effect untiered-tests empty-tier
    unreachable-tier runner-mismatch unloadable-test unused-ignore
"""

CHECKS: dict[str, Check] = {
    name: import_module(f"{__name__}.{name.replace('-', '_')}").CHECK for name in _NAMES.split()
}


def check_named(name: str) -> Check:
    """Return the check with a name, or raise an error that suggests the nearest one."""
    if name not in CHECKS:
        meant = nearest(name, CHECKS)
        raise TollintError(
            f"there is no check `{name}`",
            f"did you mean `{meant}`?" if meant else "`tollint checks` lists them",
        )
    return CHECKS[name]
