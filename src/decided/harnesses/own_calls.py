"""Running a coding agent's program to ask its model something, in a way that capture can recognise."""

import os
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import PurePath
from typing import Any

from decided.core import limits
from decided.system import programs

_FOLDER_PREFIX = "decided-own-call-"


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """An empty folder to run the agent in, so that it reads no project's instructions."""
    return tempfile.TemporaryDirectory(prefix=_FOLDER_PREFIX)


def is_scratch_folder(folder: str) -> bool:
    """Whether a conversation that began in this folder was a call of ours, and not a person's work."""
    return PurePath(folder).name.startswith(_FOLDER_PREFIX)


def run(program: str, arguments: list[str], text: str, folder: str) -> tuple[bytes, str | None]:
    """Run the program with `text` as its input. Returns what it printed, and the cause if it failed."""
    command = [programs.find(program) or os.devnull, *arguments]
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        child = subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes)
    except OSError as error:
        return b"", f"it could not be started ({error.strerror})"
    with child:
        try:
            output, complaint = child.communicate(text.encode(), timeout=limits.MODEL_SECONDS)
        except subprocess.TimeoutExpired:
            return b"", f"it took over {limits.MODEL_SECONDS} s"
        finally:
            # An agent starts other programs, which must not outlive a call that is cut short.
            with suppress(OSError):
                if sys.platform == "win32":
                    child.kill()
                else:
                    os.killpg(child.pid, signal.SIGKILL)
    last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
    return output, f"it exited {child.returncode}: {last_line}" if child.returncode else None
