"""Checking the markers and the citations in a mission's documents against the ledger."""

import html
import shlex
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property, lru_cache
from typing import Any

from decided.core import ids, inputs
from decided.core.errors import DecisionError
from decided.core.findings import Kind
from decided.core.ledger import DUPLICATE_OF, Ledger, in_force
from decided.core.markdown import anchor_for, inert, marker_for, unformatted
from decided.core.model import Entry, Flow, Status
from decided.core.text import one_line
from decided.gate.replies import Finding, FixAction
from decided.gate.scanner import Apart, CitedAnchor, Marker, Scan
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store, Walk
from decided.rules.kinds import EXCUSE

_NOT_YET = "Not answered yet"
_MIN_SIMILARITY = 0.7
_MAX_COMPARISONS = 20_000
"""The most pairs of ids that one mission compares to suggest a correction. This keeps the time linear."""


class DecisionFinder:
    """Finds a decision in any mission. No ledger is read until an id is asked for."""

    def __init__(self, project: Project) -> None:
        self.missed = False
        """Whether a well-formed id was not found. An unreadable ledger may hold it."""
        self.unreadable: list[tuple[Mission, DecisionError]] = []
        self._project = project
        self._ledger_of = lru_cache(16)(lambda mission: Store(mission).ledger)

    def find(self, written_id: str) -> tuple[Ledger, str] | None:
        """Return the ledger that has the decision, and the id in that ledger's own letter case."""
        if found := self._by_id.get(ids.bare(written_id)):
            try:
                # Read the related details files now, so that any damage in them is caught here.
                (ledger := self._ledger_of(found[0])).rivals(found[1])
                return ledger, found[1]
            except DecisionError as error:
                self.unreadable.append((found[0], error))
        self.missed |= ids.is_ulid(ids.bare(written_id))
        return None

    @cached_property
    def _by_id(self) -> dict[str, tuple[Mission, str]]:
        walk = Walk(self._project.missions(), list)
        self.unreadable += walk.damaged.items()
        return {each.upper(): (mission, each) for mission, held in walk.results.items() for each in held}


