"""GitHub's pull requests and their comments on loopback, as its documentation describes them."""

import json
import threading
import zlib
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

TOKEN = "a-token"


class GitHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.pulls, self.requests, self.updates = {}, [], 0
        self.remaining, self.reset, self.refusal = 5000, 0, None
        self.broken_page = None
        self.comments, self.writes, self.may_write = [], [], True

    def pull(self, number, title, state="open", head=None, base="main", **more):
        self.updates += 1
        at = f"2026-02-01T{self.updates // 3600:02}:{self.updates // 60 % 60:02}:{self.updates % 60:02}Z"
        self.pulls[number] = {
            "number": number,
            "title": title,
            "body": None,
            "state": "open" if state == "open" else "closed",
            "created_at": at,
            "updated_at": at,
            "closed_at": None if state == "open" else at,
            "merged_at": at if state == "merged" else None,
            "html_url": f"https://github.com/acme/shop/pull/{number}",
            "user": {"login": "ann", "type": "User"},
            "head": {"ref": head or f"topic-{number}", "sha": f"{number:040}"},
            "base": {"ref": base},
        } | more


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, (_, _, path, query, _) = self.server, urlsplit(self.path)
        server.requests.append(self.path)
        path = path.removeprefix("/api/v3")
        if self.headers["Authorization"] != f"Bearer {TOKEN}" or not self.headers["User-Agent"]:
            return self._send(401, {"message": "Bad credentials"})
        if server.refusal:
            return self._send(*server.refusal)
        if path == "/repos/acme/old-name/pulls":
            return self._send(301, {}, {"Location": f"{server.url}/repositories/1/pulls?{query}"})
        if path == "/repos/acme/shop/issues/7/comments":
            asked = dict(parse_qsl(query))
            size, number = min(int(asked.get("per_page", 30)), 100), int(asked.get("page", 1))
            return self._send(200, server.comments[size * (number - 1) : size * number])
        if path not in ("/repos/acme/shop/pulls", "/repositories/1/pulls"):
            return self._send(404, {"message": "Not Found"})
        if not server.remaining:
            return self._send(403, {"message": "API rate limit exceeded"})
        asked = dict(parse_qsl(query))
        pulls = [
            each for each in server.pulls.values() if asked.get("state", "open") in ("all", each["state"])
        ]
        key = f"{asked.get('sort', 'created')}_at"
        pulls.sort(key=lambda each: each[key], reverse=asked.get("direction") == "desc")
        size, number = min(int(asked.get("per_page", 30)), 100), int(asked.get("page", 1))
        if number == server.broken_page:
            return self._send(502, None)
        page = pulls[size * (number - 1) : size * number]
        headers = {"ETag": f'W/"{zlib.crc32(json.dumps(page).encode())}"'}
        if self.headers["If-None-Match"] == headers["ETag"]:
            return self._send(304, None, headers)
        server.remaining -= 1
        if size * number < len(pulls):
            link = f"{server.url}/repositories/1/pulls?{urlencode(asked | {'page': number + 1})}"
            headers["Link"] = f'<{link}0>; rel="last", <{link}>; rel="next"'
        return self._send(200, page, headers)

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))["body"]
        if self.headers["Authorization"] != f"Bearer {TOKEN}" or not server.may_write:
            return self._send(403, {"message": "Resource not accessible by integration"})
        if len(body) > 65_536:
            return self._send(422, {"message": "Validation Failed"})
        server.writes.append(self.command)
        if (self.command, self.path) == ("POST", "/repos/acme/shop/issues/7/comments"):
            author = {"login": "github-actions[bot]", "type": "Bot"}
            server.comments.append({"id": len(server.comments), "body": body, "user": author})
            return self._send(201, server.comments[-1])
        comment = server.comments[int(self.path.removeprefix("/repos/acme/shop/issues/comments/"))]
        comment["body"] = body
        return self._send(200, comment)

    def do_PATCH(self):
        self.do_POST()

    def _send(self, status, body, headers=None):
        self.send_response(status)
        limits = {"x-ratelimit-remaining": self.server.remaining, "x-ratelimit-reset": self.server.reset}
        for name, value in (limits | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(b"" if body is None else json.dumps(body).encode())

    def log_message(self, *args):
        pass


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
