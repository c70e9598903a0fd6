"""Finding the folders that are missions, at any depth under the mission folders."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from decided.core.errors import DecisionError
from decided.ledger.mission import DECISIONS, LOG, META
from decided.support import files
from decided.support.atomic import STAGING


class MissionFinder:
    """Finds missions. It looks inside any folder but one with a `meta.json`, which is a mission itself."""

    def __init__(self, root: Path, documents: Sequence[str]) -> None:
        self.passed_over: dict[Path, DecisionError] = {}
        """The folders met so far that might hold a mission and cannot be read."""
        self._root = root
        self._names = {"spec.md", "plan.md", *(name.lower() for name in documents)}
        self._globs = [pattern for pattern in documents if is_glob(pattern)]

    def missions_under(self, folder: Path, *, inside_mission: bool = False) -> Iterator[Path]:
        for child in self.subfolders(folder):
            if os.path.lexists(f"{child}/{META}"):
                yield child
            elif child.name != DECISIONS or not inside_mission:
                found = self.is_mission(child, by_glob=not inside_mission)
                if found:
                    yield child
                yield from self.missions_under(child, inside_mission=inside_mission or found)

    def is_mission(self, folder: Path, *, by_glob: bool = True) -> bool:
        """`specs/` is a common name for other things, so a folder must hold something of a mission's."""
        try:
            if os.path.lexists(folder / META):
                return True
            names = {name.lower() for name in files.names_in(self._root, folder)}
            # A killed write leaves its staging folder, which git ignores and so keeps on every branch.
            has_ledger = LOG in names or set(files.names_in(self._root, folder / DECISIONS)) - {STAGING}
        except DecisionError as error:
            self.passed_over[folder] = error
            return False
        globbed = (path for pattern in self._globs if by_glob for path in folder.glob(pattern))
        return bool(has_ledger or names & self._names) or any(globbed)

    def subfolders(self, folder: Path) -> list[Path]:
        return [folder / name for name in self.subfolder_names(folder)]

    def subfolder_names(self, folder: Path) -> list[str]:
        """In order, without hidden ones. Links are followed, unless they leave the work tree or loop."""
        try:
            if os.path.islink(folder):
                files.check_link(self._root, folder)
            with os.scandir(folder) as listing:
                found = [each for each in listing if each.name[0] != "." and _may_be_folder(each)]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            cause = files.os_cause(error)
            self.passed_over[folder] = files.unreadable(self._root, folder, cause, "Check its permissions.")
            return []
        except DecisionError as error:
            self.passed_over[folder] = error
            return []
        usable = []
        for each in sorted(found, key=lambda each: each.name):
            if not each.name.isprintable():
                path, cause = folder / each.name, "its name has an invisible character"
                self.passed_over[path] = files.unreadable(self._root, path, cause, "Rename it.")
            elif not (each.is_symlink() and _loops(folder / each.name)):
                usable.append(each.name)
        return usable


def is_glob(pattern: str) -> bool:
    """Whether a pattern of `documents` is more than a file's plain name."""
    return not set(pattern).isdisjoint("/*?[")


def _may_be_folder(entry: os.DirEntry[str]) -> bool:
    """A link that leads nowhere may be a folder in a fuller checkout, unless it is named like a file."""
    if not entry.is_symlink():
        return entry.is_dir()
    return os.path.isdir(entry) or not (os.path.exists(entry) or os.path.splitext(entry.name)[1])


def _loops(link: Path) -> bool:
    """Whether a link leads to or above its own place, or lies behind two other links.

    Following only so many links on a path keeps a clone from making the search endless.
    """
    parent = os.path.realpath(link.parent)
    above = Path(parent).is_relative_to(os.path.realpath(link))
    return above or sum(map(os.path.islink, link.parents)) > 1
