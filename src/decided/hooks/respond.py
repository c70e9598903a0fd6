"""What to do when one of a coding agent's hooks fires. Each event loads only what it needs."""

import json
import os
import sys

from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.text import printable
from decided.core.untyped_json import Row
from decided.harnesses import registry
from decided.harnesses.harness import Hooks
from decided.harnesses.hook_events import Answer, Event
from decided.system.root import StrPath, find_root, working_in


def run(root: StrPath | None = None) -> None:
    """Answer the event on standard input. Whatever goes wrong, the agent's work must go on."""
    try:
        if reply := respond(sys.stdin.buffer.read(limits.DOCUMENT_BYTES), root):
            print(json.dumps(reply, sort_keys=True), flush=True)
    except DecisionError as error:
        print(printable(f"decided: {error.message}"), file=sys.stderr)
    except Exception:
        return


def respond(data: bytes, root: StrPath | None = None) -> Row | None:
    """The reply to a hook's JSON, or None when there is nothing to say."""
    event = Event.read(data)
    if event.is_named(*(name for hooks in registry.all_hooks() for name in hooks.capture_events)):
        from decided.capture import background

        background.start(event.cwd or os.getcwd(), event.session_id if event.is_named("SessionEnd") else None)
        return None
    sender = registry.hooks_of_sender(event)
    if sender.runs_others_hooks:
        from decided.hooks import told

        if told.is_second_delivery(event):
            return None
    with working_in(event.cwd):
        answer = _answer(event, sender, root)
    return sender.reply(event, answer) if any(answer) else None


def _answer(event: Event, sender: Hooks, root: StrPath | None) -> Answer:
    known = registry.all_hooks()
    if event.is_named(sender.start_event):
        from decided.hooks import told
        from decided.recall.briefing import recall_briefing

        told.forget(event)
        return Answer(context=recall_briefing(root).briefing)
    if event.is_named(sender.edit_event) and any(event.tool_name in each.edit_tools for each in known):
        from decided.hooks.edit_context import about_edits

        return Answer(
            context=about_edits(find_root(root), event, is_done=sender.edit_event != sender.tool_event)
        )
    if not event.is_named(sender.tool_event):
        return Answer()
    if any(event.tool_name in each.question_tools for each in known):
        from decided.hooks.repeated_questions import refusal

        return Answer(refusal=refusal(find_root(root), event))
    if any(event.tool_name in each.shell_tools for each in known):
        from decided.hooks.spec_kitty_calls import redirected

        return redirected(event, can_replace=sender.can_replace_commands)
    return Answer()
