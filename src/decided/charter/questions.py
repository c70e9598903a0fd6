"""What the charter interview asks, and what may be typed in reply."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple

from decided.core.errors import invalid
from decided.core.model import Status
from decided.core.text import one_line


class Profile(StrEnum):
    MINIMAL = "minimal"
    COMPREHENSIVE = "comprehensive"


class Question(NamedTuple):
    key: str
    text: str
    default: str

    @property
    def step_id(self) -> str:
        return f"charter.{self.key}"


_MINIMAL = (
    Question(
        "project_intent",
        "What is this project for, and for whom?",
        "Solve the problem that the README describes, for the people it names.",
    ),
    Question(
        "languages_frameworks",
        "Which languages and frameworks does it use?",
        "Those already in the repository. Adding one is a decision to record.",
    ),
    Question(
        "testing_requirements",
        "What must be tested, and how?",
        "Each change in behaviour comes with an automated test, each bug fix with one that failed before.",
    ),
    Question(
        "quality_gates",
        "What must pass before a change is merged?",
        "The tests, the linters and `decided verify`.",
    ),
    Question(
        "review_policy",
        "Who reviews a change before it is merged?",
        "One person who did not write it.",
    ),
    Question(
        "performance_targets",
        "How fast must it be, and at what scale?",
        "No fixed target. A change must not make it noticeably slower.",
    ),
    Question(
        "deployment_constraints",
        "Where must it run, and within what limits?",
        "Wherever it runs today. Dropping a platform is a decision to record.",
    ),
)
_FURTHER = (
    Question(
        "documentation_policy",
        "What must be documented, and when?",
        "Whatever a user can see, in the change that alters it.",
    ),
    Question(
        "risk_boundaries",
        "What must never be done without a person's approval?",
        "Deleting data, handling secrets, changing access rights and spending money.",
    ),
    Question(
        "amendment_process",
        "How is this charter changed?",
        "In a reviewed change that gives the reason.",
    ),
    Question(
        "exception_policy",
        "How is an exception to the charter granted?",
        "A reviewer agrees to it, and it is recorded as a decision with its reason and its end date.",
    ),
)
_COMMANDS = {
    **dict.fromkeys(("defer", "deferred"), Status.DEFERRED),
    **dict.fromkeys(("cancel", "canceled", "cancelled"), Status.CANCELED),
}
QUESTIONS = {Profile.MINIMAL: _MINIMAL, Profile.COMPREHENSIVE: _MINIMAL + _FURTHER}
BY_KEY = {question.key: question for question in QUESTIONS[Profile.COMPREHENSIVE]}


def known_key(written: str) -> str | None:
    """The question key that was meant, if any. People also write `Review-Policy` and `review policy`."""
    key = "_".join(written.lower().replace("-", " ").split())
    return key if key in BY_KEY else None


def checked_keys(field: str, written: Iterable[str]) -> list[str]:
    keys = []
    for each in map(str, written):
        if (key := known_key(each)) is None:
            [nearest] = get_close_matches(each.lower(), BY_KEY, n=1, cutoff=0)
            message = f"'{one_line(each, 60)}' is not a question of the charter. Did you mean '{nearest}'?"
            raise invalid(field, message, known=list(BY_KEY))
        keys.append(key)
    return keys


class Command(NamedTuple):
    status: Status
    reason: str


def command_in(line: str) -> Command | None:
    """`!defer` or `!cancel`, with its reason.

    A misspelt one is refused, so that it is not stored as an answer.
    """
    typed = re.fullmatch(r"(?s)! ?([A-Za-z]+)[\s:,.;-]*(.*)", line)
    if typed is None:
        return None
    word = typed[1].lower()
    if status := _COMMANDS.get(word):
        return Command(status, typed[2] or f"{status.capitalize()} in the charter interview")
    if near := get_close_matches(word, ("defer", "cancel"), cutoff=0.75):
        raise invalid("answer", f"'!{typed[1]}' is no command. Did you mean !{near[0]}?")
    return None
