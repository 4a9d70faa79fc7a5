from collections import defaultdict
from collections.abc import Iterator

from pyroaring import BitMap

from tollint.findings import Finding
from tollint.lint import traits
from tollint.lint.context import Check, Context, Example
from tollint.matching.dialects import FNMATCH, WINDOWS, parse
from tollint.rules.model import Rule, Written
from tollint.wording import count, phrase, quoted


def find(context: Context) -> Iterator[Finding]:
    if len(context.evaluation.dialects) > 1:
        yield from _in_filters(context)
        yield from _in_tensors(context)


def _in_filters(context: Context) -> Iterator[Finding]:
    """Report the filters through which a test gets a rule on only one platform."""
    table = context.evaluation.table
    if not table.dialects_differ:
        return
    for rule, rows in _treated_differently(context).items():
        for written in rule.filters:
            linux = table.matching(written.text, FNMATCH)
            windows = table.matching(written.text, WINDOWS)
            if own := rows & (linux ^ windows):
                rows -= own
                cause, remedy = _cause(written.text, gains=own.min() in windows, dead=not linux)
                yield context.about_filter(
                    CHECK,
                    written,
                    phrase(
                        "{} matches {} on Linux and {} on Windows, {}: {} gets this {} only on ",
                        quoted(written.text),
                        count(len(linux), "test"),
                        f"{len(windows):,}",
                        cause,
                        table.example(own),
                        rule.noun,
                    )
                    + ("Windows" if own.min() in windows else "Linux"),
                    remedy,
                )


def _treated_differently(context: Context) -> dict[Rule, BitMap]:
    """Group tests by the rule that wins them on one platform and does not match them on the other."""
    evaluation = context.evaluation
    found: dict[Rule, BitMap] = defaultdict(BitMap)
    for ranking in evaluation.contests:
        ranked = ranking.rules
        if ranking.dialect != WINDOWS:
            continue
        with_linux_globs = evaluation.winners(ranking._replace(dialect=FNMATCH))
        on_windows = evaluation.winners(ranking)
        for rule in ranked:
            if with_linux_globs[rule] == on_windows[rule] or not rule.applies_on("linux"):
                continue
            directions = (FNMATCH, on_windows, with_linux_globs), (WINDOWS, with_linux_globs, on_windows)
            for dialect, here, there in directions:
                for other, rows in there.split(here[rule] - evaluation.matches(rule, dialect)):
                    if other is None or (
                        other.effect != rule.effect and ranked.index(other) > ranked.index(rule)
                    ):
                        found[rule] |= rows
    return found


def _in_tensors(context: Context) -> Iterator[Finding]:
    """Report the `tensors` globs through which an output is graded differently on Windows."""
    found: dict[Written, Finding] = {}
    gradings = context.evaluation.gradings("linux").parts if context.rules.validators else ()
    for linux, output in ((grading, output) for grading in gradings for output in grading.outputs):
        windows = linux._replace(platform="windows")
        if linux.grade(output).narrowed == windows.grade(output).narrowed:
            continue
        for written in (written for rule in linux.validators for written in rule.tensors):
            gains = parse(written.text, WINDOWS).matches(output.tensor)
            if gains != parse(written.text, FNMATCH).matches(output.tensor):
                cause, remedy = _cause(written.text, gains=gains, dead=True)
                verb = "matches" if gains else "does not match"
                message = phrase(
                    "{} {} the output {} on Windows, {}", quoted(written.text), verb, output.tensor, cause
                )
                found.setdefault(
                    written,
                    Finding(CHECK.name, context.rules.source, written.span, message, remedy, written.text),
                )
    yield from found.values()


def _cause(text: str, *, gains: bool, dead: bool) -> tuple[str, str]:
    """Return why Windows reads a glob differently, and the remedy. With `gains`, it matches more there."""
    if gains and ";" in text:
        return phrase("where `;` separates alternatives"), "give each alternative as a filter of its own"
    if not gains:
        return "where brackets and backslashes are literal", phrase(
            "use `?`, or a filter for each alternative"
        )
    if dead:
        return "where letter case is ignored", "use the same upper and lower case as the real names"
    return (
        "where letter case is ignored",
        "make the filter longer, so that it tells the tests apart without letter case",
    )


CHECK = Check(
    "platform-mismatch",
    "warning",
    "A filter does not match the same tests on Windows as on Linux.",
    """
On Windows, the harness ignores letter case, treats brackets and backslashes as plain characters, and splits
a filter at `;`. So `*Fp16*` matches `ConvFp16` on both platforms, and on Windows it also matches
`ConvBfp16`. tollint reports this only if a test then gets a different tolerance, validator or skip.

If you do not run on Windows, write `platforms = ["linux"]` in the settings.
""",
    find,
    Example(
        """
        [[tolerance_overrides]]
        filters = ["*Fp16*"]
        atol = 0.01
        rtol = 0.01
        """,
        mend=("*Fp16*", "ConvFp16.*"),
        tests=["ConvFp16.Run", "ConvBfp16.Run"],
    ),
    names="needed",
    reads=(traits.facts,),
    aspects=("tolerance", "validator"),
)
