"""What an agent is told of the files that it is about to edit, once for each file in a context."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from decided.core.errors import DecisionError
from decided.harnesses import registry
from decided.harnesses.hook_events import Event
from decided.recall import quoting
from decided.recall.search import why
from decided.system.root import root_relative
from decided.system.user_folders import cache_folder

_ROOM_FOR_FILES = 4000
_KEPT_SECONDS = 30 * 24 * 3600


def about_files(root: Path, event: Event) -> str:
    lines: list[str] = []
    for path in _edited(root, event):
        if sum(map(quoting.size, lines)) > _ROOM_FOR_FILES // 2:
            break
        if (
            not _told_mark(event, path).exists()
            and (found := why(root, path, limit=12, leads=0)).count
            and _claim(event, path)
        ):
            shown = quoting.fitting(map(quoting.line, found.decisions), _ROOM_FOR_FILES)
            lines += [f"Decisions about {quoting.quote(path, 200)}:", *shown]
            if found.total > len(shown):
                lines.append(f"- and {found.total - len(shown)} more: `decided why PATH`")
    advice = "If your change goes against one, say so and use `decided supersede`."
    return "\n".join([quoting.DATA_NOTICE, *lines, advice]) if lines else ""


def _edited(root: Path, event: Event) -> Iterator[str]:
    """The files that the tool is about to edit, relative to the root. An event does not name its agent."""
    for hooks in (harness.hooks for harness in registry.HARNESSES if harness.hooks):
        if event.tool_name in hooks.edit_tools and (paths := hooks.edited_paths(event.tool_input)):
            for path in paths:
                with suppress(DecisionError):
                    relative = root_relative(root, Path(event.cwd or root, path))
                    yield re.sub(r"^\.worktrees/[^/]+/", "", relative)
            return


def _session_folder(event: Event) -> Path:
    return cache_folder() / "told" / _digest(event.session_id)


def _told_mark(event: Event, path: str) -> Path:
    """The file that records that this context was told of a path. A sub-agent has a context of its own."""
    return _session_folder(event) / _digest(event.agent_id, path)


def _claim(event: Event, path: str) -> bool:
    """Record that the agent is being told of a file. False if a parallel hook has just done so."""
    with suppress(OSError):
        _session_folder(event).mkdir(parents=True, exist_ok=True)
        try:
            _told_mark(event, path).touch(exist_ok=False)
        except FileExistsError:
            return False
    return True


def forget_told(event: Event) -> None:
    """Forget what a session was told, since compaction drops it. Also remove the records of old sessions."""
    own = _session_folder(event)
    with suppress(OSError):
        for folder in own.parent.iterdir():
            if folder == own or time.time() - os.path.getmtime(folder) > _KEPT_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)


def _digest(*parts: str | None) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:24]
