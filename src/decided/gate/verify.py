"""`verify`: do the documents, the code and the ledger tell the same story? It never edits anything."""

import os
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from difflib import get_close_matches
from functools import cache
from pathlib import Path
from typing import Annotated

from decided.core import ids
from decided.core.arguments import Argument, OnlyMission, StrPath
from decided.core.caller import argument
from decided.core.decision import Decision
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.findings import Kind, Severity
from decided.core.ledger import Ledger, Sidecars
from decided.core.model import Status
from decided.gate import changes, code_citations, decisions, weakening
from decided.gate.changes import Changes
from decided.gate.documents import DecisionFinder, DocumentCheck, of_code
from decided.gate.reading import Documents, Mention, is_checked
from decided.gate.replies import Finding, Report, Weakening
from decided.gate.scanner import Scan
from decided.gate.typed_answers import TypedAnswers
from decided.gate.violations import Comparison, ViolationCheck
from decided.ledger import stamps
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.rules.kinds import EXCUSE
from decided.rules.trees import WorkTree
from decided.support import files
from decided.support.settings import SETTINGS_FILE, Settings

_ALIKE = 0.75
_KINDS = (Kind.RESOLVED_MARKER, Kind.STALE_MARKER, Kind.SUPERSEDED_ANCHOR)


def verify(
    root: StrPath | None,
    mission: OnlyMission = None,
    *,
    strict: Annotated[bool, Argument("Make warnings errors, and validate the files' formats.")] = False,
    changed: Annotated[
        str | None, Argument("Only what has changed since the merge base with this ref.", "REF")
    ] = None,
    allow_empty: Annotated[bool, Argument("Pass when there is no mission at all.")] = False,
) -> Report:
    """Check that the specs, the plans, the code and the ledger agree.

    A disagreement is reported in the reply and not raised, and so is a file that cannot be read.
    """
    project = Project(root)
    missions = project.missions(mission)
    since = None if changed is None else changes.since(project, changed)
    if not (missions or allow_empty or _unread_paths(project, None) or (since and since.settings_at_base)):
        raise _no_missions(project)
    _refuse_misspelt_settings(project)
    changes.refuse_other_pushed_commit(project)
    return report_on(project, since, missions[0] if mission is not None else None, strict=strict)[0]


def report_on(
    project: Project, changed: Changes | None, only: Mission | None = None, *, strict: bool
) -> tuple[Report, Comparison | None]:
    """Return the report, and the comparison that it made of the code if a rule is in force.

    With `changed`, a finding counts if it would under the base's settings or under those of the change.
    """
    now = project.settings
    then = (changed and changed.settings_at_base) or now
    # What the base's settings did not check is new wherever it is.
    checks = [
        _Check(project, changed, only, everywhere=any(weakening.relaxed_settings(now, then)), strict=strict)
    ]
    if any(weakening.relaxed_settings(then, now)):
        checks.append(_Check(Project(project.root, then), changed, only, everywhere=False, strict=strict))
    severities: dict[Finding, Severity] = {}
    for check in checks:
        for finding, severity in check.weighed():
            severities[finding] = max(severity, severities.get(finding, Severity.OFF), key=lambda s: s.weight)
    weakened = [
        *weakening.relaxed_settings(then, now),
        *(each for check in checks for each in check.weakened),
    ]
    warnings = [finding for finding, severity in severities.items() if severity is Severity.WARNING]
    if changed:
        weakened += weakening.changed_jobs(changed)
        weakened += weakening.documents_out_of_reach(project, changed)
        weakened += weakening.let_through(warnings, changed)
    errors = [finding for finding, severity in severities.items() if severity is Severity.ERROR]
    report = Report(
        status="drift" if errors else "clean",
        mission_count=max(check.mission_count for check in checks),
        deferred_count=max(check.deferred_count for check in checks),
        marker_count=max(check.marker_count for check in checks),
        findings=errors,
        warnings=warnings,
        weakened=list(dict.fromkeys(weakened)),
    )
    return report, checks[0].comparison


