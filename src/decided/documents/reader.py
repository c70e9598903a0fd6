"""What a reader of decision documents is given, and what it must do. A reader opens no files."""

from collections.abc import Callable, Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

from decided.documents.written import ImportProblem, WrittenDecision

MARKDOWN_ENDINGS = (".md", ".markdown")

Found = WrittenDecision | ImportProblem


class SourceFile(NamedTuple):
    """A file that may hold decisions."""

    path: str
    text: str
    folder_name: str
    was_named: bool
    """Whether the user named this very file, and not a folder above it."""
    is_beside_a_spec: bool

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name.lower()

    @property
    def is_markdown(self) -> bool:
        return self.name.endswith(MARKDOWN_ENDINGS)


class Reader(NamedTuple):
    """One format in which people write decisions down."""

    description: str
    """Completes the sentence "Give …" in an error."""
    name_endings: tuple[str, ...]
    """In a folder, only the files whose names end in one of these are opened."""
    recognises: Callable[[SourceFile], bool]
    read: Callable[[list[SourceFile]], Iterator[Found]]
    """Takes all the files that it recognised at once, since they may refer to each other."""
