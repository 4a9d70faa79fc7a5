"""Prints edits, whole diffs and the gate's objections in a terminal."""

import sys
from collections.abc import Iterable, Sequence

from tollint.diff.edits import edits_in
from tollint.diff.gate import Gate, Stop
from tollint.diff.model import ComparedFile, Diff, Edit, Effect, FileDiff, Risk, names_in
from tollint.output import phrases
from tollint.output.edits import code
from tollint.output.edits.headline import headline, notes_on, what_was_compared, what_was_not_judged
from tollint.output.edits.sentences import REASON, Citation, Statement, statements
from tollint.output.edits.subjects import test_lines
from tollint.output.edits.titles import title
from tollint.output.grades import add_steps
from tollint.output.markup import PLAIN, Markup
from tollint.output.page import Page
from tollint.resolve.dtypes import count_dtypes, name_dtype
from tollint.wording import command_line, count, listed, number, quoted

ACCEPT = ("tollint", "accept", "--reason", "why this is needed")
"""The command that every output gives for accepting a weakening."""

_MOST_EDITS = 30
_MOST_LINES = 6
_MOST_NAMES = 3
_MOST_STOPS = 10
_WIDEST_REASON = 100


def add_diff(page: Page, diff: Diff, *, verbose: bool) -> None:
    """Add the edits of a diff, the notes on its files, and last its headline."""
    add_edits(page, diff.edits, verbose=verbose)
    _add_file_notes(page, diff.files)
    page.line((f"{headline(diff)}.", "bold" if diff.edits else "good"))
    if not all(compared.file.has_names for compared in diff.files):
        how = "Compared by filter" if diff.changes else "Proved for every name"
        page.line(f"{how}, with Linux globs. For test names, give --tests, --bundles or --sources.")
    elif not diff.changes:
        page.line(what_was_compared(diff))
    if diff.unjudged:
        page.line(what_was_not_judged(listed(diff.unjudged, most=len(diff.unjudged) if verbose else 3)))


def add_files(page: Page, files: Sequence[FileDiff], *, verbose: bool) -> None:
    """Add the edits in some files, and the notes on those files."""
    add_edits(page, edits_in(files), verbose=verbose)
    _add_file_notes(page, files)


def add_edits(
    page: Page, edits: Sequence[Edit], *, verbose: bool, indent: int = 0, most: int = _MOST_EDITS
) -> None:
    """Add a paragraph for each edit. Only `verbose` shows all of a long list."""
    shown = edits if verbose else edits[:most]
    listed_names: set[str] = set()
    for edit in shown:
        _add_edit(page, edit, listed_names, verbose=verbose, indent=indent)
        page.gap()
    if hidden := edits[len(shown) :]:
        risky = sum(edit.risk != Risk.NONE for edit in hidden)
        more = count(len(hidden), "more edit")
        page.line(
            " " * indent,
            f"--verbose shows {more}, of which {f'{risky:,}' if risky else 'none'} may hide failures.",
        )
        page.gap()


def _add_edit(page: Page, edit: Edit, listed_names: set[str], *, verbose: bool, indent: int) -> None:
    markup = PLAIN._replace(most=sys.maxsize) if verbose else PLAIN
    most = None if verbose else _MOST_LINES
    margin = " " * indent
    style = "good" if edit.risk == Risk.NONE else "warning"
    page.line(margin, (f"{label(edit)}:", style), " ", (title(edit, markup), "bold"))

    if edit.action.verb == "coded":
        for line in _shortened(_lines_on_code(edit, markup), most):
            page.line(margin, "  ", line)
    every = [] if edit.action.verb == "coded" else statements(edit, markup)
    for statement in every[:most]:
        page.line(margin, "  ", statement.sentence)
        for detail in _shortened(statement.details, most):
            for line in _wrapped(detail):
                page.line(margin, "    ", line)
        if verbose:
            _add_meaning(page, statement, indent + 4)
        for place in _shortened(list(map(_place, statement.citations)), most):
            page.line(margin, "    ", (f"at {place}", "faint"))
    if most and len(every) > most:
        page.line(margin, f"  --verbose shows {count(len(every) - most, 'more effect')}.")

    names = test_lines(edit, listed_names, None if verbose else _MOST_NAMES)
    page.field("Tests:", *names, indent=indent + 2, width=7)
    if example := _shortest_example(edit):
        page.field("Example:", example, indent=indent + 2, width=9)
    if edit.accepted:
        page.line(margin, "  ", ("Accepted: ", "good"), edit.accepted)
    if verbose and edit.risk != Risk.NONE:
        page.field("Id:", *filter(None, edit.ids), indent=indent + 2, width=7)


def _wrapped(detail: str) -> list[str]:
    """Break an author's reason into lines. Other details stay whole, so that they can be searched for."""
    if not detail.startswith(REASON) or len(detail) <= _WIDEST_REASON:
        return [detail]
    import textwrap

    margin = " " * len(REASON)
    return textwrap.wrap(
        detail, _WIDEST_REASON, subsequent_indent=margin, break_long_words=False, break_on_hyphens=False
    )


def label(edit: Edit) -> str:
    """Return the word that stands before an edit's title, which is mostly its worst kind of change."""
    worst = edit.effects[0]
    return "no effect today" if _has_no_effect_today(worst) else worst.change.kind


def outline(edit: Edit) -> Sequence[str]:
    """Return the first few of the lines that stand between an edit's title and its tests."""
    if edit.action.verb == "coded":
        return _shortened(_lines_on_code(edit, PLAIN), _MOST_LINES)
    lines = []
    for statement in statements(edit, PLAIN):
        lines += [statement.sentence, *statement.details, f"at {listed(map(_place, statement.citations))}"]
    return _shortened(lines, 2 * _MOST_LINES)


