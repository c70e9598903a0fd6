"""Stopping an agent, once, from asking what the ledger has an answer to."""

from pathlib import Path

from decided.harnesses import tool_inputs
from decided.harnesses.hook_events import Event
from decided.hooks import told
from decided.ledger.project import Project
from decided.recall import quoting
from decided.recall.answered import already_answered

_MOST_QUESTIONS = 10


def refusal(root: Path, event: Event) -> str:
    """Empty if the questions may be asked."""
    lines = []
    for question, decision in already_answered(
        Project(root), tool_inputs.questions(event.tool_input)[:_MOST_QUESTIONS]
    ):
        subject = f"asked {decision.decision_id}"
        # If the refusal cannot be remembered, it would be repeated for ever.
        if told.claim(event, subject) and told.was_told(event, subject):
            lines += [f"{quoting.quote(question, 140)} has been answered:", quoting.line(decision)]
    advice = (
        "Go on with that, and ask any other questions without it. If the user should still be asked, "
        "ask again: it will go through. Keep a different answer with `decided supersede`."
    )
    return "\n".join([quoting.DATA_NOTICE, *lines, advice]) if lines else ""
