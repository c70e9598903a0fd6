"""The formats of decision documents that we can read."""

from collections.abc import Iterable, Iterator

from decided.catalogue import adr, clarifications, decision_log, research
from decided.catalogue.reader import Found, SourceFile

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
