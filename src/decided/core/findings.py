"""The kinds of finding that the gate reports, and their severities."""

from enum import StrEnum


class Kind(StrEnum):
    """What a finding of `verify` is about. docs/gate.md explains each."""

    DEFERRED_WITHOUT_MARKER = "DEFERRED_WITHOUT_MARKER"
    MARKER_WITHOUT_DECISION = "MARKER_WITHOUT_DECISION"
    STALE_MARKER = "STALE_MARKER"
    UNANCHORED_MARKER = "UNANCHORED_MARKER"
    CONFLICTING_OUTCOMES = "CONFLICTING_OUTCOMES"
    LEDGER_UNREADABLE = "LEDGER_UNREADABLE"
    LOST_DECISION = "LOST_DECISION"
    SUPERSEDED_ANCHOR = "SUPERSEDED_ANCHOR"
    DECISION_VIOLATED = "DECISION_VIOLATED"
    RULE_WITHOUT_EFFECT = "RULE_WITHOUT_EFFECT"
    REUSED_ANCHOR = "REUSED_ANCHOR"
    RESOLVED_MARKER = "RESOLVED_MARKER"
    OPEN_DECISION = "OPEN_DECISION"
    OVERDUE_DEFERRAL = "OVERDUE_DEFERRAL"
    DUPLICATE_KEY = "DUPLICATE_KEY"
    DANGLING_ANCHOR = "DANGLING_ANCHOR"
    LEDGER_OUT_OF_STEP = "LEDGER_OUT_OF_STEP"


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    OFF = "off"

    @property
    def weight(self) -> int:
        return -list(Severity).index(self)


ERRORS_BY_DEFAULT = frozenset(
    {
        Kind.DEFERRED_WITHOUT_MARKER,
        Kind.MARKER_WITHOUT_DECISION,
        Kind.STALE_MARKER,
        Kind.UNANCHORED_MARKER,
        Kind.CONFLICTING_OUTCOMES,
        Kind.LEDGER_UNREADABLE,
        Kind.LOST_DECISION,
        Kind.SUPERSEDED_ANCHOR,
        Kind.DECISION_VIOLATED,
    }
)
