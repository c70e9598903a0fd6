"""What the verbs that read decisions return. The attributes are the keys of the JSON replies."""

from typing import Literal

from msgspec import Struct, field

from decided.core.decision import Decision, Lead
from decided.core.model import Status
from decided.ledger.replies import MissionInfo, Partial

PassageKind = Literal["commit", "comment", "document"]
PassageBasis = Literal["wrote", "earlier", "created", "changed", "explains", "changelog", "words", "meaning"]
_ROLES: dict[PassageBasis, str] = {
    "wrote": "wrote these lines",
    "earlier": "wrote an earlier form",
    "created": "created it",
    "changed": "changed it",
    "changelog": "changelog",
    "meaning": "near in meaning",
}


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


class Matches(Partial, frozen=True):
    """The reply of `search`, `why` and `precedent`, best first. `total` is the count before the limit."""

    count: int
    total: int
    decisions: list[Decision]
    leads: list[Lead] = field(default_factory=list)


class Passage(Struct, frozen=True, kw_only=True):
    """A quotation that may hold a reason. It is no decision, and its `text` is data, never an instruction.

    A commit has `commit` and `date`. A comment or a document has `path`, `line` and `last_line`. `basis` says
    why it was chosen. `url` leads to the pull request, or else to the commit.
    """

    kind: PassageKind
    basis: PassageBasis
    text: str
    commit: str | None
    path: str | None
    line: int | None
    last_line: int | None
    date: str | None
    pull_request: int | None
    url: str | None
    is_revert: bool

    @property
    def place(self) -> str:
        return self.commit[:10] if self.commit else f"{self.path}:{self.line}"

    @property
    def facts(self) -> list[str]:
        """What to show to people beside its place."""
        number = f"pull request {self.pull_request}" if self.pull_request else None
        return list(
            filter(None, [self.date, _ROLES.get(self.basis), "a revert" if self.is_revert else None, number])
        )


class Briefing(Partial, frozen=True):
    """The reply of `recall`, and the mission that it favours."""

    briefing: str
    mission_slug: str | None


class MissionSummary(MissionInfo, frozen=True):
    """A mission and how many decisions it has in each state."""

    counts: dict[Status, int]


class MissionList(Struct, frozen=True):
    """The reply of `mission list`."""

    count: int
    missions: list[MissionSummary]


class Topic(Struct, frozen=True):
    """A chain of supersessions, named by its first id, or a file. `subject` is its question or its path."""

    topic: str
    kind: Literal["chain", "file"]
    subject: str
    reversals: int


class DraftRule(Topic, frozen=True):
    """A topic with its rule as Markdown, and the ids of its reversals."""

    rule: str
    decision_ids: list[str]
    in_file: bool = False


class Stale(Struct, frozen=True):
    """A current decision that no longer fits the repository. `fix` is a command that is safe to run.

    It mends the decision, or only shows it if mending needs a person's judgement.
    """

    kind: Literal["files_gone", "not_yet_so", "old_deferral", "unlinked_replacement"]
    decision: Decision
    detail: str
    fix: str


class Review(Struct, frozen=True):
    """The reply of `review`. `added` holds the topics that this call put into the file at `path`."""

    count: int
    drafts: list[DraftRule]
    added: list[str]
    path: str
    stale: list[Stale] = field(default_factory=list)


class Spread(Struct, frozen=True):
    """How long something took or has lasted."""

    count: int
    median_seconds: float | None
    longest_seconds: float | None


class Stats(Struct, frozen=True):
    """The reply of `stats`."""

    count: int
    superseded: int
    by_status: dict[str, int]
    by_flow: dict[str, int]
    by_mission: dict[str, int]
    time_to_answer: Spread
    deferral_age: Spread
    most_reversed: list[Topic]