class DocumentCheck:
    """Checks one mission's documents. `scans` is keyed by name, and `finder` searches other missions."""

    def __init__(
        self, mission: Mission, ledger: Ledger, scans: dict[str, Scan], finder: DecisionFinder
    ) -> None:
        self._mission = mission
        self._ledger = ledger
        self._finder = finder
        self._ids = {decision_id.upper(): decision_id for decision_id in ledger}
        self._comparisons_left = _MAX_COMPARISONS
        self.scans = {name: self._without_doubtful_anchors(scan) for name, scan in scans.items()}

    def of_markers(self) -> Iterator[Finding]:
        for name, scan in self.scans.items():
            for marker in scan.markers:
                if finding := self._of_marker(name, marker):
                    yield finding
        yield from self._reused()

    def of_citations(self) -> Iterator[Finding]:
        for name, scan in self.scans.items():
            for citation in scan.citations:
                own = self._ids.get(ids.bare(citation.anchor))
                home = (self._ledger, own) if own else self._finder.find(citation.anchor)
                if home is None:
                    yield self._dangling(name, citation)
                elif change := _outdated(citation, *home):
                    yield self._finding(
                        name, citation, Kind.SUPERSEDED_ANCHOR, home[1], change[0], **change[1]
                    )

    def of_deferrals(self, fallback_document: str | None) -> Iterator[Finding]:
        """Report deferrals with no marker. Suggest `fallback_document` if spec and plan are not scanned."""
        has_no_place = self._mission.slug == GENERAL and not self.scans
        for entry in () if has_no_place else self._unmarked:
            if entry.origin_flow != Flow.CHARTER:
                usual = fallback_document or ("plan.md" if entry.origin_flow == Flow.PLAN else "spec.md")
                name = usual if usual in self.scans else next(iter(self.scans), usual)
                yield Finding(
                    kind=Kind.DEFERRED_WITHOUT_MARKER,
                    decision_id_or_ref=entry.decision_id,
                    detail=f"No inline marker found in {name if fallback_document else 'spec.md or plan.md'}",
                    mission_slug=self._mission.slug,
                    path=f"{self._mission.path}/{name}",
                    fix=marker_for(entry.question, entry.decision_id),
                    fix_action=FixAction.APPEND,
                )

    def _without_doubtful_anchors(self, scan: Scan) -> Scan:
        """Treat an anchor that stands apart from a marker as a citation, unless their questions match."""
        markers, citations = [], list(scan.citations)
        for marker in scan.markers:
            entry = self._entry(marker.anchor) if marker.anchor and marker.apart else None
            same_question = entry is not None and _normalised(entry.question) == _normalised(marker.question)
            if not same_question and (marker.apart is Apart.FAR or (entry and entry.status.final)):
                anchor, anchor_text = marker.anchor or "", marker.anchor_text or ""
                citations.append(CitedAnchor(marker.line, anchor, anchor_text, marker.source_line))
                text = marker.text.removesuffix(anchor_text).rstrip()
                marker = Marker(marker.line, marker.question, text, marker.source_line)
            markers.append(marker)
        return Scan(markers, citations)

    def _reused(self) -> Iterator[Finding]:
        """Report markers that share an anchor.

        The anchor belongs to the marker that asks the decision's question, or else to the first marker.
        """
        by_id: dict[str, list[tuple[str, Marker]]] = {}
        for name, scan in self.scans.items():
            for marker in scan.markers:
                if marker.question != marker.source_line and (entry := self._entry(marker.anchor or "")):
                    by_id.setdefault(entry.decision_id, []).append((name, marker))
        for decision_id, places in by_id.items():
            questions = [_normalised(marker.question) for _, marker in places]
            asked = self._ledger[decision_id].entry.question
            own = _normalised(asked) if _normalised(asked) in questions else questions[0]
            for (name, marker), question in zip(places, questions, strict=True):
                if question != own:
                    made = self._id_asked_by(marker)
                    fix = (
                        _replace(marker.anchor_text, anchor_for(made))
                        if made
                        else self._defer_fix(name, marker)
                    )
                    if made and marker.anchor_text and marker.anchor_text in marker.text:
                        # Replace the whole marker: the anchor occurs twice, and only this one must change.
                        fix = _replace(marker.text, marker.text.replace(marker.anchor_text, anchor_for(made)))
                    detail = f"Another marker has this anchor, for the question: {one_line(asked, 120)}"
                    yield self._finding(name, marker, Kind.REUSED_ANCHOR, decision_id, detail, **fix)

    def _of_marker(self, name: str, marker: Marker) -> Finding | None:
        if marker.anchor is None:
            return self._unanchored(name, marker)
        entry = self._entry(marker.anchor)
        if entry is None:
            return self._without_decision(name, marker, marker.anchor)
        if entry.status is Status.DEFERRED:
            return None
        decision_id = entry.decision_id
        if entry.status is Status.OPEN:
            command = f"decided defer {decision_id} --rationale '{_NOT_YET}'"
            detail = "The marker's decision is still open. Defer it, or answer it and remove the marker"
            return self._finding(name, marker, Kind.STALE_MARKER, decision_id, detail, **_run(command))
        holder, current_id = in_force(self._ledger, decision_id)
        current = holder[current_id].entry
        if not current.status.final and holder is self._ledger:
            detail = f"The marker's decision was reopened as {current_id}"
            fix = _replace(marker.anchor_text, anchor_for(current_id))
            return self._finding(name, marker, Kind.STALE_MARKER, decision_id, detail, **fix)
        if entry.status is Status.RESOLVED and self._ledger.rivals(decision_id):
            return None  # The dispute is reported, and no fix may write one side of it into the document.
        if entry.status is Status.RESOLVED:
            answer = current.final_answer or f"it was withdrawn ({current.rationale})"
            detail = f"The question has been answered: {one_line(answer, 200)}"
            fix = _replace(marker.text, _outcome_text(current, marker))
            return self._finding(name, marker, Kind.RESOLVED_MARKER, decision_id, detail, **fix)
        twin = self._entry((entry.rationale or "").removeprefix(DUPLICATE_OF))
        if twin:
            fix = _replace(marker.anchor_text, anchor_for(twin.decision_id))
        else:
            fix = _replace(marker.text, _outcome_text(current, marker))
        detail = f"The marker's decision was canceled: {one_line(entry.rationale or '', 200)}"
        return self._finding(name, marker, Kind.STALE_MARKER, decision_id, detail, **fix)

    def _unanchored(self, name: str, marker: Marker) -> Finding:
        asked = self._id_asked_by(marker)
        fix = (
            _replace(marker.text, f"{marker.text} {anchor_for(asked)}")
            if asked
            else self._defer_fix(name, marker)
        )
        question = one_line(marker.question, 120)
        return self._finding(
            name,
            marker,
            Kind.UNANCHORED_MARKER,
            question,
            f"No anchor ties this question to a decision: {question}",
            **fix,
        )

    def _without_decision(self, name: str, marker: Marker, anchor: str) -> Finding:
        bare = ids.bare(anchor)
        detail = f"This mission has no decision '{one_line(anchor, 60)}'"
        nearest, likeness = self._nearest(bare)
        if ids.is_ulid(bare) and (home := self._finder.find(bare)):
            detail, likeness = f"{detail}; it belongs to {home[0].mission_slug}", 0
        elif nearest:
            detail += f"; the nearest is {nearest}"
        meant = nearest if likeness >= _MIN_SIMILARITY else self._id_asked_by(marker)
        fix = _replace(marker.anchor_text, anchor_for(meant)) if meant else self._defer_fix(name, marker)
        return self._finding(name, marker, Kind.MARKER_WITHOUT_DECISION, anchor, detail, **fix)

    def _dangling(self, name: str, citation: CitedAnchor) -> Finding:
        nearest, likeness = self._nearest(ids.bare(citation.anchor))
        fix = {"fix": f"Delete {citation.text}", "fix_action": FixAction.DELETE, "fix_target": citation.text}
        if nearest and likeness >= _MIN_SIMILARITY:
            fix = _replace(citation.text, anchor_for(nearest))
        detail = f"No mission has a decision '{one_line(citation.anchor, 60)}'"
        return self._finding(name, citation, Kind.DANGLING_ANCHOR, citation.anchor, detail, **fix)

    def _defer_fix(self, name: str, marker: Marker) -> dict[str, Any]:
        flow = Flow.PLAN if name.lower().endswith("plan.md") else Flow.SPECIFY
        question, key, slug = one_line(marker.question), _key_for(marker), self._mission.handle
        words = ["decided", "open", "--mission", slug, "--flow", flow, "--slot-key", f"{flow}.{key}"]
        words += ["--input-key", key, "--question", question, "--defer", _NOT_YET]
        first = "" if self._ledger.mission_id else f"decided mission new {shlex.quote(slug)} && "
        return _run(f"{first}{shlex.join(words)}  # then replace the marker with the one that this prints")

    def _finding(
        self, name: str, place: Marker | CitedAnchor, kind: Kind, ref: str, detail: str, **fix: Any
    ) -> Finding:
        return Finding(
            kind=kind,
            decision_id_or_ref=ref,
            detail=detail,
            mission_slug=self._mission.slug,
            path=f"{self._mission.path}/{name}",
            location=f"{name}:L{place.line}",
            line=place.line,
            source_line=place.source_line,
            **fix,
        )

    def _entry(self, written_id: str) -> Entry | None:
        decision_id = self._ids.get(ids.bare(written_id))
        return self._ledger[decision_id].entry if decision_id else None

    def _id_asked_by(self, marker: Marker) -> str | None:
        """The id of the decision that an unanchored marker asks about, if the ledger has it.

        It is the decision that this marker's suggested fix made, or an unmarked deferral with the same words.
        Similar words are not enough: "for images?" and "for videos?" are two questions.
        """
        unmarked = self._unmarked_by_question.pop(_normalised(marker.question), None)
        return self._by_input_key.get(_key_for(marker), unmarked)

    def _nearest(self, wanted: str) -> tuple[str | None, float]:
        known = self._ids
        self._comparisons_left -= len(known)
        if self._comparisons_left < 0 or not known:
            return None, 0
        matcher = SequenceMatcher(b=wanted)

        def likeness(text: str) -> float:
            matcher.set_seq1(text)
            return 1 if len(wanted) >= 10 and wanted in text else matcher.ratio()

        best, text = max((likeness(text), text) for text in known)
        return known[text], best

    @cached_property
    def _by_input_key(self) -> dict[str, str]:
        return {record.entry.input_key: record.entry.decision_id for record in self._ledger.records()}

    @cached_property
    def _unmarked(self) -> list[Entry]:
        marked = {ids.bare(marker.anchor or "") for scan in self.scans.values() for marker in scan.markers}
        entries = (record.entry for record in self._ledger.records())
        return [e for e in entries if e.status is Status.DEFERRED and e.decision_id.upper() not in marked]

    @cached_property
    def _unmarked_by_question(self) -> dict[str, str]:
        return {_normalised(entry.question): entry.decision_id for entry in self._unmarked}


