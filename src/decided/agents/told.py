"""Remembering what an agent has been told, so that it is told once in each context."""

import json
import os
import shutil
import time
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from decided.harnesses.hook_events import Event, edits
from decided.support.stamps import of_files
from decided.support.user_folders import cache_folder

_DUPLICATE_SECONDS, _KEPT_SECONDS = 5, 30 * 24 * 3600

Stamp = tuple[int, list[str]]
"""A fingerprint of some paths, from `of_files`, and those paths."""


def was_told(event: Event, subject: str) -> bool:
    return _flag_file(event, subject).exists()


def claim(event: Event, subject: str) -> bool:
    """Record that the agent is being told. Return False if it already was, even by a parallel hook."""
    with suppress(OSError):
        _session_folder(event).mkdir(parents=True, exist_ok=True)
        try:
            _flag_file(event, subject).touch(exist_ok=False)
        except FileExistsError:
            return False
    return True


def note_quiet(event: Event, stamps: list[Stamp]) -> None:
    """Remember that there is nothing more to say about the edited files until one of the stamps changes."""
    with suppress(OSError):
        _session_folder(event).mkdir(parents=True, exist_ok=True)
        _quiet_file(event).write_text(json.dumps(stamps))


def is_quiet(event: Event) -> bool:
    with suppress(OSError, ValueError):
        stamps = json.loads(_quiet_file(event).read_bytes())
        return all(stamp == of_files(watched, settled_only=False) for stamp, watched in stamps)
    return False


def is_second_delivery(event: Event) -> bool:
    """Whether the same event came a moment ago, as it does when an agent runs two hooks files."""
    same = json.dumps([event.name.lower(), event.tool_input, event.payload.get("source")], sort_keys=True)
    delivery = event._replace(session_id=f"deliveries of {event.session_id}")
    with suppress(OSError):
        if time.time() - os.path.getmtime(_flag_file(delivery, same)) > _DUPLICATE_SECONDS:
            _flag_file(delivery, same).unlink()
    return not claim(delivery, same)


def forget(event: Event) -> None:
    """Forget what a session was told, since compaction drops it. Also remove the records of old sessions."""
    own = _session_folder(event)
    with suppress(OSError):
        for folder in own.parent.iterdir():
            if folder == own or time.time() - os.path.getmtime(folder) > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _quiet_file(event: Event) -> Path:
    files = [event.real_path(edit.path) for edit in edits(event.tool_input)]
    return _flag_file(event, ascii(["quiet", event.folders, files]))


def _session_folder(event: Event) -> Path:
    return cache_folder() / "told" / _digest(event.session_id)


def _flag_file(event: Event, subject: str) -> Path:
    """Return the file that records a subject as told. Each sub-agent has its own context and files."""
    return _session_folder(event) / _digest(event.agent_id, subject)


def _digest(*parts: str | None) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:24]
