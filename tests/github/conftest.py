import json

import pytest

from tests.github.server import NUMBER, REPOSITORY, TOKEN, GitHub
from tests.support import config, override


@pytest.fixture(autouse=True)
def github(_plain_environment, monkeypatch):
    """Every test here has it, so none can reach the real API."""
    with GitHub() as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_SERVER_URL", "https://forge.example")
        monkeypatch.setenv("GITHUB_REPOSITORY", REPOSITORY)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server


@pytest.fixture
def event(tmp_path, monkeypatch):
    """Sets the event of the job."""

    def write(**fields):
        (tmp_path / "event.json").write_text(json.dumps(fields))
        monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))

    return write


class PullRequest:
    """A branch off `main`, with the checkout and the event that a `pull_request` job has."""

    def __init__(self, repo, event):
        self.repo = repo
        self._event = event
        repo.names("Conv.Fp16", "Conv.Fp32", "Norm.Fp16")
        repo.write("E.toml", config(override("Conv.*", atol=0.1)))
        self.base = repo.commit()
        repo.git("branch", "topic")

    def push(self, atol):
        self.repo.git("switch", "--quiet", "topic")
        self.repo.write("E.toml", config(override("Conv.*", atol=atol)))
        self.head = self.repo.commit()
        self.repo.git("switch", "--quiet", "--force-create", "merge", "main")
        self.repo.git("merge", "--quiet", "--no-ff", "--no-edit", "topic")
        self._event(pull_request={"number": NUMBER, "base": {"sha": self.base}, "head": {"sha": self.head}})

    def comment(self, *arguments, **options):
        run = self.repo.run("comment", *arguments, **options)
        assert TOKEN not in run.whole
        return run


@pytest.fixture
def pull(repo, event):
    """It loosens two tests six times."""
    request = PullRequest(repo, event)
    request.push(atol=0.6)
    return request
