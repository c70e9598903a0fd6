"""Which projects have a say about a folder that an agent works in, or about a file that it edits."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from decided.core.errors import DecisionError
from decided.ledger.project import Project
from decided.recall import quoting
from decided.support import git
from decided.support.root import ROOT_SIGNS, StrPath, find_root, root_at_or_above, root_in_environment
from decided.support.settings import SETTINGS_FILE


def roots_for(folder: Path, root: StrPath | None) -> list[Path]:
    """The root of the project that holds the folder, unless the user has named a root.

    If that project has no ledger, as is usual for a submodule, then also the nearest around it that has one.
    """
    if root or root_in_environment() or not (around := _roots_around(folder)):
        return [find_root(root)]
    return list(dict.fromkeys([around[0], next(filter(_has_ledger, around), around[0])]))


def roots_for_file(path: Path, root: StrPath | None) -> dict[Path, bool]:
    """The roots whose decisions can name a file, each with whether its `verify` reads that file.

    A monorepo's own ledger reaches into the projects in its subfolders. Its bans stop at a nested clone.
    """
    nearest, *outer = roots_for(path.parent, root)
    clone = git.git_dir(nearest)
    if clone and not (root or root_in_environment()):
        outer += [each for each in _roots_around(nearest)[1:] if git.git_dir(each) == clone]
    return {nearest: True} | {each: git.git_dir(each) == clone for each in outer if _has_ledger(each)}


def files_behind(path: Path) -> Iterator[str]:
    """The paths of which one changes whenever a file comes to have other projects."""
    signs = [os.path.join(folder, name) for folder in path.parents for name in ROOT_SIGNS]
    for root in _roots_around(path.parent):
        yield os.path.join(root, SETTINGS_FILE)
        with suppress(DecisionError):
            signs += map(str, Project(root).parents)
    yield from (each for each in signs if not os.path.exists(each))


def heading(root: Path) -> str:
    """What comes before anything that is said of another project than the shell's."""
    return f"In the project at {quoting.quote(str(root), 300)} (run `decided` there for these):"


def _roots_around(folder: Path) -> list[Path]:
    """The nearest first."""
    root = root_at_or_above(folder)
    if root is None:
        return []
    return [root, *_roots_around(root.parent)] if root.name else [root]


def _has_ledger(root: Path) -> bool:
    with suppress(DecisionError):
        return any(map(os.path.isdir, Project(root).parents))
    return True  # Settings that cannot be read are still a sign of one.
