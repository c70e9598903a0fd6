"""What the verbs that write to the ledger return. The attributes are the keys of the JSON replies."""

from typing import Literal

from msgspec import Struct, field

from decided.core.decision import Decision, Lead
from decided.core.model import Status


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


class Unreadable(Struct, frozen=True, omit_defaults=True):
    """A mission that could not be read, so that the reply lacks its decisions. `path` is its folder.

    A reply that spans projects also gives its `project`.
    """

    path: str
    error: str
    project: str | None = None


class Partial(Struct, frozen=True, kw_only=True):
    """A reply that leaves out the missions that cannot be read, and names them."""

    unreadable: list[Unreadable] = field(default_factory=list)


class OpenReply(Struct, frozen=True, omit_defaults=True):
    """The reply of `open`. `marker`, `precedents` and `leads` are there only when the call asked for them.

    `asked_before` is there if the same question waits or stands under another key, in this mission, `general`
    or the charter.
    """

    contract: Literal["decision_open_v2"]
    decision_id: str
    idempotent: bool
    mission_id: str
    artifact_path: str
    event_lamport: int | None
    recovery: Recovery
    marker: str | None = None
    asked_before: list[Decision] = field(default_factory=list)
    precedents: list[Decision] | None = None
    leads: list[Lead] | None = None
    warnings: list[str] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


class CloseReply(Struct, frozen=True, omit_defaults=True):
    """The reply of `resolve`, `defer` and `cancel`. Only `defer` gives a `marker`."""

    decision_id: str
    status: Status
    terminal_outcome: Status
    idempotent: bool
    event_lamport: int | None
    marker: str | None = None
    warnings: list[str] = field(default_factory=list)
    already_matching: int | None = None


class OutdatedLine(Struct, frozen=True):
    """A line of a spec, a plan or the code that cites an ended decision. `path` starts at the root."""

    path: str
    line: int
    source_line: str


class DeclaredDecision(Decision, frozen=True):
    """The reply of `record`, `supersede`, `reopen` and `amend`.

    `outdated_lines` cite a decision that the call ended. `similar` holds the current decisions that look like
    a recorded one. `already_matching` counts the lines and files that break the call's own rules. Of the
    rules of a decision that it ended, `kept_rules` passed to the successor and `ended_rules` did not.
    """

    idempotent: bool
    kept_rules: list[str] = field(default_factory=list)
    ended_rules: list[str] = field(default_factory=list)
    outdated_lines: list[OutdatedLine] = field(default_factory=list)
    similar: list[Lead] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    already_matching: int | None = None
    unreadable: list[Unreadable] = field(default_factory=list)


class Withdrawn(Struct, frozen=True):
    """The reply of `withdraw`: each decision as it is now. It is `idempotent` if none of them changed."""

    count: int
    idempotent: bool
    decisions: list[DeclaredDecision]


class MissionInfo(Struct, frozen=True):
    """A mission. `path` is relative to the root."""

    mission_slug: str
    mission_id: str | None
    path: str


class NewMission(MissionInfo, frozen=True):
    """The reply of `mission new`."""

    idempotent: bool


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
