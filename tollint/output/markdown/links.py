"""Links from the comment to lines of the files under review."""

from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from tollint.commands.comment import Review
from tollint.wording import listed


class Links(NamedTuple):
    """A line that no commit holds, or of a repository without a known address, is named but not linked."""

    review: Review
    blobs: str | None
    """The address below which `COMMIT/PATH` shows a file."""

    def to(self, label: str, path: str, line: int, *, old: bool = False) -> str:
        commit = self.review.old_commit if old else self.review.new_commits.get(path)
        if not (self.blobs and commit):
            return label
        return f"[{label}]({self.blobs}/{commit}/{quote(path, errors='surrogateescape')}#L{line})"

    def lines(self, path: str, numbers: Sequence[int], *, old: bool = False) -> str:
        """`line 4`, `old lines 4 and 9`."""
        noun = "old " * old + "line" + "s" * (len(numbers) > 1)
        labels = [str(number) if index else f"{noun} {number}" for index, number in enumerate(numbers)]
        return listed(
            (self.to(label, path, number, old=old) for label, number in zip(labels, numbers, strict=True)),
            most=3,
        )
