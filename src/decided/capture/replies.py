"""What the capture verbs return. The attributes are the keys of the JSON replies."""

from typing import Literal

from msgspec import Struct

from decided.core.details import Decider
from decided.ledger.replies import DeclaredDecision, Partial


class Registered(Struct, frozen=True):
    """A project whose conversations are captured. `mine` lets a model read them."""

    name: str
    path: str
    mine: bool
    paused: bool


class ProjectList(Struct, frozen=True):
    """The reply of `project list`."""

    count: int
    projects: list[Registered]


class Citation(Struct, frozen=True):
    """A quote that was checked against a numbered turn of the conversation.

    `speaker` is null if unknown, as for a form, which holds an agent's question and a person's answer.
    """

    turn: int
    quote: str
    speaker: Decider | None = None


class JournalEntry(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """A decision made in a conversation. `source` says who made it.

    One with `citations` was found by a model. Its question and answer are then that model's wording, whoever
    decided, and only the quotes are words from the conversation.
    """

    ts: str
    source: Decider
    project: str
    harness: str
    conversation_id: str
    header: str | None
    question: str
    answer: str
    options: list[str]
    citations: list[Citation] = []


class Item(JournalEntry, frozen=True, kw_only=True, omit_defaults=False):
    """A captured decision. One with `citations` was found by a model, and `header` is then its category.

    `decision_id` is its decision in the ledger, or before promotion the one that it would be linked to.
    `mission` is the mission of the latter.
    """

    id: str
    rationale: str | None = None
    call_id: str | None = None
    files: list[str] = []
    state: Literal["new", "promoted", "dismissed"] = "new"
    obsolete: bool = False
    decision_id: str | None = None
    mission: str | None = None


class Inbox(Partial, frozen=True):
    """The reply of `inbox` and `dismiss`."""

    count: int
    items: list[Item]


class Promoted(Struct, frozen=True):
    """The reply of `promote` with several ids. With one, the reply is that decision."""

    count: int
    decisions: list[DeclaredDecision]


class Skip(Struct, frozen=True):
    """A conversation that was not read, or not given to the model, and why."""

    project: str
    conversation_id: str
    reason: str


class Overview(Struct, frozen=True):
    """How many conversations were read for people's answers, and how many of them by the model too."""

    conversations: int
    mined: int
    skipped: list[Skip]


class CitedTurn(Struct, frozen=True):
    """A turn of a conversation: a quote, and the words around it if the transcript still has them."""

    conversation_id: str
    turn: int
    speaker: str
    before: str
    quote: str
    after: str


class Outgoing(Struct, frozen=True):
    """What would be sent to the model for one conversation. `tokens` is an estimate."""

    project: str
    conversation_id: str
    bytes: int
    tokens: int
    text: str


class CaptureReply(Struct, kw_only=True):
    """The reply of `capture`. `answers` are people's new answers, and `found` the model's new decisions.

    The `dropped_` fields count what the model gave but the conversation does not support. `links` are
    the symbolic links among the transcripts, which were not followed.
    """

    dry_run: bool
    conversations: int = 0
    bytes_read: int = 0
    answers: int = 0
    found: int = 0
    dropped_decisions: int = 0
    dropped_quotes: int = 0
    dropped_files: int = 0
    model_calls: int = 0
    skipped: list[Skip] = []
    links: list[str] = []
    would_send: list[Outgoing] = []


class Attempt(Struct, frozen=True):
    """One call of a model. A number that the back end did not give is null, not zero."""

    at: str
    project: str | None
    conversation_id: str | None
    backend: str
    state: Literal["running", "succeeded", "failed", "abandoned"]
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    error: str | None


class Costs(Struct, frozen=True):
    """The reply of `costs`. Totals are of the known numbers, and `unknown_cost` counts the other calls."""

    count: int
    by_state: dict[str, int]
    input_tokens: int
    output_tokens: int
    cost_usd: float | None
    unknown_cost: int
    attempts: list[Attempt]


class Journal(Struct, frozen=True):
    """The reply of `journal --summary`. Without that flag, the reply is `decisions` alone."""

    count: int
    decisions: list[JournalEntry]
    summary: str | None = None
