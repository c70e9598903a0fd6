"""The charter's questions, and the commands that a person may give in place of an answer."""

import re
from collections.abc import Iterable
from difflib import get_close_matches
from enum import StrEnum
from typing import NamedTuple

from decided.core.errors import DecisionError, invalid
from decided.core.model import Status
from decided.core.text import one_line, snake_case
from decided.support.settings import Settings

HELP = """\
Type the answer on one line, or press Enter for the default. These are not answers:
  !defer [why]   put the question off; it is asked again next time
  !cancel [why]  drop the question
  !back          go back to the last question
  ?              show this help
To give an answer that starts with ! or is only ?, put \\ before it."""
_COMMANDS = {
    **dict.fromkeys(("defer", "deferred"), Status.DEFERRED),
    **dict.fromkeys(("cancel", "canceled", "cancelled"), Status.CANCELED),
}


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


class Questions:
    """A project's questions: the built-in ones, then its own, which may reword built-in ones."""

    def __init__(self, settings: Settings) -> None:
        self._own = {
            key: Question(key, each.question, each.default)
            for key, each in settings.charter_questions.items()
        }
        self.by_key = {question.key: question for question in _MINIMAL + _FURTHER} | self._own

    def keys_of(self, profile: Profile) -> set[str]:
        if profile is Profile.COMPREHENSIVE:
            return set(self.by_key)
        return {*(question.key for question in _MINIMAL), *self._own}

    def known_key(self, written: str) -> str | None:
        """Return the question's key that `written` spells, in any case style, or None."""
        return key if (key := snake_case(written)) in self.by_key else None

    def checked_keys(self, field: str, written: Iterable[str]) -> list[str]:
        keys = []
        for each in map(str, written):
            if (key := self.known_key(each)) is None:
                [nearest] = get_close_matches(each.lower(), self.by_key, n=1, cutoff=0)
                message = (
                    f"'{one_line(each, 60)}' is not a question of the charter. Did you mean '{nearest}'?"
                )
                raise invalid(field, message, known=list(self.by_key))
            keys.append(key)
        return keys


class Command(NamedTuple):
    status: Status
    reason: str


def command_in(line: str) -> Command | None:
    """Parse `!defer` or `!cancel` and its reason. A near miss raises an error, so it is never an answer."""
    typed = re.fullmatch(r"(?s)! ?([A-Za-z]+)[\s:,.;-]*(.*)", line)
    if typed is None:
        return None
    word = typed[1].lower()
    if status := _COMMANDS.get(word):
        return Command(status, typed[2] or f"{status.capitalize()} in the charter interview")
    if near := get_close_matches(word, ("defer", "cancel"), cutoff=0.75):
        raise invalid("answer", f"'!{typed[1]}' is no command. Did you mean !{near[0]}?")
    return None


def goes_back(line: str) -> bool:
    return re.fullmatch(r"(?i)! ?back\W*", line) is not None


def help_for(line: str) -> str | None:
    """The help to give if a typed line is neither an answer nor a command."""
    try:
        if command_in(line) or goes_back(line):
            return None
    except DecisionError as error:
        return f"{error.message}\n{HELP}"
    if re.fullmatch(r"(?i)[?\uff1f]+|! ?(?:help|\?)?", line):
        return HELP
    unknown = re.match(r"! ?\w+(?=\s|\W*$)", line)
    return f"'{one_line(unknown[0], 40)}' is no command.\n{HELP}" if unknown else None


def unescaped(line: str) -> str:
    return re.sub(r"\A\\(?=[!?])", "", line)
