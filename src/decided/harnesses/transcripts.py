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
from decided.core.untyped_json import as_map, parse
from decided.harnesses import registry
from decided.harnesses.transcript_format import ConversationStart, TranscriptFormat

_PLAIN, _COMPRESSED = ".jsonl", ".jsonl.zst"
_FIRST_ROWS = 500


class Transcript(NamedTuple):
    format: TranscriptFormat
    path: str
    size: int
    changed_at: float

    @property
    def compressed(self) -> bool:
        return self.path.endswith(_COMPRESSED)


def find() -> Iterator[Transcript]:
    """Every agent's transcripts. An account's folder may be a link; no link inside it is followed."""
    for each in registry.transcript_formats().values():
        accounts = sorted(Path.home().glob(each.account_glob))
        if named := os.environ.get(each.account_variable):
            accounts.insert(0, Path(named))
        for account in dict.fromkeys(map(os.path.realpath, accounts)):
            for top in (os.path.join(account, name) for name in each.folders):
                if not os.path.islink(top):
                    yield from _under(each, top)


def at(path: str, format_name: str) -> Transcript:
    """The transcript at a path that was found earlier. Raises `OSError` if it is gone."""
    status = os.lstat(path)
    return Transcript(registry.transcript_formats()[format_name], path, status.st_size, status.st_mtime)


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
        origin = next(filter(None, map(transcript.format.start, rows)), None)
    fallback = os.path.basename(transcript.path).partition(_PLAIN)[0]
    return origin and origin._replace(conversation_id=origin.conversation_id or fallback)


def _under(transcript_format: TranscriptFormat, top: str) -> Iterator[Transcript]:
    for folder, _, names in os.walk(top):
        for path in (
            os.path.join(folder, name) for name in sorted(names) if name.endswith((_PLAIN, _COMPRESSED))
        ):
            with suppress(OSError):
                status = os.lstat(path)
                if stat.S_ISREG(status.st_mode) and path.isprintable():
                    yield Transcript(transcript_format, path, status.st_size, status.st_mtime)
