"""What Claude Code and Codex send to a hook."""

from typing import Any

from msgspec import Struct

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
"""The tools with which Claude Code and Codex edit files. Both are given this one list."""
CAPTURE_EVENTS = ("Stop", "PreCompact", "SessionEnd")


class Event(Struct):
    hook_event_name: str
    cwd: str | None = None
    session_id: str | None = None
    agent_id: str | None = None
    tool_name: str | None = None
    tool_input: Any = None
