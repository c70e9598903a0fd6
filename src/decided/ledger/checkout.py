"""What git tracks and this checkout lacks: deleted files, a sparse checkout's rest, and empty submodules."""

import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from decided.core.errors import DecisionError
from decided.support import files, git

_LINK, _SUBMODULE = "120000", "160000"


class Gap(NamedTuple):
    """A tracked file or submodule that cannot be read here, with the error that says so."""

    path: Path
    error: DecisionError
    may_be_folder: bool = False
    """Whether it is a submodule or a link, whose content git does not list."""
    deleted: bool = False
    """Whether someone deleted it from the work tree, which may be meant as a change."""


def gaps(root: Path, folder: Path, names: Iterable[str], *, deleted_too: bool = True) -> Iterator[Gap]:
    """The gaps at or under these names in `folder`. Outside a git repository there are none."""
    if (git_folder := git.git_dir(folder)) is None:
        return
    try:
        listed = git.run(folder, "--literal-pathspecs", "ls-files", "--stage", "-t", "-z", "--", *names)
    except git.GitError as error:
        if os.path.exists(git_folder / "info/sparse-checkout"):
            cause = f"the checkout may be sparse, and git cannot say what it leaves out ({error})"
            yield Gap(folder, files.unreadable(None, folder, cause, "Make `git ls-files` work here."))
        return
    for row in listed.split("\0")[:-1]:
        left_out, mode = row[0] == "S", row[2:8]
        if not (deleted_too or left_out or mode in (_LINK, _SUBMODULE)):
            continue
        path = folder / row.partition("\t")[2]
        if mode == _SUBMODULE and os.path.exists(path / ".git"):
            yield from gaps(root, path, ["."], deleted_too=deleted_too)
        elif gap := _gap(root, path, mode, left_out):
            yield gap


def refuse_missing(root: Path, folder: Path, paths: Iterable[Path]) -> None:
    """Raise if git tracks something at one of these paths under `folder`, and the checkout lacks the path."""
    if missing := {path for path in paths if not os.path.lexists(path)}:
        # A command line has room for only so many names.
        names = [files.relative(folder, path) for path in missing] if len(missing) < 50 else ["."]
        for gap in gaps(root, folder, names):
            if gap.path in missing or gap.path.parent in missing:
                raise gap.error


def _gap(root: Path, path: Path, mode: str, left_out: bool) -> Gap | None:
    present = os.path.lexists(path)
    if left_out and not present:
        cause = "git tracks it, and this sparse checkout leaves it out"
        way_out = f"Run `git sparse-checkout add {shlex.quote(files.relative(root, path.parent))}`."
    elif mode == _SUBMODULE and (not present or not files.names_in(root, path)):
        cause, way_out = "it is a submodule that is not checked out", "Run `git submodule update --init`."
    elif mode == _LINK and os.path.isfile(path) and _holds_only_its_target(path):
        cause = "it is a link that git checked out as a plain file"
        way_out = "Set core.symlinks to true and check it out again, or replace it with a copy."
    elif not present:
        shown = shlex.quote(files.relative(root, path))
        way_out = f"Bring it back with `decided repair`, or if it is meant to go, run `git rm {shown}`."
        return Gap(
            path, files.unreadable(root, path, "git tracks it, and it is missing", way_out), deleted=True
        )
    else:
        return None
    may_be_folder = mode == _SUBMODULE or (mode == _LINK and not path.suffix)
    return Gap(path, files.unreadable(root, path, cause, way_out), may_be_folder)


def _holds_only_its_target(path: Path) -> bool:
    """With core.symlinks off, as is usual on Windows, a link's file holds the path that it leads to."""
    target = git.stored(path.parent, ":0", path.name)
    return not path.is_symlink() and path.stat().st_size == len(target or b"") and path.read_bytes() == target
