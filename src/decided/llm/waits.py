"""The time before which a model's server has asked not to be called, kept from one run to the next."""

import time
from contextlib import suppress
from pathlib import Path

from decided.core.times import shown, stamp_of
from decided.support.user_folders import cache_folder


def begin(fingerprint: int, seconds: int) -> str:
    """Start a wait for the model with these settings, and return its description."""
    until = int(time.time()) + seconds
    with suppress(OSError):  # If the wait is forgotten, the server will ask for it again.
        _path(fingerprint).parent.mkdir(parents=True, exist_ok=True)
        _path(fingerprint).write_text(str(until))
    return _described(until)


def current(fingerprint: int) -> str | None:
    """The description of a wait that has not ended, if there is one."""
    try:
        until = int(_path(fingerprint).read_bytes())
    except (OSError, ValueError):
        return None
    return _described(until) if until > time.time() else None


def _described(until: int) -> str:
    return f"the model's server asked us to wait until {shown(stamp_of(until))}"


def _path(fingerprint: int) -> Path:
    return cache_folder() / "model-waits" / str(fingerprint)
