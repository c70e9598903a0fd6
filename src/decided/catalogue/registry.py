"""Opening documents, and giving each to the reader of its format."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from decided.catalogue import adr, clarifications, decision_log, research
from decided.catalogue.locations import Home, is_named_for_records
from decided.catalogue.reader import Found, SourceFile
from decided.catalogue.written import Unopened, WrittenDecision
from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.text import with_plain_spaces
from decided.support import files
from decided.support.files import decode

READERS = (decision_log.READER, clarifications.READER, research.READER, adr.READER)
"""A file goes to the first reader that recognises it."""
NAME_ENDINGS = tuple(ending for reader in READERS for ending in reader.name_endings)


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
                readable.append(replace(opened(root / path, is_a_record=home.reader == "adr"), path=path))
        except ValueError as error:
            yield Unopened(path, 1, str(error))
    for found in read(readable):
        if isinstance(found, WrittenDecision):
            found.source = home.reader
        yield found


def opened(path: Path, *, was_named: bool = False, is_a_record: bool = False) -> SourceFile:
    """Read one file, or raise `ValueError` with the cause. `is_a_record` means that it is among ADRs."""
    try:
        data = files.read(path.parent, path.resolve() if was_named else path, limits.DOCUMENT_BYTES)
    except DecisionError as error:
        raise ValueError(error.details["cause"]) from None
    nearest = path.absolute().parents[:3]
    return SourceFile(
        path.as_posix(),
        with_plain_spaces(decode(data or b"")),
        folder_name=nearest[0].name,
        was_named=was_named,
        is_in_a_mission=any(os.path.exists(folder / "spec.md") for folder in nearest),
        is_in_a_folder_of_records=is_a_record or any(is_named_for_records(each.name) for each in nearest),
    )
