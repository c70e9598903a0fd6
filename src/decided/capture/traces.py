"""What each conversation did to a project: the files that it edited, and the commits that it made.

No text is kept. A commit's subject is known by its checksum.
"""

import os
import re
import zlib
from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec import Struct

from decided.capture import conversations, store
from decided.capture.answers import time_of
from decided.capture.conversations import Conversation
from decided.core.caller import Notify
from decided.core.times import seconds_of
from decided.core.untyped_json import as_map, parse
from decided.harnesses import transcripts
from decided.harnesses.transcript_format import Action
from decided.support import git
from decided.support.sqlite import transaction

# Created when first needed. The store's version is not raised, since older releases ignore this table.
_TABLE = "CREATE TABLE IF NOT EXISTS traces (path TEXT PRIMARY KEY, project TEXT, trace BLOB)"
_COMMITS = re.compile(r"\bgit\b[^\n|;&]{0,200}?\bcommit\b")
_COMMITTED = re.compile(r"(?m)^\[([^\s\]]+)[^\]\n]{0,40}? ([0-9a-f]{7,64})\] (.*)")
_MOST_LINES, _MOST_WAITING = 40, 20


class CommitCall(Struct, array_like=True):
    """An agent's `git commit`, known by the hash that it printed or by checksums of possible subjects."""

    at: int
    subjects: list[int]
    commit: str | None = None
    branch: str | None = None


class Trace(Struct):
    conversation_id: str
    harness: str
    size: int = 0
    offset: int = 0
    edits: list[tuple[int, str]] = []
    made: list[CommitCall] = []
    waiting: list[str] = []
    """The calls of `git commit` that have no result yet."""


def checksum(subject: str) -> int:
    return zlib.crc32(subject.strip().encode(errors="replace"))


def read(project: str, notify: Notify, *, dry_run: bool) -> list[Trace]:
    """The project's traces, updated from its transcripts. A trace is kept after its transcript is deleted."""
    with store.opened() as db:
        query = "SELECT path, trace FROM traces WHERE project = ?"
        rows = db.execute(query, [project]).fetchall() if "traces" in store.captured_tables(db) else []
        traces = {path: msgspec.json.decode(trace, type=Trace) for path, trace in rows}
        grown = []
        for each in conversations.find(db, notify):
            known = traces.get(each.transcript.path)
            if each.project.name == project and (known is None or known.size != each.transcript.size):
                with suppress(OSError):  # `capture` reports it.
                    traces[each.transcript.path] = trace = _updated_trace(each, known)
                    grown.append((each.transcript.path, project, msgspec.json.encode(trace)))
        if grown and not dry_run:
            with transaction(db):
                db.execute(_TABLE)
                db.executemany("INSERT OR REPLACE INTO traces VALUES (?, ?, ?)", grown)
    return [traces[path] for path in sorted(traces)]


def _updated_trace(conversation: Conversation, known: Trace | None) -> Trace:
    transcript = conversation.transcript
    resumes = known is not None and known.size < transcript.size and transcript.is_appended_to
    trace = known if known and resumes else Trace(conversation.id, transcript.format.name)
    # Try the deepest root first, since a worktree may lie inside the main checkout.
    roots = sorted(git.checkouts_of(Path(conversation.project.path)), key=lambda root: -len(root.parts))
    if not _relative_path(roots, conversation.position.cwd):  # It began in a worktree that has been removed.
        roots.append(Path(os.path.realpath(conversation.position.cwd)))
    search_strings = b"commit", transcript.format.edit_search_string
    with transcripts.opened(transcript) as file:
        if trace.offset:
            file.seek(trace.offset)
        for length, line in transcripts.lines(file):
            if not line.endswith(b"\n"):
                break
            trace.offset += length
            if any(each in line for each in (*search_strings, *map(str.encode, trace.waiting))):
                row = as_map(parse(line))
                for action in transcript.format.actions(row):
                    at = seconds_of(time_of(row, transcript)) or 0
                    if action.kind != "edit":
                        _note_commits(trace, action, at)
                    elif path := _relative_path(roots, os.path.join(conversation.position.cwd, action.text)):
                        trace.edits.append((at, path))
    trace.size = transcript.size
    return trace


def _note_commits(trace: Trace, action: Action, at: int) -> None:
    if action.kind == "command" and (call := _COMMITS.search(action.text)):
        pieces = re.split(r"[\n\"]|(?<!\w)'|'(?!\w)", action.text[call.end() :], maxsplit=_MOST_LINES)
        trace.made.append(CommitCall(at, [checksum(piece) for piece in pieces if piece.strip()]))
        if action.call_id and action.call_id.isascii():
            trace.waiting = [*trace.waiting[-_MOST_WAITING:], action.call_id]
    elif action.kind == "output" and action.call_id in trace.waiting:
        trace.waiting.remove(action.call_id)
        for branch, commit, subject in _COMMITTED.findall(action.text):
            trace.made.append(
                CommitCall(at, [checksum(subject)], commit, branch if branch.isprintable() else None)
            )


def _relative_path(roots: list[Path], path: str) -> str | None:
    real = Path(os.path.realpath(path)) if path.isprintable() else Path()
    return next((real.relative_to(root).as_posix() for root in roots if real.is_relative_to(root)), None)
