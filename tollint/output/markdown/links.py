"""Links from the comment to lines of the files under review."""

from typing import NamedTuple
from urllib.parse import quote

from tollint.project.review import Review


class Links(NamedTuple):
    """A line that no commit holds, or of a repository without a known address, is named but not linked."""

    review: Review
    blobs: str | None
    """The address below which `COMMIT/PATH` shows a file."""

    def to(self, label: str, path: str, line: int | None, *, old: bool = False) -> str:
        commit = self.review.old_commit if old else self.review.new_commits.get(path)
        if not (self.blobs and commit):
            return label
        anchor = f"#L{line}" if line else ""
        return f"[{label}]({self.blobs}/{commit}/{quote(path, errors='surrogateescape')}{anchor})"