class _Check:
    """One run under one set of settings. `everywhere` checks the missions that have not changed too."""

    def __init__(
        self,
        project: Project,
        changed: Changes | None,
        only: Mission | None,
        *,
        everywhere: bool,
        strict: bool,
    ) -> None:
        self.weakened: list[Weakening] = []
        self.comparison: Comparison | None = None
        self.mission_count = 0
        self.deferred_count = 0
        self.marker_count = 0
        self._project = project
        self._patterns = project.settings.documents
        self._changed_lines = changed
        self._repository, self._head = (changed.repository, changed.head) if changed else (project.root, None)
        self._typed = TypedAnswers(self._repository, self._head)
        self._changed = None if everywhere else changed
        self._only = only
        self._never_errors: list[Finding] = []
        self._strict = strict
        self._today: date = datetime.now().astimezone().date()
        self._finder = DecisionFinder(project)
        self._newly_replaced: set[str] = set()
        """Under `--changed`, the decisions that the change itself has superseded or removed."""
        self._ended: set[str] = set()
        """The decisions that have ended, in the missions that were read."""
        self._reported: set[str] = set()
        self._open_imports: list[Decision] = []

    def weighed(self) -> Iterator[tuple[Finding, Severity]]:
        project, only = self._project, self._only
        unread = _unread_paths(project, only) | changes.left_out_of_commit(project)
        missions = [only] if only else project.missions()
        findings = list(self._of_all(missions, unread))
        # A proposal that was imported is for its document to settle, and documents do not fail the gate.
        proposals = decisions.in_step(project, self._open_imports, self._changed_lines)
        written = {(Kind.OPEN_DECISION, each.decision_id) for each in proposals if each.document}
        findings = [each for each in findings if (each.kind, each.decision_id_or_ref) not in written]
        findings += decisions.dropped_by_merges(
            project, [only] if only else None, self._changed_lines, findings
        )
        for finding in findings:
            severity = project.settings.severity_of(finding.kind)
            yield finding, Severity.ERROR if self._strict and severity is Severity.WARNING else severity
        if project.settings.severity_of(Kind.DECISION_VIOLATED) is not Severity.OFF:
            yield from ((finding, Severity.WARNING) for finding in self._never_errors)

    def _of_all(self, missions: list[Mission], unread: dict[Path, DecisionError]) -> Iterator[Finding]:
        untouched, queue = [], list(missions)
        self._note_removals()
        for mission in queue:
            documents = Documents(mission, self._patterns)
            queue += map(self._project.at, documents.inner_missions)
            if self._changed is None or self._changed.touch_mission(documents):
                yield from self._of_mission(documents)
            else:
                untouched.append(documents)
        violations = ViolationCheck(self._project, queue, self._changed_lines)
        yield from violations.findings()
        self.weakened += violations.weakened
        self.comparison = violations.comparison
        self._never_errors += violations.older_than_their_rule
        for mission, error in violations.unreadable:
            yield from self._unreadable(mission, [error])
        # A decision that the change supersedes can be cited in any mission.
        for documents in untouched if self._newly_replaced else ():
            yield from self._of_citations_elsewhere(documents)
        yield from self._of_code()
        # A cited decision that was not found may be in an unreadable mission, so report those missions.
        for mission, error in self._finder.unreadable if self._finder.missed else ():
            yield from self._unreadable(mission, [error])
        for path, error in (_unread_paths(self._project, None) if self._finder.missed else unread).items():
            holder = self._project.holder_of(path)
            # A submodule's rules hold for this repository's files, whatever the change touches.
            is_included = any(each.is_relative_to(path) for each in self._project.parents[1:])
            needed = self._finder.missed or self._newly_replaced or is_included
            if needed or self._changed is None or self._changed.touch(holder.folder):
                yield from self._unreadable(holder, [error])

    def _of_mission(self, documents: Documents) -> Iterator[Finding]:
        mission, scans, damage = documents.mission, documents.scans(), documents.damage
        self.mission_count += 1
        if self._changed_lines:
            self.weakened += weakening.new_excuses(documents, self._changed_lines)
        try:
            store, of_ledger = self._read(mission)
        except DecisionError as error:
            # Without the ledger, all that is known of the markers is which have no anchor.
            damage.insert(0, error)
            unanchored = {
                name: Scan([m for m in s.markers if m.anchor is None], []) for name, s in scans.items()
            }
            yield from DocumentCheck(mission, _no_ledger(mission), unanchored, self._finder).of_markers()
        else:
            ledger = store.ledger
            self.deferred_count += sum(r.entry.status is Status.DEFERRED for r in ledger.records())
            check = DocumentCheck(mission, ledger, scans, self._finder)
            scans, found = check.scans, list[Finding]()
            if not damage:
                usual = {"spec.md", "plan.md"} <= set(self._patterns)
                found += check.of_deferrals(None if usual else next(iter(scans), self._patterns[0]))
            found += [*check.of_markers(), *check.of_citations(), *of_ledger]
            yield from (
                self._typed.with_command(decisions.with_owner_and_alternative(ledger, each), documents, scans)
                for each in found
            )
            self._ended.update(filter(ledger.successor, ledger))
            self._note_replacements(mission, ledger)
            unanswered = (each.decision_id_or_ref for each in of_ledger if each.kind is Kind.OPEN_DECISION)
            self._open_imports += map(ledger.decision, filter(ledger.is_imported, unanswered))
            if self._strict:
                from decided.gate.strict import breaches

                damage += breaches(store)
        self.marker_count += sum(m.anchor is not None for found in scans.values() for m in found.markers)
        yield from self._unreadable(mission, damage)

    def _read(self, mission: Mission) -> tuple[Store, list[Finding]]:
        for _ in range(3):
            # Reading takes no lock, so a page that is written meanwhile can seem to be ahead of the ledger.
            before = stamps.of_mission(mission.root, mission.path, None)
            store = Store(mission)
            found = list(decisions.check(store, self._today))
            if not found or before == stamps.of_mission(mission.root, mission.path, None):
                break
        return store, found

    def _note_removals(self) -> None:
        """A decision that the change deletes may be cited in any mission."""
        for path in self._changed.deleted if self._changed else ():
            if page := re.search(r"/DM-(\w+)\.md\Z", path):
                self._newly_replaced.add(page[1])

    def _note_replacements(self, mission: Mission, ledger: Ledger) -> None:
        for decision_id in ledger if self._changed else ():
            if (
                ledger.replaced(decision_id)
                and self._changed
                and self._changed.touch(mission.page(decision_id))
            ):
                self._newly_replaced.update(ledger.family(decision_id))

    def _of_citations_elsewhere(self, documents: Documents) -> Iterator[Finding]:
        mission, replaced = documents.mission, {each.upper() for each in self._newly_replaced}
        scans = {
            name: Scan([], [cited for cited in scan.citations if ids.bare(cited.anchor) in replaced])
            for name, scan in documents.scans(only_with_anchors=True).items()
        }
        yield from DocumentCheck(mission, _no_ledger(mission), scans, self._finder).of_citations()
        yield from self._unreadable(mission, documents.damage)

    def _of_code(self) -> Iterator[Finding]:
        """Report code that cites an ended decision. In a change, the line or the ending must be new."""
        project, changed, lines = self._project, self._changed, self._changed_lines
        ended = self._ended & self._newly_replaced if changed else self._ended
        paths = code_citations.files_citing(self._repository, ended, self._head)
        edited = {*changed.differing, *changed.untracked} if changed else set()
        tree = lines.after if lines else WorkTree(project.root)
        at_base = cache(
            lambda path: changed.text_at_base(changed.origin_of(path)).decode() if changed else ""
        )
        finder = DecisionFinder(
            project
        )  # Code has other ids of this form, so one that is not found is no fault.
        for path, cited in code_citations.citations(project, tree, sorted({*paths, *edited})):
            is_new = path in edited and cited.source_line not in at_base(path)
            home = finder.find(cited.anchor) if is_new or cited.anchor in ended else None
            if home and (finding := of_code(path, cited, *home)):
                if EXCUSE not in cited.source_line:
                    yield finding
                elif is_new:
                    self.weakened.append(
                        Weakening("excuse", "A citation is excused", path, cited.line, cited.source_line)
                    )

    def _unreadable(self, mission: Mission, damage: list[DecisionError]) -> Iterator[Finding]:
        for finding in (decisions.unreadable(mission, error) for error in damage):
            if finding.detail not in self._reported:
                self._reported.add(finding.detail)
                yield finding