def summary(edit: Edit) -> list[str]:
    """Say in a few plain sentences what an edit does, without the names of its tests."""
    if edit.action.verb == "coded":
        lines = [f"({line})" for line in _lines_on_code(edit, PLAIN)]  # each may start with the user's code
    else:
        worst = statements(edit, PLAIN)[0]
        lines = [worst.sentence, *worst.details]
    return [f"{title(edit, PLAIN)}.", *_shortened(lines, _MOST_LINES)]


def _lines_on_code(edit: Edit, markup: Markup) -> list[str]:
    """Return the lines below the title of an edit of test code. If it has several places, each has a line."""
    is_in_one_place = len(set(map(code.place_of, edit.effects))) == 1
    lines = list(code.lead(edit, markup))
    for effect in edit.effects if edit.action.noun not in ("test", "script") else ():
        place = "" if is_in_one_place else f"at {code.place_of(effect)}"
        lines.append(": ".join(filter(None, [place, code.details(effect, markup)])))
    return [line for line in dict.fromkeys(lines) if line]


def _has_no_effect_today(effect: Effect) -> bool:
    dormancy = effect.change.dormancy
    return dormancy is not None and effect.risk != Risk.PRESENT_TESTS and not dormancy.has_new_tests


def _shortest_example(edit: Edit) -> str | None:
    """Return the shortest made-up name that suffers an edit's worst kind of change."""
    examples = []
    for effect in edit.effects:
        if (
            effect.example
            and effect.change.by_filter.example
            and effect.change.kind == edit.effects[0].change.kind
        ):
            examples.append(effect.example)
    return min(examples, key=len, default=None)


def _add_meaning(page: Page, statement: Statement, indent: int) -> None:
    """Show how much error a new tolerance lets through."""
    change = statement.effects[0].change
    before, after = change.grades[:2]
    if change.kind in ("validator", "added", "removed") or not (after and after.tolerance):
        return
    zero = phrases.zero_output(after.tolerance, before.tolerance if before else None)
    page.line(" " * indent, f"{zero[0].upper()}{zero[1:]}.")
    dtypes: list[str | None] = []
    for other in (effect.change for effect in statement.effects if effect.change.grades.after == after):
        if not other.tests:
            dtypes += map(name_dtype, other.by_filter.filters)
        else:
            dtypes += [other.grades.dtype] if other.grades.dtype else count_dtypes(other.tests)
    add_steps(page, after.tolerance, dtypes, indent=indent)


def _place(citation: Citation) -> str:
    file, line, is_old = citation
    if is_old and line:
        return f"{file.old_path or file.path}:{line} (old version)"
    return f"{file.path}:{line}" if line else file.path


def _shortened(lines: Sequence[str], most: int | None) -> Sequence[str]:
    if most is None or len(lines) <= most + 1:
        return lines
    return [*lines[:most], f"and {len(lines) - most:,} more"]


def _add_file_notes(page: Page, files: Iterable[FileDiff]) -> None:
    for compared in files:
        notes = notes_on(compared)
        if notes or compared.file.status == "renamed":
            page.line((compared.path, "bold"), _status(compared.file))
            for note in notes:
                page.line("  ", ("note: ", "note"), note)
            page.gap()


def _status(file: ComparedFile) -> str:
    if file.status == "renamed":
        return f" (was {file.old_path})"
    return f" ({file.status})" if file.status in ("added", "deleted") else ""


# The gate


def add_stops(page: Page, gate: Gate, stops: Sequence[Stop], accept_arguments: Sequence[str] | None) -> None:
    """Add a line for each edit that fails the gate, and the command that accepts them, if there is one."""
    for stop in stops[:_MOST_STOPS]:
        page.line(("failed: ", "error"), _why_stopped(stop, gate))
    if more := len(stops[_MOST_STOPS:]):
        page.line(("failed: ", "error"), f"and {count(more, 'more change')}")
    if stops and accept_arguments is not None:
        page.line(("help: ", "bold"), f"if that is meant, run {command_line(*ACCEPT, *accept_arguments)}")


def _why_stopped(stop: Stop, gate: Gate) -> str:
    worst = stop.effects[0]
    change = worst.change
    lines = [worst.new_rule.line] if worst.new_rule and worst.new_rule.line else change.new_lines
    if change.code:
        lines = lines or change.old_lines
    place = f"{worst.file.path}:{lines[0]}" if lines else worst.file.path
    if change.cause == "unwatched" and change.difference:
        return f"{place}: `{change.difference.key}` no longer covers {change.reasons[0]}"
    if stop.objection == "unseen":
        return f"{place}: the gate cannot pass what it cannot read: {change.reasons[0]}"

    names = names_in(effect for effect in stop.effects if effect.change.kind == change.kind)
    who = count(len(names), "test" if change.tests else "filter") if names else "the file is"
    if change.code and change.code.function and not names:
        who = f"{quoted(change.code.function)} is"
    if stop.objection == "kind" and change.kind == "dropped" and change.code and change.code.old_value:
        return f"{place}: {count(len(stop.effects), change.code.subject)} dropped, which --fail-on forbids"
    if stop.objection == "kind":
        return f"{place}: {who} {change.kind}, which --fail-on forbids"
    limit = f"--max-factor {number(gate.max_factor or 0)}"
    if change.kind == "undecided":
        return f"{place}: {who} undecided, which may exceed {limit}"
    what = "added and loosened" if change.kind == "added" else change.kind
    unknown = (
        "by an unknown factor" if change.code and change.kind != "overridden" else "from an unknown default"
    )
    rise = unknown if change.factor is None else phrases.times(change.factor)
    return f"{place}: {who} {what} {rise}, which exceeds {limit}"
