"""Changing several files durably, so that a failure leaves them all as they were.

See ADR/0004-commit-protocol.md. The caller holds the lock on the folder.
"""

import errno
import os
import shutil
import stat
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from decided.core.errors import DecisionError, ErrorCode
from decided.support import files

STAGING = ".decided-staging"
_IGNORE = ".gitignore"
_BINARY = getattr(os, "O_BINARY", 0)

Content = tuple[Path, bytes]
Replacement = tuple[Path, bytes | None]
"""A file and its new bytes, or None to remove it."""


def commit(
    root: Path,
    folder: Path,
    batches: Sequence[Sequence[Replacement]],
    append: Content | None = None,
    mode: int | None = None,
    after_append: Sequence[Replacement] = (),
) -> None:
    """Replace files batch by batch, append to one file, and replace a last batch.

    Each step is on disk before the next begins.
    With nothing to write, this still flushes what a killed call may have left in memory.
    """
    transaction = _Transaction(folder, mode)
    try:
        transaction.run([batch for batch in batches if batch], append, after_append)
    except OSError as error:
        transaction.roll_back()
        raise write_failed(root, transaction.at, error) from None
    except KeyboardInterrupt:
        transaction.roll_back()
        raise
    finally:
        with suppress(OSError):
            transaction.clear_staging()


def replace_users_file(root: Path, path: Path, data: bytes) -> None:
    """Replace a file that is no part of a ledger, keeping its permissions."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    commit(root, path.parent, [[(path, data)]], mode=mode)


def abandoned(folder: Path) -> list[str] | None:
    """List the files that a killed commit left in staging. Returns None if the last commit finished."""
    try:
        return [] if os.path.islink(folder / STAGING) else os.listdir(folder / STAGING)
    except OSError:
        return None


def make_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_folder(folder.parent)


def check_writable(root: Path, *paths: Path) -> None:
    """Raise the error that a write would, as far as that can be known without writing."""
    for path in paths:
        nearest = next(place for place in (path, *path.parents) if os.path.exists(place))
        if not os.access(nearest, os.W_OK):
            raise write_failed(root, nearest, OSError(errno.EACCES, "it is read-only"))


def write_failed(root: Path | None, path: Path, error: OSError) -> DecisionError:
    shown = files.relative(root, path)
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    mend = "Free some space" if full else "Check the disk and the permissions"
    message = f"Cannot write {shown}: {files.os_cause(error)}. {mend}, then run the same command again."
    return DecisionError(ErrorCode.LEDGER_WRITE_FAILED, message, {"path": shown})


class _Transaction:
    def __init__(self, folder: Path, mode: int | None) -> None:
        self.at = folder
        self._mode = mode
        self._folder = folder
        self._staging = folder / STAGING
        self._undo: list[Callable[[], object]] = []

    def run(
        self, batches: Sequence[Sequence[Replacement]], append: Content | None, last: Sequence[Replacement]
    ) -> None:
        if not self._folder.is_dir():
            self._undo.append(self._folder.rmdir)
            make_folder(self._folder)
        self.clear_staging()
        if batches or last:
            self._stage([replacement for batch in (*batches, last) for replacement in batch])
        else:
            _sync_folder(self._folder)
        for batch in batches:
            self._publish(batch)
        if append:
            self._append(*append)
        self._publish(last)

    def roll_back(self) -> None:
        """Undo in reverse. Stopping at a step that fails leaves a state that a kill could have left."""
        with suppress(OSError):
            for step in reversed(self._undo):
                step()

    def clear_staging(self) -> None:
        if self._staging.is_symlink() or self._staging.is_file():
            self._staging.unlink()
        elif self._staging.exists():
            # Remove the ignore file last, so that git never sees the others.
            for name in sorted(os.listdir(self._staging), key=_IGNORE.__eq__):
                path = self._staging / name
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            self._staging.rmdir()

    def _stage(self, contents: Sequence[Replacement]) -> None:
        """Write the new contents aside. A full disk then fails here, before any file is replaced."""
        self._undo.append(self.clear_staging)
        self._staging.mkdir()
        (self._staging / _IGNORE).write_bytes(b"*\n")
        for self.at, data in contents:
            if data is not None:
                self._write_staged(self._staging / self.at.name, data)
            if self.at.exists():
                try:
                    os.link(self.at, self._backup_of(self.at))
                except OSError:  # Not every file system has hard links.
                    shutil.copyfile(self.at, self._backup_of(self.at))

    def _write_staged(self, path: Path, data: bytes) -> None:
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | _BINARY, 0o666)
        try:
            if self._mode is not None:
                os.chmod(path, self._mode)
            _write(descriptor, data)
            _sync(descriptor)
        finally:
            os.close(descriptor)

    def _publish(self, batch: Sequence[Replacement]) -> None:
        for self.at, data in batch:
            staged = self._staging / self.at.name
            source, destination = (self.at, staged) if data is None else (staged, self.at)
            self._undo.append(partial(self._restore, self.at, source))
            _rename(source, destination)
        for folder in {target.parent for target, _ in batch}:
            _sync_folder(folder)

    def _restore(self, target: Path, renamed_from: Path) -> None:
        # If the rename failed, the target is unchanged, and renaming over it would only fail again.
        if renamed_from.exists():
            return
        if self._backup_of(target).exists():
            _rename(self._backup_of(target), target)
        else:
            target.unlink(missing_ok=True)

    def _backup_of(self, target: Path) -> Path:
        return self._staging / f"{target.name}.old"

    def _append(self, path: Path, data: bytes) -> None:
        self.at = path
        existed = path.exists()
        if not data and not existed:
            return
        descriptor = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | _BINARY, 0o666)
        try:
            size = os.fstat(descriptor).st_size
            if data and size:
                os.lseek(descriptor, -1, os.SEEK_END)
                data = data if os.read(descriptor, 1) == b"\n" else b"\n" + data
            self._undo.append(lambda: _undo_append(path, size, data, existed))
            _write(descriptor, data)
            _sync(descriptor)
        finally:
            os.close(descriptor)
        if not existed or not data:
            _sync_folder(path.parent)


def _undo_append(path: Path, size: int, data: bytes, existed: bool) -> None:
    with open(path, "r+b") as file:
        file.seek(size)
        if not data.startswith(file.read()):
            raise OSError(errno.EBUSY, "a program that takes no lock has appended too")
        file.truncate(size)
    if not existed:
        path.unlink()


def _write(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        rest = rest[os.write(descriptor, rest) :]


def _sync(descriptor: int) -> None:
    if sys.platform == "darwin":  # On macOS, fsync stops at the drive's cache.
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _sync_folder(folder: Path) -> None:
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            _sync(descriptor)
        except OSError as error:
            if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # Some file systems cannot flush a folder.
                raise
        finally:
            os.close(descriptor)


def _rename(source: Path, target: Path) -> None:
    if sys.platform == "win32":  # Windows cannot replace a file while a reader has it open.
        for _ in range(100):
            with suppress(PermissionError):
                return os.replace(source, target)
            time.sleep(0.02)
    return os.replace(source, target)