def _no_ledger(mission: Mission) -> Ledger:
    return Ledger(None, mission.slug, Sidecars())


def _no_missions(project: Project) -> DecisionError:
    folders = " or ".join(f"{folder}/" for folder in project.settings.mission_folders)
    return DecisionError(
        ErrorCode.MISSION_NOT_FOUND,
        f"There is no mission under {folders} in {project.root}, so nothing was checked. "
        f"Run this in the right repository, or give {argument('allow_empty')}.",
        {"mission": None, "near": [], "command": "decided verify --allow-empty"},
    )


def _refuse_misspelt_settings(project: Project) -> None:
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


def _unread_paths(project: Project, only: Mission | None) -> dict[Path, DecisionError]:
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
        elif gap.may_be_folder or is_checked(project.settings, gap.path.as_posix()):
            path = real[inside] / gap.path.relative_to(inside)
            holder = project.holder_of(path).folder
            found |= {} if holder in named else {path: gap.error}
            named.add(holder)
    return found


def left_to_edit(mission: Mission, decision: Decision, mentions: list[Mention]) -> list[Finding]:
    """The gate's findings about these mentions of the decision. It is run only if one may be out of date."""
    if not any(not decision.current or (each.marker and decision.status.final) for each in mentions):
        return []
    report = verify(mission.root, mission.handle)
    return [
        finding
        for finding in (*report.findings, *report.warnings)
        if finding.kind in _KINDS and ids.bare(finding.decision_id_or_ref) == decision.decision_id.upper()
    ]
