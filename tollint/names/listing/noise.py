"""The lines of a list that name no test, and what they tell about the list."""

import re

from tollint.names.listing.collector import Collector
from tollint.names.listing.refusals import NO_GPU, ListingError, ctest_names, no_gpu, no_names
from tollint.wording import quoted

_LINE = re.compile(r"\n[ \t]*+([^#\s].*)")
_FILTER = re.compile(r"""(?:Google Test filter = |--gtest_filter=["']?+)(?!\*["']?(?:\s|$))([^\s"']+)""")
_SHARD = "Note: This is test shard"
_CTEST_LINE = re.compile(r"Test +#\d+: ")
_ALMOST_A_NAME = re.compile(r"""\n[ \t"'*-]*+([\w/*]++\.[\w*].*)""")


class Noise:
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
        if self._selection:
            collector.doubt(f"the listing was made {self._selection}")
        if self._lacks_gpu:
            collector.doubt(f'the listing says "{NO_GPU}"')
        # A program may print anything around its listing, but a plain list should hold only names.
        if is_plain_list and self._almost_a_name:
            collector.doubt(
                f"the list has a line that is not one test name, {quoted(self._almost_a_name, 60)}"
            )

    def refusal(self) -> ListingError:
        """Why a file that holds little else is no listing."""
        if self._lacks_gpu:
            return no_gpu()
        if self._is_from_ctest:
            return ctest_names("the output of `ctest -N` or `ctest`")
        if not self.lines:
            return no_names("the file is empty, or holds only comments")
        return no_names(f"this is not a listing; it has lines like {quoted(self._first_line.rstrip(), 60)}")
