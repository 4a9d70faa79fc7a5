"""`init` for people."""

from tollint.commands.init.work import Initialised
from tollint.output.page import Page
from tollint.settings.model import SOURCE_FIELDS

_ON_SOURCES = (
    "tollint counts every C++ test under `sources`, even one that CI does not build, and a filter",
    "for such a test never looks dead. To leave those tests out, list only the files and folders",
    "that CI builds under `sources`.",
)


def add_settings(page: Page, written: Initialised, *, dry_run: bool) -> None:
    page.line((f"{'Would write' if dry_run else 'Wrote'} to {written.path}:", "bold"))
    page.gap()
    for line in written.text.splitlines():
        page.line(line)
    page.gap()
    for remark in written.remarks:
        page.line(remark)
    if written.remarks:
        page.gap()
    if not any(map(written.names, SOURCE_FIELDS)):
        page.line("No test names were found. Add `tests`, `bundles` or `sources` to find dead filters.")
    if written.names("sources"):
        for line in _ON_SOURCES:
            page.line(line)
        page.gap()
    page.line("Next: `tollint check`.")
