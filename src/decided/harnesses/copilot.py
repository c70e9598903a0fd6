"""GitHub Copilot, in VS Code and at the command line. Only the latter's transcripts are read."""

from collections.abc import Iterator

from decided.core.untyped_json import Row, as_map, as_maps, as_text
from decided.harnesses import hook_events, transcript_format
from decided.harnesses.harness import (
    HOOK_COMMAND,
    SERVER,
    SHARED_INSTRUCTIONS,
    SHARED_SKILLS,
    Harness,
    Hooks,
    McpSettings,
)
from decided.harnesses.hook_events import CAPTURE_EVENTS, Answer, Event, usual_reply
from decided.harnesses.transcript_format import (
    AGENT,
    PERSON,
    REJECTING,
    Action,
    ConversationStart,
    Questions,
    TranscriptFormat,
    Turns,
    answered,
    edit_turns,
)

_RESPONSE = "human_response.recorded"
_EDITING = ("edit", "create", "apply_patch")
_EDITING_IN_VS_CODE = (
    "create_file",
    "replace_string_in_file",
    "multi_replace_string_in_file",
    "insert_edit_into_file",
)


def _entry(matcher: str | None, seconds: int) -> Row:
    return {"type": "command", "command": HOOK_COMMAND, "timeoutSec": seconds} | (
        {"matcher": matcher} if matcher else {}
    )


def _reply(event: Event, answer: Answer) -> Row:
    """Reply in both forms: VS Code reads Claude Code's, and the CLI reads the same keys at the top level."""
    usual = usual_reply(event, answer)
    return usual | {
        key: value for key, value in usual["hookSpecificOutput"].items() if key != "hookEventName"
    }


def _start(row: Row) -> ConversationStart | None:
    data = _data(row, "session.start")
    cwd, branch, commit = (
        as_text(as_map(data.get("context")).get(key)) for key in ("cwd", "branch", "headCommit")
    )
    return ConversationStart(cwd, as_text(data.get("sessionId")), False, branch, commit) if cwd else None


def _answers(row: Row, waiting: dict[str, Questions]) -> Iterator[tuple[str, list[transcript_format.Answer]]]:
    """Yield the answers to a single question, or to a form, in which each field counts as a question."""
    response, call_id = _persons_response(row), as_text(_data(row, _RESPONSE).get("toolCallId"))
    single = {"question": response.get("question"), "options": response.get("choices")}
    yield call_id, answered(call_id, 0, single, as_text(response.get("answer")), "")
    fields = as_map(as_map(response.get("requestedSchema")).get("properties"))
    for number, (key, field) in enumerate(fields.items()):
        title, labels = as_text(as_map(field).get("title")), _labels(as_map(field))
        detail = as_text(as_map(field).get("description")) or (title or key if len(fields) > 1 else "")
        asked = " ".join(dict.fromkeys(filter(None, (as_text(response.get("message")), detail))))
        given = as_map(response.get("content")).get(key)
        values = [str(each) for each in (given if isinstance(given, list) else [given]) if each is not None]
        answer = ", ".join(labels.get(value, value) for value in values).strip()
        question = {"question": asked, "header": title, "options": list(labels.values())}
        yield call_id, answered(call_id, number, question, answer, "")


def _labels(field: Row) -> dict[str, str]:
    """What the person saw for each value that a field offers."""
    if field.get("type") == "boolean":
        return {"True": "Yes", "False": "No"}
    choices = as_map(field.get("items")) or field
    values, names = choices.get("enum"), choices.get("enumNames") or choices.get("enum")
    if isinstance(values, list) and isinstance(names, list):
        return dict(zip(map(str, values), map(str, names), strict=False))
    titled = as_maps(choices.get("oneOf") or choices.get("anyOf"))
    return {str(each.get("const")): as_text(each.get("title")) or str(each.get("const")) for each in titled}


def _persons_response(row: Row) -> Row:
    """Return the response only if a person gave it. A program that embeds Copilot may respond instead."""
    data = _data(row, _RESPONSE)
    return as_map(data.get("response")) if data.get("actor") == "human_response" else {}


def _messages(row: Row) -> Turns:
    if row.get("agentId"):  # A subagent's rows are in its parent's file.
        return
    message, call = _data(row, "user.message"), _data(row, "tool.execution_start")
    if message.get("source") in (None, "user") and not message.get("isAutopilotContinuation"):
        yield PERSON, as_text(message.get("content"))
    yield AGENT, as_text(_data(row, "assistant.message").get("content"))
    if call.get("toolName") == "exit_plan_mode":
        yield AGENT, as_text(as_map(call.get("arguments")).get("summary"))
    yield from edit_turns(_actions(row))
    permission = as_map(_data(row, "permission.completed").get("result"))
    if permission.get("kind") == "denied-interactively-by-user":
        yield REJECTING, as_text(permission.get("feedback"))
    review = _persons_response(row)
    yield PERSON if review.get("approved") else REJECTING, as_text(review.get("feedback"))


def _actions(row: Row) -> Iterator[Action]:
    call, end = _data(row, "tool.execution_start"), _data(row, "tool.execution_complete")
    if call.get("toolName") in _EDITING:
        yield from (Action("edit", "", edit.path) for edit in hook_events.edits(call.get("arguments")))
    elif command := as_text(as_map(call.get("arguments")).get("command")):
        yield Action("command", as_text(call.get("toolCallId")), command)
    elif end:
        output = as_text(as_map(end.get("result")).get("content"))
        yield Action("output", as_text(end.get("toolCallId")), output)


def _data(row: Row, event: str) -> Row:
    return as_map(row.get("data")) if row.get("type") == event else {}


COPILOT = Harness(
    name="copilot",
    skills_folder=SHARED_SKILLS,
    instructions_file=SHARED_INSTRUCTIONS,
    own_files=tuple(
        f".github/{name}"
        for name in ("copilot-instructions.md", "instructions", "prompts", "agents", "skills", "hooks")
    ),
    hooks=Hooks(
        ".github/hooks/decided.json",
        ("Edit", "Write", *_EDITING, *_EDITING_IN_VS_CODE),
        question_tools=("AskUserQuestion", "ask_user", "vscode_askQuestions"),
        shell_tools=("Bash", "bash", "run_in_terminal"),
        version=1,
        entry=_entry,
        capture_events=CAPTURE_EVENTS,
        sent=lambda event: "timestamp" in event.payload or "sessionId" in event.payload,
        reply=_reply,
        runs_others_hooks=True,
    ),
    mcp=(
        McpSettings(".github/mcp.json", "json"),
        McpSettings(".vscode/mcp.json", "json", "servers", SERVER | {"type": "stdio"}),
    ),
    transcripts=TranscriptFormat(
        name="copilot-cli",
        account_variables={"COPILOT_HOME": ""},
        account_globs=(".copilot",),
        folders=("session-state",),
        question_search_strings=(_RESPONSE.encode(),),
        start=_start,
        answers=_answers,
        messages=_messages,
        actions=_actions,
        edit_search_string=b"tool.execution_start",
    ),
)
