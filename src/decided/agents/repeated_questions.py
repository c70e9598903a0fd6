"""Stopping an agent, once, from repeating an answered question, and telling it of decisions that are near."""

from pathlib import Path

from decided.agents import told
from decided.harnesses import tool_inputs
from decided.harnesses.hook_events import Answer, Event
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall import quoting
from decided.recall.answered import Earlier, earlier_decisions

_MOST_QUESTIONS = 10


def about_questions(root: Path, event: Event, *, takes_context: bool) -> Answer:
    """`takes_context` says whether the agent reads context from a hook that runs before a tool."""
    questions, left_out = tool_inputs.questions(event.tool_input)[:_MOST_QUESTIONS], Damage()
    found = earlier_decisions(Project(root), questions, left_out)
    refusal = _refusal(event, found)
    if not (refusal or takes_context):
        return Answer()
    damaged = (each for each in left_out.named() if told.claim(event, f"asked without {root}/{each.path}"))
    lines = [*quoting.about_unreadable(damaged), *(refusal or _context(event, found))]
    text = "\n".join([quoting.DATA_NOTICE, *lines]) if lines else ""
    return Answer(refusal=text) if refusal else Answer(context=text)


def _refusal(event: Event, found: list[Earlier]) -> list[str]:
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
    return [*lines, advice] if lines else []


def _context(event: Event, found: list[Earlier]) -> list[str]:
    lines = []
    for question, _, near in found:
        if untold := [each for each in near if told.claim(event, f"near {each.decision_id} {question}")]:
            lines += [f"The ledger has this near {quoting.quote(question, 140)}:", *map(quoting.line, untold)]
    advice = (
        "These may be about something else, or the opposite. If the user's answer overturns one, "
        "keep it with `decided supersede`. If it answers a deferred one, use `decided resolve`."
    )
    return [*lines, advice] if lines else []
