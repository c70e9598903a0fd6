"""What the two agents' readers have in common. Formats change often, so any value may be of any type."""

import json
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import msgspec

Row = dict[str, Any]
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


class Harness(NamedTuple):
    """One agent's transcripts. `answers` gives a call's id with nothing when that call is over unanswered."""

    name: str
    variable: str
    home_glob: str
    folders: tuple[str, ...]
    signs: tuple[bytes, ...]
    """A row that asks a question, or answers one without naming its call plainly, holds one of these."""
    origin: Callable[[Row], ConversationStart | None]
    calls: Callable[[Row], Iterator[tuple[str, Questions]]]
    answers: Callable[[Row, dict[str, Questions]], Iterator[tuple[str, list[Answer]]]]
    said: Callable[[Row], Iterator[tuple[str, str]]]
    """Each speaker, `person` or `agent`, with their words."""
    actions: Callable[[Row], Iterator[Action]]


def parse(line: bytes | str) -> Any:
    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(line)
    with suppress(ValueError, RecursionError):  # JavaScript writes half of an emoji when it cuts a string.
        return json.loads(line.decode("utf-8-sig", "replace") if isinstance(line, bytes) else line)
    return None


def as_map(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def as_maps(value: object) -> list[Row]:
    return list(map(as_map, value)) if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def as_prose(value: object) -> str:
    """Text that may come in blocks."""
    return as_text(value) or "\n".join(as_text(part.get("text")) for part in as_maps(value)).strip()


def answered(call_id: str, number: int, question: Row, answer: str, note: str) -> list[Answer]:
    """A note with no answer is the answer, and one that repeats the answer adds nothing."""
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
