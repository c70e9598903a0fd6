"""What to answer to each of a coding agent's hooks. Each event loads only what it needs."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from decided.agents import told
from decided.core.errors import DecisionError
from decided.core.untyped_json import Row
from decided.harnesses import registry
from decided.harnesses.harness import Hooks
from decided.harnesses.hook_events import Answer, Event
from decided.support import git
from decided.support.root import StrPath, working_in


def reply_to(event: Event, root: StrPath | None = None) -> Row | None:
    """None when there is nothing to say."""
    if event.is_named(*(name for hooks in registry.all_hooks() for name in hooks.capture_events)):
        from decided.capture import background

        background.start(event.folders[0], event.session_id if event.is_named("SessionEnd") else None)
        return None
    sender = registry.hooks_of_sender(event)
    if sender.runs_others_hooks and told.is_second_delivery(event):
        return None
    with working_in(event.folders[0]), git.offline():  # The agent is waiting, and a fetch can take any time.
        answer = _answer(event, sender, root)
    return sender.reply(event, answer) if any(answer) else None


def _answer(event: Event, sender: Hooks, root: StrPath | None) -> Answer:
    known = registry.all_hooks()
    if event.is_named(sender.start_event):
        from decided.recall.briefing import recall_briefing

        told.forget(event)
        return _from_each_project(event, root, lambda each: Answer(context=recall_briefing(each).briefing))
    if event.is_named(sender.edit_event) and any(event.tool_name in each.edit_tools for each in known):
        from decided.agents.edit_context import about_edits

        return Answer(context=about_edits(root, event, is_done=sender.edit_event != sender.tool_event))
    if not event.is_named(sender.tool_event):
        return Answer()
    if any(event.tool_name in each.question_tools for each in known):
        from decided.agents.repeated_questions import about_questions

        ask = partial(about_questions, event=event, takes_context=sender.edit_event == sender.tool_event)
        return _from_each_project(event, root, ask)
    if any(event.tool_name in each.shell_tools for each in known):
        from decided.agents.spec_kitty_calls import redirected

        return redirected(event, can_replace=sender.can_replace_commands)
    return Answer()


def _from_each_project(event: Event, root: StrPath | None, ask: Callable[[Path], Answer]) -> Answer:
    """What the workspace's projects answer, as one answer. One that fails does not silence the others."""
    from decided.agents import projects

    folders: dict[Path, str] = {}
    for folder in event.folders:
        with working_in(folder):
            for each in projects.roots_for(Path(os.path.realpath(folder)), root):
                folders.setdefault(each, folder)
    texts, refuses, failure = [], False, None
    for number, (each, folder) in enumerate(folders.items()):
        try:
            with working_in(folder):
                answer = ask(each)
        except DecisionError as error:
            failure = error
            continue
        if text := answer.refusal or answer.context:
            texts.append(f"{projects.heading(each)}\n{text}" if number else text)
            refuses |= bool(answer.refusal)
    if failure and not texts:
        raise failure
    text = "\n\n".join(texts)
    return Answer(refusal=text) if refuses else Answer(context=text)
