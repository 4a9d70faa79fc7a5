"""What a change does to an engine by giving it another tier file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from tollint.diff.model import Change, FileDiff
from tollint.project.engines import engine_of
from tollint.project.file_diff import compare_versions
from tollint.project.renames import Versions
from tollint.unknown_keys import Difference

if TYPE_CHECKING:
    from tollint.project.comparison import Comparison


def reassigned_tiers(comparison: "Comparison") -> Iterator[FileDiff]:
    """Compare the tier file that served each engine with the one that took its place."""
    if comparison.old is comparison.new or not _may_reassign(comparison):
        return
    successors = {old.path: new and new.path for old, new in comparison.pairs if old}
    for pair in comparison.pairs:
        if not (pair.old and pair.new and pair.new.format.defines_engine):
            continue
        before, after = engine_of(comparison.old, pair.old), engine_of(comparison.new, pair.new)
        heirs = {file: successors.get(file.path, file.path) for file in before.tier_files}
        serving = {file.path for file in after.tier_files}
        lost = [file for file, heir in heirs.items() if heir not in serving]
        gained = [file for file in after.tier_files if file.path not in heirs.values()]
        if len(lost) == len(gained) == 1:
            found = compare_versions(
                Versions(*lost, *gained), comparison.settings(pair), comparison.tests(pair)
            )
            changes = [replace(change, engine=after.name) for change in found.changes if change.weakens]
            if changes or found.dormant:
                remark = f"it takes the place of {lost[0].shown} for {after.name}"
                yield found._replace(changes=changes, old_path=lost[0].shown, remarks=[remark])
        elif any(map(heirs.get, lost)):  # a file that is deleted has its own changes
            old, new = ([file.shown for file in engine.tier_files] for engine in (before, after))
            change = Change("undecided", engine=after.name, difference=Difference("tier files", old, new))
            yield FileDiff(pair.new.shown, [change], status=pair.status)


def _may_reassign(comparison: "Comparison") -> bool:
    for pair in comparison.pairs:
        old, new = (side.settings.near(pair.latest.path.parent) for side in (comparison.old, comparison.new))
        if pair.status not in ("modified", "unchanged") or (old.file, old.written) != (new.file, new.written):
            return True
    return False