def _key_for(marker: Marker) -> str:
    """An input key for a marker. It includes the line, since "how long?" may be asked in several places."""
    return inputs.key_for(one_line(f"{marker.question} {marker.source_line}"))


def _normalised(question: str) -> str:
    """Normalise a question, so that it compares equal in the ledger, in a marker and after a formatter."""
    return unformatted(inert(html.unescape(question))).casefold().rstrip("?.")


def _outcome_text(entry: Entry, marker: Marker) -> str:
    """Return the text that replaces a closed question's marker: the outcome, and a citation."""
    outcome = inert(entry.final_answer or f"Not needed: {entry.rationale}")
    has_anchor = marker.anchor_text is not None and marker.anchor_text in marker.text
    return f"{outcome} {anchor_for(entry.decision_id)}" if has_anchor else outcome


def _replace(target: str | None, text: str) -> dict[str, Any]:
    return {"fix": text, "fix_action": FixAction.REPLACE, "fix_target": target}


def _run(command: str) -> dict[str, Any]:
    return {"fix": command, "fix_action": FixAction.RUN}


def of_code(path: str, citation: CitedAnchor, ledger: Ledger, decision_id: str) -> Finding | None:
    """Report a line of code that cites an ended decision. One that also names the successor tells history."""
    new_id = in_force(ledger, decision_id).decision_id
    if new_id != decision_id and new_id.upper() in citation.source_line.upper():
        return None
    change = _outdated(citation, ledger, decision_id)
    return change and Finding(
        kind=Kind.SUPERSEDED_ANCHOR,
        decision_id_or_ref=decision_id,
        detail=change[0],
        mission_slug=ledger.mission_slug,
        path=path,
        location=f"{path}:L{citation.line}",
        line=citation.line,
        source_line=citation.source_line,
        fix="Make the code follow what holds now, and replace or remove the id. If the line tells history, "
        f"add the comment `{EXCUSE}`.",
        fix_action=FixAction.EDIT,
    )


