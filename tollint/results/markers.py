"""The lines that matter in the text that a test program prints."""

import re

# Each branch starts with a plain character, which lets the regex engine skip quickly over all else.
# A marker need not start a line, since a test's own output may lack its line end.
MARKER = re.compile(
    r"""
      \[(?: (?P<passes>(?:(?:\n\[)?\ RUN\ {6}\]\ (?P<name>\S++)\n
                (?:\[\ VERIFIER\ \]\ (?!none|rejected).*+\n)?
                \[\ {7}OK\ \]\ (?P=name)\ \(\d++\ ms\)){1,500}+)
          | \ RUN\ {6}\]\ (?P<start>\S.*+)
          | (?P<verdict>\ {7}OK\ |\ \ FAILED\ \ |\ \ SKIPPED\ )\]\ (?P<end>.*+)
          | \ VERIFIER\ \]\ (?P<verifier>\w++)
          | ={10}\]\ Running\ (?P<opening>\d++)\ test
          | ={10}\]\ (?P<closing>\d{1,12})\ tests?\ from\ \d++\ test\ \w++\ ran
          | \ \ PASSED\ \ \]\ (?P<passed>\d{1,12})\ test
          | (?P<banner>-{10})\] )
    | :\ (?: (?P<failure>Failure\ *+$|(?<=unknown\ file:\ )error:\ )
           | (?P<skip>Skipped\ *+$) )
    | \(\d++\):\ (?P<windows_failure>error:\ )
    | Note:\ (?:Google\ Test\ filter\ =\ (?P<filter>.*+)|(?P<shard>This\ is\ test\ shard))
    | Repeating\ all\ tests\ \(iteration\ (?P<iteration>\d{1,12})
    | Test\ command:\ (?P<command>.*+)
    | ====\ (?P<summary>SUPPORT\ CLAIM|TEST\ COVERAGE)\ SUMMARY
    | "run":\ ?(?P<target>\{)
    """,
    re.VERBOSE | re.MULTILINE,
)
"""The last group of a match tells its kind. `passes` is a shortcut over many plain passes in a row."""

PASSED_NAME = re.compile(r" RUN      \] (.*)")

_WORD = re.compile(r"""(?:"[^"]*+"|[^\s"])++""")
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
    words = (word.replace('"', "") for word in _WORD.findall(command))
    for word in words:
        flag, equals, value = word.partition("=")
        if flag in _FLAGS:
            found[_FLAGS[flag]] = value if equals else next(words, "")
    return found


def read_target(text: str) -> dict[str, str]:
    """Return the `arch`, `engine` and `platform` in the text after a claim summary's `"run": {`."""
    return dict(_TARGET_FIELD.findall(text.partition("}")[0]))
