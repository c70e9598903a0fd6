"""Listing and reading the files of a work tree."""

import codecs
import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decided.core import paths
from decided.core.text import with_lf
from decided.support import files, git
from decided.support.files import decode

_BINARY_PROBE_BYTES = 8000
"""Git treats a file as binary if it has a NUL within this many bytes."""


class Listing(NamedTuple):
    """Paths relative to the root."""

    tracked: list[str]
    untracked: list[str]
    """The new files that git does not ignore."""
    left_out: list[str]
    """The tracked files that a sparse checkout lacks."""

    def all(self) -> list[str]:
        return self.tracked + self.untracked + self.left_out


def listing(root: Path) -> Listing:
    """List the work tree's files. Outside a repository, every file counts as tracked."""
    found = Listing([], [], [])
    try:
        rows = git.run(root, "ls-files", "--cached", "--others", "--exclude-standard", "-t", "-z")
    except git.UntrustedCloneError as error:
        raise files.unreadable(root, root / ".git", "git refuses it", f"That is because {error}") from None
    except git.GitError:
        walked = ((Path(folder).relative_to(root), names) for folder, _, names in os.walk(root))
        return found._replace(
            tracked=[(folder / name).as_posix() for folder, names in walked for name in names]
        )
    for row in dict.fromkeys(rows.split("\0")[:-1]):  # A file in conflict is listed for each side.
        tag, path = row[0], row[2:]
        is_absent = tag == "S" and not os.path.lexists(root / path)
        (found.untracked if tag == "?" else found.left_out if is_absent else found.tracked).append(path)
    return found


def as_meant(root: Path, pattern: str) -> str:
    """Escape the longest start of the pattern that is an existing path, as `app/[id]` in `app/[id]/*.ts`."""
    if paths.escaped(pattern) != pattern:
        for start in reversed(paths.with_ancestors(pattern)[1:]):
            if os.path.lexists(f"{root}/{start}"):
                return paths.escaped(start) + paths.plain(pattern).removeprefix(start)
    return pattern


def as_text(data: bytes) -> bytes:
    """A file's contents as `TextReader` would give them."""
    return b"" if is_binary(data) else _as_utf8(data)


class TextReader:
    """Reads many files as UTF-8 with LF line ends."""

    def __init__(self, root: Path, limit: int) -> None:
        self._root, self._limit = root, limit
        self._is_inside: dict[str, bool] = {}

    def read(self, path: str) -> bytes:
        """Like `text_of`, with no bytes in the place of None."""
        return self.text_of(path) or b""

    def text_of(self, path: str) -> bytes | None:
        """Return a text file's content, or None for a binary file, a link, a folder or a missing file.

        Raises `LEDGER_UNREADABLE` for a text file that is over the limit or cannot be opened.
        """
        whole, folder = f"{self._root}/{path}", path.rpartition("/")[0]
        if folder not in self._is_inside:
            self._is_inside[folder] = files.is_inside(self._root, self._root / folder)
        try:
            status = os.lstat(whole)
            if not (self._is_inside[folder] and stat.S_ISREG(status.st_mode)):
                return None
            with open(whole, "rb", buffering=0) as file:
                data = file.read(_BINARY_PROBE_BYTES)
                if is_binary(data):
                    return None
                if status.st_size > self._limit:
                    raise files.too_large(self._root, Path(whole), self._limit)
                return _as_utf8(data + file.readall() if status.st_size > len(data) else data)
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as error:
            raise files.unreadable(
                self._root, Path(whole), files.os_cause(error), "Check its permissions."
            ) from None


def is_binary(data: bytes) -> bool:
    is_utf16 = data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return b"\0" in data[:_BINARY_PROBE_BYTES] and not is_utf16


def _as_utf8(data: bytes) -> bytes:
    """Convert to UTF-8 with LF. `decode` is the last resort: for thousands of files it takes seconds."""
    with suppress(UnicodeDecodeError):
        if b"\0" in data and data.isascii():  # PowerShell's `>>` adds UTF-16 to a file of any encoding.
            data = data.replace(b"\0", b"")
        return data if data.isascii() and b"\r" not in data else with_lf(data.decode("utf-8-sig")).encode()
    with suppress(ValueError):
        return decode(data).encode()
    return b""
