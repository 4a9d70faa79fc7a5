"""Reads a tier file the way upstream's parser does, but goes on past each fault."""

import re
from collections.abc import Iterable, Iterator
from typing import cast

from yaml import Node, ScalarNode, SequenceNode

from tollint.findings import MOST_RELATED, Finding, Related
from tollint.formats.tiers.faults import BLOCK_KEY, find_faults, ignored, meant_key, vanishing
from tollint.formats.tiers.foreign import foreign_kind
from tollint.formats.tiers.model import ARCH_LABEL, ArchBlock, PatternList, Tier, TierFile
from tollint.formats.tiers.unknown_keys import sections
from tollint.harness import CI_LABELS, OWN_TIER_FILES, PLATFORMS, Platform
from tollint.rules.model import Written
from tollint.source import Source, Span
from tollint.syntax import toml
from tollint.syntax.yaml import InvalidYamlError, Pair, YamlDocument, pairs, parse_yaml, span_of
from tollint.wording import listed, phrase

_LIST_KEYS = ("test_patterns", "exclude", "exclude_linux", "exclude_windows")
_BARE_RETURN = re.compile(rb"\r(?!\n)")
"""It ends a line in YAML, just as a line feed does."""
_FILTER_FLAG = re.compile(r"""--gtest_filter=["']?([^\s"']*)""")


def load_tier_file(path: str, content: bytes | None) -> TierFile:
    """Read a tier file with all its faults. No content stands for a file that does not exist."""
    if content is None:
        return TierFile(Source(path, ""))
    try:
        source = toml.decode(path, _BARE_RETURN.sub(b"\n", content))
        document = parse_yaml(source)
    except toml.InvalidTomlError as error:
        return _refused(vanishing(error.source, *error.refusals[0]))
    except InvalidYamlError as error:
        remedy = phrase("quote a pattern that starts with `*`") if "alias" in error.message else ""
        return _refused(vanishing(source, error.span, f"invalid YAML ({error.message})", remedy))
    if kind := foreign_kind(document.data, named_as_ours=path.endswith(OWN_TIER_FILES)):
        return TierFile(source, foreign=kind, sections=lambda: list(sections(document, None)))

    top = pairs(document.root)
    tiers, blocks = (
        pairs(top[key].value if key in top else None) for key in ("test_categories", "exclude_gpu")
    )
    faults = sorted(find_faults(document), key=lambda fault: fault.span)
    read = _TierReader(source, tiers)
    file = TierFile(
        source,
        lists=list(_pattern_lists(source, [*tiers.values(), *blocks.values()], faults)),
        fatal_faults=[fault for fault in faults if fault.check == "invalid-config"],
        blocks=_comment_blocks(document, [*top.values(), *tiers.values(), *blocks.values()]),
        comments=document.comments,
        headline=span_of(top["test_categories"].key) if "test_categories" in top else Span(0, 0),
        tiers=[tier for tier in read.tiers if tier.patterns],
        arch_blocks=list(_arch_blocks(source, blocks)),
        anchors=document.anchors,
    )
    file.sections = lambda: list(sections(document, file.patterns_by_tier()))
    faults += read.leaks()
    if not file.fatal_faults:
        faults += _unreachable(file)
    if not any(map(_has_bad_labels, blocks.values())):
        faults += _idle_blocks(file)
    for tier in read.tiers:
        if not (file.fatal_faults or tier.patterns or _is_excused(tiers[tier.name])):
            faults.append(_dropped(source, tier))
    file.faults = faults
    return file


def _refused(fault: Finding) -> TierFile:
    """Return a tier file that holds nothing but the fault for which it cannot be parsed."""
    return TierFile(fault.source, faults=[fault], fatal_faults=[fault])


def _dropped(source: Source, tier: Tier) -> Finding:
    """Report a tier that the parser drops because it has no patterns."""
    message = phrase("the tier {} has no `test_patterns`, so it runs nothing ", tier.name)
    message += "and newer parsers refuse the whole file"
    return Finding("empty-tier", source, tier.key, message, "give it patterns, or remove it", tier.name)


