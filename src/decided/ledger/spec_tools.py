"""Which tool for spec-driven development a repository is used with."""

import os
from pathlib import Path

from decided.system import files


def uses_spec_kitty(root: Path) -> bool:
    """Our own charter interview makes a `.kittify` too."""
    return os.path.isdir(root / ".kittify") and files.names_in(root, root / ".kittify") != ["charter"]


def uses_spec_kit(root: Path) -> bool:
    return os.path.isdir(root / ".specify")
