"""The decisions in the documents that a change edits, as they were at its base and as they are now."""

from collections.abc import Iterable
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import NamedTuple

from decided.catalogue import locations
from decided.catalogue.decisions import decisions_in
from decided.catalogue.locations import Home
from decided.core.caller import Notify, ignore
from decided.core.decision import Decision
from decided.core.paths import folders_above
from decided.gate.changes import Changes, copy_with_settings, scratch_folder
from decided.ledger.project import Project
from decided.support import git_log


class Edited(NamedTuple):
    before: list[Decision]
    after: list[Decision]


def edited_decisions(project: Project, changes: Changes, notify: Notify = ignore) -> Edited:
    """Read each home that has a changed file, whole, on both sides."""
    changed = {*changes.differing, *changes.untracked}
    named = (
        project.settings.decision_folders or (changes.settings_at_base or project.settings).decision_folders
    )
    if not (named or locations.places_among(changed) or _in_missions(project, changed)):
        return Edited([], [])
    with scratch_folder() as folder:
        snapshot, then = copy_with_settings(
            changes.repository, changes.base, folder, changes.settings_at_base
        )
        places_then = snapshot.take_documents(
            then.settings, [each.path for each in _in_missions(then, changed)]
        )
        places_now = changes.places_in_head
        if places_now is None:
            places_now = [*locations.tracked_places(project.root), *locations.places_among(changes.untracked)]
        sides = [(then, _homes(then, places_then, changed)), (project, _homes(project, places_now, changed))]
        # A submodule changes as one path.
        edited = {
            home.path
            for _, homes in sides
            for home, _ in homes
            if not changed.isdisjoint([*home.files, *folders_above(home.path)])
        }
        wanted = [(side, [each for each in homes if each[0].path in edited]) for side, homes in sides]
        paths = list({path for _, homes in wanted for home, _ in homes for path in home.files})
        first_added = cache(lambda: git_log.first_added(changes.repository, paths, changes.head or "HEAD"))
        now = datetime.now(UTC)

        def date_of(path: str) -> datetime:
            return datetime.fromtimestamp(first_added()[path], UTC) if path in first_added() else now

        before, after = (
            [each for home, slug in homes for each in decisions_in(side.root, home, slug, date_of, say)]
            for (side, homes), say in zip(wanted, (ignore, notify), strict=True)
        )
    return Edited(before, after)


def _homes(project: Project, places: list[str], changed: Iterable[str]) -> list[tuple[Home, str]]:
    """The homes outside missions, and the changed ones inside, each with its mission's name."""
    outside = locations.homes(project.root, places, project.settings.decision_folders)
    inside = (home for home in _in_missions(project, changed) if (project.root / home.path).is_file())
    return [*((home, "") for home in outside), *((home, Path(home.path).parent.name) for home in inside)]


def _in_missions(project: Project, paths: Iterable[str]) -> list[Home]:
    folders = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    return [
        Home(path, reader, (path,))
        for path in sorted(paths)
        if path.startswith(folders) and (reader := locations.MISSION_DOCUMENTS.get(path.rpartition("/")[2]))
    ]
