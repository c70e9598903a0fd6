"""Our own parsers as fuzz targets. Each takes any bytes, and may fail only with a `DecisionError`.

`test_fuzzing.py` gives each some seeded mutations. For a longer run, guided by coverage:

    pip install atheris && python tests/helpers/fuzzing.py TARGET SECONDS
"""

import json
import os
import shutil
import sys
import tempfile
from contextlib import nullcontext, suppress
from pathlib import Path

if __name__ == "__main__":
    import atheris

with atheris.instrument_imports(include=["decided"]) if __name__ == "__main__" else nullcontext():
    from decided import (
        DecisionError,
        charter_interview,
        check_commit,
        import_decisions,
        list_decisions,
        precedent,
        repair,
        verify,
    )
    from decided.capture import answers, traces, turns
    from decided.capture.conversations import Conversation
    from decided.capture.replies import Registered
    from decided.gate import formats
    from decided.gate.scanner import scan
    from decided.harnesses import transcripts as transcripts
    from decided.ledger.merge.driver import merge_file
    from decided.support.files import decode

LEDGER = Path(__file__).parents[1] / "stored/ledger"
MISSION = "kitty-specs/checkout"
PAGE, DETAILS = (
    min((LEDGER / MISSION).glob(f"decisions/DM-*.{end}")).relative_to(LEDGER) for end in ("md", "json")
)
INDEX, LOG = f"{MISSION}/decisions/index.json", f"{MISSION}/status.events.jsonl"
ANSWERS = ".kittify/charter/interview/answers.yaml"


def _stored(name):
    return (LEDGER / name).read_bytes()


def _conflict(name):
    data = _stored(name)
    return b"<<<<<<< a\n%b||||||| b\n=======\n%b>>>>>>> c\n" % (data, data.replace(b"SQLite", b"Redis"))


def _rows(*rows):
    return "".join(json.dumps({"timestamp": "2026-01-01T00:00:00Z"} | row) + "\n" for row in rows).encode()


def _claude(kind, block, **more):
    return {"type": kind, "cwd": "/a", "sessionId": "s", "message": {"content": [block]}} | more


def _codex(**payload):
    return {"type": "response_item", "payload": payload}


_ASKED = {"questions": [{"id": "q", "question": "Q?", "header": "H", "options": [{"label": "A"}]}]}
_TRANSCRIPTS = [
    _rows(
        _claude("assistant", {"type": "tool_use", "id": "t", "name": "AskUserQuestion", "input": _ASKED}),
        _claude("user", {"type": "tool_result", "tool_use_id": "t"}, toolUseResult={"answers": {"Q?": "A"}}),
        _claude("assistant", {"type": "tool_use", "id": "b", "input": {"command": "git commit -m 'x'"}}),
        _claude("user", {"type": "tool_result", "tool_use_id": "b", "content": "[main 1234567] x"}),
        _claude("assistant", {"type": "tool_use", "name": "Edit", "input": {"file_path": "/a/b"}}),
    ),
    _rows(
        {"type": "session_meta", "payload": {"id": "s", "cwd": "/a"}},
        _codex(type="function_call", name="request_user_input", call_id="c", arguments=json.dumps(_ASKED)),
        _codex(type="function_call_output", call_id="c", output='{"answers": {"q": {"answers": ["A"]}}}'),
        _codex(type="message", role="user", content=[{"text": "<send_user_message_question_reply>[{}]</"}]),
    ),
]
_SOURCES = [
    b"---\nstatus: superseded by [2](0002-b.md)\ndate: 2024-01-02\n---\n# 1. A\n\n"
    b"## Considered Options\n\n- A\n"
    b'\n## Decision Outcome\n\nChosen option: "A", because B\n\n'
    b"| Status | Date |\n|-|-|\n| Accepted | 1 May 2020 |\n",
    b"[2024-01-02 10:00] DECISION: A\n  REASON: B\n  FILES: a.py\n  STATUS: OPEN\n\n"
    b"[2024-01-03 10:00] DECISION: C\n  SUPERSEDES: 2024-01-02 10:00\n  STATUS: REVISED\n",
    b"## Clarifications\n\n### Session 2024-01-02\n\n- Q: Who? -> A: Ann\n- Q: Who? -> A: Bo\n",
    b"## 1. Queue\n\n**Decision**: A\n\n### Rationale\n\nB\n\n| Topic | Decision |\n|-|-|\n| C | D |\n",
    b"A\n===\n\n:Status: Accepted\n\n.. note:: B\n\nDecision\n---\n\n`C <0002-d.rst>`_\n\n== Decision\n\nE\n",
    b"---\ndecided:\n  id: A1\n  status: resolved\n  question: Q\n  opened: 2024-01-02\n"
    b"  answer: A\n---\n# Q\n",
]


