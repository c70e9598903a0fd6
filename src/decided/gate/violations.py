"""Checking the work tree against what current decisions forbid."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from decided.core import limits
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.findings import Kind, Severity
from decided.core.model import Status
from decided.core.text import one_line
from decided.gate.changes import Changes, scratch_folder
from decided.gate.decisions import in_step
from decided.gate.replies import Finding, FixAction, Weakening
from decided.gate.weakening import files_out_of_reach
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.rules import prohibitions
from decided.rules.prohibitions import EXCUSE, Prohibitions, Violation
from decided.support import git, work_tree
from decided.support.work_tree import Listing


class ViolationCheck:
    """Finds forbidden lines. With `changed`, only lines that are new to a rule's files count.

    The attributes are complete only after `findings` has been exhausted.
    """

    def __init__(self, project: Project, missions: list[Mission], changed: Changes | None) -> None:
        self._project, self._missions, self._changed = project, missions, changed
        self.unreadable: list[tuple[Mission, DecisionError]] = []
        self.weakened: list[Weakening] = []
        self.older_than_their_rule: list[Finding] = []
        """Lines that already existed at the base, and that a rule added by the change forbids."""

    def findings(self) -> Iterator[Finding]:
        by_mission = {}
        for mission in self._missions:
            try:
                by_mission[mission] = prohibitions.in_force(mission)
            except DecisionError as error:
                self.unreadable.append((mission, error))
        followed = in_step(
            self._project, [each for own in by_mission.values() for each in own], self._changed
        )
        yield from self._switched_off(followed)
        standing = {each.path: each for each in followed if each.in_force}
        by_mission = {
            mission: [standing[each.path] for each in own if each.path in standing]
            for mission, own in by_mission.items()
        }
        if not (decisions := [decision for held in by_mission.values() for decision in held]):
            return
        changed, holder = self._changed, next(mission for mission, held in by_mission.items() if held)
        search = Prohibitions(self._project, decisions, changed.repository if changed else None)
        yield from (_unusable_pattern(*each) for each in search.faulty)
        try:
            if changed:
                amended, at_base = _amended(self._project, by_mission, changed)
                before = Prohibitions(self._project, at_base, changed.repository)
                found = self._new_violations(search, before, changed)
                self._find_older_lines(amended, before, changed, found)
                self.weakened += files_out_of_reach(self._project, search, changed)
            else:
                found = list(
                    islice(search.in_work_tree(work_tree.listing(self._project.root)), limits.VIOLATIONS)
                )
            yield from map(_violated, found[: limits.VIOLATIONS])
            for decision in decisions:
                if not changed or _bears_on(changed, self._project, search, decision):
                    yield from _without_effect(search, decision)
        except DecisionError as error:
            self.unreadable.append((holder, error))
        self.unreadable += [(holder, error) for error in search.unread]

    def _switched_off(self, followed: list[Decision]) -> Iterator[Finding]:
        """Report a rule that its document has ended without saying so."""
        for each in followed:
            if (path := each.document_path) and (
                not self._changed or self._changed.touch(self._project.root / path)
            ):
                if each.written_status == "removed":
                    cause = f"{path} no longer has that decision"
                elif each.state == Status.OPEN:
                    cause = f"its status in {path} is not one that is known"
                else:
                    continue
                detail = f"'{one_line(each.title, 160)}' no longer forbids {_patterns(each)}, since {cause}"
                fix = shlex.join(["decided", "withdraw", each.decision_id, "--rationale", "<why it ends>"])
                yield _rule_finding(each, Kind.RULE_WITHOUT_EFFECT, detail, fix)

    def _new_violations(
        self, search: Prohibitions, before: Prohibitions, changed: Changes
    ) -> list[Violation]:
        """Compare each changed file's matching lines with those of the file that it came from."""
        by_path: dict[str, list[Violation]] = {}
        for each in search.in_work_tree(Listing(changed.differing, changed.untracked, []), excused_too=True):
            by_path.setdefault(each.path, []).append(each)
        origins = {path: changed.origin_of(path) for path in by_path}
        had = {}
        for origin in set(origins.values()):
            text = changed.text_at_base(origin)
            now, then = (Counter(map(_identity, each.in_text(origin, text))) for each in (search, before))
            had[origin] = now | then
        new = []
        # Match old lines to the original file first, and only then to its copies.
        for path in sorted(by_path, key=lambda path: origins[path] != path):
            left = had[origins[path]]
            for each in _likeliest_old_first(by_path[path], left, changed, origins[path]):
                left[_identity(each)] -= 1
                new += [each] if left[_identity(each)] < 0 else []
        new.sort(key=lambda each: (each.path, each.line))
        self.weakened += (_excused(each) for each in new if each.excused)
        return [each for each in new if not each.excused]

    def _find_older_lines(
        self, amended: list[Decision], before: Prohibitions, changed: Changes, new: list[Violation]
    ) -> None:
        """Collect old lines that only a new rule forbids. They fail nothing: a rule may precede the code."""
        if amended:
            now = Prohibitions(self._project, amended, changed.repository)
            reported = {(each.decision.path, each.path, each.line) for each in new}
            older = (
                each
                for each in now.in_work_tree(work_tree.listing(self._project.root)._replace(left_out=[]))
                if (each.decision.path, each.path, each.line) not in reported
                and not any(
                    each.pattern in decision.forbid
                    for decision in before.covering(changed.origins.get(each.path, each.path))
                )
            )
            self.older_than_their_rule = list(map(_violated, islice(older, limits.VIOLATIONS)))


