"""What to answer to each of a coding agent's hooks. Each event loads only what it needs."""

import os

from decided.core.untyped_json import Row
from decided.harnesses import registry
from decided.harnesses.harness import Hooks
from decided.harnesses.hook_events import Answer, Event
from decided.hooks import told
from decided.system.root import StrPath, find_root, working_in


def reply_to(event: Event, root: StrPath | None = None) -> Row | None:
    """None when there is nothing to say."""
    if event.is_named(*(name for hooks in registry.all_hooks() for name in hooks.capture_events)):
        from decided.capture import background

        background.start(event.cwd or os.getcwd(), event.session_id if event.is_named("SessionEnd") else None)
        return None
    sender = registry.hooks_of_sender(event)
    if sender.runs_others_hooks and told.is_second_delivery(event):
        return None
    with working_in(event.cwd):
        answer = _answer(event, sender, root)
    return sender.reply(event, answer) if any(answer) else None


def _answer(event: Event, sender: Hooks, root: StrPath | None) -> Answer:
    known = registry.all_hooks()
    if event.is_named(sender.start_event):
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
        from decided.hooks.repeated_questions import about_questions

        return about_questions(find_root(root), event)
    if any(event.tool_name in each.shell_tools for each in known):
        from decided.hooks.spec_kitty_calls import redirected

        return redirected(event, can_replace=sender.can_replace_commands)
    return Answer()
