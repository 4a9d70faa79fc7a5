"""The checks, one to a module, and the table that lists them in the order of the manual."""

from tollint.checks import (
    below_ulp,
    dead_filter,
    dialect_key,
    dtype_bleed,
    empty_tier,
    ignored_setting,
    invalid_config,
    invalid_toml,
    no_effect,
    over_ceiling,
    overlapping_rules,
    overlapping_skips,
    platform_mismatch,
    redundant_filter,
    refined_rule,
    shadowed_rule,
    unknown_arch,
    unknown_key,
    unmatchable,
    unported_rule,
    untiered_tests,
    unused_ignore,
    unverified_filter,
    vacuous_tolerance,
)
from tollint.errors import TollintError
from tollint.lint.context import Check
from tollint.wording import nearest

CHECKS: dict[str, Check] = {
    module.CHECK.name: module.CHECK
    for module in (
        invalid_toml,
        invalid_config,
        ignored_setting,
        unknown_key,
        dialect_key,
        unmatchable,
        unknown_arch,
        unported_rule,
        dead_filter,
        shadowed_rule,
        redundant_filter,
        unverified_filter,
        overlapping_rules,
        refined_rule,
        overlapping_skips,
        platform_mismatch,
        dtype_bleed,
        vacuous_tolerance,
        over_ceiling,
        below_ulp,
        no_effect,
        untiered_tests,
        empty_tier,
        unused_ignore,
    )
}


def check_named(name: str) -> Check:
    if name not in CHECKS:
        meant = nearest(name, CHECKS)
        raise TollintError(
            f"there is no check `{name}`",
            f"did you mean `{meant}`?" if meant else "`tollint checks` lists them",
        )
    return CHECKS[name]
