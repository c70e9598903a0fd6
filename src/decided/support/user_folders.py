"""The user's own folders, outside any repository."""

import os
from pathlib import Path

import platformdirs


def state_folder() -> Path:
    return _overridden("state") or platformdirs.user_state_path("decided", appauthor=False)


def cache_folder() -> Path:
    return _overridden("cache") or platformdirs.user_cache_path("decided", appauthor=False)


def config_folder() -> Path:
    return _overridden("config") or platformdirs.user_config_path("decided", appauthor=False)


def _overridden(name: str) -> Path | None:
    home = os.environ.get("DECIDED_HOME")
    return Path(home, name).absolute() if home else None
