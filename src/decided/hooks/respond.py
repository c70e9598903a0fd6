"""What to do when one of a coding agent's hooks fires. Each event loads only what it needs."""

import os
from typing import Any

import msgspec

from decided.harnesses.hook_events import CAPTURE_EVENTS, Event
from decided.system.root import StrPath, find_root, working_in


def respond(data: bytes, root: StrPath | None = None) -> dict[str, Any] | None:
    """The reply to a hook's JSON, or None when there is nothing to say."""
    event = msgspec.json.decode(data, type=Event)
    if event.hook_event_name in CAPTURE_EVENTS:
        from decided.capture import background

        background.start(
            event.cwd or os.getcwd(), event.session_id if event.hook_event_name == "SessionEnd" else None
        )
        return None
    from decided.hooks import edit_context, told
    from decided.recall.briefing import recall_briefing

    with working_in(event.cwd):
        root = find_root(root)
        if event.hook_event_name == "SessionStart":
            told.forget(event)
            context = recall_briefing(root).briefing
        elif event.hook_event_name == "PreToolUse":
            context = edit_context.about_edits(root, event)
        else:
            return None
    return (
        {"hookSpecificOutput": {"hookEventName": event.hook_event_name, "additionalContext": context}}
        if context
        else None
    )