def _outdated(
    citation: CitedAnchor, ledger: Ledger, decision_id: str
) -> tuple[str, dict[str, object]] | None:
    """If the cited decision has ended, return a sentence on what replaced it, and the fix to suggest."""
    old = ledger[decision_id].entry
    is_duplicate = old.outcome is not None and ledger.cancels_duplicate(old.outcome)
    if not is_duplicate and not ledger.superseded_by(decision_id):
        return None
    start = (old.rationale or "").removeprefix(DUPLICATE_OF) if is_duplicate else decision_id
    holder, new_id = in_force(ledger, start)
    new = holder[new_id].entry
    anchor, answer = anchor_for(new.decision_id), one_line(new.final_answer or "", 200)
    holds = f"now the answer is: {answer}" if new.status is Status.RESOLVED else f"that is {new.status}"
    detail = f"{decision_id} was replaced by {new.decision_id}, and {holds}"
    stated = f"{inert(old.final_answer or '')} {citation.text}"
    fix, action, target = anchor, FixAction.REPLACE, citation.text
    if holder.superseded_by(new_id):
        detail = f"{decision_id} was replaced by {holder.superseded_by(new_id)}, which no mission has"
        fix, action = "Bring that decision back, or reword this and delete its anchor.", FixAction.EDIT
    elif holder.is_withdrawn(new_id):
        detail = (
            f"{decision_id} was withdrawn, with nothing in its place: {one_line(new.rationale or '', 200)}"
        )
        fix, action = "Remove this statement, or reword it and delete its anchor.", FixAction.EDIT
    elif not new.status.final and not is_duplicate:
        detail = f"{decision_id} was reopened as {new_id}, which is {new.status}"
        marker = marker_for(new.question, new_id)
        fix, action = (
            f"Answer that and cite it, or defer it and put its marker here: {marker}",
            FixAction.EDIT,
        )
    elif holder.rivals(new_id):
        detail = f"{decision_id} was replaced, by decisions that disagree"
        fix, action = (
            "Settle the rival answers first. Then state the one that holds, and cite it.",
            FixAction.EDIT,
        )
    elif (
        old.final_answer
        and new.final_answer
        and old.final_answer != new.final_answer
        and f" {stated}" in f" {citation.source_line}"
    ):
        fix, target = f"{inert(new.final_answer)} {anchor}", stated
    elif {each.final_answer for each in ledger[decision_id].final_outcomes} - {
        new.final_answer
    } and not is_duplicate:
        # Changing the anchor alone would pass the gate with the old answer still in the document.
        fix, action = (
            f"Reword this to say what holds now, and replace its anchor with: {anchor}",
            FixAction.EDIT,
        )
    return detail, {"fix": fix, "fix_action": action, "fix_target": target}
