"""Checking the work tree against what current decisions forbid."""

import shlex
from collections.abc import Iterator
from itertools import groupby, islice

from decided.core import limits
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.findings import Kind
from decided.core.text import one_line
from decided.gate.changes import Changes
from decided.gate.replies import Finding, FixAction
from decided.ledger import prohibitions
from decided.ledger.mission import Mission
from decided.ledger.prohibitions import EXCUSE, Prohibitions, Violation
from decided.ledger.project import Project
from decided.system import git, work_tree


class ViolationCheck:
    """With `changed`, only added lines count. `unreadable` is whole once `findings` has been run through."""

    def __init__(self, project: Project, missions: list[Mission], changed: Changes | None) -> None:
        self._project, self._missions, self._changed = project, missions, changed
        self.unreadable: list[tuple[Mission, DecisionError]] = []

    def findings(self) -> Iterator[Finding]:
        by_mission = {}
        for mission in self._missions:
            try:
                by_mission[mission] = prohibitions.in_force(mission)
            except DecisionError as error:
                self.unreadable.append((mission, error))
        if not (decisions := [decision for held in by_mission.values() for decision in held]):
            return
        search = Prohibitions(self._project, decisions)
        yield from (_faulty(*each) for each in search.faulty)
        found = (
            self._added(search, self._changed)
            if self._changed
            else search.in_work_tree(work_tree.listing(self._project.root))
        )
        yield from map(_violated, islice(found, limits.VIOLATIONS))
        holder = next(mission for mission, held in by_mission.items() if held)
        self.unreadable += [(holder, error) for error in search.unread]

    def _added(self, search: Prohibitions, changed: Changes) -> Iterator[Violation]:
        root, compared = changed.repository, changed.compared
        former = git.renamed(root, *compared)
        for path, found in groupby(search.in_files(changed.differing, former), key=lambda each: each.path):
            added = {
                n for span in git.added_lines(root, compared, path, former.get(path, path)) for n in span
            }
            yield from (each for each in found if each.line in added)
        yield from search.in_files(changed.untracked)


def _violated(found: Violation) -> Finding:
    decision = found.decision
    said = one_line(" -> ".join(dict.fromkeys([decision.title, decision.final_answer or ""])), 300)
    because = f", because: {one_line(decision.rationale, 300)}" if decision.rationale else ""
    return Finding(
        kind=Kind.DECISION_VIOLATED,
        decision_id_or_ref=decision.decision_id,
        detail=f"{decision.decision_id} forbids {one_line(found.pattern)} here: '{said}'{because}",
        mission_slug=decision.mission_slug,
        path=found.path,
        location=f"{found.path}:L{found.line}",
        line=found.line,
        source_line=found.source_line[:500],
        fix=f"Change the line, excuse it with the comment `{EXCUSE}`, or supersede the decision.",
        fix_action=FixAction.EDIT,
    )


def _faulty(decision: Decision, pattern: str, fault: str) -> Finding:
    return Finding(
        kind=Kind.LEDGER_UNREADABLE,
        decision_id_or_ref=decision.decision_id,
        detail=f"The decision forbids a pattern that cannot be searched for: {one_line(fault, 200)}",
        mission_slug=decision.mission_slug,
        path=decision.path,
        fix=shlex.join(["decided", "amend", decision.decision_id, f"--drop-forbid={pattern}"]),
        fix_action=FixAction.RUN,
    )
