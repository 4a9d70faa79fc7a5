"""Opens a tier file that a command was given, and words the error for a tier that it lacks."""

from collections.abc import Collection

from tollint.errors import TollintError
from tollint.formats.tiers import TIERS
from tollint.project.discovery import RuleFile, usable
from tollint.project.snapshot import Snapshot
from tollint.wording import listed, nearest


def open_tier_file(snapshot: Snapshot, path: str | None) -> RuleFile:
    """Return the tier file that a path or an engine's name stands for, or raise if it is unusable."""
    file = snapshot.file(path, TIERS)
    if file.rules.foreign:
        raise TollintError(
            f"{file.shown} holds {file.rules.foreign}, and tollint reads only GoogleTest filters"
        )
    usable(file.rules)
    return file


def no_such_tier(place: str, name: str, known: Collection[str]) -> TollintError:
    """Return the error for a tier that `place` lacks, with the nearest known name as a hint."""
    meant = nearest(name, known)
    hint = f"did you mean {meant}?" if meant else f"it has {listed(known, most=20) or 'none'}"
    return TollintError(f"{place} has no tier {name}", hint)
