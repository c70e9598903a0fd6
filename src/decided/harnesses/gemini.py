"""Gemini CLI: its settings file, its hooks and its transcripts."""

import re
from collections.abc import Iterator

from decided.core.untyped_json import Row, as_map, as_maps, as_text, parse
from decided.harnesses import transcript_format
from decided.harnesses.harness import (
    HOOK_COMMAND,
    SHARED_SKILLS,
    Harness,
    Hooks,
    McpSettings,
    UsersText,
    claude_style_entry,
)
from decided.harnesses.hook_events import Answer, Event, usual_reply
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
    as_prose,
    edit_turns,
)

_SETTINGS, _INSTRUCTIONS = ".gemini/settings.json", "GEMINI.md"
_OWN_EVENTS = ("BeforeTool", "AfterTool", "AfterAgent", "PreCompress")
_ASK, _EDIT_TOOLS, _SHELL = "ask_user", ("write_file", "replace"), "run_shell_command"
_WRAPPERS = ("<session_context>", "<hook_context>", "<state_snapshot>", "System: ")
_REJECTED = r"(?s)Plan rejected\. User feedback:(.*?)(?:\n\nThe plan is stored at:|\Z)"


def _named_instructions(users_text: UsersText) -> str | None:
    """Return an instructions file that Gemini's settings name. If they name any, it reads no others."""
    named = as_map(as_map(parse((users_text(_SETTINGS) or "").encode())).get("context")).get("fileName")
    names = [
        name for name in map(as_text, named if isinstance(named, list) else [named]) if name.endswith(".md")
    ]
    return next(filter(users_text, names), names[0] if names else None)


def _reply(event: Event, answer: Answer) -> Row:
    if answer.refusal:
        return {"decision": "deny", "reason": answer.refusal}
    if answer.command:
        return {
            "hookSpecificOutput": {"hookEventName": event.name, "tool_input": {"command": answer.command}}
        }
    return usual_reply(event, answer)


def _start(row: Row) -> ConversationStart | None:
    conversation_id = as_text(row.get("sessionId"))
    return ConversationStart("", conversation_id, row.get("kind") == "subagent") if conversation_id else None


def _answers(row: Row, waiting: dict[str, Questions]) -> Iterator[tuple[str, list[transcript_format.Answer]]]:
    for call, output in _finished_calls(row):
        if call.get("name") == _ASK:
            call_id, given = as_text(call.get("id")), as_map(as_map(parse(output)).get("answers"))
            found = [
                answer._replace(at=as_text(call.get("timestamp")))
                for number, question in enumerate(as_maps(as_map(call.get("args")).get("questions")))
                for answer in answered(call_id, number, question, as_text(given.get(str(number))), "")
            ]
            yield call_id, found


def _messages(row: Row) -> Turns:
    if row.get("type") == "user":
        # If a command or a file's name was expanded for the model, `displayContent` is what was typed.
        typed = row.get("displayContent") or row.get("content")
        texts = [as_text(part.get("text")) for part in as_maps(typed)] or [as_text(typed)]
        yield PERSON, "\n".join(text for text in texts if not text.startswith(_WRAPPERS))
    elif row.get("type") == "gemini":
        yield AGENT, as_prose(row.get("content"))
        yield from edit_turns(_actions(row))
    for call, output in _finished_calls(row):
        if call.get("name") == "exit_plan_mode" and (rejected := re.match(_REJECTED, output)):
            yield REJECTING, rejected[1]


def _actions(row: Row) -> Iterator[Action]:
    for call, output in _finished_calls(row):
        call_id, arguments = as_text(call.get("id")), as_map(call.get("args"))
        if call.get("name") in _EDIT_TOOLS:
            yield Action("edit", "", as_text(arguments.get("file_path")))
        elif call.get("name") == _SHELL:
            yield Action("command", call_id, as_text(arguments.get("command")))
            yield Action("output", call_id, output.replace("Output: ", "", 1))


def _finished_calls(row: Row) -> Iterator[tuple[Row, str]]:
    """Each call that has succeeded, with its output. A message's row is written again as its calls end."""
    for call in as_maps(row.get("toolCalls")):
        for part in as_maps(call.get("result"))[:1] if call.get("status") == "success" else ():
            yield call, as_text(as_map(as_map(part.get("functionResponse")).get("response")).get("output"))


GEMINI = Harness(
    name="gemini",
    skills_folder=SHARED_SKILLS,
    instructions_file=_INSTRUCTIONS,
    instructions_instead=_named_instructions,
    own_files=(".gemini", _INSTRUCTIONS),
    hooks=Hooks(
        _SETTINGS,
        _EDIT_TOOLS,
        question_tools=(_ASK,),
        shell_tools=(_SHELL,),
        next_step="trust the folder in Gemini CLI",
        entry=lambda matcher, seconds: claude_style_entry(HOOK_COMMAND, matcher, seconds * 1000),
        tool_event="BeforeTool",
        edit_event="AfterTool",
        capture_events=("AfterAgent", "PreCompress", "SessionEnd"),
        sent=lambda event: (
            event.is_named(*_OWN_EVENTS) or ".gemini" in as_text(event.payload.get("transcript_path"))
        ),
        reply=_reply,
        can_replace_commands=True,
    ),
    mcp=(McpSettings(_SETTINGS, "json"),),
    transcripts=TranscriptFormat(
        name="gemini-cli",
        account_variables={"GEMINI_CLI_HOME": ".gemini"},
        account_globs=(".gemini",),
        folders=("tmp",),
        question_search_strings=(_ASK.encode(),),
        start=_start,
        start_search_string=b'"projectHash"',
        cwd_file=".project_root",
        answers=_answers,
        messages=_messages,
        actions=_actions,
        edit_search_string=b'"file_path"',
    ),
)
