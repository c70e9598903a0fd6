"""Opening documents, and giving each to the reader of its format."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from decided.catalogue import adr, clarifications, decision_log, pages
from decided.catalogue.locations import (
    MISSION_DOCUMENTS,
    Home,
    home_of,
    is_a_tools_file,
    is_named_for_records,
)
from decided.catalogue.reader import Found, SourceFile
from decided.catalogue.written import Unopened
from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.text import with_plain_spaces
from decided.support import files
from decided.support.files import decode

READERS = (decision_log.READER, clarifications.READER, pages.READER, adr.READER)
"""A file goes to the first reader that recognises it."""
NAME_ENDINGS = tuple(dict.fromkeys(ending for reader in READERS for ending in reader.name_endings))


def read(files: Iterable[SourceFile]) -> Iterator[Found]:
    """The decisions in these files, and whatever was wrong with them."""
    recognised: dict[object, list[SourceFile]] = {reader: [] for reader in READERS}
    for file in files:
        if reader := next((each for each in READERS if each.recognises(file)), None):
            recognised[reader].append(file)
    for reader in READERS:
        yield from reader.read(recognised[reader])


def read_home(root: Path, home: Home) -> Iterator[Found]:
    """The decisions in a home, with paths that start at the root, and whatever was wrong with its files."""
    readable = []
    for path in home.files:
        try:
            if files.is_inside(root, root / path):
                file = opened(root / path, root=root, is_a_record=home.reader == "adr")
                # Only `decision_folders` makes an ADR home of one file.
                file = replace(file, path=path, was_named=home.reader == "adr" and home.path == path)
                is_known_by_content = home.reader in ("adr", *MISSION_DOCUMENTS.values())
                # A link may have led here, and then the file's own path does not tell its home.
                readable.append(file if file.home or is_known_by_content else replace(file, home=home))
        except ValueError as error:
            yield Unopened(path, 1, str(error))
    yield from read(readable)


def opened(
    path: Path, *, root: Path | None = None, was_named: bool = False, is_a_record: bool = False
) -> SourceFile:
    """Read one file, or raise `ValueError` with the cause. `is_a_record` means that it is among ADRs."""
    try:
        data = files.read(path.parent, path.resolve() if was_named else path, limits.DOCUMENT_BYTES)
    except DecisionError as error:
        raise ValueError(error.details["cause"]) from None
    whole = Path(os.path.abspath(path))
    root = root or next((folder for folder in whole.parents if os.path.exists(folder / ".git")), None)
    nearest, place = whole.parents[:3], files.relative(root, whole)
    return SourceFile(
        path.as_posix(),
        with_plain_spaces(decode(data or b"")),
        folder_name=nearest[0].name,
        home=home_of(place),
        was_named=was_named,
        is_among_plans=is_a_tools_file(place) or any(os.path.exists(each / "spec.md") for each in nearest),
        is_in_a_folder_of_records=is_a_record or any(is_named_for_records(each.name) for each in nearest),
    )
