"""What a coding agent's module must say about its transcripts, and helpers for reading their rows."""

from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from decided.core.untyped_json import Row, as_map, as_maps, as_text

Questions = list[Row]


class ConversationStart(NamedTuple):
    cwd: str
    conversation_id: str | None
    is_subagent: bool


class Answer(NamedTuple):
    call_id: str
    number: int
    question: str
    header: str | None
    options: list[str]
    answer: str
    note: str | None


class Action(NamedTuple):
    """A tool's call or its result. `text` is the edited path, the command or the output."""

    kind: Literal["edit", "command", "output"]
    call_id: str
    text: str


class TranscriptFormat(NamedTuple):
    """Where an agent keeps its conversations, each a file of JSON rows, and how to read a row."""

    name: str
    """Stored with each captured answer, so it must never change."""
    account_variable: str
    """The environment variable that names the agent's own folder."""
    account_glob: str
    """Matches the agent's own folders in the home folder: one for each of the user's accounts."""
    folders: tuple[str, ...]
    """The folders in an account that hold transcripts."""
    question_signs: tuple[bytes, ...]
    """A row is parsed for questions and answers only if it contains one of these, or a waiting call's id."""
    start: Callable[[Row], ConversationStart | None]
    """Where the conversation began, if the row says."""
    questions: Callable[[Row], Iterator[tuple[str, Questions]]]
    """The id and the questions of each call in the row that asks the person something."""
    answers: Callable[[Row, dict[str, Questions]], Iterator[tuple[str, list[Answer]]]]
    """Given the waiting calls: the id of each call that the row ends, and the answers to it, if any."""
    messages: Callable[[Row], Iterator[tuple[str, str]]]
    """Each speaker in the row, `person` or `agent`, with their words."""
    actions: Callable[[Row], Iterator[Action]]
    """The edits, commands and outputs in the row."""


def as_prose(value: object) -> str:
    """The text of a message, which is either a string or a list of blocks."""
    return as_text(value) or "\n".join(as_text(part.get("text")) for part in as_maps(value)).strip()


def answered(call_id: str, number: int, question: Row, answer: str, note: str) -> list[Answer]:
    """The answer to one question, as a list that is empty if the person gave none.

    A note with no answer counts as the answer. A note that repeats the answer is dropped.
    """
    listed = question.get("options")
    options = (
        [as_text(o) or as_text(as_map(o).get("label")) for o in listed] if isinstance(listed, list) else []
    )
    asked, answer = as_text(question.get("question") or question.get("title")), answer or note
    header, rationale = as_text(question.get("header")) or None, note if note and note != answer else None
    return (
        [Answer(call_id, number, asked, header, list(filter(None, options)), answer, rationale)]
        if asked and answer
        else []
    )
