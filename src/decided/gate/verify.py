"""`verify`: do the documents and the ledger tell the same story? It never edits anything."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache

from decided.core import inputs
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.findings import ERRORS_BY_DEFAULT, Finding, Kind, Report, Severity
from decided.core.ledger import Ledger, Sidecars
from decided.core.model import Status
from decided.gate import decisions
from decided.gate.documents import DocumentCheck
from decided.gate.reading import scan_documents
from decided.gate.scanner import Scan
from decided.ledger import files, git
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.root import StrPath
from decided.ledger.settings import Settings
from decided.ledger.store import Store


def verify(
    root: StrPath | None,
    mission: str | None = None,
    *,
    strict: bool = False,
    changed: str | None = None,
    allow_empty: bool = False,
) -> Report:
    """Check one mission, or all of them, or those touched since the merge base with `changed`.

    Drift is reported, not raised. `strict` makes warnings errors and validates the files' formats.
    """
    project = Project(root)
    missions = project.missions(mission)
    if not missions and not allow_empty:
        raise _no_missions(project)
    if changed is not None:
        missions = _touched(project, missions, changed)
    check = _Check(project, strict=strict)
    by_severity: dict[Severity, list[Finding]] = {severity: [] for severity in Severity}
    for finding in (finding for each in missions for finding in check.of_mission(each)):
        by_severity[_severity(project.settings, finding.kind, strict=strict)].append(finding)
    if mission is None and changed is None and not check.document_count:
        _refuse_unscanned(project, missions)
    errors = by_severity[Severity.ERROR]
    return Report(
        status="drift" if errors else "clean",
        mission_count=len(missions),
        deferred_count=check.deferred_count,
        marker_count=check.marker_count,
        findings=errors,
        warnings=by_severity[Severity.WARNING],
    )


class _Check:
    def __init__(self, project: Project, *, strict: bool) -> None:
        self.deferred_count = 0
        self.marker_count = 0
        self.document_count = 0
        self._documents = project.settings.documents
        self._strict = strict
        self._today: date = datetime.now().astimezone().date()
        self._homes: Callable[[], dict[str, str]] = cache(lambda: _homes(project))

    def of_mission(self, mission: Mission) -> Iterator[Finding]:
        scans, damage = scan_documents(mission, self._documents)
        self.document_count += len(scans) + len(damage)
        self.marker_count += sum(m.anchor is not None for found in scans.values() for m in found.markers)
        try:
            store = Store(mission)
            of_ledger = list(decisions.check(store, self._today))
        except DecisionError as error:
            # Without the ledger, all that is known of the markers is which have no anchor.
            damage.insert(0, error)
            unanchored = {
                name: Scan([m for m in s.markers if m.anchor is None], []) for name, s in scans.items()
            }
            yield from self._against(mission, Ledger(None, mission.slug, Sidecars()), unanchored).of_markers()
        else:
            self.deferred_count += sum(r.entry.status is Status.DEFERRED for r in store.ledger.records())
            check = self._against(mission, store.ledger, scans)
            if not damage:
                usual = {"spec.md", "plan.md"} <= set(self._documents)
                yield from check.of_deferrals(None if usual else next(iter(scans), self._documents[0]))
            yield from check.of_markers()
            yield from of_ledger
            if self._strict:
                from decided.gate.strict import breaches

                damage += breaches(store)
        yield from {f.detail: f for f in (decisions.unreadable(mission, error) for error in damage)}.values()

    def _against(self, mission: Mission, ledger: Ledger, scans: dict[str, Scan]) -> DocumentCheck:
        return DocumentCheck(mission, ledger, scans, lambda decision_id: self._homes().get(decision_id))


def _homes(project: Project) -> dict[str, str]:
    homes: dict[str, str] = {}
    for mission in project.missions():
        with suppress(DecisionError):
            homes.update(dict.fromkeys(map(str.upper, Store(mission).ledger), mission.slug))
    return homes


def _severity(settings: Settings, kind: Kind, *, strict: bool) -> Severity:
    severity = settings.severities.get(
        kind, Severity.ERROR if kind in ERRORS_BY_DEFAULT else Severity.WARNING
    )
    return Severity.ERROR if strict and severity is Severity.WARNING else severity


def _touched(project: Project, missions: list[Mission], ref: str) -> list[Mission]:
    try:
        paths = git.changed_since(project.root, inputs.key("changed", ref))
    except git.GitError as error:
        raise invalid(
            "changed",
            f"Cannot find the merge base with '{ref}': {error}. "
            "Check the name; in CI, fetch the whole history.",
        ) from None
    folders = {path[:end] for path in paths for end, sign in enumerate(path) if sign == "/"}
    return [mission for mission in missions if mission.path in folders]


def _refuse_unscanned(project: Project, missions: list[Mission]) -> None:
    """A misspelt name in the settings must not switch the gate off."""
    for path in (each.folder / name for each in missions for name in Settings().documents):
        if os.path.isfile(path):
            shown = files.relative(project.root, path)
            message = f"decided.toml: `documents` matches no file, not even {shown}. Check its spelling."
            raise invalid("decided.toml", message, path="decided.toml")


def _no_missions(project: Project) -> DecisionError:
    folders = " or ".join(f"{folder}/" for folder in project.settings.mission_folders)
    return DecisionError(
        ErrorCode.MISSION_NOT_FOUND,
        f"There is no mission under {folders} in {project.root}, so nothing was checked. "
        "Run this in the right repository, or give --allow-empty.",
        {"mission": None, "near": [], "command": "decided verify --allow-empty"},
    )
