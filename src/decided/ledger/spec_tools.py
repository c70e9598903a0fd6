"""Which tool for spec-driven development a repository is used with."""

import os
import re
from contextlib import suppress
from pathlib import Path

from decided.core import limits
from decided.core.errors import DecisionError
from decided.support import files


def uses_spec_kitty(root: Path) -> bool:
    """Our own charter interview makes a `.kittify` too."""
    return os.path.isdir(root / ".kittify") and files.names_in(root, root / ".kittify") != ["charter"]


def uses_spec_kitty_4(root: Path) -> bool:
    """Or a later version."""
    with suppress(DecisionError):
        metadata = files.read(root, root / ".kittify/metadata.yaml", limits.SETTINGS_BYTES) or b""
        return any(int(major) >= 4 for major in re.findall(rb"(?m)^ +version: \D?(\d{1,3})\.", metadata))
    return False


def uses_spec_kit(root: Path) -> bool:
    return os.path.isdir(root / ".specify")
