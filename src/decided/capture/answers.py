"""Reading people's answers to an agent's structured questions, from new bytes only and without a model."""

import zlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from hashlib import sha256
from typing import IO

from msgspec import Struct
from msgspec.structs import replace

from decided.capture.replies import Item
from decided.capture.store import fitted, masked
from decided.core import limits
from decided.core.details import Decider
from decided.core.times import as_utc, stamp
from decided.core.untyped_json import Row, as_map, as_text, parse
from decided.harnesses import transcripts
from decided.harnesses.transcript_format import Answer, Questions, TranscriptFormat
from decided.harnesses.transcripts import Transcript
from decided.support.masking import mask_secrets

_MOST_WAITING = 50


class Position(Struct, frozen=True):
    """How far a transcript has been read. `waiting` has the offset of each call that has no result yet."""

    cwd: str
    conversation_id: str
    is_subagent: bool
    size: int = 0
    changed_at: float = 0
    offset: int = 0
    checksum: int = 0
    waiting: dict[str, int] = {}


class Pairing:
    """Pairs each tool result with the call that asked the questions."""

    def __init__(self, transcript_format: TranscriptFormat) -> None:
        self.format = transcript_format
        self.questions: dict[str, Questions] = {}
        self.offsets: dict[str, int] = {}
        self.search_strings = transcript_format.question_search_strings

    def take(self, row: Row, offset: int = 0) -> list[Answer]:
        found = []
        for call_id, answers in list(self.format.answers(row, self.questions)):
            self._drop(call_id)
            found += answers
        for call_id, questions in self.format.questions(row):
            if call_id and call_id.isascii():
                self.questions[call_id], self.offsets[call_id] = questions, offset
        for call_id in list(self.questions)[:-_MOST_WAITING]:
            self._drop(call_id)
        self.search_strings = (*self.format.question_search_strings, *map(str.encode, self.questions))
        return found

    def _drop(self, call_id: str) -> None:
        self.questions.pop(call_id, None)
        self.offsets.pop(call_id, None)


def read(transcript: Transcript, position: Position, project: str) -> tuple[list[Item], Position, int]:
    """The new answers, the new position, and how many bytes were read."""
    pairing = Pairing(transcript.format)
    items: list[Item] = []
    with transcripts.opened(transcript) as file:
        start = offset = _resume(file, position, pairing) if transcript.is_appended_to else 0
        for length, line in transcripts.lines(file):
            for wanted in pairing.search_strings:
                if wanted in line:
                    row = as_map(parse(line))
                    items += _items(pairing.take(row, offset), row, transcript, position, project)
                    break
            if not line.endswith(b"\n"):
                break  # It is still being written, and is read again next time.
            offset += length + transcripts.skip_lines_without(file, pairing.search_strings)
        checksum = _checksum(file, offset) if transcript.is_appended_to else 0
    seen = {"size": transcript.size, "changed_at": transcript.changed_at}
    return (
        items,
        replace(position, offset=offset, checksum=checksum, waiting=pairing.offsets, **seen),
        offset - start,
    )


def time_of(row: Row, transcript: Transcript, stated: str = "") -> str:
    """The stated time, or else the row's, or else that of the transcript's last change."""
    with suppress(ValueError):
        return stamp(as_utc(datetime.fromisoformat(stated or as_text(row.get("timestamp")))))
    return stamp(datetime.fromtimestamp(transcript.changed_at, UTC))


def item_id(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:12]


def _resume(file: IO[bytes], position: Position, pairing: Pairing) -> int:
    """Go to where the last run stopped, or to the start if the file has been rewritten since."""
    offset = position.offset if _checksum(file, position.offset) == position.checksum else 0
    for at in sorted(set(position.waiting.values())) if offset else ():
        file.seek(at)
        pairing.take(as_map(parse(file.readline(limits.TRANSCRIPT_ROW_BYTES))), at)
    return file.seek(offset)


def _checksum(file: IO[bytes], offset: int) -> int:
    file.seek(start := max(0, offset - 4096))
    return zlib.crc32(file.read(offset - start))


def _items(
    answers: list[Answer], row: Row, transcript: Transcript, position: Position, project: str
) -> Iterator[Item]:
    for answer in answers:
        item = masked(
            Item(
                id="",
                ts=time_of(row, transcript, answer.at),
                source=Decider.HUMAN,
                project=project,
                harness=transcript.format.name,
                conversation_id=position.conversation_id,
                header=answer.header,
                question=answer.question,
                answer=answer.answer,
                options=answer.options[: limits.LIST_ITEMS],
                rationale=answer.note,
                call_id=fitted(mask_secrets(answer.call_id)),
            )
        )
        # The id leaves out the conversation, since a fork copies its parent's calls. It includes the
        # texts, since some model servers reuse call ids, and a person may answer again.
        yield replace(item, id=item_id(answer.call_id, answer.number, item.question, item.answer))
