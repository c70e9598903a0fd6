"""Stopping an agent, once, from repeating an answered question, and telling it of decisions that are near."""

from pathlib import Path

from decided.harnesses import tool_inputs
from decided.harnesses.hook_events import Answer, Event
from decided.hooks import told
from decided.ledger.project import Project
from decided.recall import quoting
from decided.recall.answered import Earlier, earlier_decisions

_MOST_QUESTIONS = 10


def about_questions(root: Path, event: Event, *, takes_context: bool) -> Answer:
    """`takes_context` says whether the agent reads context from a hook that runs before a tool."""
    found = earlier_decisions(Project(root), tool_inputs.questions(event.tool_input)[:_MOST_QUESTIONS])
    if refusal := _refusal(event, found):
        return Answer(refusal=refusal)
    return Answer(context=_context(event, found) if takes_context else "")


def _refusal(event: Event, found: list[Earlier]) -> str:
    lines = []
    for question, answer, _ in found:
        if answer is None:
            continue
        subject = f"asked {answer.decision_id}"
        # If the refusal cannot be remembered, it would be repeated for ever.
        if told.claim(event, subject) and told.was_told(event, subject):
            lines += [f"{quoting.quote(question, 140)} has been answered:", quoting.line(answer)]
    advice = (
        "Go on with that, and ask any other questions without it. If the user should still be asked, "
        "ask again: it will go through. Keep a different answer with `decided supersede`."
    )
    return "\n".join([quoting.DATA_NOTICE, *lines, advice]) if lines else ""


def _context(event: Event, found: list[Earlier]) -> str:
    lines = []
    for question, _, near in found:
        if untold := [each for each in near if told.claim(event, f"near {each.decision_id} {question}")]:
            lines += [f"The ledger has this near {quoting.quote(question, 140)}:", *map(quoting.line, untold)]
    advice = (
        "These may be about something else, or the opposite. If the user's answer overturns one, "
        "keep it with `decided supersede`. If it answers a deferred one, use `decided resolve`."
    )
    return "\n".join([quoting.DATA_NOTICE, *lines, advice]) if lines else ""
