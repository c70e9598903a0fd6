"""Reading a mission's documents, and finding the lines that mention each decision."""

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Struct

from decided.core import ids, limits
from decided.core.errors import DecisionError
from decided.gate.scanner import CitedAnchor, Marker, Scan, TooManyError, may_have_anchors, scan
from decided.ledger.mission import DECISIONS, LOG, META, Mission
from decided.ledger.project import MissionFinder, is_glob
from decided.support import files
from decided.support.files import decode
from decided.support.settings import Settings


class Mention(Struct, frozen=True):
    """A line of a spec or a plan with a decision's anchor. `marker` says that it still asks the question."""

    path: str
    line: int
    source_line: str
    marker: bool


def is_checked(settings: Settings, path: str) -> bool:
    """Whether the gate would read a file in a mission that had this path."""
    folder, _, own = path.lower().rpartition("/")
    names = ("spec.md", "plan.md", META, LOG, *settings.documents)
    is_document = any(fnmatchcase(own, name.rpartition("/")[2].lower()) for name in names)
    return is_document or folder.rpartition("/")[2] == DECISIONS


class Documents:
    """Finds and reads a mission's documents. `damage` collects the errors met in doing so."""

    def __init__(self, mission: Mission, patterns: Sequence[str]) -> None:
        self.mission = mission
        self.damage: list[DecisionError] = []
        self.inner_missions: list[Path] = []
        """Folders further down that have a ledger of their own. No other command looks there."""
        self._search = MissionFinder(mission.root, patterns)
        self._plain_names = [pattern.lower() for pattern in patterns if not is_glob(pattern)]
        self.names: list[str] = []
        try:
            mission.check_links()
            self.names = list(dict.fromkeys(self._find(patterns)))
        except DecisionError as error:
            self.damage.append(error)
        self.damage += self._search.passed_over.values()

    def texts(self) -> Iterator[tuple[str, str]]:
        mission = self.mission
        for name in self.names:
            path = mission.folder / name
            try:
                yield name, decode(files.read(mission.root, path, limits.DOCUMENT_BYTES, links=True) or b"")
            except DecisionError as error:
                self.damage.append(error)
            except ValueError:
                cause = "it is not text in UTF-8, UTF-16 or Windows-1252"
                self.damage.append(files.unreadable(mission.root, path, cause, "Save it as UTF-8."))

    def scans(self, *, only_with_anchors: bool = False) -> dict[str, Scan]:
        scans = {}
        for name, text in self.texts():
            try:
                if not only_with_anchors or may_have_anchors(text):
                    scans[name] = scan(text)
            except TooManyError:
                cause = f"it is over the limit of {limits.DOCUMENT_MARKERS:,} markers or anchors"
                path = self.mission.folder / name
                self.damage.append(files.unreadable(self.mission.root, path, cause, "Split it."))
        return scans

    def _find(self, patterns: Sequence[str]) -> Iterator[str]:
        mission = self.mission
        has_id_file = os.path.lexists(mission.folder / META)
        yield from self._named_plainly(mission.folder, "", deeper=has_id_file)
        # Under a folder with no meta.json, a folder with documents is a mission of its own.
        others = (
            self.inner_missions
            if has_id_file
            else self._search.missions_under(mission.folder, inside_mission=True)
        )
        not_ours = {mission.decisions, *others}
        for pattern in filter(is_glob, patterns):
            for path in sorted(mission.folder.glob(pattern)):
                files.check_inside(mission.root, path.parent)
                if not os.path.isdir(path) and not_ours.isdisjoint(path.parents):
                    yield files.relative(mission.folder, path)

    def _named_plainly(self, folder: Path, start: str, *, deeper: bool) -> Iterator[str]:
        """Names match in any letter case, so that a check on Linux sees what macOS and Windows do."""
        present = sorted(files.names_in(self.mission.root, folder))
        if start and META in present and DECISIONS in present:
            self.inner_missions.append(folder)
            return
        yield from (
            start + name for wanted in self._plain_names for name in present if name.lower() == wanted
        )
        for child in self._search.subfolders(folder) if deeper else ():
            # A link to a folder outside the work tree is no part of the repository.
            leaves = os.path.islink(child) and not (
                os.path.isdir(child) and files.is_inside(self.mission.root, child)
            )
            if child != self.mission.decisions and not leaves:
                yield from self._named_plainly(child, f"{start}{child.name}/", deeper=True)


def mentions(mission: Mission, patterns: Sequence[str]) -> dict[str, list[Mention]]:
    """Return the lines that mention each decision, keyed by its id in upper case."""
    found: dict[str, list[Mention]] = {}
    for name, scanned in Documents(mission, patterns).scans(only_with_anchors=True).items():
        places: list[Marker | CitedAnchor] = [*scanned.markers, *scanned.citations]
        for place in places:
            if place.anchor:
                path, live = f"{mission.path}/{name}", isinstance(place, Marker)
                mention = Mention(path, place.line, place.source_line, live)
                found.setdefault(ids.bare(place.anchor), []).append(mention)
    return found
