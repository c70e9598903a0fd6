"""Checking a mission's documents against its ledger."""

import html
import shlex
from collections.abc import Iterator
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from decided.core import ids, inputs
from decided.core.findings import Kind
from decided.core.ledger import DUPLICATE_OF, Ledger
from decided.core.links import in_force
from decided.core.markdown import unformatted
from decided.core.marker import anchor_for, inert, marker_for
from decided.core.model import Entry, Flow, Status
from decided.core.text import one_line
from decided.gate.citations import DecisionFinder, outdated
from decided.gate.replies import Finding, FixAction
from decided.gate.scanner import Apart, CitedAnchor, Marker, Scan
from decided.ledger.mission import GENERAL, Mission

_NOT_YET = "Not answered yet"
_ALIKE = 0.7
_COMPARISONS = 20_000
"""How many pairs of ids one mission may compare for suggestions, which keeps time linear."""


class DocumentCheck:
    """`scans` are by the document's name in the mission. `finder` finds other missions' decisions."""

    def __init__(
        self, mission: Mission, ledger: Ledger, scans: dict[str, Scan], finder: DecisionFinder
    ) -> None:
        self._mission = mission
        self._ledger = ledger
        self._finder = finder
        self._ids = {decision_id.upper(): decision_id for decision_id in ledger}
        self._comparisons_left = _COMPARISONS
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
                elif change := outdated(citation, *home):
                    yield self._at(name, citation, Kind.SUPERSEDED_ANCHOR, home[1], change[0], **change[1])

    def of_deferrals(self, fallback_document: str | None) -> Iterator[Finding]:
        """`fallback_document` is where a marker goes when the usual documents are not scanned."""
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
        """Treat an anchor that is not right beside a marker as a citation, unless it is that marker's."""
        markers, citations = [], list(scan.citations)
        for marker in scan.markers:
            entry = self._entry(marker.anchor) if marker.anchor and marker.apart else None
            same_question = entry is not None and _plain(entry.question) == _plain(marker.question)
            if not same_question and (marker.apart is Apart.FAR or (entry and entry.status.final)):
                anchor, anchor_text = marker.anchor or "", marker.anchor_text or ""
                citations.append(CitedAnchor(marker.line, anchor, anchor_text, marker.source_line))
                text = marker.text.removesuffix(anchor_text).rstrip()
                marker = Marker(marker.line, marker.question, text, marker.source_line)
            markers.append(marker)
        return Scan(markers, citations)

    def _reused(self) -> Iterator[Finding]:
        """Report markers that share an anchor.

        Its owner is the one with the decision's question, or the first.
        """
        by_id: dict[str, list[tuple[str, Marker]]] = {}
        for name, scan in self.scans.items():
            for marker in scan.markers:
                if marker.question != marker.source_line and (entry := self._entry(marker.anchor or "")):
                    by_id.setdefault(entry.decision_id, []).append((name, marker))
        for decision_id, places in by_id.items():
            questions = [_plain(marker.question) for _, marker in places]
            asked = self._ledger[decision_id].entry.question
            own = _plain(asked) if _plain(asked) in questions else questions[0]
            for (name, marker), question in zip(places, questions, strict=True):
                if question != own:
                    made = self._asking(marker)
                    fix = (
                        _replace(marker.anchor_text, anchor_for(made)) if made else self._defer(name, marker)
                    )
                    if made and marker.anchor_text and marker.anchor_text in marker.text:
                        # Replace the whole marker: the anchor occurs twice, and only this one must change.
                        fix = _replace(marker.text, marker.text.replace(marker.anchor_text, anchor_for(made)))
                    detail = f"Another marker has this anchor, for the question: {one_line(asked, 120)}"
                    yield self._at(name, marker, Kind.REUSED_ANCHOR, decision_id, detail, **fix)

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
            return self._at(name, marker, Kind.STALE_MARKER, decision_id, detail, **_run(command))
        holder, current_id = in_force(self._ledger, decision_id)
        current = holder[current_id].entry
        if not current.status.final and holder is self._ledger:
            detail = f"The marker's decision was reopened as {current_id}"
            fix = _replace(marker.anchor_text, anchor_for(current_id))
            return self._at(name, marker, Kind.STALE_MARKER, decision_id, detail, **fix)
        if entry.status is Status.RESOLVED and self._ledger.rivals(decision_id):
            return None  # The dispute is reported, and no fix may write one side of it into the document.
        if entry.status is Status.RESOLVED:
            answer = current.final_answer or f"it was withdrawn ({current.rationale})"
            detail = f"The question has been answered: {one_line(answer, 200)}"
            fix = _replace(marker.text, _outcome_text(current, marker))
            return self._at(name, marker, Kind.RESOLVED_MARKER, decision_id, detail, **fix)
        twin = self._entry((entry.rationale or "").removeprefix(DUPLICATE_OF))
        if twin:
            fix = _replace(marker.anchor_text, anchor_for(twin.decision_id))
        else:
            fix = _replace(marker.text, _outcome_text(current, marker))
        detail = f"The marker's decision was canceled: {one_line(entry.rationale or '', 200)}"
        return self._at(name, marker, Kind.STALE_MARKER, decision_id, detail, **fix)

    def _unanchored(self, name: str, marker: Marker) -> Finding:
        asked = self._asking(marker)
        fix = (
            _replace(marker.text, f"{marker.text} {anchor_for(asked)}")
            if asked
            else self._defer(name, marker)
        )
        question = one_line(marker.question, 120)
        return self._at(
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
        meant = nearest if likeness >= _ALIKE else self._asking(marker)
        fix = _replace(marker.anchor_text, anchor_for(meant)) if meant else self._defer(name, marker)
        return self._at(name, marker, Kind.MARKER_WITHOUT_DECISION, anchor, detail, **fix)

    def _dangling(self, name: str, citation: CitedAnchor) -> Finding:
        nearest, likeness = self._nearest(ids.bare(citation.anchor))
        fix = {"fix": f"Delete {citation.text}", "fix_action": FixAction.DELETE, "fix_target": citation.text}
        if nearest and likeness >= _ALIKE:
            fix = _replace(citation.text, anchor_for(nearest))
        detail = f"No mission has a decision '{one_line(citation.anchor, 60)}'"
        return self._at(name, citation, Kind.DANGLING_ANCHOR, citation.anchor, detail, **fix)

    def _defer(self, name: str, marker: Marker) -> dict[str, Any]:
        flow = Flow.PLAN if name.lower().endswith("plan.md") else Flow.SPECIFY
        question, key, slug = one_line(marker.question), _key_for(marker), self._mission.handle
        words = ["decided", "open", "--mission", slug, "--flow", flow, "--slot-key", f"{flow}.{key}"]
        words += ["--input-key", key, "--question", question, "--defer", _NOT_YET]
        first = "" if self._ledger.mission_id else f"decided mission new {shlex.quote(slug)} && "
        return _run(f"{first}{shlex.join(words)}  # then replace the marker with the one that this prints")

    def _at(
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

    def _asking(self, marker: Marker) -> str | None:
        """The id of the decision that an unanchored marker asks about, if the ledger has it.

        That is the one that this marker's suggested fix made, or an unmarked deferral with the same words.
        Similar words are not enough: "for images?" and "for videos?" are two questions.
        """
        unmarked = self._unmarked_by_question.pop(_plain(marker.question), None)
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
        return {_plain(entry.question): entry.decision_id for entry in self._unmarked}


def _key_for(marker: Marker) -> str:
    """An input key for a marker. It includes the line, since "how long?" may be asked in several places."""
    return inputs.key_for(one_line(f"{marker.question} {marker.source_line}"))


def _plain(question: str) -> str:
    """A question reduced so that it compares equal in the ledger, in a marker and after a formatter."""
    return unformatted(inert(html.unescape(question))).casefold().rstrip("?.")


def _outcome_text(entry: Entry, marker: Marker) -> str:
    """What can stand in the place of a closed question's marker: the outcome, and a citation."""
    outcome = inert(entry.final_answer or f"Not needed: {entry.rationale}")
    has_anchor = marker.anchor_text is not None and marker.anchor_text in marker.text
    return f"{outcome} {anchor_for(entry.decision_id)}" if has_anchor else outcome


def _replace(target: str | None, text: str) -> dict[str, Any]:
    return {"fix": text, "fix_action": FixAction.REPLACE, "fix_target": target}


def _run(command: str) -> dict[str, Any]:
    return {"fix": command, "fix_action": FixAction.RUN}
