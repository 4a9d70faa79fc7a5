"""A stand-in for the part of GitHub's REST API that `tollint comment` uses, on the loopback interface."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

TOKEN = "made-up-token-0123456789"
BOT = "github-actions[bot]"
REPOSITORY = "acme/engines"
NUMBER = 7
PREFIX = "/api/v3"
COMMENTS = f"/repos/{REPOSITORY}/issues/{NUMBER}/comments"
FORBIDDEN = {"message": "Resource not accessible by integration"}


class Request(NamedTuple):
    method: str
    path: str
    query: dict
    headers: dict
    fields: dict | None


class Fault(NamedTuple):
    """What happens to one request in place of the usual answer."""

    method: str
    status: int | str
    """Or `hang`, or `hang up`."""
    headers: dict = {}  # noqa: RUF012
    content: object = {"message": "Server Error"}
    carried_out: str = "never"
    """Or `at once`, or `late`: just before the next POST."""
    path: str = "comments"


class GitHub:
    def __init__(self):
        self.comments = []
        self.pulls = []
        self.requests = []
        self.faults = []
        self.login = BOT
        self.is_read_only = False
        self._ids = count(100)
        self._late = []
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.github = self
        self.url = f"http://127.0.0.1:{self._server.server_port}{PREFIX}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add_comment(self, body, login):
        self.comments.append({"id": next(self._ids), "body": body, "user": login and {"login": login}})
        return self.comments[-1]

    @property
    def bodies(self):
        return [comment["body"] for comment in self.comments]

    @property
    def writes(self):
        return [request.method for request in self.requests if request.method != "GET"]

    def answer(self, request):
        """Status, headers and content, or None for no answer at all."""
        self.requests.append(request)
        fault = next((f for f in self.faults if f.method == request.method and f.path in request.path), None)
        if fault is None:
            while request.method == "POST" and self._late:
                self._serve(self._late.pop())
            return self._serve(request)
        self.faults.remove(fault)
        if fault.carried_out == "at once":
            self._serve(request)
        elif fault.carried_out == "late":
            self._late.append(request)
        if fault.status == "hang":
            self._closing.wait()
        return None if isinstance(fault.status, str) else (fault.status, fault.headers, fault.content)

    def _serve(self, request):
        if request.headers.get("authorization") != f"Bearer {TOKEN}":
            return 401, {}, {"message": "Bad credentials"}
        if "user-agent" not in request.headers or (self.is_read_only and request.method != "GET"):
            return 403, {"X-RateLimit-Remaining": "999", "X-RateLimit-Reset": "9999999999"}, FORBIDDEN
        if request.fields and not 0 < len(request.fields["body"]) <= 65_536:
            return 422, {}, {"message": "Validation Failed"}
        # Links and redirects name a repository by its id.
        path = request.path.replace("/repositories/1/", f"/repos/{REPOSITORY}/")
        comments = {f"/repos/{REPOSITORY}/issues/comments/{item['id']}": item for item in self.comments}
        pulls = {f"/repos/{REPOSITORY}/pulls/{pull['number']}": pull for pull in self.pulls}
        match request.method:
            case "GET" if path == "/user":
                return (
                    (403, {}, FORBIDDEN) if self.login.endswith("[bot]") else (200, {}, {"login": self.login})
                )
            case "GET" if path == COMMENTS:
                return self._page(request)
            case "GET" if path == f"/repos/{REPOSITORY}/pulls":
                return (
                    200,
                    {},
                    [pull for pull in self.pulls if pull["head"]["label"] == request.query["head"]],
                )
            case "GET" if path in pulls:
                return 200, {}, pulls[path]
            case "POST" if path == COMMENTS:
                return 201, {}, self.add_comment(request.fields["body"].strip(), self.login)
            case "PATCH" if path in comments:
                comments[path]["body"] = request.fields["body"].strip()
                return 200, {}, comments[path]
            case "DELETE" if path in comments:
                self.comments.remove(comments[path])
                return 204, {}, b""
        return 404, {}, {"message": "Not Found"}

    def _page(self, request):
        size, page = min(int(request.query.get("per_page", 30)), 100), int(request.query.get("page", 1))
        last = -(-len(self.comments) // size)
        pages = {"prev": page - 1, "next": page + 1, "last": last if page < last else 0}
        address = f"{self.url}/repositories/1/issues/{NUMBER}/comments"
        link = ", ".join(
            f'<{address}?per_page={size}&page={number}>; rel="{name}"'
            for name, number in pages.items()
            if 1 <= number <= last
        )
        return 200, {"Link": link} if link else {}, self.comments[(page - 1) * size : page * size]


class _Handler(BaseHTTPRequestHandler):
    def _handle(self):
        url, content = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        request = Request(
            self.command,
            re.sub(f"^{PREFIX}", "", url.path),
            dict(parse_qsl(url.query)),
            {name.lower(): value for name, value in self.headers.items()},
            json.loads(content) if content else None,
        )
        if answer := self.server.github.answer(request):
            status, headers, fields = answer
            content = fields if isinstance(fields, bytes) else json.dumps(fields).encode()
            self.send_response(status)
            for name, value in {**headers, "Content-Length": str(len(content))}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

    do_GET = do_POST = do_PATCH = do_DELETE = _handle

    def log_message(self, *arguments):
        pass
