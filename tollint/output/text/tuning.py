"""What `suggest` and `tighten` both print. A patch comes last, so that `git apply` takes the whole output."""

import os
from collections.abc import Sequence

from tollint.output.text.diff import add_files
from tollint.output.text.page import Page
from tollint.results.model import Runs
from tollint.settings.model import Default
from tollint.syntax.edits import toml_strings
from tollint.tuning.evidence import Proposal
from tollint.tuning.stale_defaults import StaleDefault
from tollint.wording import count, number

_MOST_LINES = 20


def described(runs: Runs) -> str:
    """Say which runs are meant: `ci.log (2 runs of ENGINE on gfx942/linux)`."""
    setup = runs.setup
    parts = [count(runs.count, "run" if setup.is_complete else "unfinished run")]
    parts += [f"{word} {text}" for word, text in (("of", setup.engine), ("on", setup.target)) if text]
    return f"{setup.log} ({' '.join(parts)})"


def _default_entry(default: Default) -> str:
    """Spell an item of the setting `defaults`."""
    which = (
        f"filters = [{toml_strings(default.filters)}]"
        if default.filters
        else f"node = {toml_strings([default.node or ''])}, dtype = {toml_strings([default.dtype or ''])}"
    )
    return f"{{ {which}, atol = {number(default.atol)}, rtol = {number(default.rtol)} }}"


def add_stale_defaults(page: Page, stale: Sequence[StaleDefault]) -> None:
    if stale:
        page.gap()
        page.line(
            ("The runs used other defaults than tollint knows.", "warning"),
            " Add these to `defaults` in the settings:",
        )
    for test, ours, mend in stale:
        page.line(f"  {_default_entry(mend)},", (f"  # not {ours}, as {test} shows", "faint"))


def add_section(page: Page, title: str, lines: Sequence[str], *, verbose: bool) -> None:
    if not lines:
        return
    page.gap()
    page.line((title, "bold"))
    most = len(lines) if verbose or len(lines) <= _MOST_LINES + 1 else _MOST_LINES
    for line in lines[:most]:
        page.line("  ", line)
    if lines[most:]:
        page.line(f"  --verbose shows {len(lines) - most:,} more.")


def add_effect(page: Page, proposal: Proposal, *, verbose: bool) -> None:
    page.gap()
    page.line(("What the edit does to tests:", "bold"))
    page.gap()
    if not add_files(page, [proposal.effect], verbose=verbose):
        page.line("It changes no known test.")
    page.gap()


def add_ending(page: Page, proposal: Proposal, *, written: bool) -> None:
    path = proposal.before.shown
    if written:
        page.line(f"Wrote {path}.")
        return
    is_below = not (path.startswith("../") or os.path.isabs(path))  # git applies no patch to a file elsewhere
    page.line(f"To make the edit, add --write{', or pipe this into `git apply`' if is_below else ''}.")
    page.gap()
