"""Reads a file of lines: a list of tests, then perhaps the log of a run."""

from collections.abc import Iterable

from tollint.names.listing.collector import Collector
from tollint.names.listing.console import passages
from tollint.names.listing.name_list import NameList
from tollint.names.listing.run_log import RunLog, start_of_run


def read_text(pieces: Iterable[str], collector: Collector) -> None:
    listed = NameList(collector)
    remaining = passages(pieces)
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