def _with(root, name, data):
    shutil.rmtree(root, ignore_errors=True)
    shutil.copytree(LEDGER, root)
    (root / name).write_bytes(data)
    return root


def _markers(root, data):
    with suppress(ValueError):
        text = decode(data)
        assert all(marker.text in text for marker in scan(text).markers)
    report = verify(_with(root, f"{MISSION}/plan.md", data))
    json.loads(formats.sarif(report))
    formats.github(report).encode()


def _ledger_file(name):
    def target(root, data):
        verify(_with(root, name, data), strict=True)
        repair(root)
        list_decisions(root)
        assert not repair(root).changed

    return target, [_stored(name), _conflict(name)]


def _merge(root, data):
    for name in (INDEX, LOG, PAGE, DETAILS):
        sides = [root.with_name(side) for side in ("base", "ours", "theirs")]
        for side, content in zip(sides, (_stored(name), _stored(name) + b"\n", data), strict=True):
            side.write_bytes(content)
        merge_file(*sides, str(name))


def _import(root, data):
    done = import_decisions(root, _with(root, "0001-a.md", data) / "0001-a.md", "general")
    assert import_decisions(root, root / "0001-a.md", "general").imported == 0, done
    list_decisions(root)


def _documents(root, data):
    """A query reads these unasked, so none may stop it."""
    (_with(root, f"{MISSION}/research.md", data) / "adr").mkdir()
    for name in (f"{MISSION}/spec.md", "adr/0001-a.md", "adr/0002-b.rst", "adr/0003-c.adoc"):
        (root / name).write_bytes(data)
    precedent(root, "A queue")


def _transcript(root, data):
    path = root.with_name("talk.jsonl")
    path.write_bytes(data)
    for harness in ("claude-code", "codex"):
        transcript, position = transcripts.at(str(path), harness), answers.Position("/a", "s", False)
        transcripts.origin_of(transcript)
        json.dumps([item.answer.encode().decode() for item in answers.read(transcript, position, "p")[0]])
        turns.render(turns.read(transcript, "/a")).encode()
        conversation = Conversation(transcript, Registered("p", "/a", False, False), position)
        traces._updated_trace(conversation, None)


TARGETS = {
    "documents": (_documents, _SOURCES),
    "markers": (
        _markers,
        [_stored(f"{MISSION}/plan.md") + b"\n~~a~~ `b` <!-- c -->\n| d | NEEDS CLARIFICATION |\n"],
    ),
    "index": _ledger_file(INDEX),
    "log": _ledger_file(LOG),
    "page": _ledger_file(PAGE),
    "details": _ledger_file(DETAILS),
    "meta": _ledger_file(f"{MISSION}/meta.json"),
    "merge": (_merge, [_stored(name) for name in (INDEX, LOG, PAGE, DETAILS)]),
    "import": (_import, _SOURCES),
    "transcript": (_transcript, _TRANSCRIPTS),
    "answers": (
        lambda root, data: charter_interview(_with(root, ANSWERS, data), defaults=True),
        [_stored(ANSWERS)],
    ),
    "settings": (lambda root, data: verify(_with(root, "decided.toml", data)), [_stored("decided.toml")]),
    "message": (
        lambda root, data: check_commit(root, _with(root, "m", data) / "m"),
        [b"A (AREA: b)\n\nDecision: 01ABCDEF\n"],
    ),
}


def run(name, root, data):
    with suppress(DecisionError):
        TARGETS[name][0](root, data)


if __name__ == "__main__":
    name, seconds = sys.argv[1:3]
    scratch = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    os.environ.update(HOME=str(scratch), DECIDED_HOME=str(scratch / "home"))
    (scratch / "seeds").mkdir()
    for number, seed in enumerate(TARGETS[name][1]):
        (scratch / "seeds" / str(number)).write_bytes(seed)
    limits = [f"-max_total_time={seconds}", "-timeout=10", "-max_len=30000", f"-artifact_prefix={scratch}/"]
    atheris.Setup(
        [name, str(scratch / "seeds"), *limits], lambda data: run(name, scratch / "repository", data)
    )
    atheris.Fuzz()
