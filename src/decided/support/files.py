"""Reading the files of a clone, which is not trusted, and decoding people's text."""

import codecs
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

import msgspec

from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import with_lf

UNFINISHED_MERGE = "it holds the conflict markers of an unfinished merge"
# Without "ascii", a plain file goes through the statistical stage, which takes four times as long.
_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


def unreadable(
    root: Path | None, path: Path, cause: str, way_out: str, line: int | None = None
) -> DecisionError:
    shown = relative(root, path)
    where = f"{shown}, line {line}" if line else shown
    details = {"path": shown, "line": line, "cause": cause, "way_out": way_out}
    return DecisionError(ErrorCode.LEDGER_UNREADABLE, f"Cannot read {where}: {cause}. {way_out}", details)


def relative(root: Path | None, path: Path) -> str:
    return (path.relative_to(root) if root and path.is_relative_to(root) else path).as_posix()


def is_inside(root: Path, path: Path) -> bool:
    """Whether the path, with links resolved, is inside the work tree and outside `.git`."""
    real = Path(os.path.realpath(path))
    return real.is_relative_to(root) and ".git" not in (part.lower() for part in real.relative_to(root).parts)


def check_inside(root: Path, path: Path) -> None:
    if not is_inside(root, path):
        raise unreadable(
            root,
            path,
            "it is a link that leaves the work tree",
            "Replace it with a copy, or name its target.",
        )


def check_named(root: Path, path: Path) -> None:
    """Check a path that the user named. It may be anywhere, but no link in the clone may lead out of it."""
    way = path.absolute()
    for step in (way, *way.parents):
        if os.path.islink(step) and Path(os.path.realpath(step.parent)).is_relative_to(root):
            check_inside(root, step)


def read(root: Path, path: Path, limit: int, *, links: bool = False) -> bytes | None:
    """The file's bytes, or None if there is no such file."""
    try:
        if not _exists_as_plain_file(root, path, limit, links):
            return None
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise unreadable(root, path, os_cause(error), "Check its permissions.") from None


def read_each(root: Path, folder: Path, names: Iterable[str], limit: int) -> Iterator[bytes | None]:
    """Like `read` for each name. For thousands of small files this takes a third of the time."""
    start, small = f"{folder}{os.sep}", min(limit, 16 * 1024)
    for name in names:
        data = b""
        if sys.platform != "win32":  # Windows has no flag that refuses to open a link.
            try:
                descriptor = os.open(start + name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
                try:
                    data = os.read(descriptor, small)
                finally:
                    os.close(descriptor)
            except OSError:
                pass
        # For anything but a small regular file, `read` does the checks and words the errors.
        yield data if 0 < len(data) < small else read(root, folder / name, limit)


@contextmanager
def opened(root: Path, path: Path, limit: int) -> Iterator[BinaryIO | None]:
    """The open file, or None if there is no such file."""
    try:
        if _exists_as_plain_file(root, path, limit, links=False):
            with open(path, "rb", buffering=1 << 16) as file:
                yield file
        else:
            yield None
    except OSError as error:
        raise unreadable(root, path, os_cause(error), "Check its permissions.") from None


def check_link(root: Path, path: Path) -> None:
    """Refuse a link that leaves the work tree or leads nowhere."""
    check_inside(root, path)
    if not os.path.exists(path):
        way_out = "Check its target out, or correct the link."
        raise unreadable(root, path, "it is a link to something that is not there", way_out)


def too_large(root: Path | None, path: Path, limit: int) -> DecisionError:
    return unreadable(root, path, f"it is over the limit of {limit >> 20} MiB", "Make it smaller.")


def names_in(root: Path, folder: Path) -> list[str]:
    try:
        return os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise unreadable(root, folder, os_cause(error), "Check its permissions.") from None


def os_cause(error: OSError) -> str:
    return (error.strerror or str(error)).lower()


def conflict_line(data: bytes) -> int | None:
    """The line of git's first conflict marker, if there is a whole conflict."""
    if b"<<<<<<<" not in data or not re.search(rb"(?m)^>{7,}(?: |\r?$)", data):
        return None
    marker = re.search(rb"(?m)^(?:\xef\xbb\xbf)?<{7,}(?: |\r?$)", data)
    return data.count(b"\n", 0, marker.start()) + 1 if marker else None


def parse_json(root: Path, path: Path, data: bytes, kind: Any, way_out: str) -> Any:
    """Decode a JSON file as `kind`, or say what is wrong with it and where."""
    data = data.removeprefix(codecs.BOM_UTF8)
    try:
        if not data.isascii():
            data.decode()  # The decoder would skip bad bytes under a key that it does not know.
        return msgspec.json.decode(data, type=kind)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        cause, line = _diagnose(data, error)
        raise unreadable(root, path, cause, way_out, line) from None


def check_version(root: Path | None, path: Path, version: object, newest: int = 1) -> None:
    if isinstance(version, int) and version > newest:
        raise unreadable(root, path, f"it has the newer format version {version}", "Upgrade decided.")


def dump_json(value: object) -> bytes:
    """Encode JSON as Spec Kitty does: indent 2, sorted keys, ASCII, a final newline."""
    import json

    return json.dumps(value, indent=2, sort_keys=True).encode() + b"\n"


def decode(data: bytes) -> str:
    """The text of a file in UTF-8, UTF-16 or Windows-1252, with LF line ends. Raises `ValueError` if binary.

    The first call in a process takes about 80 ms, which is as long as a whole `open`.
    """
    import chardet

    encoding = chardet.detect(data, include_encodings=_ENCODINGS, max_bytes=len(data) or 1)["encoding"]
    text = data.decode(encoding or "utf-8", "replace")
    if "\0" in text:
        raise ValueError("it is not text")
    return with_lf(text)


def _exists_as_plain_file(root: Path, path: Path, limit: int, links: bool) -> bool:
    """Whether a regular file is there. Raises for a folder, a device, or a link unless `links`."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return False
    if links and stat.S_ISLNK(status.st_mode):
        check_link(root, path)
        status = os.stat(path)
    if not stat.S_ISREG(status.st_mode):
        raise unreadable(root, path, "it is not a plain file", "Replace it with one, or remove it.")
    if status.st_size > limit:
        raise too_large(root, path, limit)
    return True


def _diagnose(data: bytes, error: Exception) -> tuple[str, int | None]:
    if line := conflict_line(data):
        return UNFINISHED_MERGE, line
    if not data.strip():
        return "it is empty", None
    try:
        data.decode()
    except UnicodeDecodeError as bad:
        return "it is not UTF-8", data.count(b"\n", 0, bad.start) + 1
    if isinstance(error, msgspec.ValidationError):
        return f"it does not have the expected form ({error})", None
    offset = re.search(r"\(byte (\d+)\)", str(error))
    end = int(offset[1]) if offset else len(data.rstrip())
    return "it is not valid JSON", data.count(b"\n", 0, end) + 1
