"""What a reader of decision documents is given, and what it must do. A reader opens no files."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple

from decided.catalogue.markup import TO_MARKDOWN
from decided.catalogue.outline import Outline
from decided.catalogue.written import ImportProblem, WrittenDecision

Found = WrittenDecision | ImportProblem


@dataclass
class SourceFile:
    """A file that may hold decisions."""

    path: str
    text: str
    folder_name: str
    was_named: bool = False
    """Whether the user named this very file, and not a folder above it."""
    is_in_a_mission: bool = False
    is_in_a_folder_of_records: bool = False

    @property
    def name(self) -> str:
        return PurePosixPath(self.path).name.lower()

    @property
    def is_marked_up(self) -> bool:
        return PurePosixPath(self.name).suffix in TO_MARKDOWN

    @cached_property
    def outline(self) -> Outline:
        return Outline(TO_MARKDOWN.get(PurePosixPath(self.name).suffix, str)(self.text))


class Reader(NamedTuple):
    """One format in which people write decisions down."""

    description: str
    """Completes the sentence "Give …" in an error."""
    name_endings: tuple[str, ...]
    """In a folder, only the files whose names end in one of these are opened."""
    recognises: Callable[[SourceFile], bool]
    read: Callable[[list[SourceFile]], Iterator[Found]]
    """Takes all the files that it recognised at once, since they may refer to each other."""
