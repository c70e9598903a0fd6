"""What OpenAI-compatible servers expect and reply, played by a server on loopback."""

import json
import shutil
import ssl
import subprocess
import time
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import decided
from decided.capture import store
from decided.capture.costs import recorded_model
from decided.core.model_call import Request
from decided.llm.calls import ModelBusyError, ModelError, object_schema
from helpers.github import running
from helpers.transcripts import Claude

VALUE = {"word": "a </think> b"}
JSON = json.dumps(VALUE)


def completion(content=JSON, finish="stop", **message):
    return 200, {"choices": [{"message": {"content": content} | message, "finish_reason": finish}]}, {}


class Server(ThreadingHTTPServer):
    """Gives its `replies` in order, and then repeats the last."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.replies, self.requests = [completion()], []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        replies, requests = self.server.replies, self.server.requests
        status, body, headers = replies[min(len(requests), len(replies) - 1)]
        requests.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        self.server.user_agent = self.headers["User-Agent"]
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(json.dumps(body))}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    with running(Server()) as server:
        monkeypatch.setenv("DECIDED_MODEL_BACKEND", "url")
        monkeypatch.setenv("DECIDED_MODEL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        yield server


def ask():
    with store.opened(create=True) as db:
        return recorded_model(db).ask(Request("Say a word.", "Now.", object_schema(word={"type": "string"})))


def why_unavailable():
    with store.opened() as db:
        return recorded_model(db).why_unavailable


def test_a_model_is_named_only_if_the_user_names_one(server, monkeypatch):
    server.replies = [(400, {"error": {"message": "model is required"}}, {}), completion()]
    with pytest.raises(ModelError, match=r"set DECIDED_MODEL_NAME\): model is required"):
        ask()
    monkeypatch.setenv("DECIDED_MODEL_NAME", "qwen3")
    ask()
    assert [body.get("model", "absent") for _, body in server.requests] == ["absent", "qwen3"]


@pytest.mark.parametrize("path", ["/v1", "/v1/", "/v1/chat/completions"])
def test_a_urls_query_is_kept(server, monkeypatch, path):
    monkeypatch.setenv("DECIDED_MODEL_URL", f"http://127.0.0.1:{server.server_port}{path}?api-version=1&a=/")
    ask()
    assert server.requests[0][0] == "/v1/chat/completions?api-version=1&a=/"


@pytest.mark.parametrize("url", ["http://[::1/v1", "http:///v1", "127.0.0.1/v1"])
def test_a_malformed_url_is_a_fault_of_the_settings(server, monkeypatch, url):
    monkeypatch.setenv("DECIDED_MODEL_URL", url)
    assert "url must be an address" in why_unavailable()


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        f'<think>Perhaps {{"word": "no"}}.</think>\n\n{JSON}',
        f"The prompt had the opening tag.</think>```json\n{JSON}\n```",
        [
            {"type": "thinking", "thinking": [{"type": "text", "text": "Hm"}], "text": "Hm"},
            {"type": "text", "text": JSON[:12]},
            {"type": "text", "text": JSON[12:]},
        ],
    ],
)
def test_the_json_is_found_after_reasoning_and_in_a_list_of_parts(server, content):
    server.replies = [completion(content)]
    assert ask() == VALUE


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion(None, refusal="I cannot help."), "refused: I cannot help"),
        (completion([{"type": "refusal", "refusal": "I cannot help."}]), "refused: I cannot help"),
        (completion(None, "content_filter"), "content filter"),
        (completion(f"<think>Perhaps {JSON[:9]}", "length"), "cut off"),
        (completion("<think>Hm</think>A word."), "not JSON"),
        ((200, {"error": {"message": "No provider"}}, {}), "an error: No provider"),
        ((200, "<html>", {}), "check the URL"),
        ((429, {"error": "No credit"}, {"Retry-After": "soon"}), "HTTP 429: No credit"),
    ],
)
def test_each_reply_without_a_value_has_its_own_cause(server, reply, cause):
    server.replies = [reply]
    with pytest.raises(ModelError, match=cause):
        ask()
    assert (len(server.requests), why_unavailable()) == (1, None)


def test_a_short_wait_is_waited_out_within_one_attempt(server, monkeypatch):
    server.replies = [(429, {}, {"Retry-After": 7}), (503, {}, {"Retry-After": 1.5}), completion()]
    monkeypatch.setattr(time, "sleep", (slept := []).append)
    assert (ask(), slept, decided.costs().by_state) == (VALUE, [7, 2], {"succeeded": 1})


def test_a_server_that_is_always_busy_is_not_asked_for_ever(server):
    server.replies = [(429, {}, {"Retry-After": 0})]
    with pytest.raises(ModelBusyError):
        ask()
    assert len(server.requests) == 4


@pytest.mark.parametrize("as_date", [False, True])
def test_a_long_wait_holds_for_later_runs_until_it_ends(server, monkeypatch, as_date):
    until = time.time() + 3600
    server.replies = [(429, {}, {"Retry-After": formatdate(until, usegmt=True) if as_date else 3600})]
    server.replies.append(completion())
    for _ in range(2):
        with pytest.raises(ModelBusyError, match="wait until"):
            ask()
    monkeypatch.setattr(time, "time", lambda: until - 300)
    assert (len(server.requests), "wait until" in why_unavailable()) == (1, True)
    monkeypatch.setattr(time, "time", lambda: until + 300)
    assert (why_unavailable(), ask()) == (None, VALUE)


def test_a_busy_server_costs_a_conversation_none_of_its_three_failures(empty, server):
    empty.ok("project", "add", "--llm")
    Claude(empty.root).row("user", "Add prices")
    server.replies = [(429, {}, {"Retry-After": 0})]
    assert [decided.capture_conversations().model_calls for _ in range(4)] == [1, 1, 1, 1]


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_a_certificate_that_is_not_trusted_is_explained_and_the_way_out_works(monkeypatch):
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem"
    subprocess.run(command.split(), check=True, capture_output=True)
    context, server = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Server()
    context.load_cert_chain("certificate.pem", "key.pem")
    server.socket = context.wrap_socket(server.socket, server_side=True)
    monkeypatch.setenv("DECIDED_MODEL_BACKEND", "url")
    monkeypatch.setenv("DECIDED_MODEL_URL", f"https://127.0.0.1:{server.server_port}/v1")
    with running(server):
        with pytest.raises(ModelError, match=r"certificate is not trusted: self.signed.*SSL_CERT_FILE"):
            ask()
        monkeypatch.setenv("SSL_CERT_FILE", "certificate.pem")
        assert ask() == VALUE


def test_a_request_names_this_program(server):
    ask()
    assert server.user_agent == f"decided/{decided.__version__}"


def test_a_server_that_refuses_a_format_is_asked_in_a_plainer_one(server):
    refusal = 400, {"error": {"message": "This response_format type is unavailable now"}}, {}
    server.replies = [refusal, refusal, completion()]
    ask()
    bodies = [body for _, body in server.requests]
    assert [body.get("response_format", {}).get("type") for body in bodies] == [
        "json_schema",
        "json_object",
        None,
    ]
    assert ['"word"' in body["messages"][0]["content"] for body in bodies] == [False, True, True]
