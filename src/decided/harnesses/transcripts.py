"""Finding agents' conversations, in files and in databases, and reading them."""

import io
import os
import sqlite3
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any, NamedTuple

from decided.core import limits
from decided.core.caller import Notify
from decided.core.untyped_json import as_map, parse
from decided.harnesses import registry
from decided.harnesses.transcript_format import ConversationStart, Database, TranscriptFormat
from decided.support.files import os_cause

_PLAIN, _COMPRESSED = ".jsonl", ".jsonl.zst"
_FIRST_ROWS = 500
_LONGEST_PATH = 4096


class Transcript(NamedTuple):
    """A conversation's file. In a database, `path` is `FILE#ID`, and `size` is a count that grows with it."""

    format: TranscriptFormat
    path: str
    size: int
    changed_at: float

    @property
    def compressed(self) -> bool:
        return self.path.endswith(_COMPRESSED)

    @property
    def is_appended_to(self) -> bool:
        """Whether reading can go on from where it last stopped."""
        return not (self.compressed or self.format.database)


def find(notify: Notify, on_link: Callable[[str], None]) -> Iterator[Transcript]:
    """Every agent's transcripts.

    An account's folder and its transcript folders may be symbolic links. Links inside them are not followed.
    If one leads out of those folders, `on_link` is given its path.
    """
    for each in registry.transcript_formats().values():
        accounts = [
            Path(os.environ[name], rest)
            for name, rest in each.account_variables.items()
            if os.environ.get(name)
        ]
        accounts += [account for glob in each.account_globs for account in sorted(Path.home().glob(glob))]
        tops = dict.fromkeys(
            os.path.realpath(account / name) for account in accounts for name in each.folders
        )
        for top in tops:
            if each.database:
                yield from _in_databases(each, each.database, top, notify)
            else:
                yield from _in_folder(each, top, tops, on_link)


def at(path: str, format_name: str) -> Transcript:
    """The transcript at a path that was found earlier. Raises `OSError` if it is gone."""
    transcript_format = registry.transcript_formats()[format_name]
    if transcript_format.database:
        return Transcript(transcript_format, path, 0, 0)
    status = os.lstat(path)
    return Transcript(transcript_format, path, status.st_size, status.st_mtime)


@contextmanager
def opened(transcript: Transcript) -> Iterator["io.BufferedReader[Any]"]:
    """Raises `OSError` for a file that cannot be read."""
    if database := transcript.format.database:
        yield io.BufferedReader(io.BytesIO(b"".join(_lines_in_database(transcript, database.rows))))
        return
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
    """Yield each line's length and bytes. An overlong line, such as an image, is reduced to its line end."""
    while line := file.readline(limits.TRANSCRIPT_ROW_BYTES):
        length = len(line)
        if length == limits.TRANSCRIPT_ROW_BYTES:
            while not line.endswith(b"\n") and (line := file.readline(1 << 20)):
                length += len(line)
            line = line[-1:]
        yield length, line


def skip_lines_without(file: "io.BufferedReader[Any]", search_strings: Iterable[bytes]) -> int:
    """Skip the buffered whole lines before the first search string, and return how many bytes that was."""
    ahead = file.peek()
    end = min((at for each in search_strings if (at := ahead.find(each)) >= 0), default=len(ahead))
    return len(file.read(ahead.rfind(b"\n", 0, end) + 1))


def origin_of(transcript: Transcript) -> ConversationStart | None:
    """Where the conversation began. None if it does not say yet."""
    each = transcript.format
    rows = (as_map(parse(line)) for line in _first_lines(transcript) if each.start_search_string in line)
    if (origin := next(filter(None, map(each.start, rows)), None)) is None:
        return None
    return origin._replace(
        cwd=_cwd_from_file(each.cwd_file, transcript) if each.cwd_file else origin.cwd,
        conversation_id=origin.conversation_id or os.path.basename(transcript.path).partition(_PLAIN)[0],
    )


def _first_lines(transcript: Transcript) -> Iterator[bytes]:
    if database := transcript.format.database:
        yield from _lines_in_database(transcript, database.start)
    else:
        with opened(transcript) as file:
            yield from (line for _, line in islice(lines(file), _FIRST_ROWS))


def _lines_in_database(transcript: Transcript, query: str) -> list[bytes]:
    file, _, conversation_id = transcript.path.rpartition("#")
    return [f"{row}\n".encode() for (row,) in _selected(file, query, conversation_id)]


def _cwd_from_file(name: str, transcript: Transcript) -> str:
    """Return the folder that is written in the nearest file of this name above the transcript, or ""."""
    for path in (folder / name for folder in Path(transcript.path).parents):
        if path.is_file():
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.readline(_LONGEST_PATH).strip()
    return ""


def _in_databases(
    transcript_format: TranscriptFormat, database: Database, top: str, notify: Notify
) -> Iterator[Transcript]:
    for file in map(str, sorted(Path(top).glob(database.glob))):
        try:
            for conversation_id, size, changed_at in _selected(file, database.conversations):
                yield Transcript(transcript_format, f"{file}#{conversation_id}", size, changed_at)
        except OSError as error:
            notify(f"Cannot read {file}: {os_cause(error)}.")


def _in_folder(
    transcript_format: TranscriptFormat, top: str, all_tops: Iterable[str], on_link: Callable[[str], None]
) -> Iterator[Transcript]:
    for folder, folders, names in os.walk(top):
        files = sorted(name for name in names if name.endswith((_PLAIN, _COMPRESSED)))
        for path in filter(str.isprintable, (os.path.join(folder, name) for name in (*files, *folders))):
            with suppress(OSError):
                status = os.lstat(path)
                if stat.S_ISREG(status.st_mode):
                    yield Transcript(transcript_format, path, status.st_size, status.st_mtime)
                elif stat.S_ISLNK(status.st_mode):
                    target = Path(os.path.realpath(path))
                    if not any(map(target.is_relative_to, all_tops)):
                        on_link(path)


def _selected(file: str, query: str, *values: str) -> list[Any]:
    """Raises `OSError` if the file is damaged, or has other tables than the query expects."""
    try:
        with closing(sqlite3.connect(f"{Path(file).as_uri()}?mode=ro", uri=True)) as db:
            db.text_factory = lambda data: data.decode(errors="replace")
            return db.execute(query, values).fetchall()
    except sqlite3.Error as error:
        raise OSError(f"it is damaged, or of a version that is not known ({error})") from None
