"""`repair`: finish a merge that git could not, and rebuild what is missing or damaged from what remains."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from decided.core.arguments import Argument, DryRun, OnlyMission
from decided.core.errors import DecisionError
from decided.ledger.merge_losses import Dropped, dropped_by_mission
from decided.ledger.mission import Mission, size_limit
from decided.ledger.project import Project
from decided.ledger.repair.packing import Packing
from decided.ledger.repair.plan import RepairPlan
from decided.ledger.replies import FileNote, RepairReply
from decided.ledger.store import Store
from decided.support import atomic, files
from decided.support.root import StrPath
from decided.support.user_folders import state_folder


def repair(
    root: StrPath | None,
    mission: OnlyMission = None,
    *,
    dry_run: DryRun = False,
    pack: Annotated[bool, Argument("Also move loose decisions into the index and the log.")] = False,
) -> RepairReply:
    """Finish a merge of the ledger's files, and restore what is lost or damaged.

    A healthy ledger is left as it is. A copy of each replaced file is kept outside the work tree. Rival
    answers are kept, not settled. If one mission cannot be repaired, the others still are, and then its
    error is raised.
    """
    project = Project(root)
    backup = _Backup(project.root)
    done: list[RepairPlan] = []
    failure = None
    missions, dropped = project.missions(mission), dropped_by_mission(project)
    if mission is None:  # A merge may have dropped a whole mission.
        gone = dropped.keys() - {each.path for each in missions}
        missions += [project.at(project.root / path) for path in sorted(gone)]
    for each in missions:
        try:
            done.append(_repair(each, dropped.get(each.path, []), backup, dry_run=dry_run, pack=pack))
        except DecisionError as error:
            failure = failure or error
    changes = [note for plan in done for note in _notes(project.root, plan.changes)]
    if failure:
        failure.details |= {"repaired": [note.path for note in changes], "backup": backup.path}
        raise failure
    return RepairReply(
        dry_run=dry_run,
        changed=bool(changes),
        changes=changes,
        left_alone=[note for plan in done for note in _notes(project.root, plan.left_alone)],
        disputed=[found for plan in done for found in plan.disputed],
        backup=backup.path,
    )


def _repair(
    mission: Mission, dropped: list[Dropped], backup: "_Backup", *, dry_run: bool, pack: bool
) -> RepairPlan:
    # Looking first, with no lock, leaves a healthy or read-only checkout untouched.
    plan = RepairPlan(mission, dropped)
    packed = Packing(plan.as_store()).changes if pack else {}
    if (plan.changes or packed) and not dry_run:
        atomic.make_folder(mission.folder)
        with mission.locked():
            del plan  # Free its memory first: it may hold a very large log.
            plan = RepairPlan(mission.reread(), dropped)
            backup.keep(plan.changes)
            plan.commit()
            # Packing only moves what is stored, so it needs no backup.
            if pack and (packed := (packing := Packing(Store(mission.reread()))).changes):
                packing.commit()
    for path, notes in packed.items():
        plan.changes.setdefault(path, []).extend(notes)
    return plan


def _notes(root: Path, notes: dict[Path, list[str]]) -> list[FileNote]:
    return [FileNote(files.relative(root, path), "; ".join(said)) for path, said in notes.items()]


class _Backup:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.path: str | None = None

    def keep(self, paths: Iterable[Path]) -> None:
        by_folder: dict[Path, list[atomic.Content]] = {}
        for path in paths:
            if (data := files.read(self._root, path, size_limit(path.name))) is not None:
                self.path = self.path or self._make_folder()
                copy = Path(self.path, files.relative(self._root, path))
                by_folder.setdefault(copy.parent, []).append((copy, data))
        for folder, copies in by_folder.items():
            atomic.commit(self._root, folder, [copies])

    def _make_folder(self) -> str:
        prefix = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{self._root.name}-"
        backups = state_folder() / "backups"
        with suppress(OSError):
            atomic.make_folder(backups)
            return tempfile.mkdtemp(prefix=prefix, dir=backups)
        try:  # An agent's sandbox may have a read-only home.
            return tempfile.mkdtemp(prefix=f"decided-{prefix}")
        except OSError as error:
            raise atomic.write_failed(self._root, backups, error) from None
