"""Finding the programs that we run."""

import os
import sys


def find(name: str) -> str | None:
    """The program's path on PATH.

    Unlike `shutil.which` on Windows, this skips the working directory, where a clone could plant one.
    """
    endings = (".exe", ".cmd", ".bat") if sys.platform == "win32" else ("",)
    paths = (os.path.join(folder, name + end) for folder in os.get_exec_path() for end in endings)
    return next((path for path in paths if os.path.isabs(path) and _can_run(path)), None)


def _can_run(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
