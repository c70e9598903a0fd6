"""Cursor: its settings files and its hooks."""

from decided.core.untyped_json import Row
from decided.harnesses.harness import (
    HOOK_COMMAND,
    SERVER,
    SHARED_INSTRUCTIONS,
    SHARED_SKILLS,
    Harness,
    Hooks,
    McpSettings,
)
from decided.harnesses.hook_events import Answer, Event


def _entry(matcher: str | None, seconds: int) -> Row:
    return {"command": HOOK_COMMAND, "timeout": seconds} | ({"matcher": matcher} if matcher else {})


def _reply(event: Event, answer: Answer) -> Row:
    if answer.refusal:
        # Some versions are reported to give the agent only the message that is meant for the user.
        return {"permission": "deny", "agent_message": answer.refusal, "user_message": answer.refusal}
    return {"additional_context": answer.context}


CURSOR = Harness(
    name="cursor",
    skills_folder=SHARED_SKILLS,
    instructions_file=SHARED_INSTRUCTIONS,
    own_files=(".cursor", ".cursorrules"),
    hooks=Hooks(
        ".cursor/hooks.json",
        ("Write", "StrReplace"),
        question_tools=("AskQuestion",),
        shell_tools=("Shell",),
        version=1,
        entry=_entry,
        start_event="sessionStart",
        tool_event="preToolUse",
        edit_event="postToolUse",
        sent=lambda event: "conversation_id" in event.payload or "workspace_roots" in event.payload,
        reply=_reply,
        runs_others_hooks=True,
    ),
    # Cursor does not start a server in the project's folder.
    mcp=(
        McpSettings(
            ".cursor/mcp.json",
            "json",
            server=SERVER | {"type": "stdio", "env": {"DECIDED_PROJECT_DIR": "${workspaceFolder}"}},
        ),
    ),
)
