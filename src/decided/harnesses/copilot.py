"""GitHub Copilot, in VS Code and at the command line."""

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
from decided.harnesses.hook_events import Answer, Event, usual_reply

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
    """VS Code reads Claude Code's form, and the command line the same keys at the top."""
    usual = usual_reply(event, answer)
    return usual | {
        key: value for key, value in usual["hookSpecificOutput"].items() if key != "hookEventName"
    }


COPILOT = Harness(
    name="copilot",
    skills_folder=SHARED_SKILLS,
    instructions_file=SHARED_INSTRUCTIONS,
    signs=tuple(
        f".github/{name}"
        for name in ("copilot-instructions.md", "instructions", "prompts", "agents", "skills", "hooks")
    ),
    hooks=Hooks(
        ".github/hooks/decided.json",
        ("Edit", "Write", "edit", "create", "apply_patch", *_EDITING_IN_VS_CODE),
        question_tools=("AskUserQuestion", "ask_user", "vscode_askQuestions"),
        shell_tools=("Bash", "bash", "run_in_terminal"),
        version=1,
        entry=_entry,
        sent=lambda event: "timestamp" in event.payload or "sessionId" in event.payload,
        reply=_reply,
        runs_others_hooks=True,
    ),
    mcp=(
        McpSettings(".github/mcp.json", "json"),
        McpSettings(".vscode/mcp.json", "json", "servers", SERVER | {"type": "stdio"}),
    ),
)