def _amended(
    project: Project, by_mission: dict[Mission, list[Decision]], changed: Changes
) -> tuple[list[Decision], list[Decision]]:
    """Return the decisions whose patterns or files are new, and their missions' rules at the base."""
    then = changed.settings_at_base
    was_off = then is not None and then.severity_of(Kind.DECISION_VIOLATED) is Severity.OFF
    is_edited = {
        mission: any(d.document_path and changed.touch(project.root / d.document_path) for d in held)
        for mission, held in by_mission.items()
    }
    touched = [
        each
        for each, held in by_mission.items()
        if held and (was_off or is_edited[each] or changed.touch(each.decisions))
    ]
    old: list[Decision] = []
    if touched and not was_off:
        with scratch_folder() as folder, suppress(DecisionError):
            for mission in changed.missions_at_base(touched, folder):
                old += prohibitions.in_force(mission)
    if any(is_edited.values()):
        from decided.catalogue.copies import shown_once
        from decided.gate.written import edited_decisions

        shown = shown_once([*old, *edited_decisions(project, changed).before])
        # Only the edited documents were read, so a decision of another one only seems to be removed.
        old = [each for each in shown if each.forbid and (each.in_force or each.written_status == "removed")]
    reaches = {(pattern, *decision.files) for decision in old for pattern in decision.forbid}
    held = (decision for mission in touched for decision in by_mission[mission])
    return [d for d in held if any((pattern, *d.files) not in reaches for pattern in d.forbid)], old


def _identity(found: Violation) -> tuple[str, str]:
    return found.pattern, found.source_line.strip()


def _likeliest_old_first(
    found: list[Violation], had: Counter[tuple[str, str]], changed: Changes, origin: str
) -> list[Violation]:
    """Sort the lines that git shows as added last, if a file has more copies of a line than it had."""
    if not any(0 < had[line] < count for line, count in Counter(map(_identity, found)).items()):
        return found
    added = git.added_lines(changed.repository, changed.compared, found[0].path, origin)
    return sorted(found, key=lambda each: any(each.line in span for span in added))


def _bears_on(changed: Changes, project: Project, search: Prohibitions, decision: Decision) -> bool:
    """Whether the change touches the decision, or deletes one of its files."""
    own = (project.root / decision.path).with_suffix(".json")
    return changed.touch(own) or (
        search.has_lost_its_files(decision)
        and any(decision in search.covering(path) for path in changed.deleted)
    )


def _without_effect(search: Prohibitions, decision: Decision) -> Iterator[Finding]:
    from decided.rules.line_search import can_match

    amend = ["decided", "amend", decision.decision_id]
    for pattern in decision.forbid:
        if not can_match(pattern):
            detail = f"The pattern {one_line(pattern, 200)} can never match within one line"
            fix = shlex.join([*amend, f"--drop-forbid={pattern}", "--forbid", "<a pattern for one line>"])
            yield _rule_finding(decision, Kind.RULE_WITHOUT_EFFECT, detail, fix)
    if search.has_lost_its_files(decision):
        detail = f"It forbids {_patterns(decision)} in files that have all gone: {', '.join(decision.files)}"
        fix = shlex.join([*amend, "--file", "<where that code is now>"])
        yield _rule_finding(decision, Kind.RULE_WITHOUT_EFFECT, one_line(detail, 500), fix)


def _patterns(decision: Decision) -> str:
    return one_line(" or ".join(decision.forbid), 200)


def _excused(found: Violation) -> Weakening:
    detail = f"Excused, though '{one_line(found.decision.title, 160)}' forbids {one_line(found.pattern, 200)}"
    return Weakening(
        "excuse", detail, found.path, found.line, found.source_line[:500], found.decision.decision_id
    )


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


def _unusable_pattern(decision: Decision, pattern: str, fault: str) -> Finding:
    detail = f"The decision forbids a pattern that cannot be searched for: {one_line(fault, 200)}"
    fix = shlex.join(["decided", "amend", decision.decision_id, f"--drop-forbid={pattern}"])
    return _rule_finding(decision, Kind.LEDGER_UNREADABLE, detail, fix)


def _rule_finding(decision: Decision, kind: Kind, detail: str, command: str) -> Finding:
    return Finding(
        kind=kind,
        decision_id_or_ref=decision.decision_id,
        detail=detail,
        mission_slug=decision.mission_slug,
        path=decision.path,
        fix=command,
        fix_action=FixAction.RUN,
    )
