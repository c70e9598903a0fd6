"""Starting a capture from a hook, which must return at once."""

import subprocess
import sys
from typing import Any

from decided.capture import projects, store


def start(cwd: str, ended: str | None) -> None:
    """Does nothing unless `cwd` is in a project that is being captured."""
    with store.opened() as db:
        project = projects.owners(projects.registered(db))(cwd)
    if project is None or project.paused:
        return
    # -P keeps a folder called `decided` in the working directory from being imported.
    command = [sys.executable, "-P", "-m", "decided", "capture", "--scheduled"]
    command += [f"--ended={ended}"] if ended else []
    # The agent waits for whoever holds the hook's pipes, and may end the hook's process group.
    apart: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        apart["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    subprocess.Popen(command, start_new_session=True, **apart)
