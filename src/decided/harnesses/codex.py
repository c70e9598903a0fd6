"""Codex: its settings files, its hooks, its transcripts, and `codex exec`."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from decided.core.model_call import Request, Result
from decided.core.untyped_json import Row, as_count, as_map, as_maps, as_text, parse
from decided.harnesses import own_calls
from decided.harnesses.harness import SERVER, Harness, Hooks, McpSettings, claude_style_entry
from decided.harnesses.hook_events import CAPTURE_EVENTS, EDIT_TOOLS
from decided.harnesses.transcript_format import (
    AGENT,
    PERSON,
    Action,
    Answer,
    ConversationStart,
    Questions,
    TranscriptFormat,
    Turns,
    answered,
    as_prose,
)
from decided.support.settings import VARIABLES

_COMMAND, _COMMAND_ON_WINDOWS = "decided hook || exit 0", "decided hook ; exit 0"
"""On Windows the shell is usually PowerShell, whose version 5.1 has no `||`. It may also be cmd, which has no
`;`: with a space before that, cmd passes the rest as words that the hook ignores."""
_OVERRIDE = "AGENTS.override.md"
# Codex passes a server only the variables that it lists, and by default stops a tool after a minute.
_SERVER = SERVER | {"env_vars": list(VARIABLES), "tool_timeout_sec": 900}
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
    "<subagent_notification>",
    "<user_action>",
    "<startup_context>",
    "<image",
    "</image>",
    _REPLY,
)
_PLANS = ("PLEASE IMPLEMENT THIS PLAN:", "A previous agent produced the plan below")


def _start(row: Row) -> ConversationStart | None:
    meta = as_map(row.get("payload"))
    if row.get("type") != "session_meta" or not as_text(meta.get("cwd")):
        return None
    checkout = as_map(meta.get("git"))
    return ConversationStart(
        as_text(meta["cwd"]),
        as_text(meta.get("id")),
        "subagent" in as_map(meta.get("source")),
        branch=as_text(checkout.get("branch")),
        commit=as_text(checkout.get("commit_hash")),
    )


def _questions(row: Row) -> Iterator[tuple[str, Questions]]:
    item = _item(row)
    if item.get("type") == "function_call" and item.get("name") in (_ASK, _ASK_LATER):
        yield as_text(item.get("call_id")), as_maps(_nested_json(item.get("arguments")).get("questions"))


def _answers(row: Row, waiting: dict[str, Questions]) -> Iterator[tuple[str, list[Answer]]]:
    item = _item(row)
    call_id, output = as_text(item.get("call_id")), _nested_json(item.get("output"))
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
        # The empty id keeps the call waiting, since its other questions may be answered later.
        yield (
            "",
            [
                found
                for reply in as_maps(parse(text[len(_REPLY) :].rpartition("</")[0]))
                for found in _later_answer(reply, waiting)
            ],
        )


def _later_answer(reply: Row, waiting: dict[str, Questions]) -> list[Answer]:
    reference = as_text(reply.get("questionItemId"))
    parts = parse(reference)
    call_id, number = (
        (as_text(parts[1]), parts[2]) if isinstance(parts, list) and len(parts) == 3 else (reference, 0)
    )
    if not isinstance(number, int):
        return []
    question = next((q for q in waiting.get(call_id, []) if q.get("title") == reply.get("question")), reply)
    return answered(call_id, number, question, as_text(reply.get("answer")), "")


def _messages(row: Row) -> Turns:
    item = _item(row)
    if item.get("type") == "message" and item.get("role") == "assistant":
        yield AGENT, as_prose(item.get("content"))
    elif item.get("type") == "message" and item.get("role") == "user":
        texts = (as_text(part.get("text")) for part in as_maps(item.get("content")))
        said = "\n".join(text for text in texts if not text.startswith(_WRAPPERS))
        yield AGENT if said.startswith(_PLANS) else PERSON, said
    elif item.get("type") == "custom_tool_call":
        yield from ((AGENT, f"(edits {path})") for path in re.findall(_PATCHED, as_text(item.get("input"))))


def _actions(row: Row) -> Iterator[Action]:
    """Codex often renames and reshapes its tools, so the strings of every call are read."""
    item = _item(row)
    kind, call_id = item.get("type"), as_text(item.get("call_id"))
    if kind in ("function_call", "custom_tool_call"):
        values = [item.get("input"), *_nested_json(item.get("arguments")).values()]
        text = "\n".join(" ".join(map(as_text, v)) if isinstance(v, list) else as_text(v) for v in values)
        paths = re.findall(_PATCHED, text)
        yield from [Action("edit", "", path.strip()) for path in paths] or [Action("command", call_id, text)]
    elif kind in ("function_call_output", "custom_tool_call_output"):
        output = item.get("output")
        yield Action("output", call_id, as_text(_nested_json(output).get("output")) or as_prose(output))


def _item(row: Row) -> Row:
    return as_map(row.get("payload")) if row.get("type") == "response_item" else {}


def _nested_json(value: object) -> Row:
    return as_map(parse(value) if isinstance(value, str) else value)


def _restrictions(folder: str) -> tuple[list[str], str | None]:
    """Return arguments that turn off Codex's tools, hooks and servers, or else the reason why that fails.

    They keep the text from the user's other programs. Codex merges tables, so an empty `mcp_servers` removes
    no server, and each is turned off by its name.
    """
    arguments = ["-c", "notify=[]", "-c", 'web_search="disabled"', "-c", "agents.enabled=false"]
    for feature in ("hooks", "shell_tool", "plugins", "apps"):
        arguments += ["--disable", feature]
    output, failure = own_calls.run("codex", ["mcp", "list", "--json", *arguments], "", folder)
    if failure and "AgentRoleToml" in failure:
        return [], f"Codex before 0.145 cannot turn off its subagents, so update it ({failure})"
    if failure:
        return [], failure
    names = [json.dumps(server.get("name"), ensure_ascii=False) for server in as_maps(parse(output))]
    servers = ",".join(f"{name}={{enabled=false}}" for name in names)
    return [*arguments, "-c", f"mcp_servers={{{servers}}}"], None


def _ask_model(request: Request, model_name: str | None) -> Result:
    with own_calls.scratch_folder() as folder:
        restrictions, failure = _restrictions(folder)
        if failure:
            return Result(error=failure)
        schema = Path(folder, "schema.json")
        schema.write_text(json.dumps(request.schema))
        arguments = ["exec", "--json", "--output-schema", str(schema), "--ephemeral", "--skip-git-repo-check"]
        arguments += ["-s", "read-only", *restrictions]
        if model_name:
            arguments += ["--model", model_name]
        prompt = f"{request.instructions}\n\n{request.text}"
        output, failure = own_calls.run("codex", [*arguments, "-"], prompt, folder)
    events = [as_map(parse(line)) for line in output.splitlines()]
    items = [as_map(event.get("item")) for event in events if event.get("type") == "item.completed"]
    texts = [as_text(item.get("text")) for item in items if item.get("type") == "agent_message"]
    last = {as_text(event.get("type")): event for event in events}
    usage = as_map(last.get("turn.completed", {}).get("usage"))
    error = as_text(as_map(last.get("turn.failed", {}).get("error")).get("message")) or failure
    value = parse(texts[-1]) if texts else None
    return Result(
        value,
        error if value is None else None,
        input_tokens=as_count(usage.get("input_tokens")),
        output_tokens=as_count(usage.get("output_tokens")),
    )


def _entry(matcher: str | None, seconds: int) -> Row:
    entry = claude_style_entry(_COMMAND, matcher, seconds)
    entry["hooks"][0]["commandWindows"] = _COMMAND_ON_WINDOWS
    return entry


CODEX = Harness(
    name="codex",
    skills_folder=".agents/skills",
    instructions_file="AGENTS.md",
    instructions_instead=lambda users_text: _OVERRIDE if users_text(_OVERRIDE) else None,
    instructions_bytes=32 * 1024,
    own_files=(".codex", _OVERRIDE),
    hooks=Hooks(
        ".codex/hooks.json",
        EDIT_TOOLS,
        question_tools=(_ASK,),
        shell_tools=("Bash",),
        next_step="approve them with /hooks in Codex",
        entry=_entry,
        earlier_commands=(_COMMAND,),
        capture_events=CAPTURE_EVENTS,
        sent=lambda event: "turn_id" in event.payload,
    ),
    mcp=(McpSettings(".codex/config.toml", "toml", "mcp_servers", _SERVER),),
    transcripts=TranscriptFormat(
        name="codex",
        account_variables={"CODEX_HOME": ""},
        account_globs=(".codex*",),
        folders=("sessions", "archived_sessions"),
        question_search_strings=(_ASK.encode(), _REPLY[1:-1].encode()),
        start=_start,
        questions=_questions,
        answers=_answers,
        messages=_messages,
        actions=_actions,
        edit_search_string=b" File: ",
    ),
    ask_model=_ask_model,
)
