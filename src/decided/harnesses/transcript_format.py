"""What a coding agent's module must say about its transcripts, and helpers for reading their rows."""

from collections.abc import Callable, Iterable, Iterator
from typing import Literal, NamedTuple

from decided.core.untyped_json import Row, as_map, as_maps, as_text

Questions = list[Row]
Turns = Iterator[tuple[str, str]]
AGENT, PERSON, REJECTING = "agent", "person", "person, rejecting a step"
"""Who speaks in a turn. The last is a person who turns down a plan, an edit or a command."""


class ConversationStart(NamedTuple):
    """Where a conversation began. `branch` and `commit` are what was checked out in `cwd`."""

    cwd: str
    conversation_id: str | None
    is_subagent: bool
    branch: str = ""
    commit: str = ""


class Answer(NamedTuple):
    call_id: str
    number: int
    question: str
    header: str | None
    options: list[str]
    answer: str
    note: str | None
    at: str = ""
    """When the answer was given, if that is not the time of its row."""


class Action(NamedTuple):
    """A tool's call or its result. `text` is the edited path, the command or the output."""

    kind: Literal["edit", "command", "output"]
    call_id: str
    text: str


class Database(NamedTuple):
    """How to get conversations as JSON rows from an agent that keeps them in SQLite."""

    glob: str
    """The pattern that matches the database files in an account's folders."""
    conversations: str
    """SQL for each conversation's id, a number that grows with it, and the seconds of its last change."""
    start: str
    """SQL for the first row of the conversation whose id is bound."""
    rows: str
    """SQL for that conversation's other rows, in order."""


class TranscriptFormat(NamedTuple):
    """Where an agent keeps its conversations, each a series of JSON rows, and how to read a row."""

    name: str
    """Stored with each captured answer, so it must never change."""
    account_variables: dict[str, str]
    """The environment variables that say where the agent's own folder is, each with the path from there."""
    account_globs: tuple[str, ...]
    """These match the agent's own folders in the home folder: one for each of the user's accounts."""
    folders: tuple[str, ...]
    """The folders in an account that hold transcripts."""
    question_search_strings: tuple[bytes, ...]
    """A row is parsed for questions and answers only if it contains one of these, or a waiting call's id."""
    start: Callable[[Row], ConversationStart | None]
    """Where the conversation began, if the row says."""
    answers: Callable[[Row, dict[str, Questions]], Iterator[tuple[str, list[Answer]]]]
    """Given a row and the waiting calls, yields the id of each call that the row ends, with its answers."""
    messages: Callable[[Row], Turns]
    """Each speaker in the row, with their words."""
    actions: Callable[[Row], Iterator[Action]]
    """The edits, commands and outputs in the row."""
    edit_search_string: bytes
    """Every row with an edit contains this."""
    questions: Callable[[Row], Iterator[tuple[str, Questions]]] = lambda row: iter(())
    """The id and the questions of each call in the row whose answers will come in a later row."""
    start_search_string: bytes = b'"cwd"'
    """The row that says where the conversation began contains this."""
    cwd_file: str | None = None
    """The name of a file above the transcript that holds the working directory, if no row gives it."""
    database: Database | None = None


def edit_turns(actions: Iterable[Action]) -> Turns:
    return ((AGENT, f"(edits {action.text})") for action in actions if action.kind == "edit")


def as_prose(value: object) -> str:
    """The text of a message, which is either a string or a list of blocks."""
    return as_text(value) or "\n".join(as_text(part.get("text")) for part in as_maps(value)).strip()


def as_answer(value: object) -> str:
    """The text of an answer, which is a list if several options were chosen."""
    return ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)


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
