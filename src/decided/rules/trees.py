"""Reading the files that rules are checked on, from the work tree or from a commit."""

import os
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from decided.core import limits
from decided.core.errors import DecisionError
from decided.core.paths import folders_above
from decided.support import git, work_tree
from decided.support.work_tree import Listing, TextReader

LINK, SUBMODULE = "120000", "160000"
BLOBS_AT_ONCE = 500


class File(NamedTuple):
    """`text` is UTF-8 with LF line ends. It is None for a binary file, a link, a folder or a missing file."""

    path: str
    text: bytes | None
    exists: bool = True


class Entry(NamedTuple):
    mode: str
    object_id: str
    path: str


class WorkTree:
    def __init__(self, root: Path) -> None:
        self._root = root

    @cached_property
    def listing(self) -> Listing:
        return work_tree.listing(self._root)

    def read(self, paths: Iterable[str]) -> Iterator[File | DecisionError]:
        reader = TextReader(self._root, limits.SEARCHED_FILE_BYTES)
        for path in paths:
            try:
                text = reader.text_of(path)
                yield File(path, text, text is not None or os.path.lexists(f"{self._root}/{path}"))
            except DecisionError as error:
                yield error


class Commit:
    """What a commit holds under the folder `repository` of a work tree."""

    def __init__(self, repository: Path, commit: str) -> None:
        self._repository, self._commit = repository, commit

    @cached_property
    def entries(self) -> dict[str, Entry]:
        listed = git.run(self._repository, "ls-tree", "-r", "-z", self._commit)
        rows = (row.partition("\t") for row in listed.split("\0")[:-1])
        return {path: Entry(facts[:6], facts.split()[2], path) for facts, _, path in rows}

    @cached_property
    def listing(self) -> Listing:
        return Listing(list(self.entries), [], [])

    def read(self, paths: Iterable[str]) -> Iterator[File]:
        """A path behind a link or in a submodule is skipped, since the commit does not say what is there."""
        wanted = (path for path in paths if not any(each in self.entries for each in folders_above(path)))
        while batch := {path: self.entries.get(path) for path in islice(wanted, BLOBS_AT_ONCE)}:
            ids = {e.path: e.object_id for e in batch.values() if e and e.mode not in (LINK, SUBMODULE)}
            contents = git.blobs(self._repository, set(ids.values()))
            for path, entry in batch.items():
                data = contents.get(ids.get(path, ""))
                is_text = data is not None and not work_tree.is_binary(data)
                yield File(path, work_tree.as_text(data or b"") if is_text else None, entry is not None)


Tree = WorkTree | Commit
