"""Starting a capture from a hook, which must return at once."""

import subprocess
import sys

from decided.capture import projects, store


def start(cwd: str, ended: str | None) -> None:
    """Does nothing unless `cwd` is in a project that is being captured."""
    with store.opened() as db:
        project = projects.owners(projects.registered(db))(cwd)
    if project is None or project.paused:
        return
    # -P keeps a folder called `decided` in the working directory from being imported.
    command = [
        sys.executable,
        "-P",
        "-m",
        "decided",
        "capture",
        "--scheduled",
        *([f"--ended={ended}"] if ended else []),
    ]
    # The agent waits for whoever holds the hook's pipes, and may end the hook's process group.
    quiet = subprocess.DEVNULL
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
