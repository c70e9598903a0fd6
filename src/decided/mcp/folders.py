"""Which folder a client is working in. That can change, as when an agent enters a worktree."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

import anyio
from mcp import MCPError, types

from decided.support import git
from decided.support.root import working_directory

_SECONDS_TO_REPLY = 5


async def working_folder(session: Any) -> str | None:
    """One of the client's roots, or else its project folder. None is the folder that the server runs in."""
    named = (os.environ.get(name, "") for name in ("DECIDED_PROJECT_DIR", "CLAUDE_PROJECT_DIR"))
    project = next(filter(os.path.isdir, named), None)
    start = Path(os.path.realpath(project)) if project else working_directory()
    roots = await _roots(session)
    if start:
        # Of several, one in the clone that the server was started for.
        roots.sort(key=lambda root: _real(git.common_dir(root)) != _real(git.common_dir(start)))
    if not roots or (
        start and start.is_relative_to(roots[0]) and git.git_dir(start) == git.git_dir(roots[0])
    ):
        return project
    return str(roots[0])


async def _roots(session: Any) -> list[Path]:
    if session.can_send_request and session.client_capabilities and session.client_capabilities.roots:
        with suppress(MCPError, ValueError), anyio.move_on_after(_SECONDS_TO_REPLY):
            listed = await session.send_request(types.ListRootsRequest(), types.ListRootsResult)
            paths = (url2pathname(urlsplit(str(root.uri)).path) for root in listed.roots)
            return [Path(os.path.realpath(path)) for path in paths if os.path.isdir(path)]
    return []


def _real(path: Path | None) -> str | None:
    return os.path.realpath(path) if path else None