def _unreachable(file: TierFile) -> Iterator[Finding]:
    """Report each tier that seems meant for a label which CI asks for, but which no tier carries."""
    carried = {label for tier in file.tiers for label in tier.labels or [tier.name]}
    for tier in file.tiers:
        meant = (_ci_label(name) for name in [tier.name, *tier.labels])
        if lacking := list(dict.fromkeys(label for label in meant if label and label not in carried)):
            labels = [phrase("`{}`", label) for label in lacking]
            message = phrase(
                "no tier has the label {}, so CI runs nothing when it asks for that",
                listed(labels, last="or"),
            )
            remedy = phrase("add {} to the `labels` of {}", listed(labels), tier.name)
            yield Finding(
                "unreachable-tier",
                file.source,
                tier.key,
                message,
                remedy,
                tier.name,
                suggestions=tuple(lacking),
            )


def _ci_label(name: str) -> str | None:
    """Return the label that a name is, or misses only by case, separators or one letter."""
    if name in CI_LABELS:
        return name
    from rapidfuzz.distance import OSA

    plain = name.lower().replace("_", "-")
    return next((label for label in CI_LABELS if OSA.distance(plain, label) <= (len(label) > 4)), None)


def _is_excused(entry: Pair) -> bool:
    """Tell whether another fault explains why a tier has no patterns."""
    keys = pairs(entry.value)
    return not keys or any(meant_key(key, ["test_patterns"]) for key in keys)


def _has_bad_labels(block: Pair) -> bool:
    """Tell whether the labels of an `exclude_gpu` entry are misspelt or are not a list."""
    keys = pairs(block.value)
    is_list = "labels" not in keys or isinstance(keys["labels"].value, SequenceNode)
    return not is_list or any(meant_key(key, ["labels"]) for key in keys if key != "test_patterns")


def _strings(node: Node | None) -> list[Written]:
    """Return what the parser gets by iterating over a value: a list's items or a string's characters."""
    if isinstance(node, SequenceNode):
        return [Written(item.value, span_of(item)) for item in node.value if isinstance(item, ScalarNode)]
    is_string = isinstance(node, ScalarNode) and node.tag.endswith(":str")
    return [Written(char, span_of(node)) for char in node.value] if node and is_string else []


def _split(source: Source, items: Iterable[Written]) -> Iterator[Written]:
    """Yield each of the patterns that an item joins with `:`, with a place of its own."""
    for item in items:
        start = source.text.find(item.text, *item.span)
        parts = list(re.finditer("[^:]+", item.text)) if ":" in item.text else []
        for part in parts:
            yield Written(
                part[0], Span(start + part.start(), start + part.end()) if start >= 0 else item.span
            )
        if not parts:
            yield item


def _patterns(source: Source, node: Node | None) -> list[Written]:
    return list(_split(source, _strings(node)))


def _filter_in(arguments: Node | None) -> Written | None:
    """Find the last `--gtest_filter` in a tier's `extra_args`, which is the one that GoogleTest keeps."""
    items = arguments.value if isinstance(arguments, SequenceNode) else [arguments]
    found = [
        Written(text, span_of(item))
        for item in items
        if isinstance(item, ScalarNode)
        for text in _FILTER_FLAG.findall(item.value)
    ]
    return found[-1] if found else None


def _value(entry: Pair, key: str) -> Node | None:
    found = pairs(entry.value).get(key)
    return found.value if found else None


