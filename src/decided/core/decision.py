"""A decision as callers see it. Its attributes are the keys of the decision object in JSON."""

from typing import Any, Literal

from msgspec import Struct

from decided.core.details import Decider, Evidence
from decided.core.model import IMPORTED, Origin, Status

Basis = Literal["words", "meaning", "cited", "trailer", "named", "commit", "mission"]
_BASIS_IN_WORDS: dict[Basis, str] = {
    "words": "shares words",
    "meaning": "near in meaning",
    "cited": "the code cites it",
    "trailer": "a commit names it",
    "named": "it names this code",
    "commit": "committed with this code",
    "mission": "its mission built this code",
}


class Rival(Struct, frozen=True):
    """One of two or more different answers that a merge left on the same question."""

    decision_id: str
    status: Status
    final_answer: str | None
    rationale: str | None
    resolved_at: str
    resolved_by: str | None


class Decision(Struct, frozen=True):
    """A decision: its index entry, its details and its place among the others.

    `title` is what to show as its heading: its question, or its answer if nothing was asked. `ended_because`
    is the reason that was given for superseding, withdrawing or reopening it.
    """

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
        """The status, or else `disputed`, `withdrawn` or `superseded`, which tell a reader more."""
        if self.disputed:
            return "disputed"
        if self.superseded_by:
            return "withdrawn" if self.withdrawn else "superseded"
        return self.status.value

    @property
    def is_imported(self) -> bool:
        """Whether it came from a document, and so its texts are Markdown."""
        return (self.slot_key or "").startswith(IMPORTED)

    @property
    def current(self) -> bool:
        return not (self.superseded_by or self.withdrawn)

    @property
    def in_force(self) -> bool:
        """Whether it has an answer that still holds."""
        return self.current and self.status is Status.RESOLVED

    title: str
    owner: str | None
    forbid: list[str]
    withdrawn: bool
    ended_because: str | None


class Lead(Struct, frozen=True):
    """Something worth reading that is no sure hit. Its texts are cut short, and `path` has the rest.

    `decision_id` is null for a decision that is only in a document, and `line` for one in the ledger.
    `basis` says why it is here. For a question: it shares `words`, or is near in `meaning`. For a file: the
    file has `cited` it, a commit's `trailer` names it, it `named` the file or a symbol, they came in one
    `commit`, or its `mission` built the file.
    """

    decision_id: str | None
    question: str
    answer: str
    path: str
    line: int | None
    basis: Basis

    @property
    def why_here(self) -> str:
        """Its `basis`, for people."""
        return _BASIS_IN_WORDS[self.basis]
