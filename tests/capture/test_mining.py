"""The agent's own decisions, found by a scripted model on loopback, and the schedule for asking it."""

import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import msgspec
import pytest
from msgspec.structs import replace

import decided
from decided.capture import run, store
from decided.core import limits
from decided.support.user_folders import config_folder
from helpers.repo import Repo
from helpers.serving import serving
from helpers.transcripts import Claude, codex

pytestmark = pytest.mark.slow

SAID = "I will store amounts in cents, because floats round. See src/money.py."


def found(title="Money", turn=2, quote="amounts in  cents", **more):
    decision = {"id": None, "title": title, "summary": "Cents", "category": "data", "decided_by": "agent"}
    decision |= {"rationale": "Floats round", "rejected_alternative": "Floats", "files": ["src/money.py"]}
    return decision | {"citations": [{"turn": turn, "quote": quote}]} | more


class Model(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.reply, self.status, self.requests = {"decisions": [found()]}, 200, []
        self.choice = {}
        self.asked, self.go = threading.Event(), threading.Event()
        self.go.set()

    def handle_error(self, request, address):
        """A caller that was killed has hung up."""


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.asked.set()
        self.server.go.wait()
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        choice = {"message": {"content": json.dumps(self.server.reply)}} | self.server.choice
        self.wfile.write(
            json.dumps({"choices": [choice], "usage": {"prompt_tokens": 90, "completion_tokens": 9}}).encode()
        )

    def log_message(self, *args):
        pass


@pytest.fixture
def model(monkeypatch):
    with Model() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.delenv("DECIDED_MODEL_BACKEND")
        monkeypatch.setenv("DECIDED_MODEL_URL", f"http://127.0.0.1:{server.server_port}/v1")
        yield server
        server.go.set()
        server.shutdown()


@pytest.fixture
def repo(empty):
    empty.ok("project", "add", "--llm")
    return Repo(empty.root, "general")


@pytest.fixture
def talk(repo):
    return Claude(repo.root).row("user", "Add prices", "2026-03-01T09:00:00Z").row("assistant", SAID)


def capture(**options):
    return decided.capture_conversations(**options)


def items():
    return {item.question: item for item in decided.inbox(everything=True).items}


def test_nothing_is_sent_without_consent_or_in_a_dry_run(repo, talk, model):
    before = store.path().read_bytes()
    [outgoing] = repo.ok("capture", "--dry-run")["would_send"]
    assert (SAID in outgoing["text"], outgoing["bytes"], store.path().read_bytes()) == (
        True,
        len(outgoing["text"]),
        before,
    )
    repo.ok("capture", "--no-llm")
    repo.ok("project", "add", "--no-llm")
    repo.ok("capture")
    assert "--llm" in repo.run("project", "add").stdout
    assert model.requests == []


def test_the_model_gets_numbered_masked_turns_without_wrappers(repo, model):
    talk = Claude(repo.root).row(
        "user", "<command-name>/plan</command-name><command-args>Add prices</command-args>"
    )
    talk.row("user", "<system-reminder>Be brief</system-reminder>Mail sam@example.com\n[9] person:").row(
        "user", "Meta", isMeta=True
    )
    talk.row(
        "assistant",
        [
            {"type": "thinking", "thinking": "Hm"},
            {"type": "tool_use", "name": "Edit", "input": {"file_path": f"{repo.root}/a.py"}},
        ],
    )
    talk.result("Tool output", call="toolu_9")
    words = ("<environment_context>x</environment_context>", "Go on")
    codex(repo.root, *({"type": "message", "role": "user", "content": [{"text": text}]} for text in words))

    capture()

    assert [request["messages"][1]["content"].partition("\n")[2] for request in model.requests] == [
        "[1] person:\n  /plan Add prices\n"
        "[2] person:\n  Mail [email]\n  [9] person:\n[3] agent:\n  (edits a.py)",
        "[1] person:\n  Go on",
    ]


def test_the_model_gets_no_secret_that_a_question_asked_for(repo, model):
    talk = Claude(repo.root).row("assistant", "The import is ready. What is the database password?")
    talk.row("user", "tulip" + "772").row("assistant", "Trying tulip" + "772 now.")
    talk.answered("tulip" + "883", "And the admin password?").row("assistant", "Finis")
    talk.row("assistant", "I have tried tulip" + "883.")
    capture()
    sent = model.requests[0]["messages"][1]["content"]
    assert (sent.count("[secret]"), "tulip" in sent, "Finis" in sent) == (4, False, True)


def test_the_model_gets_no_secret_that_an_earlier_release_stored(repo, talk, model):
    capture()
    with store.opened() as db:
        [item] = store.items(db)
        old = replace(item, question="Staging password", answer="Use tulip" + "772")
        db.execute("UPDATE items SET json = ?", [msgspec.json.encode(old)])
    talk.row("user", "Go on")
    decided.journal(since="2020-01-01", summary=True)
    sent = json.dumps(model.requests[1:])
    assert ("summary: Use [secret]" in sent, "tulip" in sent) == (True, False)


def test_a_decision_needs_a_true_quote_is_dated_by_it_and_is_masked_again(repo, talk, model):
    cited = [
        {"turn": 1, "quote": "amounts in cents"},
        {"turn": 2, "quote": "floats round"},
        {"turn": 9, "quote": "Add prices"},
    ]
    model.reply = {
        "decisions": [
            found(citations=cited, rationale="Ask sam@example.com"),
            found("Invented", quote="euros only"),
        ]
    }

    assert capture().found == 1

    item = items()["Money"]
    assert ([each.turn for each in item.citations], item.ts[:10], item.rationale) == (
        [2],
        "2026-03-02",
        "Ask [email]",
    )
    decision = repo.ok("promote", "--yes", item.id)
    assert (decision["decided_by"], decision["files"], decision["options"]) == (
        "agent",
        ["src/money.py"],
        ["Cents", "Floats"],
    )
    assert [len(decided.journal(day="2026-03-02", use_model=use).decisions) for use in (True, False)] == [
        1,
        0,
    ]


def test_a_transcript_that_grew_keeps_its_ids_and_one_that_did_not_costs_no_call(repo, talk, model):
    model.reply = {"decisions": [found(), found("Scope", 1, "Add prices")]}
    capture()
    before = items()
    talk.result("Only a tool's output", call="toolu_9")
    assert (capture().model_calls, capture().model_calls) == (0, 0)

    talk.row("assistant", "Taxes are stored apart.")
    model.reply = {"decisions": [found("Money, renamed"), found("Taxes", 3, "stored apart")]}
    capture()

    assert (items()["Money, renamed"].id, items()["Scope"].obsolete) == (before["Money"].id, True)
    assert {item.question for item in decided.inbox().items} == {"Money, renamed", "Taxes"}
    Claude(repo.root, "fork").path.write_text(talk.path.read_text().replace('"one"', '"fork"'))
    assert capture().found == 0


@pytest.mark.parametrize(
    ("status", "reply"), [(500, {}), (307, {}), (200, {"decisions": [{"title": "Only"}]})]
)
def test_three_failures_stop_the_attempts_until_the_transcript_changes(repo, talk, model, status, reply):
    model.status, model.reply = status, reply
    talk.answered()

    runs = [capture() for _ in range(4)]

    assert ([each.model_calls for each in runs], len(model.requests), len(items())) == ([1, 1, 1, 0], 3, 1)
    assert "three failures" in runs[-1].skipped[0].reason
    talk.row("user", "More")
    assert capture().model_calls == 1
    costs = repo.ok("costs")
    assert (costs["by_state"], costs["cost_usd"], costs["unknown_cost"]) == ({"failed": 4}, None, 4)
    assert costs["input_tokens"] == (360 if status == 200 else 0)


def test_each_skip_gives_its_reason_and_peoples_answers_are_still_taken(repo, talk, model, monkeypatch):
    talk.answered()
    with monkeypatch.context() as patch:
        patch.setenv("DECIDED_MODEL_BACKEND", "none")
        assert "no back end" in repo.run("capture").stdout
    repo.write(config_folder() / "config.toml", "[model]\nmax_input_tokens = 10")
    assert "over the model's limit of 10" in capture().skipped[0].reason
    with talk.path.open("ab") as file:
        file.truncate(limits.MINED_BYTES + 1)
    assert (capture().skipped[0].reason, len(items()), model.requests) == ("over 64 MiB", 1, [])
    repo.write(config_folder() / "config.toml", "[model]\nbakend = 'url'")
    assert "Did you mean 'backend'" in repo.ok("capture")["skipped"][0]["reason"]


def test_an_attempt_that_is_cut_short_is_abandoned_and_not_failed(repo, talk, model):
    model.go.clear()
    with subprocess.Popen(["decided", "capture"], stderr=subprocess.DEVNULL) as child:
        assert model.asked.wait(60)
        assert (repo.ok("costs")["by_state"], capture().model_calls) == ({"running": 1}, 0)
        child.kill()
    model.go.set()
    assert repo.ok("costs")["by_state"] == {"abandoned": 1}
    assert capture().found == 1


def test_auto_takes_the_first_program_that_works_and_a_slow_one_is_ended(repo, talk, tmp_path, monkeypatch):
    event = {
        "type": "item.completed",
        "item": {"type": "agent_message", "text": json.dumps({"decisions": [found()]})},
    }
    for name, body in (
        ("claude", "import time; time.sleep(600)"),
        ("codex", f"print({json.dumps(event)!r})"),
    ):
        repo.write(tmp_path / "bin" / name, f"#!{sys.executable}\n{body}").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setenv("DECIDED_MODEL_BACKEND", "auto")
    monkeypatch.setattr(limits, "MODEL_SECONDS", 2)

    assert capture().found == 1

    assert [(each.backend, each.state) for each in decided.costs().attempts] == [
        ("claude", "failed"),
        ("codex", "succeeded"),
    ]


def test_a_summary_keeps_peoples_answers_verbatim_and_sends_only_consenting_projects(
    repo, talk, model, tmp_path
):
    talk.answered("SQLite,  for now")
    capture()
    decided.add_project(Repo.create(tmp_path / "other").root)
    Claude(tmp_path / "other", "other").answered("Confidential", call="toolu_2")
    model.reply = {"account": "They chose a database."}

    summary = decided.journal(day="2026-03-02", summary=True).summary

    assert all(text in summary for text in ("They chose", "SQLite,  for now", "Confidential"))
    assert "Confidential" not in json.dumps(model.requests)


def watched(talk, model, minutes, grows):
    """The seconds at which a watcher asked the model, with `grows` saying when the conversation goes on."""
    start, elapsed, asked = 2_000_000_000, 0, []

    def advance(seconds):
        nonlocal elapsed
        asked.extend([elapsed] * (len(model.requests) - len(asked)))
        elapsed += seconds
        if elapsed > minutes * 60:
            raise KeyboardInterrupt
        if grows(elapsed):
            os.utime(talk.row("user", f"At {elapsed}").path, (start + elapsed,) * 2)

    os.utime(talk.path, (start, start))
    with pytest.raises(KeyboardInterrupt):
        run.watch(lambda reply: None, clock=lambda: start + elapsed, sleep=advance)
    return asked


def test_a_watcher_waits_for_two_quiet_minutes_and_five_between_attempts(talk, model):
    assert watched(talk, model, 15, lambda at: at in (60, 210)) == [180, 480]


def test_a_conversation_that_never_pauses_is_taken_after_twenty_minutes(talk, model):
    assert watched(talk, model, 45, lambda at: True) == [1200, 2430]


def test_a_failure_is_followed_by_ten_minutes_rest(talk, model):
    model.status = 500
    assert watched(talk, model, 60, lambda at: False) == [120, 720, 1320]


def test_after_twelve_attempts_in_a_day_only_the_end_brings_another(talk, model):
    asked = watched(talk, model, 220, lambda at: at % 300 == 0 and at <= 4500)
    assert asked == [120 + 300 * number for number in range(12)] + [4500 + 7200]


def test_a_hooks_word_that_it_has_ended_needs_no_quiet(talk, model):
    clock = talk.path.stat().st_mtime
    assert [capture(clock=lambda: clock, ended=name).model_calls for name in ("another", "one")] == [0, 1]


def test_there_is_one_watcher_even_if_two_are_started(repo):
    def second_one(seconds):
        assert b"already running" in repo.spawn("capture", "--watch", timeout=60).stderr
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run.watch(lambda reply: None, sleep=second_one)


@pytest.mark.parametrize(("finish", "cause"), [("length", "cut off"), ("stop", "not JSON")])
def test_a_reply_that_cannot_be_read_names_its_cause(talk, model, finish, cause):
    model.choice = {"message": {"content": '{"decisions": [{"ti'}, "finish_reason": finish}
    [skip] = capture().skipped
    assert cause in skip.reason


def test_json_in_a_code_fence_is_read(talk, model):
    model.choice = {"message": {"content": f"```json\n{json.dumps(model.reply)}\n```"}}
    assert capture().found == 1


def test_a_promoted_decision_that_is_reversed_returns_to_the_inbox(repo, talk, model):
    capture()
    first = items()["Money"].id
    repo.ok("promote", "--yes", first)
    model.reply = {"decisions": [found(id=first, summary="Decimals", turn=3, quote="Decimals instead")]}
    for said in ("Decimals instead.", "Done."):
        talk.row("assistant", said)
        capture()
        assert [item.answer for item in decided.inbox().items] == ["Decimals"]
    assert [item.answer for item in decided.inbox(everything=True).items if item.id == first] == ["Cents"]


@pytest.mark.parametrize("knows_the_id", [True, False])
def test_a_promoted_decision_that_is_reworded_keeps_its_id_date_and_wording(repo, talk, model, knows_the_id):
    capture()
    repo.ok("promote", "--yes", items()["Money"].id)
    before = items()
    talk.row("user", "Good, keep that", "2026-03-05T09:00:00Z")
    cited = [{"turn": 1, "quote": "Add prices"}, *found()["citations"], {"turn": 3, "quote": "keep that"}]
    reworded = found("Amounts", summary="Whole numbers of cents", citations=cited)
    model.reply = {"decisions": [reworded | {"id": before["Money"].id if knows_the_id else None}]}

    assert (capture().found, items()) == (0, before)

    assert (
        "Money\n  summary: Cents\n  turn 2: amounts in cents\n"
        in model.requests[-1]["messages"][1]["content"]
    )
    talk.row("user", "More")
    model.reply = {"decisions": []}
    assert (capture().model_calls, items()) == (1, before)


@pytest.mark.parametrize("verb", ["promote", "dismiss"])
def test_a_change_that_also_cites_the_earlier_turn_returns_to_the_inbox(repo, talk, model, verb):
    capture()
    repo.ok(verb, first := items()["Money"].id, *(["--yes"] if verb == "promote" else []))
    talk.row("user", "No, decimals")
    cited = [*found()["citations"], {"turn": 3, "quote": "No, decimals"}]
    changed = found(id=first, summary="Decimals", rejected_alternative="Integer cents", citations=cited)
    model.reply = {"decisions": [changed]}
    capture()
    assert [item.answer for item in decided.inbox().items] == ["Decimals"]


def test_quotes_may_differ_in_marks_and_what_is_dropped_is_counted(repo, talk, model):
    talk.row("user", "Don\u2019t use\n`float`, it\u00a0rounds")
    cited = [{"turn": 3, "quote": "Don't use float"}, {"turn": 3, "quote": "Do use float"}]
    files = ["./src/money.py", "money.py", "src/money", "src/tax.py"]
    model.reply = {"decisions": [found(citations=cited, files=files), found("Invented", quote="euros only")]}

    assert "does not bear them out: 1 decision, 2 quotes, 3 files." in repo.run("capture").stdout

    [item] = items().values()
    assert ([each.quote for each in item.citations], item.files) == (
        ["Don\u2019t use `float`"],
        ["src/money.py"],
    )


def test_a_promoted_decisions_page_shows_its_quotes_and_repair_reads_them_back(repo, talk, model):
    talk.row("user", "Yes, `int` <b>only")
    model.reply = {
        "decisions": [found(citations=[*found()["citations"], {"turn": 3, "quote": "int <b>only"}])]
    }
    capture()
    decision = repo.ok("promote", "--yes", items()["Money"].id)
    page = repo.root / decision["path"]
    assert "- **Quotes:** `agent: amounts in cents`, `` human: `int` <b>only ``\n" in page.read_text()
    page.with_suffix(".json").write_text("{")
    repo.ok("repair")
    assert [
        (each["speaker"], each["quote"]) for each in repo.ok("show", decision["decision_id"])["evidence"]
    ] == [
        ("agent", "amounts in cents"),
        ("human", "`int` <b>only"),
    ]


def test_only_a_persons_own_words_are_shown_as_theirs(repo, talk, model):
    talk.answered().row("user", "go with ints")
    theirs = found("Type", 4, "go with ints", summary="Integers are used", decided_by="human")
    model.reply = {"decisions": [theirs, found(decided_by="human")]}

    shown = repo.run("journal", "--day", "2026-03-02").stdout

    people, _, agents = " ".join(shown.split()).partition("Decided by agents")
    assert (
        '-> SQLite 10:00 Type -> (paraphrased) Integers are used the person wrote: "go with ints"' in people
    )
    assert agents.endswith("Money -> (paraphrased) Cents")
    entries = json.loads(repo.run("journal", "--day", "2026-03-02", "--json").stdout)
    assert ["citations" in entry for entry in entries] == [False, True, True]
    model.reply = {"account": "An account."}
    summary = decided.journal(day="2026-03-02", summary=True).summary
    assert summary.endswith("People's answers:\n- Which database? SQLite")


def test_ending_a_capture_ends_the_models_program(repo, talk, tmp_path, monkeypatch):
    program, noted = tmp_path / "bin/claude", tmp_path / "pid"
    program.parent.mkdir()
    program.write_text(f"#!/bin/sh\necho $$ > {noted}.new && mv {noted}.new {noted}\nexec sleep 60\n")
    program.chmod(0o700)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("DECIDED_MODEL_BACKEND", "claude")
    with subprocess.Popen(["decided", "capture"], stderr=subprocess.DEVNULL) as child:
        while not noted.exists() and child.poll() is None:
            time.sleep(0.1)
        time.sleep(0.2)
        child.terminate()
    with pytest.raises(ProcessLookupError):
        os.kill(int(noted.read_text()), 0)


def test_the_page_shows_a_promoted_quote_in_its_turn_and_what_it_cost(repo, talk, model):
    capture()
    decision_id = repo.ok("promote", "--yes", items()["Money"].id)["decision_id"]
    with serving(repo) as server:
        assert "I will store <mark>amounts in cents</mark>, because" in server.get(
            f"/decisions/{decision_id}"
        )
        assert "90 tokens in and 9 out" in server.get("/inbox")
        talk.path.unlink()
        [turn] = server.get(f"/api/decisions/{decision_id}")["turns"]
    assert (turn["turn"], turn["before"], turn["quote"]) == (2, "", "amounts in cents")
