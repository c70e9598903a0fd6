"""The changes that `init` is about to make, and what it replies. Nothing is written until all are known."""

import os
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from msgspec import Struct, field

from decided.core import limits
from decided.core.errors import DecisionError
from decided.ledger.replies import FileNote
from decided.support import atomic, files, git


class InitReply(Struct, frozen=True):
    """The reply of `init`. `ignored` lists the files that it set up and that git ignores."""

    dry_run: bool
    changed: bool
    changes: list[FileNote]
    left_alone: list[FileNote]
    ignored: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class Problem(Struct, frozen=True):
    """Something wrong with a clone's set-up, and the command or the step that mends it."""

    detail: str
    fix: str


class Checkup(Struct, frozen=True):
    """The reply of `doctor`."""

    problems: list[Problem]


class Plan:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.changes: list[FileNote] = []
        self.left_alone: list[FileNote] = []
        self.warnings: list[str] = []
        self.problems: list[Problem] = []
        """The problems that `init` cannot mend. `doctor` reports them."""
        self._own: dict[str, None] = {}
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
        """Queue new contents for a file, or its removal if `data` is None."""
        if data != self.read(name):
            self._contents[self.real(name)] = data
            self.changes.append(FileNote(name, what))

    def run(self, name: str, step: Callable[[], object], what: str) -> None:
        self.afterwards(step)
        self.changes.append(FileNote(name, what))

    def afterwards(self, step: Callable[[], object]) -> None:
        self._steps.append(step)

    def leave(self, name: str, why: str) -> None:
        if FileNote(name, why) not in self.left_alone:  # Several agents can share a file.
            self.left_alone.append(FileNote(name, why))

    def fail(self, name: str, why: str, fix: str) -> None:
        """Leave a file alone, and record as a problem that the set-up is incomplete without it."""
        self.leave(name, f"{why}; {fix}")
        self.problems.append(Problem(f"{name}: {why}.", f"{fix[0].upper()}{fix[1:]}."))

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def own(self, name: str) -> None:
        """Note a file that holds something of ours which teammates need, whether or not it changes now."""
        self._own[name] = None

    def ignored(self) -> list[str]:
        """Return the files noted by `own` that git ignores."""
        return git.ignored(self.root, [files.relative(self.root, self.real(name)) for name in self._own])

    def carry_out(self) -> None:
        for path, data in self._contents.items():
            if data is None:
                self._remove(path)
            else:
                atomic.replace_users_file(self.root, path, data)
        for step in self._steps:
            step()

    def real(self, name: str) -> Path:
        """Resolve a name through links. `CLAUDE.md` is often a link to `AGENTS.md`, and must stay a link."""
        path = self.root / name
        for link, target in self._links_as_files.items():
            if path.is_relative_to(link):
                path = Path(os.path.normpath(link.parent / target / path.relative_to(link)))
        files.check_inside(self.root, path)
        return Path(os.path.realpath(path))

    @cached_property
    def _links_as_files(self) -> dict[Path, str]:
        """With core.symlinks off, as is usual on Windows, a link is a file that holds its target."""
        found = {}
        for name in git.tracked_links(self.root):
            if not (path := self.root / name).is_symlink() and path.is_file():
                target = git.stored(self.root, ":0", name)
                if target and path.stat().st_size == len(target):
                    found[path] = os.fsdecode(target)
        return found

    def _remove(self, path: Path) -> None:
        try:
            path.unlink()
        except OSError as error:
            raise atomic.write_failed(self.root, path, error) from None
        with suppress(OSError):
            for folder in path.relative_to(self.root).parents[:-1]:
                (self.root / folder).rmdir()
