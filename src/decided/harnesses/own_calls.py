"""Running a coding agent's program to ask its model something, in a way that capture can recognise."""

import os
import re
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import PurePath
from subprocess import PIPE

from decided.core import limits
from decided.support import programs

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
    # On Windows, writing to a pipe that the program does not read would never time out.
    with tempfile.TemporaryFile() as given:
        given.write(text.encode())
        given.seek(0)
        try:
            child = subprocess.Popen(
                command, cwd=folder, stdin=given, stdout=PIPE, stderr=PIPE, start_new_session=True
            )
        except OSError as error:
            return b"", f"it could not be started ({error.strerror})"
    with child:
        try:
            output, stderr = child.communicate(timeout=limits.MODEL_SECONDS)
        except subprocess.TimeoutExpired:
            return b"", f"it took over {limits.MODEL_SECONDS} s"
        finally:
            _end_with_descendants(child)
    return output, f"it exited {child.returncode}: {_error_in(stderr)}" if child.returncode else None


def _end_with_descendants(child: subprocess.Popen[bytes]) -> None:
    """Kill the whole process tree: an agent starts programs, and on Windows runs under npm's `.cmd` file."""
    with suppress(OSError):
        if sys.platform != "win32":
            os.killpg(child.pid, signal.SIGKILL)
        elif child.poll() is None:
            taskkill = os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe")
            subprocess.run([taskkill, "/F", "/T", "/PID", str(child.pid)], capture_output=True)
    child.kill()


def _error_in(stderr: bytes) -> str:
    """Return stderr from the line that starts with "error", skipping warnings, or else its last lines."""
    text = stderr.decode(errors="replace").strip()
    marked = re.search(r"(?ims)^error\b.*", text)
    return marked[0] if marked else "\n".join(text.splitlines()[-3:])
