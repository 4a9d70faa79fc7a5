import re
from collections.abc import Iterator
from typing import NamedTuple

from tollint.findings import Finding
from tollint.formats.tiers.model import TierFile
from tollint.harness import ARCH_NICKNAMES, PLATFORMS
from tollint.lint.context import Check, Context
from tollint.matching.dialects import parse
from tollint.matching.pattern import Pattern
from tollint.rules.model import Rule, Written
from tollint.rules.targets import known_devices, unknown_arch
from tollint.syntax.edits import replacement
from tollint.wording import listed, nearest, quoted

_NEVER_IN_A_NAME = re.compile(r"^-|[:\\ \t\r\n]")


class _Diagnosis(NamedTuple):
    cause: str
    meant: list[str]
    remedy: str = ""
    """For when nothing in particular seems to be meant."""


def find(context: Context) -> Iterator[Finding]:
    if context.tiers:
        yield from _in_tier_file(context, context.tiers)
        return
    for entry, written in context.filters():
        if _is_hopeless(context, entry, written.text):
            yield _finding(context, "filter", written, _diagnose_filter(written.text))._replace(
                filter=written.text
            )
    for rule in context.config.validators:
        for written in rule.tensors:
            if not written.text:
                yield _finding(
                    context, "tensor", written, _Diagnosis("it is empty", [], '"*" takes every output')
                )
    for skip in context.config.skips:
        for written in skip.archs:
            if not _can_match_a_device(written.text):
                yield _finding(context, "arch", written, _diagnose_arch(written.text))
        for written in skip.platforms:
            if written.text not in PLATFORMS:
                yield _finding(context, "platform", written, _diagnose_platform(written.text))


def _finding(context: Context, what: str, written: Written, diagnosis: _Diagnosis) -> Finding:
    cause, meant, remedy = diagnosis
    return Finding(
        CHECK.name,
        context.config.source,
        written.span,
        f"the {what} {quoted(written.text)} can never match: {cause}",
        f"did you mean {listed(map(quoted, meant))}?" if meant else remedy,
        subject=f"{what} {written.text}",
        suggestions=tuple(meant),
        fix=replacement(written.span, meant) if meant else None,
    )


# Filters


def _is_hopeless(context: Context, entry: Rule, text: str) -> bool:
    if text and not re.search(r"[-:\\\s\[\0]", text):
        return False
    # On Windows a leading space is dropped, which helps no filter that also has to work on Linux.
    platforms = context.platforms_for(entry) or PLATFORMS
    dialects = ["linux"] if "linux" in platforms and ";" not in text else platforms
    if any(_is_possible(pattern) for dialect in dialects for pattern in parse(text, dialect).patterns):
        return False
    # RegisterTest takes any name, so a real test outranks what names are usually like.
    return not (context.inventory and context.resolution.catalog.matching(text, platforms[0]))


def _is_possible(pattern: Pattern) -> bool:
    return bool(pattern.word) and not _NEVER_IN_A_NAME.search("*".join(pattern.literals))


def _diagnose_filter(text: str) -> _Diagnosis:
    if not text.strip():
        return _Diagnosis("it is empty", [], 'remove it, or write "*" for every test')
    if text.startswith("-") or ":-" in text:
        remedy = "name the tests that the rule is for, or add a later entry for the exceptions"
        return _Diagnosis("a `-` does not exclude here, as it does in --gtest_filter", [], remedy)
    if ":" in text:
        parts = [] if "::" in text else [part.strip() for part in text.split(":") if part.strip()]
        return _Diagnosis(
            "a `:` does not divide filters here, as it does in --gtest_filter", parts, "remove it"
        )
    if text != text.strip():
        return _Diagnosis("no test name starts or ends with a space", [text.strip()])
    if re.search(r"\s", text):
        parts = re.split(r",\s*", text) if re.fullmatch(r"\S+(, +\S+)+", text) else []
        return _Diagnosis("no test name holds a space", parts, "give each glob as a string of its own")
    if "\\" in text:
        return _Diagnosis(
            "no test name holds a backslash", [], "remove it; the parts of a name are joined by `/`"
        )
    return _Diagnosis("its brackets take no character that a name can hold", [], "mend the brackets")


def _in_tier_file(context: Context, file: TierFile) -> Iterator[Finding]:
    selecting = {written for tier in file.tiers for written in tier.patterns}
    for _, written in context.filters():
        if "-" not in written.text:
            continue
        if written in selecting:
            cause = "the first `-` divides the whole filter, so all that follows it in this tier excludes"
            diagnosis = _Diagnosis(cause, [], "put what is to be left out under `exclude`, without the `-`")
        elif context.inventory and context.resolution.catalog.matching(written.text, "linux"):
            continue
        else:
            cause = (
                "only the filter's first `-` excludes, so this one is part of a name and the tests still run"
            )
            diagnosis = _Diagnosis(
                cause, [written.text[1:]] if written.text.rfind("-") == 0 else [], "remove the `-`"
            )
        yield _finding(context, "pattern", written, diagnosis)._replace(filter=written.text)


# Archs and platforms


def _can_match_a_device(value: str) -> bool:
    return any(value in device for device in known_devices()) or unknown_arch(value) is not None


def _diagnose_arch(value: str) -> _Diagnosis:
    cause = "archs are plain substrings of a name such as gfx942:sramecc+:xnack-, and case matters"
    if value.lower() in ("*", "all", "any", "gfx*"):
        return _Diagnosis(cause, [], "for every arch, remove `archs`")
    meant = [arch for part in re.split(r"[,;|\s]+", value.strip()) for arch in _meant_archs(part.lower())]
    if not all(arch and _can_match_a_device(arch) for arch in meant):
        meant = []
    return _Diagnosis(
        cause, list(dict.fromkeys(meant)), "write an arch such as gfx942, or a family such as gfx11"
    )


def _meant_archs(value: str) -> list[str]:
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


def _diagnose_platform(value: str) -> _Diagnosis:
    parts = re.split(r"[,;|\s]+", value.strip().lower())
    meant = ["windows" if part.startswith("win") else nearest(part, PLATFORMS) for part in parts]
    known = [platform for platform in meant if platform] if all(meant) else []
    return _Diagnosis('a platform is exactly "linux" or "windows"', known, "for both, remove `platforms`")


CHECK = Check(
    "unmatchable",
    "error",
    "A filter, arch or platform can never match.",
    """
| Written | Why it fails | Write |
|---|---|---|
| `filters = ["A.*:B.*"]` | `:` is an ordinary character | `["A.*", "B.*"]` |
| `filters = ["-Slow*"]` | so is a leading `-` | the tests that are meant |
| `archs = ["gfx110X"]`, `["gfx11*"]` | archs are substrings, not globs | `["gfx110"]`, `["gfx11"]` |
| `archs = ["MI300"]` | devices report their gfx name | `["gfx942"]` |
| `archs = ["gfx90a:xnack+"]` | `:sramecc+` stands between the two | `["gfx90a:sramecc+:xnack+"]` |
| `platforms = ["Windows"]` | case matters | `["windows"]` |
| `exclude: ["-Atomic.*"]` in a tier file | the parser adds the one `-` that counts | `["Atomic.*"]` |
""",
    find,
    files="both",
)
