"""Finding the repository's root, and naming files from it."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from decided.core import inputs
from decided.core.arguments import StrPath
from decided.core.caller import argument
from decided.core.errors import invalid
from decided.core.text import one_line

ROOT_NAMES = (".git", "decided.toml", ".kittify", ".specify", "kitty-specs")
"""The files and folders that can mark a root. A folder with none of them is never one."""
_working_in: ContextVar[str | None] = ContextVar("working_in", default=None)


def find_root(root: StrPath | None = None) -> Path:
    """Find the repository's root.

    Args:
        root: The root, if it is known. None takes the one that the environment names, or else searches upward
            from the working directory.
    """
    if root := root or root_in_environment():
        if not os.path.isdir(root):
            raise invalid(
                "root", f"The root '{one_line(os.fspath(root))}' is not a folder. Check {argument('root')}."
            )
        return Path(os.path.realpath(root))
    here = working_directory()
    if here is None:
        raise invalid(
            "root", f"The working directory no longer exists. Change to another, or give {argument('root')}."
        )
    return root_at_or_above(here) or here


def root_at_or_above(start: Path) -> Path | None:
    """The root of the nearest project that holds a folder, which need not exist."""
    upward = (start, *start.parents)
    for folder in upward:
        if _is_root(folder):
            return _main_checkout(folder)
    return next((folder for folder in upward if os.path.isdir(folder / "kitty-specs")), None)


def root_in_environment() -> str | None:
    return os.environ.get("DECIDED_ROOT") or os.environ.get("SPECIFY_REPO_ROOT") or None


def working_directory() -> Path | None:
    try:
        return Path(os.path.realpath(_working_in.get() or os.getcwd()))
    except OSError:
        return None


@contextmanager
def working_in(folder: str | None) -> Iterator[None]:
    """Override the working directory, such as with the one in a hook's event. Other threads keep theirs."""
    token = _working_in.set(folder)
    try:
        yield
    finally:
        _working_in.reset(token)


def root_relative(root: Path, path: StrPath) -> str:
    """A path or glob as it is stored: relative to the root, with forward slashes. It need not exist."""
    given = inputs.key("files", os.fspath(path) if isinstance(path, os.PathLike) else path)
    if os.path.isabs(given) and (real := Path(os.path.realpath(given))).is_relative_to(root):
        given = real.relative_to(root).as_posix()
    stored = posixpath.normpath(given.replace("\\", "/"))
    if os.path.isabs(given) or stored.partition("/")[0] in ("", ".."):
        raise invalid("files", f"'{one_line(given)}' is outside the repository. Name a path inside it.")
    return stored


def typed_path_from_root(root: Path, path: str) -> str:
    """Make a path that the user typed relative to the root.

    It is relative to the working directory. If its first folder exists only at the root, it is relative to
    the root.
    """
    if path.startswith("!"):  # An exclusion.
        return f"!{typed_path_from_root(root, path[1:])}"
    here = working_directory()
    if here is None or not here.is_relative_to(root) or os.path.isabs(path) or not path.strip():
        return path
    first = path.replace("\\", "/").partition("/")[0].partition("::")[0]
    if not os.path.lexists(here / first) and os.path.lexists(root / first):
        return path
    parts = here.relative_to(root).parts
    return posixpath.join(*(parts[2:] if parts[:1] == (".worktrees",) else parts), path)


def _is_root(folder: Path) -> bool:
    if os.path.exists(folder / ".git") or os.path.isfile(folder / "decided.toml"):
        return True
    # Each spec tool also keeps its user's settings under that name in the home folder, which is no project.
    return any(
        os.path.isdir(folder / specs) or str(folder) != os.path.realpath(os.path.expanduser("~"))
        for settings, specs in ((".kittify", "kitty-specs"), (".specify", "specs"))
        if os.path.isdir(folder / settings)
    )


def _main_checkout(checkout: Path) -> Path:
    """Map a Spec Kitty worktree to the checkout that contains it, since they share one ledger."""
    for folder in checkout.parents:
        if folder.name == ".worktrees" and os.path.isfile(folder.parent / ".kittify" / "config.yaml"):
            same_place = folder.parent.joinpath(*checkout.relative_to(folder).parts[1:])
            return same_place if same_place.is_dir() else folder.parent
    return checkout
