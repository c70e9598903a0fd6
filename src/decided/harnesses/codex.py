"""Codex's transcripts."""

import re
from collections.abc import Iterator

from decided.harnesses.rows import (
    Action,
    Answer,
    ConversationStart,
    Harness,
    Questions,
    Row,
    answered,
    as_map,
    as_maps,
    as_prose,
    as_text,
    parse,
)

_ASK, _ASK_LATER = "request_user_input", "request_user_input_async"
_REPLY = "<send_user_message_question_reply>"
_PATCHED = r"\*\*\* (?:Add|Update) File: ([^\n\\]+)"
_NOTE = "user_note:"
_WRAPPERS = (
    "# AGENTS.md instructions",
    "<environment_context>",
    "<turn_aborted>",
    "<user_shell_command>",
    "<skill>",
    _REPLY,
)


def _origin(row: Row) -> ConversationStart | None:
    meta = as_map(row.get("payload"))
    if row.get("type") != "session_meta" or not as_text(meta.get("cwd")):
        return None
    return ConversationStart(
        as_text(meta["cwd"]), as_text(meta.get("id")) or None, "subagent" in as_map(meta.get("source"))
    )


def _calls(row: Row) -> Iterator[tuple[str, Questions]]:
    item = _item(row)
    if item.get("type") == "function_call" and item.get("name") in (_ASK, _ASK_LATER):
        yield as_text(item.get("call_id")), as_maps(_inner(item.get("arguments")).get("questions"))


def _answers(row: Row, waiting: dict[str, Questions]) -> Iterator[tuple[str, list[Answer]]]:
    item = _item(row)
    call_id, output = as_text(item.get("call_id")), _inner(item.get("output"))
    if item.get("type") == "function_call_output" and call_id in waiting and not output.get("accepted"):
        found = []
        for number, question in enumerate(waiting[call_id]):
            listed = as_map(as_map(output.get("answers")).get(as_text(question.get("id")))).get("answers")
            parts = list(map(as_text, listed)) if isinstance(listed, list) else []
            note = " ".join(part.removeprefix(_NOTE).strip() for part in parts if part.startswith(_NOTE))
            labels = [
                part
                for part in parts
                if not part.startswith(_NOTE) and not (note and part == "None of the above")
            ]
            found += answered(call_id, number, question, ", ".join(labels), note)
        yield call_id, found
    elif item.get("role") == "user" and (text := as_prose(item.get("content"))).startswith(_REPLY):
        # No call is named as over, since its other questions may be answered later.
        yield (
            "",
            [
                found
                for reply in as_maps(parse(text[len(_REPLY) :].rpartition("</")[0]))
                for found in _late(reply, waiting)
            ],
        )


def _late(reply: Row, waiting: dict[str, Questions]) -> list[Answer]:
    reference = as_text(reply.get("questionItemId"))
    parts = parse(reference)
    call_id, number = (
        (as_text(parts[1]), parts[2]) if isinstance(parts, list) and len(parts) == 3 else (reference, 0)
    )
    if not isinstance(number, int):
        return []
    question = next((q for q in waiting.get(call_id, []) if q.get("title") == reply.get("question")), reply)
    return answered(call_id, number, question, as_text(reply.get("answer")), "")


def _said(row: Row) -> Iterator[tuple[str, str]]:
    item = _item(row)
    if item.get("type") == "message" and item.get("role") == "assistant":
        yield "agent", as_prose(item.get("content"))
    elif item.get("type") == "message" and item.get("role") == "user":
        texts = (as_text(part.get("text")) for part in as_maps(item.get("content")))
        yield "person", "\n".join(text for text in texts if not text.startswith(_WRAPPERS))
    elif item.get("type") == "custom_tool_call":
        yield from (("agent", f"(edits {path})") for path in re.findall(_PATCHED, as_text(item.get("input"))))


def _actions(row: Row) -> Iterator[Action]:
    """Its tools change their names and shapes often, so any call's strings are read."""
    item = _item(row)
    kind, call_id = item.get("type"), as_text(item.get("call_id"))
    if kind in ("function_call", "custom_tool_call"):
        values = [item.get("input"), *_inner(item.get("arguments")).values()]
        text = "\n".join(" ".join(map(as_text, v)) if isinstance(v, list) else as_text(v) for v in values)
        paths = re.findall(_PATCHED, text)
        yield from [Action("edit", "", path.strip()) for path in paths] or [Action("command", call_id, text)]
    elif kind in ("function_call_output", "custom_tool_call_output"):
        output = item.get("output")
        yield Action("output", call_id, as_text(_inner(output).get("output")) or as_prose(output))


def _item(row: Row) -> Row:
    return as_map(row.get("payload")) if row.get("type") == "response_item" else {}


def _inner(value: object) -> Row:
    return as_map(parse(value) if isinstance(value, str) else value)


CODEX = Harness(
    "codex",
    "CODEX_HOME",
    ".codex*",
    ("sessions", "archived_sessions"),
    (_ASK.encode(), _REPLY[1:-1].encode()),
    _origin,
    _calls,
    _answers,
    _said,
    _actions,
)
