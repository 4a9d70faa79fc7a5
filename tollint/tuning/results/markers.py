"""The lines that matter in the text that a test program prints."""

import re

# Each branch starts with a plain character, which lets the regex engine skip quickly over all else.
# A marker need not start a line, since a test's own output may lack its line end.
MARKER = re.compile(
    r"""
      \[(?: (?P<passes>(?:(?:\n\[)?\ RUN\ {6}\]\ (?P<name>\S++)\n
                (?:\[\ VERIFIER\ \]\ (?!none|rejected).*+\n)?
                \[\ {7}OK\ \]\ (?P=name)\ \(\d++\ ms\)){1,500})
          | \ RUN\ {6}\]\ (?P<start>\S.*+)
          | (?P<verdict>\ {7}OK\ |\ \ ?FAILED\ \ ?|\ \ SKIPPED\ )\]\ (?P<end>.*+)
          | \ VERIFIER\ \]\ (?P<verifier>\w++)
          | ={10}\]\ Running\ (?P<opening>\d++)\ test
          | ={10}\]\ (?P<total>\d{1,12})\ tests?\ from\ \d++\ test\ \w++\ ran(?P<closing>.*+)
          | \ \ PASSED\ \ \]\ (?P<passed>\d{1,12})\ test
          | (?P<banner>-{10})\] )
    | :\ (?: (?P<failure>Failure\ *+$|(?<=unknown\ file:\ )error:\ )
           | (?P<skip>Skipped\ *+$) )
    | \(\d++\):\ (?P<windows_failure>error:\ )
    | Note:\ (?:Google\ Test\ filter\ =\ (?P<filter>.*+)|(?P<shard>This\ is\ test\ shard))
    | Repeating\ all\ tests\ \(iteration\ (?P<iteration>\d{1,12})
    | Test\ command:\ (?P<command>.*+)
    | --t(?P<flag>(?:est-engine|e|est-config|c)["'=\ ].*+)
    | ====\ (?P<summary>SUPPORT\ CLAIM|TEST\ COVERAGE)\ SUMMARY
    | "run":\ ?(?P<target>\{)
    """,
    re.VERBOSE | re.MULTILINE,
)
"""The last group of a match tells its kind. `passes` is a shortcut over many plain passes in a row."""

PASSED_NAME = re.compile(r" RUN      \] (.*)")
GOLDEN_NAME = re.compile(r" RUN      \] (.*)\n\[ VERIFIER \] golden")

OUT_OF_TIME = re.compile(
    r"has timed out after|exceeded the maximum execution time|operation was canceled|took longer than"
    r"|Build timed out|Timeout has been exceeded|due to timeout|DUE TO TIME LIMIT|Exceeded job timeout"
    r"|ran longer than the maximum time|[Ee]xit (?:code|status):? 124\b"
)
"""What CI services, job schedulers and `timeout` leave in a log when they end a job."""

DEATH = re.compile(
    r"Segmentation fault|core dumped|Aborted *$|Bus error|Illegal instruction|Floating point exception"
    r"|Killed *$|Memory access fault|terminate called|double free|ERROR: \w+Sanitizer"
    r"|[Ee]xit (?:code|status):? (?:13[2-9]|-1073\d{6}|3221\d{6})\b",
    re.MULTILINE,
)
"""What a shell, a runtime or a CI service prints when a program dies."""

FAILED_IN_CTEST = "\nTest Failed."
"""CTest's `LastTest.log` says this of a program that failed in any way."""

_WORD = re.compile(r"""(?:"[^"]*+"|'[^']*+'|[^\s"'])+""")
_TARGET_FIELD = re.compile(r'"(arch|engine|platform)": ?"([^"\n]++)"')
_FLAGS = {
    "--test-engine": "engine",
    "--te": "engine",
    "--test-config": "config",
    "--tc": "config",
    "--gtest_filter": "filter",
}


def read_command(command: str) -> dict[str, str]:
    """Return the `config` that a command gives, and its `engine` and `filter` if it has them."""
    found = {"config": ""}
    words = (re.sub("[\"']", "", word) for word in _WORD.findall(command))
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _FLAGS:
            found[_FLAGS[flag]] = value if equals else next(words, "")
    return found


def read_target(text: str) -> dict[str, str]:
    """Return the `arch`, `engine` and `platform` in the text after a claim summary's `"run": {`."""
    return dict(_TARGET_FIELD.findall(text.partition("}")[0]))
