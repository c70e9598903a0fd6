"""Refusing settings whose misspelling would switch the gate off for some documents."""

import os
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from decided.core.errors import DecisionError, invalid
from decided.gate.reading import Documents
from decided.ledger.project import Project
from decided.support import files
from decided.support.settings import SETTINGS_FILE, Settings

_ALIKE = 0.75


def check(project: Project) -> None:
    """Refuse a setting that matches no file but is spelt much like one. Others may name files yet to come."""
    usual = Settings()
    for name, folder in zip(project.settings.mission_folders, project.parents, strict=True):
        if name not in usual.mission_folders and not os.path.lexists(folder):
            beside = (folder.with_name(each) for each in files.names_in(project.root, folder.parent))
            unread = [each for each in beside if each not in project.parents and os.path.isdir(each)]
            if meant := _alike(folder.name, unread):
                raise _misspelt(project, "mission_folders", name, meant)
    if set(project.settings.documents) != set(usual.documents):
        _check_documents(project, usual.documents)


def _check_documents(project: Project, usual: tuple[str, ...]) -> None:
    patterns, missions = project.settings.documents, project.missions()
    unmatched = [p for p in patterns if not any(Documents(each, [p]).names for each in missions)]
    # A project that has no plan yet has not misspelt plan.md, as long as something else is read.
    suspects = [p for p in unmatched if p not in usual or len(unmatched) == len(patterns)]
    for mission in missions if suspects else ():
        read = {mission.folder / name for name in Documents(mission, patterns).names}
        for pattern in suspects:
            unread = sorted(set(mission.folder.glob("*/" * pattern.count("/") + "*.*")) - read)
            usual_ones = [
                path for name in usual if (path := mission.folder / name).is_file() and path not in read
            ]
            if meant := _alike(pattern, unread, mission.folder) or next(iter(usual_ones), None):
                raise _misspelt(project, "documents", pattern, meant)


def _alike(written: str, paths: Iterable[Path], within: Path | None = None) -> Path | None:
    """The path that is spelt most like a name or a glob, whatever their endings. None if none is close."""

    def stem(name: str) -> str:
        return os.path.splitext(name.lower().partition("/*")[0])[0]

    spelt = {
        stem(files.relative(within or path.parent, path.parent if "/*" in written else path)): path
        for path in paths
    }
    return next((spelt[name] for name in get_close_matches(stem(written), spelt, 1, _ALIKE)), None)


def _misspelt(project: Project, key: str, written: str, meant: Path) -> DecisionError:
    shown = files.relative(project.root, meant)
    message = f"{SETTINGS_FILE}: '{written}' in `{key}` matches no file, and {shown} is not read."
    return invalid(SETTINGS_FILE, f"{message} Check its spelling, or take it out.", path=SETTINGS_FILE)
