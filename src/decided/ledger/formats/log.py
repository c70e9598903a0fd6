"""Reading and writing the event log, `status.events.jsonl`, which other programs write to as well."""

import codecs
import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cache, partial
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

import msgspec
from msgspec import Struct

from decided.core import limits
from decided.core.model import Entry, Opening, Outcome, Status
from decided.core.times import offset_stamp, stamp
from decided.ledger import damage
from decided.ledger.mission import Mission
from decided.support import files

SURFACE = "planning_interview"
OPENED, RESOLVED = "DecisionPointOpened", "DecisionPointResolved"


class _Opening(Opening, kw_only=True, gc=False):
    origin_surface: Literal["planning_interview"]


class _Closing(Outcome, kw_only=True, gc=False):
    origin_surface: Literal["planning_interview"]


class _OpenedRow(Struct, tag_field="event_type", tag=OPENED, gc=False):
    payload: _Opening


class _ResolvedRow(Struct, tag_field="event_type", tag=RESOLVED, gc=False):
    payload: _Closing


class EventLog:
    """The decision events among a log's lines. Rows of any other shape are passed over."""

    def __init__(self, path: Path, lines: Iterable[bytes]) -> None:
        self.path = path
        self.openings: list[Opening] = []
        self.closings: list[Outcome] = []
        self.torn: list[int] = []
        """The numbers of the lines that are not JSON."""
        self.has_overlong_row = False
        decode, still_open = _decoder().decode, Status.OPEN
        number = blank = 0
        for number, line in enumerate(lines, 1):
            try:
                payload = decode(line).payload
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
                if not line.strip():
                    blank += 1
                elif len(line) >= limits.LOG_ROW_BYTES:
                    self.has_overlong_row = True
                elif not is_row(line):
                    self.torn.append(number)
                continue
            if isinstance(payload, _Opening):
                self.openings.append(payload)
            elif payload.status is not still_open:
                self.closings.append(payload)
        self.line_count = number - blank


def read(root: Path, path: Path) -> EventLog:
    # Streaming the lines takes half the time of reading and splitting a large log, and none of the memory.
    with files.opened(root, path, limits.LEDGER_FILE_BYTES) as file:
        log = _read_lines(root, path, file or BytesIO())
    if not log.torn:
        return log
    data = files.read(root, path, limits.LEDGER_FILE_BYTES) or b""
    if is_utf16(data):
        raise damage.repairable(root, path, "it is not UTF-8")
    if line := files.conflict_line(data):
        raise damage.repairable(root, path, files.UNFINISHED_MERGE, line)
    return _read_lines(root, path, BytesIO(_with_lf(data)))


def lines(data: bytes) -> Iterator[bytes]:
    """Yield the lines without BOMs or line ends. LF, CRLF and CR all end a line."""
    for line in BytesIO(_with_lf(data)):
        yield line.removesuffix(b"\n")


def event_in(line: bytes) -> Opening | Outcome | None:
    """The decision event that a line holds, if any."""
    try:
        return _decoder().decode(line).payload
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
        return None


def event_id(line: bytes) -> bytes:
    """The row's event id, which stays the same however it is formatted. For a row with none, its text."""
    found = re.search(rb'"event_id":\s*"([^"]*)"', line)
    return found[1] if found else line.strip()


def time_of(line: bytes) -> bytes:
    """Return the sortable timestamp of a row from any program, or nothing if it has none."""
    found = re.search(rb'"(?:at|timestamp)": ?"([^"]*)"', line)
    return found[1] if found else b""


def new_rows_among(rows: Iterable[bytes], had: Iterable[bytes]) -> list[bytes]:
    """The rows whose event ids are not in `had`, each once."""
    known = set(map(event_id, had))
    return list({event_id(row): row for row in rows if event_id(row) not in known}.values())


def as_line(row: object) -> bytes:
    return json.dumps(row, sort_keys=True).encode() + b"\n"


def is_utf16(data: bytes) -> bool:
    return data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))


def is_row(line: bytes) -> bool:
    try:
        if line.isascii():
            msgspec.json.decode(line, type=msgspec.Raw)
            return True
    except (msgspec.DecodeError, RecursionError):
        pass
    try:  # Python programs also write NaN and lone surrogates, which the strict decoder refuses.
        json.loads(line.decode(), object_pairs_hook=len)
    except (ValueError, RecursionError):
        return False
    return True


def opening_row(mission: Mission, entry: Entry, actor: str, *, by_agent: bool) -> tuple[str, dict[str, Any]]:
    return OPENED, {
        **_common(mission, entry.decision_id, entry.created_at),
        "actor_id": entry.opened_by or actor,
        "actor_type": "llm" if by_agent else "human",
        "input_key": entry.input_key,
        "options": entry.options,
        "origin_flow": entry.origin_flow,
        "phase": entry.origin_flow.upper(),
        "question": entry.question,
        "step_id": entry.step_id or entry.slot_key or entry.input_key,
    }


def closing_row(mission: Mission, outcome: Outcome, actor: str) -> tuple[str, dict[str, Any]]:
    return RESOLVED, {
        **_common(mission, outcome.decision_id, outcome.at),
        "actual_participants": [],
        "closed_locally_while_widened": False,
        "closure_message": None,
        "final_answer": outcome.final_answer,
        "other_answer": outcome.other_answer,
        "rationale": outcome.rationale,
        "resolved_by": outcome.resolved_by or actor,
        "summary": None,
        "terminal_outcome": outcome.status,
    }


def dump(event_type: str, payload: dict[str, Any], event_id: str, now: datetime) -> bytes:
    payload = payload | {"recorded_at": stamp(now)}
    row = {"at": offset_stamp(now), "event_id": event_id, "event_type": event_type, "payload": payload}
    return as_line(row)


def _read_lines(root: Path, path: Path, file: BinaryIO) -> EventLog:
    pieces = iter(partial(file.readline, limits.LOG_ROW_BYTES), b"")
    log = EventLog(path, islice(pieces, limits.LOG_LINES))
    # An exhausted `pieces` stays exhausted, even if a writer has appended to the file since.
    if log.has_overlong_row or next(pieces, None):
        limit = f"{limits.LOG_LINES:,} lines, or of {limits.LOG_ROW_BYTES >> 20} MiB a line"
        raise files.unreadable(root, path, f"it is over the limit of {limit}", "Make it smaller.")
    return log


def _with_lf(data: bytes) -> bytes:
    """Use LF and drop BOMs. Joining two logs saved on Windows can leave a BOM at the start of any line."""
    data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return data.replace(b"\n" + codecs.BOM_UTF8, b"\n")


@cache
def _decoder() -> "msgspec.json.Decoder[_OpenedRow | _ResolvedRow]":
    return msgspec.json.Decoder(_OpenedRow | _ResolvedRow)


def _common(mission: Mission, decision_id: str, at: datetime) -> dict[str, Any]:
    return {
        "decision_point_id": decision_id,
        "mission_id": mission.require_id(),
        "mission_slug": mission.slug,
        "mission_type": mission.mission_type,
        "origin_surface": SURFACE,
        "run_id": decision_id,
        "state_entered_at": stamp(at),
    }
