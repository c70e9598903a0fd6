"""Starting a capture from a hook, which must return at once."""

import subprocess
import sys
from typing import Any

from decided.capture import projects, store


def start(cwd: str, ended: str | None) -> None:
    """Start a capture in another process, if `cwd` is in a project that is being captured."""
    with store.opened() as db:
        project = projects.owners(projects.registered(db))(cwd)
    if project is None or project.paused:
        return
    # -P keeps a folder called `decided` in the working directory from being imported.
    command = [sys.executable, "-P", "-m", "decided", "capture", "--scheduled"]
    if ended:
        command.append(f"--ended={ended}")
    # Detach fully: the agent waits until the hook's pipes close, and may kill the hook's process group.
    apart: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        apart["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    subprocess.Popen(command, start_new_session=True, **apart)
