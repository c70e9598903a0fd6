"""Finding transcripts in each of the user's accounts, and reading their lines in bounded memory."""

import io
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from decided.core import limits
from decided.harnesses.claude import CLAUDE
from decided.harnesses.codex import CODEX
from decided.harnesses.rows import ConversationStart, Harness, as_map, parse

_PLAIN, _COMPRESSED = ".jsonl", ".jsonl.zst"
_FIRST_ROWS = 500


class Transcript(NamedTuple):
    harness: Harness
    path: str
    size: int
    changed_at: float

    @property
    def compressed(self) -> bool:
        return self.path.endswith(_COMPRESSED)


def find() -> Iterator[Transcript]:
    """No link is followed, except that an account's own folder may be one."""
    for harness in (CLAUDE, CODEX):
        named = [Path(folder)] if (folder := os.environ.get(harness.variable)) else []
        for account in dict.fromkeys(
            map(os.path.realpath, [*named, *sorted(Path.home().glob(harness.home_glob))])
        ):
            for top in (os.path.join(account, name) for name in harness.folders):
                yield from () if os.path.islink(top) else _under(harness, top)


def at(path: str, harness: str) -> Transcript:
    """Raises `OSError` if it is gone."""
    status = os.lstat(path)
    return Transcript(CLAUDE if harness == CLAUDE.name else CODEX, path, status.st_size, status.st_mtime)


@contextmanager
def opened(transcript: Transcript) -> Iterator["io.BufferedReader[Any]"]:
    """Raises `OSError` for a file that cannot be read."""
    flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_BINARY", 0)
    with io.BufferedReader(io.FileIO(os.open(transcript.path, flags)), 1 << 16) as file:
        if not transcript.compressed:
            yield file
            return
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        try:
            yield io.BufferedReader(zstd.ZstdFile(file))
        except (zstd.ZstdError, EOFError) as error:
            raise OSError(f"it is damaged ({error})") from None


def lines(file: IO[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line's length, and the line. One over the limit, such as an image, is given as a bare line end."""
    while line := file.readline(limits.TRANSCRIPT_ROW_BYTES):
        length = len(line)
        if length == limits.TRANSCRIPT_ROW_BYTES:
            while not line.endswith(b"\n") and (line := file.readline(1 << 20)):
                length += len(line)
            line = line[-1:]
        yield length, line


def skip_lines_without(file: "io.BufferedReader[Any]", signs: Iterable[bytes]) -> int:
    """Pass over the buffered whole lines before the first sign, and return their length."""
    ahead = file.peek()
    end = min((at for sign in signs if (at := ahead.find(sign)) >= 0), default=len(ahead))
    return len(file.read(ahead.rfind(b"\n", 0, end) + 1))


def origin_of(transcript: Transcript) -> ConversationStart | None:
    """Where the conversation began. None if it does not say yet."""
    with opened(transcript) as file:
        rows = (as_map(parse(line)) for _, line in islice(lines(file), _FIRST_ROWS) if b'"cwd"' in line)
        origin = next(filter(None, map(transcript.harness.origin, rows)), None)
    fallback = os.path.basename(transcript.path).partition(_PLAIN)[0]
    return origin and origin._replace(conversation_id=origin.conversation_id or fallback)


def _under(harness: Harness, top: str) -> Iterator[Transcript]:
    for folder, _, names in os.walk(top):
        for path in (
            os.path.join(folder, name) for name in sorted(names) if name.endswith((_PLAIN, _COMPRESSED))
        ):
            with suppress(OSError):
                status = os.lstat(path)
                if stat.S_ISREG(status.st_mode) and path.isprintable():
                    yield Transcript(harness, path, status.st_size, status.st_mtime)
