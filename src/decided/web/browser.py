"""Opening the page in a browser without putting the token on a command line, which every user can read."""

import os
import shutil
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from html import escape
from pathlib import Path

from decided.support.user_folders import cache_folder

_SECONDS_TO_START = 120
_REMOTE_BROWSER_VARIABLES = {"WSL_DISTRO_NAME", "VSCODE_IPC_HOOK_CLI"}


@contextmanager
def opening(link: str) -> Iterator[None]:
    """Open the link through a file that only this user can read, and that lasts no longer than this block.

    A browser that cannot be given a file gets the address alone, where the page asks for the link.
    """
    with ExitStack() as removal:
        address = link.partition("?")[0]
        if _REMOTE_BROWSER_VARIABLES.isdisjoint(os.environ):
            with suppress(OSError):
                path = _forwarding_file(link)
                removal.callback(path.unlink, missing_ok=True)
                address = path.as_uri()
        timer = threading.Timer(_SECONDS_TO_START, removal.close)
        removal.callback(timer.cancel)
        timer.start()
        # Use a thread, since opening a text browser blocks until the browser exits.
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        yield


def _forwarding_file(link: str) -> Path:
    # A browser that is a snap can read neither a hidden folder nor the system's temporary one.
    folder = Path.home() if shutil.which("snap") else cache_folder()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(".html", "decided-", folder)
    with open(descriptor, "w", encoding="utf-8") as file:
        file.write(f'<!doctype html><meta http-equiv="refresh" content="0; url={escape(link)}">')
    return Path(name)
