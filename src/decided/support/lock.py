"""Locks that keep two writers apart, whether they are processes or threads.

The system releases a lock when its process dies. Each use opens its own descriptor, so threads exclude each
other as processes do.
"""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from decided.core import limits
from decided.core.errors import DecisionError, ErrorCode
from decided.support.atomic import write_failed

if sys.platform == "win32":
    import msvcrt

    def _open_folder_lock(folder: Path) -> int:
        # Windows cannot lock a folder, and a file in it would show in `git status`.
        import hashlib
        import tempfile

        name = hashlib.sha256(os.fsencode(os.path.normcase(os.path.realpath(folder)))).hexdigest()[:32]
        return os.open(Path(tempfile.gettempdir(), f"decided-{name}.lock"), os.O_RDWR | os.O_CREAT)

    def _try_lock(descriptor: int) -> bool:
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError:  # Which error a held lock gives depends on the C library.
            return False
        return True

    def _release(descriptor: int) -> None:
        # Windows may keep the lock of a closed file for a while, so it is unlocked first.
        with suppress(OSError):  # It was never taken.
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        os.close(descriptor)

else:
    import fcntl

    def _open_folder_lock(folder: Path) -> int:
        # Locking the folder itself needs no writable `.git` or home, and leaves no file behind.
        return os.open(folder, os.O_RDONLY | os.O_DIRECTORY)

    def _try_lock(descriptor: int) -> bool:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    def _release(descriptor: int) -> None:
        os.close(descriptor)


@contextmanager
def locked(
    root: Path, folder: Path, *, lock_files: Iterable[Path] = (), wait: float | None = None
) -> Iterator[None]:
    """Hold the lock on a folder, and then on lock files that another program uses too.

    Raises `DECISION_LOCK_TIMEOUT` after `wait` seconds. `root` only shortens the path in an error.
    """
    deadline = time.monotonic() + (limits.LOCK_WAIT_SECONDS if wait is None else wait)
    with ExitStack() as held:
        try:
            own = _open_folder_lock(folder)
            held.callback(_release, own)
            _wait(own, folder, deadline)
        except OSError as error:
            raise write_failed(root, folder, error) from None
        for path in lock_files:
            # If the file is missing and cannot be made, the other program cannot be holding it either.
            with suppress(OSError):
                _lock_file(held, path, deadline)
        yield


@contextmanager
def try_exclusive(job: str, wait: float = 0) -> Iterator[bool]:
    """Try to lock a named job across all of the user's processes. Yields False if another holds it."""
    from decided.support.user_folders import state_folder  # A write to a ledger has no use for platformdirs.

    folder = state_folder() / "locks" / job
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.parent.chmod(0o700)
    except OSError as error:
        raise write_failed(None, folder, error) from None
    with ExitStack() as held:
        try:
            held.enter_context(locked(folder, folder, wait=wait))
        except DecisionError as error:
            if error.code is not ErrorCode.DECISION_LOCK_TIMEOUT:
                raise
            yield False
        else:
            yield True


def _lock_file(held: ExitStack, path: Path, deadline: float) -> None:
    while True:
        path.parent.mkdir(exist_ok=True)
        try:  # NFS gives an exclusive lock only through a writable descriptor.
            descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError:
            descriptor = os.open(path, os.O_RDONLY)
        held.callback(_release, descriptor)
        _wait(descriptor, path, deadline)
        # The last holder may have removed the file, and a lock on a removed file excludes nobody.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), os.stat(path)):
                return


def _wait(descriptor: int, path: Path, deadline: float) -> None:
    pause = 0.001
    while not _try_lock(descriptor):
        if time.monotonic() > deadline:
            raise DecisionError(
                ErrorCode.DECISION_LOCK_TIMEOUT,
                f"Another program has held the lock on {path} for {limits.LOCK_WAIT_SECONDS:g} s. "
                "Nothing was written; run the command again once that program is done.",
                {"path": str(path)},
            )
        time.sleep(pause)
        pause = min(pause * 1.5, 0.01)
