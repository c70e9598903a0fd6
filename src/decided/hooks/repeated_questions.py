"""Stopping an agent, once, from asking what the ledger has an answer to."""

from pathlib import Path

from decided.harnesses import tool_inputs
from decided.harnesses.hook_events import Answer, Event
from decided.hooks import told
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall import quoting
from decided.recall.answered import already_answered

_MOST_QUESTIONS = 10


def about_questions(root: Path, event: Event) -> Answer:
    """A refusal if one has been answered. Otherwise they may be asked, and only damage is told of."""
    lines, left_out = [], Damage()
    for question, decision in already_answered(
        Project(root), tool_inputs.questions(event.tool_input)[:_MOST_QUESTIONS], left_out
    ):
        subject = f"asked {decision.decision_id}"
        # If the refusal cannot be remembered, it would be repeated for ever.
        if told.claim(event, subject) and told.was_told(event, subject):
            lines += [f"{quoting.quote(question, 140)} has been answered:", quoting.line(decision)]
    advice = (
        "Go on with that, and ask any other questions without it. If the user should still be asked, "
        "ask again: it will go through. Keep a different answer with `decided supersede`."
    )
    damaged = (each for each in left_out.named() if told.claim(event, f"asked without {each.path}"))
    damage = quoting.about_unreadable(damaged)
    if lines:
        return Answer(refusal="\n".join([quoting.DATA_NOTICE, *damage, *lines, advice]))
    return Answer(context="\n".join([quoting.DATA_NOTICE, *damage]) if damage else "")
