"""What to answer to each of a coding agent's hooks. Each event loads only what it needs."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path

from decided.agents import told
from decided.core.arguments import StrPath
from decided.core.errors import DecisionError
from decided.core.untyped_json import Row, as_map, as_text
from decided.harnesses import registry
from decided.harnesses.harness import Hooks
from decided.harnesses.hook_events import Answer, Event
from decided.support import git
from decided.support.root import working_in

_NOT_A_COMMAND = (
    r"""<<-?\s*['"]?(\w+)(?s:.*?)(?:\n\s*\1$|\Z)|'[^']*+'|"(?:[^"\\]|\\(?s:.))*+"|\\.|(?<!\S)#.*+"""
)
"""Matches shell text that runs nothing: a here-document, a quoted string, an escaped character, a comment."""
_SPEC_KITTY_CALL = (
    r"(?P<start>(?:^|[;&|(])[ \t]*+)spec-kitty(?= agent decision (?:open|resolve|defer|cancel|verify)\b)"
)


def reply_to(event: Event, root: StrPath | None = None) -> Row | None:
    """Return the JSON reply to a hook's event, or None if there is nothing to say."""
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
        from decided.agents.hook_context import about_edits

        return Answer(context=about_edits(root, event, is_done=sender.edit_event != sender.tool_event))
    if not event.is_named(sender.tool_event):
        return Answer()
    if any(event.tool_name in each.question_tools for each in known):
        from decided.agents.hook_context import about_questions

        ask = partial(about_questions, event=event, takes_context=sender.edit_event == sender.tool_event)
        return _from_each_project(event, root, ask)
    if any(event.tool_name in each.shell_tools for each in known):
        return _redirected(event, can_replace=sender.can_replace_commands)
    return Answer()


def _from_each_project(event: Event, root: StrPath | None, ask: Callable[[Path], Answer]) -> Answer:
    """Join the answers of the workspace's projects. A project that fails does not silence the others."""
    from decided.agents import hook_context

    folders: dict[Path, str] = {}
    for folder in event.folders:
        with working_in(folder):
            for each in hook_context.roots_for(Path(os.path.realpath(folder)), root):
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
            texts.append(f"{hook_context.heading(each)}\n{text}" if number else text)
            refuses |= bool(answer.refusal)
    if failure and not texts:
        raise failure
    text = "\n\n".join(texts)
    return Answer(refusal=text) if refuses else Answer(context=text)


def _redirected(event: Event, *, can_replace: bool) -> Answer:
    command = as_text(as_map(event.tool_input).get("command"))
    if "spec-kitty agent decision" not in command:
        return Answer()
    ours = re.sub(
        f"(?m){_NOT_A_COMMAND}|{_SPEC_KITTY_CALL}",
        lambda found: found[0] if found["start"] is None else f"{found['start']}decided",
        command,
    )
    if ours == command:
        return Answer()
    refusal = "Decisions here are kept by decided. Run the same with `decided` in place of `spec-kitty`."
    return Answer(command=ours) if can_replace else Answer(refusal=refusal)
