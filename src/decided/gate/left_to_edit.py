"""The lines of specs and plans that a decision's answer, or its end, has left out of date."""

from decided.core import ids
from decided.core.decision import Decision
from decided.core.findings import Kind
from decided.gate.reading import Mention
from decided.gate.replies import Finding
from decided.gate.verify import verify
from decided.ledger.mission import Mission

_KINDS = (Kind.RESOLVED_MARKER, Kind.STALE_MARKER, Kind.SUPERSEDED_ANCHOR)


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
