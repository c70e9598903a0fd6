"""What the index and the log store: a decision's entry, its opening and its outcomes."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Any, Self

from msgspec import Struct, field
from msgspec.structs import replace

from decided.core.times import as_utc

# Slot key prefixes for decisions that no interview asked. Users' own keys may not start with these.
RECORDED = "record."
CAPTURED = "capture."
SUPERSEDES = "supersedes."
IMPORT_KEY = "import."
"""An imported decision's input key is this, and then its key in its source."""
IMPORTED = RECORDED + IMPORT_KEY
RESERVED_SLOTS = (RECORDED, CAPTURED, SUPERSEDES)

DEFAULT_ACTOR = "cli"
MCP_ACTOR = "mcp"
DRY_RUN_ID = "DRY_RUN"

Key = tuple[str, str | None, str]
"""What makes two questions in a mission the same: flow, step id or slot key, input key."""


class Flow(StrEnum):
    """The interview that a question belongs to."""

    CHARTER = "charter"
    SPECIFY = "specify"
    PLAN = "plan"


class Status(StrEnum):
    """A decision's state."""

    OPEN = "open"
    DEFERRED = "deferred"
    RESOLVED = "resolved"
    CANCELED = "canceled"

    @property
    def final(self) -> bool:
        return self in (Status.RESOLVED, Status.CANCELED)

    @property
    def progress(self) -> int:
        """How far the decision has come. If two files disagree, the higher number wins."""
        return 2 if self.final else int(self is Status.DEFERRED)


class Origin(StrEnum):
    """How a decision entered the ledger: asked in an interview, recorded, or captured from a conversation."""

    ASKED = "asked"
    RECORDED = "recorded"
    CAPTURED = "captured"


class Outcome(Struct, gc=False):
    """One closing of a decision. The stored names are those of the closing event's payload."""

    decision_id: str = field(name="decision_point_id")
    status: Status = field(name="terminal_outcome")
    at: datetime = field(name="state_entered_at")
    final_answer: str | None = None
    other_answer: bool = False
    rationale: str | None = None
    resolved_by: str | None = None

    def __post_init__(self) -> None:
        if self.at.tzinfo is not UTC:
            self.at = as_utc(self.at)
        # When one branch answers and another cancels or defers, git takes the answer's line with no conflict.
        if self.status is Status.CANCELED or self.status is Status.DEFERRED:
            self.final_answer, self.other_answer = None, False

    @property
    def verdict(self) -> tuple[Status, str | None]:
        """What was decided. Two outcomes with the same verdict agree, even if their reasons differ."""
        return self.status, self.final_answer

    def repeats(self, other: "Outcome") -> bool:
        """Whether the two differ only in when they were made, and by whom."""
        return (
            self.verdict == other.verdict
            and self.other_answer == other.other_answer
            and (self.rationale or None) == (other.rationale or None)
        )


class Entry(Struct, gc=False):
    """One decision as `index.json` holds it."""

    decision_id: str
    origin_flow: str
    input_key: str
    question: str
    status: Status
    created_at: datetime
    step_id: str | None = None
    slot_key: str | None = None
    options: tuple[str, ...] = ()
    final_answer: str | None = None
    other_answer: bool = False
    rationale: str | None = None
    resolved_at: datetime | None = None
    resolved_by: str | None = None
    opened_by: str | None = None
    mission_id: str | None = None
    mission_slug: str | None = None
    summary_json: Any = None

    def __post_init__(self) -> None:
        if self.created_at.tzinfo is not UTC:
            self.created_at = as_utc(self.created_at)
        if self.resolved_at is not None and self.resolved_at.tzinfo is not UTC:
            self.resolved_at = as_utc(self.resolved_at)

    @property
    def key(self) -> Key:
        return self.origin_flow, self.step_id or self.slot_key, self.input_key

    @property
    def origin(self) -> Origin:
        slot = self.slot_key or ""
        if slot.startswith(CAPTURED):
            return Origin.CAPTURED
        return Origin.RECORDED if slot.startswith(RESERVED_SLOTS) else Origin.ASKED

    @property
    def supersedes(self) -> str | None:
        slot = self.slot_key or ""
        return slot.removeprefix(SUPERSEDES) if slot.startswith(SUPERSEDES) else None

    @property
    def is_statement(self) -> bool:
        """Whether nothing was asked, so that its question only repeats what was chosen or proposed."""
        return self.origin is Origin.RECORDED and self.question in (self.final_answer, *self.options[:1])

    @property
    def outcome(self) -> Outcome | None:
        if self.status is Status.OPEN:
            return None
        return Outcome(
            self.decision_id,
            self.status,
            self.resolved_at or self.created_at,
            self.final_answer,
            self.other_answer,
            self.rationale,
            self.resolved_by,
        )

    def closed(self, outcome: Outcome) -> Self:
        return replace(
            self,
            status=outcome.status,
            resolved_at=outcome.at,
            final_answer=outcome.final_answer,
            other_answer=outcome.other_answer,
            rationale=outcome.rationale,
            resolved_by=outcome.resolved_by,
        )


class Opening(Struct, gc=False):
    """The payload of an opening event. Its `step_id` holds the slot key when there is no step id."""

    decision_id: str = field(name="decision_point_id")
    origin_flow: str
    input_key: str
    step_id: str
    question: str
    at: datetime = field(name="state_entered_at")
    options: tuple[str, ...] = ()
    actor_id: str | None = None
