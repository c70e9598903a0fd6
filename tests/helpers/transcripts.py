"""Small transcripts in Claude Code's and Codex's shapes."""

import json
from pathlib import Path

AT = "2026-03-02T10:00:00.000Z"


class Claude:
    def __init__(self, cwd, session="one", account=".claude"):
        self.cwd, self.session = str(cwd), session
        self.path = Path.home() / account / "projects/slug" / f"{session}.jsonl"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.path.write_text('{"type": "mode"}\n')

    def row(self, kind, content, at=AT, **more):
        row = {
            "type": kind,
            "message": {"content": content},
            "timestamp": at,
            "cwd": self.cwd,
            "sessionId": self.session,
        }
        with self.path.open("a") as file:
            file.write(json.dumps(row | more) + "\n")
        return self

    def ask(self, question="Which database?", call="toolu_1"):
        asked = {
            "question": question,
            "header": "Storage",
            "options": [{"label": "SQLite"}, {"label": "Redis"}],
        }
        block = {"type": "tool_use", "id": call, "name": "AskUserQuestion", "input": {"questions": [asked]}}
        return self.row("assistant", [block], "2026-01-01T00:00:00Z")

    def result(self, result, call="toolu_1", at=AT, **block):
        return self.row(
            "user", [{"type": "tool_result", "tool_use_id": call, **block}], at, toolUseResult=result
        )

    def answered(self, answer="SQLite", question="Which database?", call="toolu_1", at=AT, note=None):
        result = {"answers": {question: answer}, "annotations": {question: {"notes": note}}}
        return self.ask(question, call).result(result, call, at)


def codex(cwd, *items, folder="sessions/2026/03/02", **meta):
    rows = [{"type": "session_meta", "payload": {"id": "two", "cwd": str(cwd)} | meta}]
    rows += [{"type": "response_item", "timestamp": AT, "payload": item} for item in items]
    path = Path.home() / ".codex" / folder / "rollout-two.jsonl"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def codex_answered(*parts):
    asked = {"questions": [{"id": "q", "question": "Which queue?", "options": [{"label": "Kafka"}]}]}
    output = json.dumps({"answers": {"q": {"answers": list(parts)}}})
    return (
        {
            "type": "function_call",
            "name": "request_user_input",
            "call_id": "call_1",
            "arguments": json.dumps(asked),
        },
        {"type": "function_call_output", "call_id": "call_1", "output": output},
    )
