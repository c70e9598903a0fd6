"""Part of a commit, written to a scratch folder. It is no checkout, so no filter or hook runs."""

import os
import posixpath
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decided.core.paths import folders_above
from decided.support import git

_LINK, _SUBMODULE = "120000", "160000"
_AT_ONCE = 500


class _Entry(NamedTuple):
    mode: str
    object_id: str
    path: str


class Snapshot:
    """What `commit` holds under the folder `source` of a work tree. `take` copies parts of it to `folder`."""

    def __init__(self, source: Path, commit: str, folder: Path) -> None:
        self.folder, self._source = folder, source
        folder.mkdir(parents=True, exist_ok=True)
        rows = (
            row.partition("\t") for row in git.run(source, "ls-tree", "-r", "-z", commit).split("\0")[:-1]
        )
        entries = (_Entry(facts[:6], facts.split()[2], path) for facts, _, path in rows)
        self._left = [entry for entry in entries if _is_safe(entry.path)]

    def take(self, places: Iterable[str], also: Callable[[str], bool] = lambda path: False) -> None:
        """Copy these files and folders, the paths that `also` accepts, and whatever their links lead to."""
        wanted, chosen, others = set(places), list[_Entry](), list[_Entry]()
        on_the_way = wanted | {folder for place in wanted for folder in folders_above(place)}
        for entry in self._left:
            is_wanted = entry.path in on_the_way or not wanted.isdisjoint(folders_above(entry.path))
            (chosen if is_wanted or also(entry.path) else others).append(entry)
        self._left = others
        blobs = [entry for entry in chosen if entry.mode != _SUBMODULE]
        batches = (blobs[start : start + _AT_ONCE] for start in range(0, len(blobs), _AT_ONCE))
        if targets := [target for batch in batches for target in self._write(batch)]:
            self.take(targets)
        for entry in chosen:
            if entry.mode == _SUBMODULE and os.path.exists(self._source / entry.path / ".git"):
                inner = Snapshot(self._source / entry.path, entry.object_id, self._place(entry))
                inner.take((), lambda path: True)

    def _write(self, entries: list[_Entry]) -> list[str]:
        """Returns where the links among them lead."""
        contents, targets = git.blobs(self._source, {entry.object_id for entry in entries}), []
        for entry in entries:
            if (data := contents.get(entry.object_id)) is None:
                raise git.GitError(f"the clone lacks the content of {entry.path}")
            # This system may not allow the name, or may take it for another that differs in case.
            with suppress(OSError, ValueError):
                place = self._place(entry)
                if entry.mode == _LINK:
                    place.symlink_to(os.fsdecode(data))
                    targets.append(posixpath.normpath(posixpath.join(entry.path, "..", os.fsdecode(data))))
                else:
                    with place.open("xb") as file:
                        file.write(data)
        return targets

    def _place(self, entry: _Entry) -> Path:
        """Where an entry goes. A crafted tree can hold a link and a folder under one name."""
        place = self.folder / entry.path
        if os.path.realpath(place) != os.path.join(os.path.realpath(self.folder), *entry.path.split("/")):
            raise git.GitError(f"the commit holds {entry.path} behind a link")
        place.parent.mkdir(parents=True, exist_ok=True)
        return place


def _is_safe(path: str) -> bool:
    return all(part.lower() not in ("", ".", "..", ".git") for part in path.replace("\\", "/").split("/"))
