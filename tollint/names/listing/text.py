"""Reads the names in a file of lines: a list of tests, then perhaps the log of a run.

The list may mix the output of `--gtest_list_tests` with full names:

    Smoke/Conv.                          a suite
      Check/0  # GetParam() = (1, 16)    one of its tests
    quick_Conv_Default.small             a full name
    Smoke/Conv.Check/*                   a family

Any other line is noise. It does not end the suite that it interrupts.
"""

import re
from collections.abc import Iterable

from tollint.errors import TollintError
from tollint.googletest.console import passages
from tollint.googletest.markers import NO_GPU, SUITE_BANNER, announced_tests, closing_count, start_of_run
from tollint.names.listing.collector import HOW_TO_LIST, Collector, check_count, ctest_names, no_gpu, no_names
from tollint.names.model import Family
from tollint.wording import character, quoted


def read_text(pieces: Iterable[str], collector: Collector) -> None:
    """Collect the test names in a text, which is a list of tests, the log of a run, or one and then both."""
    listed = NameList(collector)
    remaining = passages(pieces, has_comments=True, inspect=_refuse_split_names)
    for writer, passage in remaining:
        start = start_of_run(passage)
        listed.feed(passage[:start], writer)
        if start is not None:
            # From here on tests print what they like, and some of it looks like a list.
            log = RunLog(collector)
            log.feed(passage[start:])
            for _, passage in remaining:
                log.feed(passage)
            return log.finish()
    return listed.finish()


# RegisterTest accepts any name, so these leave out only what marks a line as prose, code or a number.
_CHARACTER = r"""[^\0- !"#&'()*,.:;=?\\`{|}]"""
_FIRST = r"[\w\ufffd]"  # a name with an invalid byte must reach the collector, which refuses it
_SUITE = rf"(?!\d++\.){_FIRST}{_CHARACTER}*+(?:\.(?!\d){_CHARACTER}++){{0,20}}"
_TYPED_SUITE = rf"{_FIRST}[^\0-\x1f#.]*+(?=\.  # TypeParam = )"
_TEST = rf"{_FIRST}[^\0- ]*+(?<![.,:;])"
_FULL_NAME = rf"(?!\d++\.\d){_FIRST}{_CHARACTER}*+(?:\.{_CHARACTER}++){{1,20}}"
_END = r"(?:$|[ \t]++(?:#.*|$))"
_VALUE = r"[ \t]++# GetParam\(\) =(.*)"


