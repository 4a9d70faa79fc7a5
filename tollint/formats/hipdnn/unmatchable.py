"""Finds the filters, archs and platforms in a config that can never match, and what was meant by them."""

import re
from collections.abc import Iterator, Sequence

from tollint.findings import Finding
from tollint.harness import ARCH_NICKNAMES, PLATFORMS, Platform
from tollint.matching.dialects import FNMATCH, HARNESS_DIALECTS, parse
from tollint.matching.pattern import Pattern
from tollint.rules.diagnosis import Diagnosis
from tollint.rules.ruleset import RuleSet
from tollint.rules.targets import known_devices, unknown_arch
from tollint.wording import nearest, phrase

_NEVER_IN_A_NAME = re.compile(r"^[-=!~]|[:\\ \t\r\n]")


def unmatchable_values(config: RuleSet, platforms: Sequence[Platform]) -> Iterator[Finding]:
    """Report each filter, tensor, arch and platform of a config that can never match."""
    source = config.source
    for entry in config.entries:
        for written in entry.distinct_filters:
            if _is_unmatchable(written.text, list(filter(entry.applies_on, platforms)) or PLATFORMS):
                yield _diagnose_filter(written.text).finding(source, "filter", written, is_filter=True)
    for rule in config.validators:
        for written in rule.tensors:
            if not written.text:
                yield Diagnosis("it is empty", [], phrase('"*" matches every output')).finding(
                    source, "tensor", written
                )
    for skip in config.skips:
        for written in skip.archs:
            if not _can_match_a_device(written.text):
                yield _diagnose_arch(written.text).finding(source, "arch", written)
        for written in skip.platforms:
            if written.text not in PLATFORMS:
                yield _diagnose_platform(written.text).finding(source, "platform", written)


# Filters


def _is_unmatchable(text: str, platforms: Sequence[Platform]) -> bool:
    if text and not re.search(r"[-=!~:\\\s\[\0]", text):
        return False
    # On Windows a leading space is dropped, which helps no filter that also has to work on Linux.
    dialects = (
        [FNMATCH]
        if "linux" in platforms and ";" not in text
        else map(HARNESS_DIALECTS.__getitem__, platforms)
    )
    return not any(_is_possible(pattern) for dialect in dialects for pattern in parse(text, dialect).patterns)


def _is_possible(pattern: Pattern) -> bool:
    """Tell whether a pattern can match a name that holds only the usual characters."""
    return bool(pattern.word) and not _NEVER_IN_A_NAME.search("*".join(pattern.literals))


def _diagnose_filter(text: str) -> Diagnosis:
    if not text.strip():
        return Diagnosis("it is empty", [], phrase('remove it, or write "*" for every test'))
    if text.startswith("-") or ":-" in text:
        remedy = "name the tests that the rule is for, or add a later entry for the exceptions"
        return Diagnosis(phrase("a `-` does not exclude here, as it does in --gtest_filter"), [], remedy)
    if text[0] in "=!~":
        remedy = "name only the tests that the rule is for"
        return Diagnosis(
            phrase("`{}` has no meaning here, and no test name starts with it", text[0]), [], remedy
        )
    if ":" in text:
        parts = [] if "::" in text else [part.strip() for part in text.split(":") if part.strip()]
        return Diagnosis(
            phrase("a `:` does not divide filters here, as it does in --gtest_filter"), parts, "remove it"
        )
    if text != text.strip():
        return Diagnosis("no test name starts or ends with a space", [text.strip()])
    if re.search(r"\s", text):
        parts = re.split(r",\s*", text) if re.fullmatch(r"\S+(, +\S+)+", text) else []
        return Diagnosis("no test name holds a space", parts, "give each glob as a string of its own")
    if "\\" in text:
        return Diagnosis(
            "no test name holds a backslash", [], phrase("remove it; the parts of a name are joined by `/`")
        )
    return Diagnosis("its brackets match no character that a test name can have", [], "correct the brackets")


# Archs and platforms


def _can_match_a_device(value: str) -> bool:
    return any(value in device for device in known_devices()) or unknown_arch(value) is not None


def _diagnose_arch(value: str) -> Diagnosis:
    cause = "archs are plain substrings of a name such as gfx942:sramecc+:xnack-, and case matters"
    if value.lower() in ("*", "all", "any", "gfx*"):
        return Diagnosis(cause, [], phrase("for every arch, remove `archs`"))
    meant = [arch for part in re.split(r"[,;|\s]+", value.strip()) for arch in _meant_archs(part.lower())]
    if not all(arch and _can_match_a_device(arch) for arch in meant):
        meant = []
    return Diagnosis(
        cause, list(dict.fromkeys(meant)), "write an arch such as gfx942, or a family such as gfx11"
    )


def _meant_archs(value: str) -> list[str]:
    """Guess which archs a product name or a misspelt arch was meant to be."""
    plain = re.sub("[-_]", "", value)
    if nicknamed := [arch for start, arch in ARCH_NICKNAMES.items() if plain.startswith(start)]:
        return nicknamed
    arch, _, features = value.partition(":")
    if features and _can_match_a_device(value):
        return [value]
    if features:
        wanted = {arch, *features.split(":")}
        return [device for device in known_devices() if wanted <= set(device.split(":"))] or [arch]
    family = re.fullmatch(r"(?:gfx|gxf|fgx|gf|gx)[-_]?([0-9][0-9a-f]*)(?:[x*?]+|\.\*)?(?:-\w+)?", arch)
    return [f"gfx{family[1]}" if family else value]


def _diagnose_platform(value: str) -> Diagnosis:
    parts = re.split(r"[,;|\s]+", value.strip().lower())
    meant = ["windows" if part.startswith("win") else nearest(part, PLATFORMS) for part in parts]
    known = [platform for platform in meant if platform] if all(meant) else []
    return Diagnosis(
        phrase('a platform is exactly "linux" or "windows"'), known, phrase("for both, remove `platforms`")
    )
