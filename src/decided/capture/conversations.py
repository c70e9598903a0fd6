"""Finding the conversations of registered projects.

Of others, only the first rows are read, and none kept.
"""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from decided.capture import projects
from decided.capture.answers import Position
from decided.capture.replies import Registered
from decided.core.caller import Notify
from decided.core.text import one_line
from decided.harnesses import own_calls, transcripts
from decided.harnesses.transcripts import Transcript
from decided.system.files import os_cause
from decided.system.sqlite import Db


class Conversation(NamedTuple):
    transcript: Transcript
    project: Registered
    position: Position

    @property
    def id(self) -> str:
        return self.position.conversation_id

    @property
    def has_grown(self) -> bool:
        return (self.position.size, self.position.changed_at) != (
            self.transcript.size,
            self.transcript.changed_at,
        )


def find(db: Db, notify: Notify) -> Iterator[Conversation]:
    """Oldest first, so that a fork's answers are credited to its parent."""
    known = {project.name: project for project in projects.registered(db)}
    if all(project.paused for project in known.values()):
        return
    owner = projects.owners(list(known.values()))
    stored = {path: (name, position) for path, name, position in db.execute("SELECT * FROM transcripts")}
    for transcript in sorted(transcripts.find(), key=lambda each: each.changed_at):
        name, document = stored.get(transcript.path, (None, None))
        position = msgspec.json.decode(document, type=Position) if document else _start(transcript, notify)
        # A worktree may be gone by now, and its conversations still belong where they did.
        project = position and (owner(position.cwd) or known.get(name))
        if position and project and not project.paused:
            yield Conversation(transcript, project, position)


def _start(transcript: Transcript, notify: Notify) -> Position | None:
    try:
        origin = transcripts.origin_of(transcript)
    except OSError as error:
        notify(f"Cannot read {transcript.path}: {os_cause(error)}.")
        return None
    if origin is None or own_calls.is_scratch_folder(origin.cwd):
        return None
    return Position(origin.cwd, one_line(origin.conversation_id or "", 200), origin.is_subagent)
