"""What the gate should read and cannot, so that it never passes a mission that it did not see."""

import os
from fnmatch import fnmatchcase
from pathlib import Path

from decided.core.errors import DecisionError
from decided.ledger.mission import DECISIONS, LOG, META, Mission
from decided.ledger.project import Project
from decided.support.settings import SETTINGS_FILE


def unread_paths(project: Project, only: Mission | None) -> dict[Path, DecisionError]:
    """What may hold a mission, a document or a ledger, and cannot be read. One for each mission at most."""
    found = {} if only else dict(project.search.passed_over)
    folders = (
        [only.folder]
        if only
        else [*project.parents, *(each.folder for each in project.missions() if os.path.islink(each.folder))]
    )
    real = {Path(os.path.realpath(folder)): folder for folder in folders}
    named = set()
    for gap in project.gaps(deleted_too=False):
        inside = next((each for each in (gap.path, *gap.path.parents) if each in real), None)
        if inside is None:
            if gap.path == project.root / SETTINGS_FILE or any(
                each.is_relative_to(gap.path) for each in real
            ):
                found[gap.path] = gap.error
        elif gap.may_be_folder or _is_checked(project, gap.path):
            path = real[inside] / gap.path.relative_to(inside)
            holder = project.holder_of(path).folder
            found |= {} if holder in named else {path: gap.error}
            named.add(holder)
    return found


def _is_checked(project: Project, path: Path) -> bool:
    """Whether the gate would read a file that had this path."""
    names = ("spec.md", "plan.md", META, LOG, *project.settings.documents)
    is_document = any(fnmatchcase(path.name.lower(), name.rpartition("/")[2].lower()) for name in names)
    return is_document or path.parent.name == DECISIONS
