"""The changes that `init` is about to make. Nothing is written until all of them are known."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from decided.core import limits
from decided.core.errors import DecisionError
from decided.ledger.replies import FileNote
from decided.system import atomic, files


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.changes: list[FileNote] = []
        self.left_alone: list[FileNote] = []
        self._contents: dict[Path, bytes | None] = {}
        self._steps: list[Callable[[], object]] = []

    def read(self, name: str) -> bytes | None:
        path = self.real(name)
        return (
            self._contents[path]
            if path in self._contents
            else files.read(self.root, path, limits.DOCUMENT_BYTES)
        )

    def peek(self, name: str) -> bytes | None:
        """Like `read`, but None for a file that we would refuse to write, such as a link to elsewhere."""
        with suppress(DecisionError):
            return self.read(name)
        return None

    def write(self, name: str, data: bytes | None, what: str) -> None:
        """Queue new contents for a file, or with None its removal."""
        if data != self.read(name):
            self._contents[self.real(name)] = data
            self.changes.append(FileNote(name, what))

    def run(self, name: str, step: Callable[[], object], what: str) -> None:
        self.afterwards(step)
        self.changes.append(FileNote(name, what))

    def afterwards(self, step: Callable[[], object]) -> None:
        self._steps.append(step)

    def leave(self, name: str, why: str) -> None:
        self.left_alone.append(FileNote(name, why))

    def carry_out(self) -> None:
        for path, data in self._contents.items():
            if data is None:
                self._remove(path)
            else:
                atomic.replace_users_file(self.root, path, data)
        for step in self._steps:
            step()

    def real(self, name: str) -> Path:
        """The file that a name leads to. `CLAUDE.md` is often a link to `AGENTS.md`, and must stay a link."""
        files.check_inside(self.root, self.root / name)
        return Path(os.path.realpath(self.root / name))

    def _remove(self, path: Path) -> None:
        try:
            path.unlink()
        except OSError as error:
            raise atomic.write_failed(self.root, path, error) from None
        with suppress(OSError):
            for folder in path.relative_to(self.root).parents[:-1]:
                (self.root / folder).rmdir()
