"""Listing the files of a work tree."""

import os
from pathlib import Path

from decided.system import git


def all_files(root: Path) -> list[str]:
    """The files that git tracks or would add, relative to the root. Outside a repository, every file."""
    try:
        return git.run(root, "ls-files", "--cached", "--others", "--exclude-standard", "-z").split("\0")[:-1]
    except git.GitError:
        walked = ((Path(folder).relative_to(root), names) for folder, _, names in os.walk(root))
        return [(folder / name).as_posix() for folder, names in walked for name in names]