class _TierReader:
    """Reads the tiers, and notes where one tier's excludes leak into another's.

    The parser appends a tier's OS excludes to its `exclude` list itself, so the aliases of that list grow
    too.
    """

    def __init__(self, source: Source, entries: dict[str, Pair]) -> None:
        self.source = source
        self._grown: dict[tuple[Node, Platform], list[tuple[Node, list[Written]]]] = {}
        self._victims: dict[Node, dict[str, Node]] = {}
        self.tiers = [self._read(name, entry) for name, entry in entries.items()]

    def _read(self, name: str, entry: Pair) -> Tier:
        patterns = _patterns(self.source, _value(entry, "test_patterns"))
        exclude = _value(entry, "exclude")
        has_data_file = bool(_strings(_value(entry, "test_yaml")))
        if has_data_file and not patterns:  # the data file alone then chooses the cases
            patterns = [Written("*", span_of(entry.key))]
        excludes = {}
        for platform in PLATFORMS if patterns else ():
            own = pairs(entry.value).get(f"exclude_{platform}")
            appended = _patterns(self.source, own.value) if own else []
            grown = (
                self._grown.setdefault((exclude, platform), []) if isinstance(exclude, SequenceNode) else []
            )
            for key, leaked in grown:
                if not {text for text, _ in leaked} <= {text for text, _ in appended}:
                    self._victims.setdefault(key, {})[name] = entry.key
            if own and appended:
                grown.append((own.key, appended))
            excludes[platform] = (
                *_patterns(self.source, exclude),
                *(written for _, some in grown for written in some),
            )
        arguments = _value(entry, "extra_args")
        spelled = self.source[span_of(arguments)] if arguments else ""
        labels = tuple(text for text, _ in _strings(_value(entry, "labels")))
        return Tier(
            name,
            span_of(entry.key),
            tuple(patterns),
            excludes,
            labels,
            "gtest_also_run_disabled_tests" in spelled,
            _filter_in(arguments),
            has_data_file,
        )

    def leaks(self) -> Iterator[Finding]:
        """Report each exclude for one OS that also reaches later tiers, since they share a YAML list."""
        for key, victims in self._victims.items():
            yield ignored(
                self.source,
                key,
                phrase(
                    "`{}` grows the shared `exclude` list, so it leaks into {}", key.value, listed(victims)
                ),
                phrase("give this tier an `exclude` list of its own, without the alias"),
                related=tuple(
                    Related(span_of(victim), "loses these tests too") for victim in victims.values()
                )[:MOST_RELATED],
            )


def _arch_blocks(source: Source, entries: dict[str, Pair]) -> Iterator[ArchBlock]:
    for name, entry in entries.items():
        if match := BLOCK_KEY.fullmatch(name):
            patterns = [
                written
                for node in _nested(_value(entry, "test_patterns"))
                for written in _patterns(source, node)
            ]
            labels = _strings(_value(entry, "labels"))
            yield ArchBlock(
                span_of(entry.key), match[1], cast(Platform | None, match[2]), tuple(patterns), tuple(labels)
            )


def _nested(node: Node | None) -> list[Node]:
    """Return a list's node, followed by those of the lists in it."""
    if isinstance(node, SequenceNode):
        return [node, *(item for item in node.value if isinstance(item, SequenceNode))]
    return [node] if node else []


def _idle_blocks(file: TierFile) -> Iterator[Finding]:
    """Report each entry under `exclude_gpu` that no label uses."""
    source = file.source
    used = {block for platform in PLATFORMS for some in file.arch_labels(platform).values() for block in some}
    for block in file.arch_blocks:
        if block.patterns and block not in used:
            message = f"no label {ARCH_LABEL}<arch> fits {block.arch}, so this block excludes nothing"
            remedy = f"add the label {ARCH_LABEL}{block.arch}"
            yield Finding("ignored-setting", source, block.key, message, remedy, source[block.key])


def _pattern_lists(source: Source, entries: list[Pair], faults: list[Finding]) -> Iterator[PatternList]:
    """Yield each list of patterns once, without the patterns that already have a fault."""
    taken = {fault.span for fault in faults if fault.check != "dialect-key"}
    lists = (node for entry in entries for key in _LIST_KEYS for node in _nested(_value(entry, key)))
    for node in dict.fromkeys(node for node in lists if isinstance(node, SequenceNode)):
        patterns = tuple(written for written in dict.fromkeys(_strings(node)) if written.span not in taken)
        taken.update(span for _, span in patterns)
        yield PatternList(
            span_of(node), source.position(span_of(node).start).line, tuple(_split(source, patterns))
        )


def _comment_blocks(document: YamlDocument, entries: list[Pair]) -> list[Span]:
    """Return the span of each entry, from its key to the last thing before the next key.

    The value's own end will not do, since an alias hides where it really ends.
    """
    text = document.source.text
    starts = sorted({span_of(key).start for key, _ in entries})
    comment_starts = {end: start for start, end in document.comments}
    blocks = []
    for start, end in zip(starts, [*starts[1:], len(text)], strict=False):
        while True:
            while end > start and end not in comment_starts and text[end - 1].isspace():
                end -= 1
            if end not in comment_starts:
                break
            end = comment_starts[end]
        blocks.append(Span(start, end))
    return blocks
