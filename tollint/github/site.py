"""Where the repository is hosted, as the environment of a CI job tells."""

import os
import re
from urllib.parse import quote

from tollint.errors import TollintError

_REPOSITORY = re.compile(r"[\w-][\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_PUBLIC_API = "https://api.github.com"


def api_url() -> str:
    """Return the address of GitHub's API, without a slash at its end."""
    return (os.environ.get("GITHUB_API_URL") or _PUBLIC_API).rstrip("/")


def repository(given: str | None = None) -> str | None:
    """Return OWNER/NAME, from the flag or else from the job, or None if neither tells it."""
    name = given or os.environ.get("GITHUB_REPOSITORY")
    if name and not _REPOSITORY.fullmatch(name):
        raise TollintError(f"{name} is not the name of a repository", "write it as OWNER/NAME")
    return name or None


def blobs_url(given: str | None = None) -> str | None:
    """Return the address below which `COMMIT/PATH` shows a file, on GitHub or GitLab."""
    name = repository(given)
    if name:
        return f"{_server_url()}/{name}/blob"
    project = os.environ.get("CI_PROJECT_URL")
    return f"{_in_link(project)}/-/blob" if project else None


def editor_url(name: str, branch: str) -> str:
    """Return the address of the page on which a file is added to a branch of the repository `name`."""
    return f"{_server_url()}/{quote(name)}/new/{quote(branch)}"


def _server_url() -> str:
    api = api_url()
    enterprise = api.removesuffix("/api/v3") if api.endswith("/api/v3") else None
    return _in_link(os.environ.get("GITHUB_SERVER_URL") or enterprise or "https://github.com")


def _in_link(url: str) -> str:
    """Escape an address so that it can stand in a Markdown link."""
    return quote(url.rstrip("/"), safe=":/%", errors="surrogateescape")
