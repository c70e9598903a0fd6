"""The user's own folders, outside any repository."""

import os
from pathlib import Path


def state_folder() -> Path:
    if home := os.environ.get("DECIDED_HOME"):
        return Path(home).absolute() / "state"
    import platformdirs

    return platformdirs.user_state_path("decided", appauthor=False)
