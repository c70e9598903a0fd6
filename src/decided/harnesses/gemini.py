"""Gemini CLI."""

from decided.core.untyped_json import Row, as_map, as_text, parse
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

_SETTINGS, _INSTRUCTIONS = ".gemini/settings.json", "GEMINI.md"
_OWN_EVENTS = ("BeforeTool", "AfterTool", "AfterAgent", "PreCompress")


def _named_instructions(users_text: UsersText) -> str | None:
    """If its settings name files, it reads those alone."""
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


GEMINI = Harness(
    name="gemini",
    skills_folder=SHARED_SKILLS,
    instructions_file=_INSTRUCTIONS,
    instructions_instead=_named_instructions,
    signs=(".gemini", _INSTRUCTIONS),
    hooks=Hooks(
        _SETTINGS,
        ("write_file", "replace"),
        question_tools=("ask_user",),
        shell_tools=("run_shell_command",),
        next_step="trust the folder in Gemini CLI",
        entry=lambda matcher, seconds: claude_style_entry(HOOK_COMMAND, matcher, seconds * 1000),
        tool_event="BeforeTool",
        edit_event="AfterTool",
        sent=lambda event: (
            event.is_named(*_OWN_EVENTS) or ".gemini" in as_text(event.payload.get("transcript_path"))
        ),
        reply=_reply,
        can_replace_commands=True,
    ),
    mcp=(McpSettings(_SETTINGS, "json"),),
)
