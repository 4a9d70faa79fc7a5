"""A group of changed tests as a row of the comment's table, and as the names folded below it."""

from collections.abc import Iterable

from tollint.diff.model import WEAKENING, Change, Dormant, FileDiff
from tollint.output import phrases
from tollint.output.markdown.escaping import block, code, text
from tollint.output.markdown.links import Links
from tollint.resolve.grading import Grade
from tollint.rules.targets import describe
from tollint.wording import count, listed, number

COLUMNS = ("Change", "Tests", "Before", "After", "Factor", "Rule")

_IN_TIER, _OUT_OF_TIER = "in the tier", "not in the tier"


def cells(file: FileDiff, change: Change, links: Links) -> list[str]:
    before, after = _sides(file, change)
    factor = "" if change.factor is None else phrases.times(change.factor)
    return [
        _kind(change),
        _stacked(_tests(change)),
        _stacked(before),
        _stacked([*after, *(f"<i>{text(warning)}</i>" for warning in phrases.warnings(change))]),
        factor,
        _rule(file, change, links),
    ]


def names(file: FileDiff, change: Change, most: int) -> str:
    """With a caption by which to find the row."""
    every = change.tests or change.filters
    lines = [
        f"{name} (was {change.renamed[name]})" if name in change.renamed else name for name in every[:most]
    ]
    lines += [f"... and {len(every) - most:,} more"] * (len(every) > most)
    lines += [f"... such as {change.example}"] if change.example and change.example not in every else []
    dtype = f" ({text(change.dtype)})" if change.dtype else ""
    caption = [f"{_kind(change)}, {phrases.size(change)}{dtype}: {', '.join(_sides(file, change)[1])}"]
    if change.kind in WEAKENING and change.kind != "validator" and change.after and change.after.tolerance:
        was = change.before.tolerance if change.before else None
        caption.append(text(phrases.zero_output(change.after.tolerance, was)))
    return f"{'; '.join(caption)}\n\n{block(lines)}" if lines else ""


def dormant(file: FileDiff, edit: Dormant, links: Links) -> str:
    change = edit.change
    outcome = ", ".join(_sides(file, change)[1])
    facts = "; ".join(filter(None, [outcome, _rule(file, change, links)]))
    return f"{_kind(change)} {phrases.dormancy(edit)}: {_some(change.filters)}" + f" ({facts})" * bool(facts)


def _kind(change: Change) -> str:
    word = f"**{change.kind}**" if change.kind in WEAKENING else change.kind
    if change.tier:
        return f"{word} {'from' if change.kind == 'deselected' else 'for'} {code(str(change.tier))}"
    return word + " on Windows" * (change.platform == "windows")


def _tests(change: Change) -> list[str]:
    if not change.tests:
        lines = [_some(change.filters)]
    else:
        size = f"{len(change.tests):,}" + " renamed" * bool(change.renamed)
        dtypes = phrases.dtype_counts(change)
        is_one_dtype = len(change.dtypes) == 1 and dtypes and not change.renamed
        lines = [text(dtypes)] if is_one_dtype else [size, dtypes and f"<sub>{text(dtypes)}</sub>"]
    return [*lines, f"outputs: {_some(change.tensors)}" if change.tensors else ""]


def _sides(file: FileDiff, change: Change) -> tuple[list[str], list[str]]:
    """The lines of the cells for before and after."""
    skip = [f"skipped on {text(describe(change.targets, file.targets, most=5))}"] if change.targets else []
    skip += [f"reason: {text(reason)}" for reason in change.reasons[:2]]
    skip += [count(len(change.reasons) - 2, "more reason")] * (len(change.reasons) > 2)
    match change.kind:
        case "deselected" | "selected":
            sizes = (change.tier.size_before, change.tier.size_after) if change.tier else (None, None)
            states = [_IN_TIER, _OUT_OF_TIER] if change.kind == "deselected" else [_OUT_OF_TIER, _IN_TIER]
            before, after = (
                state if size is None else f"tier runs {count(size, 'test')}"
                for size, state in zip(sizes, states, strict=True)
            )
            return [before], [after]
        case "skipped":
            return ["runs"], skip
        case "unskipped":
            return skip, ["runs"]
        case "added":
            return ["no such test"], _covered(change.after, skip)
        case "removed":
            return _covered(change.before, skip), ["no such test"]
        case "validator":
            return [text(phrases.validator(change.before))], [text(phrases.validator(change.after))]
        case "dropped" | "uncompared" | "unclaimed":
            return [], [text(part) for part in (change.cause, change.engine, *change.reasons) if part]
        case "undecided" if change.difference:
            return [], [code(phrases.difference(*change.difference))]
        case "undecided":
            return [], [
                f"cannot tell: {text(why)}" for why in change.reasons or ["a proof ran out of budget"]
            ]
        case _:
            return _grade(change.before), _grade(change.after)


def _covered(grade: Grade | None, skip: list[str]) -> list[str]:
    return [*(_grade(grade) if grade else []), *skip] or ["under a validator override"]


def _grade(grade: Grade | None) -> list[str]:
    """One value below the other, so that each stands beside its former self."""
    if grade is None or grade.tolerance is None:
        return ["unknown default"]
    values = [f"{key} {number(value)}" for key, value in grade.tolerance._asdict().items()]
    return [*values, "the default"] if grade.source == "default" else values


def _rule(file: FileDiff, change: Change, links: Links) -> str:
    """The rule that now decides, or else the one that no longer does."""
    if change.new_lines:
        return links.lines(file.path, change.new_lines)
    return links.lines(file.old_path or file.path, change.old_lines, old=True)


def _some(values: Iterable[str]) -> str:
    return listed((code(value, 100) for value in values), most=2)


def _stacked(lines: Iterable[str]) -> str:
    return "<br>".join(filter(None, lines))