def _line(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\n{pattern}", re.MULTILINE)


# Noise can be one word and a dot too, so an indented suite counts only above a line that is indented more.
_SUITE_LINE = _line(rf"(?!  \w)([ \t]++)?(?P<suite>{_SUITE}|{_TYPED_SUITE})\.{_END}(?(1)(?=\n++\1[ \t]|\Z))")
_TEST_LINE = _line(rf"[ \t]++({_TEST}){_END}")
_FULL_NAME_LINE = _line(rf"[ \t]*+({_FULL_NAME}){_END}")
_NUMBERED = r"(?>(?:[^\s*]++|(?<=\w)\*)+)"  # a star after a letter stands for the digits of `__LINE__`
_FAMILY_LINE = _line(rf"[ \t]*+({_NUMBERED})(?<=/)\*((?:\.{_NUMBERED})?){_END}")
_TEST_AND_VALUE = _line(rf"[ \t]++({_TEST}){_VALUE}")
_FULL_NAME_AND_VALUE = _line(rf"[ \t]*+({_FULL_NAME}){_VALUE}")

_USUAL_CHARACTERS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_/"
_UNUSUAL_LINE_BREAK = re.compile(r"\n(?:(?<=\.\n)|[./0-9])")
_TEST_AS_PRINTED = _line(rf"(?:.++\n){{0,2}}  \w[\w/]*+{_END}")
"""A usual test with GoogleTest's own indentation, after at most two lines of noise."""
_FILE_OR_VERSION = re.compile(
    r"\.(?:cmake|cpp|dll|exe|hpp|json|md|py|so|toml|txt|xml|ya?ml)$|\.so\.\d|\d\.\d++\.\d"
)
_SAMPLE = 100
_SPLIT_NAME = _line(
    r"[ \t]*+(?P<name>[\w/.]++(?P<space>[\xa0\u2000-\u200b\u202f\u205f\u2060\u3000])[\w/.]++)" + _END
)
"""A line with one word, but for a space inside it that is not ASCII. Elsewhere such a space does no harm."""


class NameList:
    """Reads a list of tests, a block of lines at a time."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._full_names: list[str] = []
        """These wait here until the rest of the file shows whether they are names or noise."""
        self._noise = Noise()
        self._open_suites: dict[str, str] = {}
        """By writer, each with its dot."""
        self._has_suite_as_printed = False

    def feed(self, passage: str, writer: str) -> None:
        """Read a block of lines. `writer` is the number of the CTest test that printed it, or ""."""
        if _is_clean_plain_list(passage):
            self._hold(passage[1:].split("\n"))
            return
        if "#" in passage and "# GetParam()" in passage:
            self._collector.has_parameters = True
        suite, done = self._open_suites.get(writer, ""), 0
        for line in _SUITE_LINE.finditer(passage):
            self._read_block(passage[done : line.start()], suite)
            suite, done = line["suite"] + ".", line.end()
            if not self._has_suite_as_printed:
                self._has_suite_as_printed = bool(_TEST_AS_PRINTED.match(passage, done))
        self._read_block(passage[done:], suite)
        self._open_suites[writer] = suite

    def finish(self) -> None:
        """Add the names that were held back, or refuse the file if most of its lines name no test."""
        collector = self._collector
        # A line here and there of any text can pass for a name, so names must outweigh the noise. Only a
        # suite with a test below it, as GoogleTest prints them, counts in a log of any length.
        found = collector.size + len(self._full_names) + len(collector.families)
        if not self._has_suite_as_printed and found < max(1, self._noise.lines):
            raise self._noise.refusal()
        is_plain_list = not collector.size
        if is_plain_list:
            _refuse_file_names(self._full_names[:_SAMPLE])
            collector.add(self._full_names)
        else:
            collector.add([name for name in self._full_names if not _FILE_OR_VERSION.search(name)])
        self._noise.raise_doubts(collector, is_plain_list)

    def _read_block(self, block: str, suite: str) -> None:
        """Read the lines between two suite lines."""
        if suite:
            self._note_values(_TEST_AND_VALUE, block, suite)
            tests, block = _take_tests(block)
            self._collector.add(tests, suite)
        if block:
            self._note_values(_FULL_NAME_AND_VALUE, block, "")
            names, block = _take(_FULL_NAME_LINE, block)
            self._hold(names)
        if block:
            self._noise.feed(_FAMILY_LINE.sub(self._take_family, block))

    def _hold(self, names: list[str]) -> None:
        """Hold back lines that look like full names, until the end of the file shows whether they are."""
        self._full_names += names
        check_count(len(self._full_names) + len(self._collector.families))

    def _take_family(self, line: re.Match[str]) -> str:
        """Collect the family on a line and return "", or return the line if it holds none."""
        head, tail = line.groups()
        if not _FULL_NAME_LINE.fullmatch(f"\n{head}0{tail}".replace("*", "0")):
            return line[0]
        self._collector.families.append(Family(head, "word", tail))
        return ""

    def _note_values(self, pattern: re.Pattern[str], block: str, prefix: str) -> None:
        """Collect the text after each `# GetParam() =` in a block, if that is wanted."""
        if self._collector.wants_parameters:
            values = {prefix + test: value.strip() for test, value in pattern.findall(block)}
            self._collector.parameters.update(values)


def _is_clean_plain_list(passage: str) -> bool:
    """Tell whether each line is a full name of the usual kind.

    This takes half the time of matching the lines.
    """
    if " " in passage:
        return False
    punctuation = passage.encode().translate(None, _USUAL_CHARACTERS)
    is_one_dot_a_line = punctuation == b"\n." * max(1, len(punctuation) // 2)
    return is_one_dot_a_line and not passage.endswith(".") and not _UNUSUAL_LINE_BREAK.search(passage)


def _refuse_split_names(passage: str) -> None:
    """Raise an error for a line that would name a suite or a test, but for an odd space in the name.

    As noise it would be passed over, and a suite's tests would go to the suite above.
    """
    if passage.isascii():
        return
    for line in _SPLIT_NAME.finditer(passage):
        space = line["space"]
        mended = line[0].replace(space, "")
        if any(form.match(mended) for form in (_SUITE_LINE, _TEST_LINE, _FULL_NAME_LINE)):
            raise TollintError(
                f"the name {quoted(line['name'], 60)} holds {character(space)}",
                f"remove that, or {HOW_TO_LIST}",
            )


def _take_tests(block: str) -> tuple[list[str], str]:
    """Return the tests in a block, and its other lines. Usual, indented tests need no pattern."""
    starts_with_slash = "/" in block and "\n  /" in block  # one character is ten times quicker to seek
    if "#" not in block and not starts_with_slash:
        before, *tests = block.split("\n  ")
        punctuation = block.encode().translate(None, _USUAL_CHARACTERS)
        if punctuation == b"\n  " * len(tests) and all(tests) and not before:
            return tests, ""
    return _take(_TEST_LINE, block)


def _take(pattern: re.Pattern[str], block: str) -> tuple[list[str], str]:
    """Return the names on the lines that match, and the other lines."""
    parts = pattern.split(block)
    return parts[1::2], "".join(parts[::2])


def _refuse_file_names(names: list[str]) -> None:
    """Raise an error if most of the names look like those of files."""
    files = list(filter(_FILE_OR_VERSION.search, names))
    if len(files) > len(names) / 2:
        raise no_names(f"this is a list of files, such as {quoted(files[0], 60)}")


_LINE = re.compile(r"\n[ \t]*+([^#\s].*)")
_FILTER = re.compile(r"""(?:Google Test filter = |--gtest_filter=["']?+)(?!\*["']?(?:\s|$))([^\s"']+)""")
_SHARD = "Note: This is test shard"
_CTEST_LINE = re.compile(r"Test +#\d+: ")
_ALMOST_A_NAME = re.compile(r"""\n[ \t"'*-]*+([\w/*]++\.[\w*].*)""")


class Noise:
    """The lines of a list that name no test, and what they tell about the list."""

    def __init__(self) -> None:
        self.lines = 0
        """Blank lines and comments aside."""
        self._first_line = ""
        self._almost_a_name = ""
        self._selection = ""
        self._lacks_gpu = False
        self._is_from_ctest = False

    def feed(self, passage: str) -> None:
        if lines := _LINE.findall(passage):
            self.lines += len(lines)
            self._first_line = self._first_line or lines[0]
        if almost := _ALMOST_A_NAME.search(passage):
            self._almost_a_name = self._almost_a_name or almost[1]
        if note := _FILTER.search(passage):
            self._selection = f"with the filter {quoted(note[1], 60)}"
        elif _SHARD in passage:
            self._selection = "for one shard"
        self._lacks_gpu |= NO_GPU in passage
        self._is_from_ctest |= bool(_CTEST_LINE.search(passage))

    def raise_doubts(self, collector: Collector, is_plain_list: bool) -> None:
        """Tell the collector each reason that these lines give to think that tests are missing."""
        if self._selection:
            collector.doubt(f"the listing was made {self._selection}")
        if self._lacks_gpu:
            collector.doubt(f'the listing says "{NO_GPU}"')
        # A program may print anything around its listing, but a plain list should hold only names.
        if is_plain_list and self._almost_a_name:
            collector.doubt(
                f"the list has a line that is not one test name, {quoted(self._almost_a_name, 60)}"
            )

    def refusal(self) -> TollintError:
        """Return the error that says why a file in which few lines name a test is no listing."""
        if self._lacks_gpu:
            return no_gpu()
        if self._is_from_ctest:
            return ctest_names("the output of `ctest -N` or `ctest`")
        if not self.lines:
            return no_names("the file is empty, or holds only comments")
        return no_names(f"this is not a listing; it has lines like {quoted(self._first_line.rstrip(), 60)}")


class RunLog:
    """Collects the names in the log of a run, which has only the tests that the run reached."""

    def __init__(self, collector: Collector) -> None:
        self._collector = collector
        self._tests_run = 0
        self._has_banners = False

    def feed(self, passage: str) -> None:
        self._collector.add(announced_tests(passage))
        self._tests_run += closing_count(passage)
        self._has_banners = self._has_banners or SUITE_BANNER in passage

    def finish(self) -> None:
        self._collector.partial = True
        # A brief log can hold a few markers all the same, since tests may print their own.
        if not self._has_banners and self._collector.size < self._tests_run:
            raise TollintError(
                "a brief log names only the tests that failed", f"{HOW_TO_LIST}, or run without --gtest_brief"
            )
        if not self._collector.size:
            raise no_names("the log has no `[ RUN      ]` line")
