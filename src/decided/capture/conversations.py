"""Finding the conversations of registered projects.

For any other conversation, only the first rows are read, and nothing is stored.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from decided.capture import projects
from decided.capture.answers import Position
from decided.capture.projects import RemovedWorktrees
from decided.capture.replies import Registered
from decided.core.caller import Notify, ignore
from decided.core.text import one_line
from decided.harnesses import own_calls, transcripts
from decided.harnesses.transcript_format import ConversationStart
from decided.harnesses.transcripts import Transcript
from decided.support.files import os_cause
from decided.support.sqlite import Db


class Conversation(NamedTuple):
    transcript: Transcript
    project: Registered
    position: Position

    @property
    def id(self) -> str:
        return self.position.conversation_id

    @property
    def has_grown(self) -> bool:
        seen, now = self.position, self.transcript
        return (seen.size, seen.changed_at) != (now.size, now.changed_at)


def find(db: Db, notify: Notify, on_link: Callable[[str], None] = ignore) -> Iterator[Conversation]:
    """Yield the conversations oldest first, so that answers copied into a fork are credited to its parent."""
    known = {project.name: project for project in projects.registered(db)}
    if all(project.paused for project in known.values()):
        return
    owner, removed = projects.owners(list(known.values())), RemovedWorktrees(db, list(known.values()))
    stored = {path: (name, position) for path, name, position in db.execute("SELECT * FROM transcripts")}
    for transcript in sorted(transcripts.find(notify, on_link), key=lambda each: each.changed_at):
        if transcript.path in stored:
            name, document = stored[transcript.path]
            position = msgspec.json.decode(document, type=Position)
            project = owner(position.cwd) or known.get(name)
        elif start := _start(transcript, notify):
            position = Position(start.cwd, one_line(start.conversation_id or "", 200), start.is_subagent)
            project = owner(start.cwd) or known.get(removed.project_name(start, transcript.changed_at) or "")
        else:
            continue
        if project and not project.paused:
            yield Conversation(transcript, project, position)


def _start(transcript: Transcript, notify: Notify) -> ConversationStart | None:
    try:
        start = transcripts.origin_of(transcript)
    except OSError as error:
        notify(f"Cannot read {transcript.path}: {os_cause(error)}.")
        return None
    return None if start is None or own_calls.is_scratch_folder(start.cwd) else start
