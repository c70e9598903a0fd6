"""What the API returns. The attributes are the keys of the JSON replies."""

from typing import Any, Literal

from msgspec import Struct

from decided.core.model import Decider, Evidence, Origin, Status


class Rival(Struct, frozen=True):
    """One of the outcomes that stand and differ after a merge."""

    decision_id: str
    status: Status
    final_answer: str | None
    rationale: str | None
    resolved_at: str
    resolved_by: str | None


class Decision(Struct, frozen=True):
    """A decision: its index entry, its details and its place among the others."""

    decision_id: str
    mission_id: str | None
    mission_slug: str
    origin_flow: str
    step_id: str | None
    slot_key: str | None
    input_key: str
    question: str
    options: list[str]
    status: Status
    final_answer: str | None
    other_answer: bool
    rationale: str | None
    created_at: str
    opened_by: str | None
    resolved_at: str | None
    resolved_by: str | None
    summary_json: Any
    origin: Origin
    decided_by: Decider | None
    files: list[str]
    tags: list[str]
    due: str | None
    evidence: list[Evidence]
    supersedes: str | None
    superseded_by: str | None
    disputed: bool
    rivals: list[Rival]
    path: str

    @property
    def state(self) -> str:
        """The status in one word for a person, to whom a dispute or a supersession matters more."""
        return "disputed" if self.disputed else "superseded" if self.superseded_by else self.status.value


class OutdatedLine(Struct, frozen=True):
    """A line of a spec or a plan that cites a superseded decision. `path` is relative to the root."""

    path: str
    line: int
    source_line: str


class DeclaredDecision(Decision, frozen=True):
    """The reply of `record` and `supersede`. Only `supersede` finds `outdated_lines`."""

    idempotent: bool
    outdated_lines: list[OutdatedLine] = []


class Change(Struct, frozen=True):
    """One step in a decision's history."""

    at: str
    status: Status
    by: str | None
    final_answer: str | None
    rationale: str | None


class ShownDecision(Decision, frozen=True):
    """The reply of `show`. `chain` is every decision on the same question, oldest link first."""

    history: list[Change]
    chain: list[Decision]


class DecisionList(Struct, frozen=True):
    """The reply of `list`. `total` counts the matches before the limit."""

    contract: Literal["decision_list_v1"]
    mission_id: str | None
    mission_slug: str | None
    count: int
    total: int
    decisions: list[Decision]


class Matches(Struct, frozen=True):
    """The reply of `search`, `why` and `precedent`, best first. `total` is the count before the limit."""

    count: int
    total: int
    decisions: list[Decision]


class Briefing(Struct, frozen=True):
    """The reply of `recall`, and the mission that it favours."""

    briefing: str
    mission_slug: str | None


class IdempotencyKey(Struct, frozen=True):
    """The values that find a question again."""

    mission_id: str
    mission_slug: str
    origin_flow: str
    step_id: str | None
    slot_key: str | None
    input_key: str


class Recovery(Struct, frozen=True):
    """How to get the id back after losing a reply: open the same key again."""

    idempotency_key: IdempotencyKey
    rerun_safe: bool


class OpenReply(Struct, frozen=True, omit_defaults=True):
    """The reply of `open`. `marker` and `precedents` are there only when the call asked for them."""

    contract: Literal["decision_open_v2"]
    decision_id: str
    idempotent: bool
    mission_id: str
    artifact_path: str
    event_lamport: int | None
    recovery: Recovery
    marker: str | None = None
    precedents: list[Decision] | None = None


class CloseReply(Struct, frozen=True, omit_defaults=True):
    """The reply of `resolve`, `defer` and `cancel`. Only `defer` gives a `marker`."""

    decision_id: str
    status: Status
    terminal_outcome: Status
    idempotent: bool
    event_lamport: int | None
    marker: str | None = None


class MissionInfo(Struct, frozen=True):
    """A mission. `path` is relative to the root."""

    mission_slug: str
    mission_id: str | None
    path: str


class NewMission(MissionInfo, frozen=True):
    """The reply of `mission new`."""

    idempotent: bool


class MissionSummary(MissionInfo, frozen=True):
    """A mission and how many decisions it has in each state."""

    counts: dict[Status, int]


class MissionList(Struct, frozen=True):
    """The reply of `mission list`."""

    count: int
    missions: list[MissionSummary]


class FileNote(Struct, frozen=True):
    """Something about a file. `path` is relative to the root."""

    path: str
    what: str


class RepairReply(Struct, frozen=True):
    """The reply of `repair`. `disputed` holds the ids that have rival answers, and `backup` a folder."""

    dry_run: bool
    changed: bool
    changes: list[FileNote]
    left_alone: list[FileNote]
    disputed: list[str]
    backup: str | None


class InitReply(Struct, frozen=True):
    """The reply of `init`."""

    dry_run: bool
    changed: bool
    changes: list[FileNote]
    left_alone: list[FileNote]


class CharterAnswer(Struct, frozen=True):
    """A question of the charter, and the decision now in force for it."""

    input_key: str
    decision_id: str
    status: Status
    final_answer: str | None


class CharterReply(Struct, frozen=True):
    """The reply of `charter interview`. `path` is the answers file, relative to the root."""

    mission_slug: str
    profile: str
    path: str
    questions: list[CharterAnswer]
