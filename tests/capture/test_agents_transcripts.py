"""Each agent's transcripts, in the shapes that the real program writes: answers, turns and traces."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import decided
from decided.capture import traces
from decided.core.caller import ignore
from helpers.transcripts import AT, Claude, codex

LATER, LATER_MS = "2026-03-02T10:05:00.000Z", 1772445900000
CARDS = {"question": "Which cards?", "header": "Cards", "options": [{"label": "Visa"}, {"label": "Amex"}]}
COMMIT, COMMITTED = "git commit -m 'Add money'", "[main 987bed7] Add money\n"
REJECTED = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\n"


@pytest.fixture
def root(empty):
    decided.add_project(empty.root, mine=True)
    return empty.root


def written(path, rows):
    (path := Path.home() / path).parent.mkdir(parents=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def turns():
    [outgoing] = decided.capture_conversations(dry_run=True).would_send
    listed = outgoing.text.partition("The conversation:")[2].split("\n[")[1:]
    return [" ".join(turn.split()[1:]) for turn in listed]


def gemini(root):
    def called(name, arguments, output, status="success"):
        call = {"id": name + status, "name": name, "args": arguments, "status": "scheduled", "timestamp": AT}
        result = [{"functionResponse": {"response": {"output": output}}}]
        row = {"id": name + status, "timestamp": AT, "type": "gemini", "content": ""}
        ended = row | {"toolCalls": [call | {"status": status, "timestamp": LATER, "result": result}]}
        return [row, row | {"toolCalls": [call]}, ended, ended]

    answers = json.dumps({"answers": {"0": "Visa, Amex"}})
    rows = [
        {"sessionId": "one", "projectHash": "61f0", "kind": "main"},
        {"id": "a", "type": "user", "content": [{"text": "<session_context>x</session_context>"}]},
        {
            "id": "b",
            "type": "user",
            "content": [{"text": "Template"}],
            "displayContent": [{"text": "Add prices"}],
        },
        {"$set": {"lastUpdated": AT}},
        *called("ask_user", {"questions": [CARDS]}, answers),
        *called("ask_user", {"questions": [CARDS]}, answers, "cancelled"),
        *called("write_file", {"file_path": f"{root}/money.py"}, "Written"),
        *called(
            "exit_plan_mode", {}, "Plan rejected. User feedback: Use cents\n\nThe plan is stored at: p.md"
        ),
        *called("run_shell_command", {"command": COMMIT}, f"<untrusted_context>\nOutput: {COMMITTED}"),
    ]
    written(".gemini/tmp/shop/chats/session-one.jsonl", rows)
    (Path.home() / ".gemini/tmp/shop/.project_root").write_text(str(root))


def copilot(root):
    offered = [{"const": "v", "title": "Visa"}, {"const": "a", "title": "Amex"}]
    field = {"type": "array", "title": "Cards", "items": {"anyOf": offered}}
    form = {
        "message": "Which cards?",
        "requestedSchema": {"properties": {"c": field}},
        "content": {"c": ["v", "a"]},
    }
    events = [
        ("session.start", {"sessionId": "one", "context": {"cwd": str(root)}}),
        ("user.message", {"content": "Add prices"}),
        ("user.message", {"content": "A skill's text", "source": "skill-pdf"}),
        ("human_response.recorded", {"toolCallId": "1", "actor": "human_response", "response": form}),
        ("human_response.recorded", {"toolCallId": "2", "actor": "host_automation", "response": form}),
        ("tool.execution_start", {"toolName": "create", "arguments": {"path": f"{root}/money.py"}}),
        (
            "permission.completed",
            {"result": {"kind": "denied-interactively-by-user", "feedback": "Use cents"}},
        ),
        (
            "tool.execution_start",
            {"toolCallId": "call_3", "toolName": "bash", "arguments": {"command": COMMIT}},
        ),
        ("tool.execution_complete", {"toolCallId": "call_3", "result": {"content": COMMITTED}}),
    ]
    rows = [{"type": kind, "data": data, "timestamp": LATER} for kind, data in events]
    written(".copilot/session-state/one/events.jsonl", rows)


def opencode(root, folder=None):
    def called(tool, arguments, **state):
        state |= {"input": arguments, "time": {"end": LATER_MS}}
        return "assistant", {"type": "tool", "tool": tool, "callID": f"call_{tool}", "state": state}

    refusal = (
        "The user rejected permission to use this specific tool call with the following feedback: Use cents"
    )
    parts = [
        ("user", {"type": "text", "text": "Add prices"}),
        ("user", {"type": "text", "text": "A file's text", "synthetic": True}),
        called("question", {"questions": [CARDS]}, metadata={"answers": [["Visa", "Amex"]]}),
        called("question", {"questions": [CARDS]}, error="The user dismissed this question"),
        called("write", {"filePath": f"{root}/money.py"}, error=refusal),
        called("bash", {"command": COMMIT}, output=COMMITTED),
    ]
    (path := Path.home() / ".local/share/opencode/opencode.db").parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as db, db:
        db.execute("CREATE TABLE project AS SELECT 'p' id, ? worktree", [str(root)])
        columns = "'one' id, 'p' project_id, NULL parent_id, ? directory"
        db.execute(f"CREATE TABLE session AS SELECT {columns}", [str(folder or root)])
        db.execute("CREATE TABLE message (id, time_created, data)")
        db.execute("CREATE TABLE part (id, message_id, session_id, time_created, time_updated, data)")
        for number, (role, part) in enumerate(parts):
            db.execute("INSERT INTO message VALUES (?, 1, ?)", [number, json.dumps({"role": role})])
            db.execute("INSERT INTO part VALUES (0, ?, 'one', 1, 1, ?)", [number, json.dumps(part)])
    return path


@pytest.mark.parametrize("agent", [gemini, copilot, opencode])
def test_an_agents_answers_turns_edits_and_commits_are_read(root, agent):
    agent(root)

    assert [decided.capture_conversations(use_model=False).answers for _ in range(2)] == [1, 0]

    [item] = decided.inbox().items
    assert (item.question, item.header, item.options) == ("Which cards?", "Cards", ["Visa", "Amex"])
    assert (item.answer, item.ts[:19], item.conversation_id) == ("Visa, Amex", LATER[:19], "one")
    assert turns() == [
        "person: Add prices",
        "person, in a form: Which cards? Visa, Amex",
        "agent: (edits money.py)",
        "person, rejecting a step: Use cents",
    ]
    [trace] = traces.read("shop", ignore, dry_run=True)
    assert ({path for _, path in trace.edits}, trace.made[-1].commit) == ({"money.py"}, "987bed7")


def test_a_database_is_left_as_it_was_and_a_damaged_one_is_reported(root, tmp_path):
    before = (path := opencode(root, tmp_path / "removed-worktree")).read_bytes()
    assert (decided.capture_conversations(use_model=False).answers, path.read_bytes()) == (1, before)
    path.write_bytes(b"garbage" * 100)
    decided.capture_conversations(use_model=False, notify=(notes := []).append)
    assert [str(path) in note and "damaged" in note for note in notes] == [True]


def test_claude_codes_rejections_commands_and_plans_have_their_true_speakers(root):
    talk = Claude(root).row(
        "user", "<command-message>x</command-message>\n<command-name>/simplify</command-name>"
    )
    talk.row("user", "<command-name>/exit</command-name><command-args></command-args>")
    talk.row("assistant", [{"type": "tool_use", "name": "ExitPlanMode", "input": {"plan": "Use floats"}}])
    for content in (
        f"{REJECTED}No, cents\n\nNote: The user's next message may contain a correction.",
        [{"type": "text", "text": f"{REJECTED}In src"}],
        f"{REJECTED}The user wants to clarify these questions.",
        f"Exit code 1\n{REJECTED}A command printed this",
    ):
        talk.result("Error", content=content, is_error=True)
    talk.row("user", "Implement the following plan:\n\nUse cents\n\nUser feedback on this plan: Add tests")

    assert turns() == [
        "person: /simplify",
        "agent: Use floats",
        "person, rejecting a step: No, cents",
        "person, rejecting a step: In src",
        "agent: (a plan that the person approved) Use cents",
        "person: Add tests",
    ]


def test_codexs_plans_and_notices_are_not_the_persons(root):
    said = ("PLEASE IMPLEMENT THIS PLAN:\nUse cents", "<subagent_notification>Done</subagent_notification>")
    codex(root, *({"type": "message", "role": "user", "content": [{"text": text}]} for text in said))
    assert turns() == ["agent: PLEASE IMPLEMENT THIS PLAN: Use cents"]
