"""The lines that matter in the text that a test program prints.

`MARKER` finds them all in order, for a reader that follows a run. The functions answer the few questions of
a reader that wants only names, several times faster.
"""

import re

NO_GPU = "No HIP devices available"
"""What the harness prints in place of its tests, before it exits with status 0."""

SUITE_BANNER = "[----------]"
"""Starts and ends each suite in a log, unless the log is brief."""

_CLOSING_COUNT = r"={10}\]\ (?P<total>\d{1,12})\ tests?\ from\ \d++\ test\ \w++\ ran"

# Each branch starts with a plain character, which lets the regex engine skip quickly over all else.
# A marker need not start a line, since a test's own output may lack its line end.
MARKER = re.compile(
    rf"""
      \[(?: (?P<passes>(?:(?:\n\[)?\ RUN\ {{6}}\]\ (?P<name>\S++)\n
                (?:\[\ VERIFIER\ \]\ (?!none|rejected).*+\n)?
                \[\ {{7}}OK\ \]\ (?P=name)\ \(\d++\ ms\)){{1,500}})
          | \ RUN\ {{6}}\]\ (?P<start>\S.*+)
          | (?P<verdict>\ {{7}}OK\ |\ \ ?FAILED\ \ ?|\ \ SKIPPED\ )\]\ (?P<end>.*+)
          | \ VERIFIER\ \]\ (?P<verifier>\w++)
          | ={{10}}\]\ Running\ (?P<opening>\d++)\ test
          | {_CLOSING_COUNT}(?P<closing>.*+)
          | \ \ PASSED\ \ \]\ (?P<passed>\d{{1,12}})\ test
          | (?P<banner>-{{10}})\] )
    | :\ (?: (?P<failure>Failure\ *+$|(?<=unknown\ file:\ )error:\ )
           | (?P<skip>Skipped\ *+$) )
    | \(\d++\):\ (?P<windows_failure>error:\ )
    | Note:\ (?:Google\ Test\ filter\ =\ (?P<filter>.*+)|(?P<shard>This\ is\ test\ shard))
    | Repeating\ all\ tests\ \(iteration\ (?P<iteration>\d{{1,12}})
    | Test\ command:\ (?P<command>.*+)
    | --t(?P<flag>(?:est-engine|e|est-config|c)["'=\ ].*+)
    | ====\ (?P<summary>SUPPORT\ CLAIM|TEST\ COVERAGE)\ SUMMARY
    | "run":\ ?(?P<target>\{{)
    """,
    re.VERBOSE | re.MULTILINE,
)
"""The last group of a match tells its kind. `passes` is a shortcut over many plain passes in a row."""

PASSED_NAME = re.compile(r" RUN      \] (.*)")
GOLDEN_NAME = re.compile(r" RUN      \] (.*)\n\[ VERIFIER \] golden")

_SIGN_OF_RUN = re.compile(r"\[(?:={10}|-{10}| ++RUN ++|       OK |  FAILED  |  SKIPPED )\] ")
_RUN_LINE = re.compile(rf"\n[^#\n]*?{_SIGN_OF_RUN.pattern}")
"""After a `#`, the same characters are only a parameter's value or a comment."""

# The other markers repeat these names, mixed with text that is no name.
_ANNOUNCED = re.compile(r"\[ ++(?:RUN|DISABLED) ++\] ++([\w\ufffd][^\0-\x1f]*+)")
_CLOSING_LINE = re.compile(rf"\[{_CLOSING_COUNT}")


def start_of_run(passage: str) -> int | None:
    """Return the offset of the first line that GoogleTest prints only when it runs tests, if there is one."""
    if "[" not in passage or not _SIGN_OF_RUN.search(passage):
        return None
    line = _RUN_LINE.search(passage)
    return line.start() if line else None


def announced_tests(passage: str) -> list[str]:
    """Return the names of the tests that some lines of a log show as started or as disabled."""
    return [name.rstrip() for name in _ANNOUNCED.findall(passage) if "." in name]


def closing_count(passage: str) -> int:
    """Return how many tests ran, according to the summaries in some lines of a log."""
    return sum(map(int, _CLOSING_LINE.findall(passage)))
