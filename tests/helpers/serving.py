"""A real `decided serve`, whose every API response is checked against the OpenAPI document."""

import json
import os
import re
import signal
import subprocess
import tempfile
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from typing import NamedTuple
from urllib.parse import parse_qs, urlencode, urlsplit

from jsonschema import Draft202012Validator

from helpers.repo import PROJECT

OPENAPI = json.loads((PROJECT / "contracts/openapi.json").read_text())
HOSTILE = """<img src=x onerror="document.title='hit'"></textarea><script>alert(1)</script> & {{7*7}}'"""


class Reply(NamedTuple):
    status: int
    headers: dict
    text: str

    @property
    def json(self):
        return json.loads(self.text)


class Server:
    def __init__(self, url):
        self.url, self.port = url, urlsplit(url).port
        self.base = f"http://127.0.0.1:{self.port}"
        [self.token] = parse_qs(urlsplit(url).query)["token"]

    def request(self, method, target, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        data = json.dumps(body) if isinstance(body, dict) else body
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=60)) as connection:
            connection.request(method, target, data, {name: v for name, v in headers.items() if v})
            response = connection.getresponse()
            reply = Reply(response.status, response.headers, response.read().decode())
        _check(method, urlsplit(target).path, reply)
        return reply

    def get(self, path, status=200, /, **query):
        reply = self.request("GET", f"{path}?{urlencode(query, doseq=True)}")
        assert reply.status == status, reply.text
        return reply.json if path.startswith("/api/") else reply.text

    def post(self, path, status=200, /, **body):
        reply = self.request("POST", path, body)
        assert reply.status == status, reply.text
        return reply.json

    def ids(self, **query):
        return [decision["decision_id"] for decision in self.get("/api/decisions", **query)["decisions"]]


@contextmanager
def serving(repo, *arguments):
    command = ["decided", "serve", "--port", "0", "--no-open", "--json", *arguments]
    with (
        tempfile.TemporaryFile("w+") as errors,
        subprocess.Popen(command, cwd=repo.root, stdout=subprocess.PIPE, stderr=errors) as process,
    ):
        try:
            yield Server(json.loads(process.stdout.readline())["url"])
        finally:
            process.send_signal(signal.SIGINT)
            process.wait(20)
            errors.seek(0)
            assert "Traceback" not in (said := errors.read()), said[-3000:]
        assert process.returncode == 130


@contextmanager
def starting_a_browser(repo, folder, **settings):
    """A server that ends by SIGTERM, and what it put on its browser's command line."""
    os.mkfifo(said := folder / "command-line")
    browser = repo.write(folder / "browser", f'#!/bin/sh\necho "$@" > "{said}"\n')
    browser.chmod(0o755)
    local = {name: v for name, v in os.environ.items() if not name.startswith(("WSL_", "VSCODE_"))}
    command, settings = (
        ["decided", "serve", "--port", "0", "--json"],
        local | settings | {"BROWSER": str(browser)},
    )
    with subprocess.Popen(command, cwd=repo.root, env=settings, stdout=subprocess.PIPE) as process:
        try:
            yield Server(json.loads(process.stdout.readline())["url"]), said.read_text().strip()
        finally:
            process.terminate()


def _check(method, path, reply):
    for template, operations in OPENAPI["paths"].items():
        if re.fullmatch(template.replace("{id}", "[^/]+"), path) and method.lower() in operations:
            responses = operations[method.lower()]["responses"]
            described = responses.get(str(reply.status), responses["default"])
            if "$ref" in described:
                described = OPENAPI["components"]["responses"][described["$ref"].rpartition("/")[2]]
            schema = described["content"]["application/json"]["schema"]
            Draft202012Validator(schema | {"components": OPENAPI["components"]}).validate(reply.json)
