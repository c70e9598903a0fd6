"""What the gate can find, and how much each finding weighs."""

from enum import StrEnum
from typing import Literal

from msgspec import Struct


class Kind(StrEnum):
    DEFERRED_WITHOUT_MARKER = "DEFERRED_WITHOUT_MARKER"
    MARKER_WITHOUT_DECISION = "MARKER_WITHOUT_DECISION"
    STALE_MARKER = "STALE_MARKER"
    UNANCHORED_MARKER = "UNANCHORED_MARKER"
    CONFLICTING_OUTCOMES = "CONFLICTING_OUTCOMES"
    LEDGER_UNREADABLE = "LEDGER_UNREADABLE"
    LOST_DECISION = "LOST_DECISION"
    SUPERSEDED_ANCHOR = "SUPERSEDED_ANCHOR"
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


class FixAction(StrEnum):
    """How to apply a finding's `fix`."""

    RUN = "run"
    APPEND = "append"
    REPLACE = "replace"
    DELETE = "delete"
    EDIT = "edit"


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
    }
)


class Finding(Struct, frozen=True, kw_only=True):
    """One place where the documents and the ledger disagree. `fix_target` is the text that `fix` replaces."""

    kind: Kind
    decision_id_or_ref: str
    detail: str
    mission_slug: str
    path: str
    fix: str
    fix_action: FixAction
    fix_target: str | None = None
    location: str | None = None
    line: int | None = None
    source_line: str | None = None


class Report(Struct, frozen=True):
    """The reply of `verify`. `findings` are the errors, and any of them makes the status `drift`."""

    status: Literal["clean", "drift"]
    mission_count: int
    deferred_count: int
    marker_count: int
    findings: list[Finding]
    warnings: list[Finding]
