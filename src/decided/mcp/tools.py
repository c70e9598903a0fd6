"""The tools that the MCP server offers: each one's arguments, and the API call that it makes."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from decided.capture.journal import journal
from decided.capture.replies import Journal
from decided.core.details import Decider
from decided.core.model import Flow, Status
from decided.features.queries import list_features, show_feature, why
from decided.features.replies import FeatureList, FeatureStatus, Reasons, ShownFeature
from decided.gate.replies import Report
from decided.gate.supersession import supersede_decision
from decided.gate.verify import verify
from decided.ledger.ask import cancel_decision, defer_decision, open_decision, resolve_decision
from decided.ledger.declare import record_decision
from decided.ledger.missions import new_mission
from decided.ledger.repair.run import repair
from decided.ledger.replies import CloseReply, DeclaredDecision, NewMission, OpenReply, RepairReply
from decided.recall.briefing import recall_briefing
from decided.recall.precedent import precedent, with_precedents
from decided.recall.queries import list_decisions, show_decision
from decided.recall.replies import Briefing, DecisionList, Matches, ShownDecision
from decided.recall.search import search

_Id = Annotated[str, Meta(description="The decision's id, or 6 or more characters of either end.")]
_When = Annotated[str, Meta(description="A date, a time, or an age such as 7d.")]


class _InMission(Struct, kw_only=True, forbid_unknown_fields=True):
    mission: Annotated[str, Meta(description="The mission's name, number or id.")] | None = None


class _Write(_InMission, kw_only=True):
    files: Annotated[
        list[str], Meta(description="Files, folders or globs that it concerns, from the root.")
    ] = []
    tags: list[str] = []
    by: Annotated[Decider, Meta(description="Who decides.")] | None = None
    actor: str = "mcp"
    dry_run: bool = False


class _Open(_Write, kw_only=True):
    flow: Flow
    question: str
    input_key: Annotated[str, Meta(description="The name of the value that is asked for.")]
    slot_key: (
        Annotated[str, Meta(description="A stable name for the topic. Give this or step_id.")] | None
    ) = None
    step_id: str | None = None
    options: list[str] = []
    precedents: Annotated[bool, Meta(description="Also give decisions that may answer it already.")] = False


class _Close(_Write, kw_only=True):
    decision_id: _Id
    rationale: str
    resolved_by: str | None = None


class _Defer(_Close, kw_only=True):
    due: Annotated[str, Meta(description="YYYY-MM-DD")] | None = None


class _Supersede(_Close, kw_only=True):
    final_answer: str


class _Resolve(_Write, kw_only=True):
    decision_id: _Id
    final_answer: str
    other_answer: Annotated[bool, Meta(description="The answer is none of the options.")] = False
    rationale: str | None = None
    resolved_by: str | None = None


class _Record(_Write, kw_only=True):
    statement: str
    rationale: str
    question: str | None = None
    rejected: list[str] = []
    key: str | None = None
    leave_open: bool = False


class _Verify(_InMission, kw_only=True):
    strict: bool = False
    allow_empty: bool = False
    changed: (
        Annotated[str, Meta(description="Only missions touched since the merge base with this ref.")] | None
    ) = None


class _Repair(_InMission, kw_only=True):
    pack: Annotated[bool, Meta(description="Also move loose decisions into the index and the log.")] = False
    dry_run: bool = False


class _List(_InMission, kw_only=True):
    status: Status | list[Status] | None = None
    flow: Flow | list[Flow] | None = None
    tags: list[str] = []
    since: _When | None = None
    until: _When | None = None
    current: bool = False
    disputed: bool = False
    by: Decider | None = None
    person: str | None = None
    file: str | None = None
    limit: int = 20


class _Search(_List, kw_only=True):
    words: str


class _Show(_InMission, kw_only=True):
    decision_id: _Id


class _Why(_InMission, kw_only=True):
    path: str
    limit: int = 20


class _Precedent(_InMission, kw_only=True):
    question: str


class _Recall(_InMission, kw_only=True):
    files: list[str] = []


class _Features(_InMission, kw_only=True):
    status: FeatureStatus | list[FeatureStatus] | None = None
    person: str | None = None
    file: str | None = None
    words: str | None = None
    since: _When | None = None
    until: _When | None = None
    limit: int = 20


class _Feature(Struct, forbid_unknown_fields=True):
    feature_id: str


class _NewMission(Struct, forbid_unknown_fields=True):
    name: str


class _Journal(Struct, forbid_unknown_fields=True):
    day: (
        Annotated[str, Meta(description="A date, today or yesterday. The default period is today.")] | None
    ) = None
    week: Annotated[str, Meta(description="2027-W05, a date in the week, this or last.")] | None = None
    since: _When | None = None
    until: _When | None = None
    project: str | None = None
    use_model: Annotated[
        bool, Meta(description="Also the decisions that a model finds. This can take minutes.")
    ] = False
    summary: Annotated[bool, Meta(description="With use_model, add a short account by that model.")] = False


class Tool(NamedTuple):
    call: Callable[..., Any]
    arguments: type[Struct]
    reply: type[Struct]
    effect: Literal["reads", "adds", "replaces"]
    description: str


def _open(root: Path, *, flow: Flow, precedents: bool, **arguments: Any) -> OpenReply:
    opened = open_decision(root, origin_flow=flow, **arguments)
    return with_precedents(root, opened, arguments["question"]) if precedents else opened


TOOLS = {
    "open": Tool(
        _open,
        _Open,
        OpenReply,
        "adds",
        "Give a question its id before asking it. DECISION_ALREADY_CLOSED holds the answer.",
    ),
    "resolve": Tool(resolve_decision, _Resolve, CloseReply, "adds", "Answer an open or deferred question."),
    "defer": Tool(
        defer_decision,
        _Defer,
        CloseReply,
        "adds",
        "Put a question off. Paste the marker into the spec or plan.",
    ),
    "cancel": Tool(
        cancel_decision, _Close, CloseReply, "adds", "Close an open question that needs no answer."
    ),
    "record": Tool(
        record_decision, _Record, DeclaredDecision, "adds", "Write down a choice that nobody was asked about."
    ),
    "supersede": Tool(
        supersede_decision, _Supersede, DeclaredDecision, "adds", "Replace a resolved or canceled decision."
    ),
    "verify": Tool(verify, _Verify, Report, "reads", "Check that the specs, the plans and the ledger agree."),
    "repair": Tool(
        repair,
        _Repair,
        RepairReply,
        "replaces",
        "Finish a merge of the ledger's files, or rebuild damaged ones.",
    ),
    "list": Tool(list_decisions, _List, DecisionList, "reads", "List decisions, newest first."),
    "show": Tool(
        show_decision, _Show, ShownDecision, "reads", "One decision, with its history and its supersessions."
    ),
    "search": Tool(search, _Search, Matches, "reads", "Find the decisions that hold all of some words."),
    "why": Tool(
        why, _Why, Reasons, "reads", "The decisions in force for a file or folder. Ask before changing it."
    ),
    "precedent": Tool(
        precedent,
        _Precedent,
        Matches,
        "reads",
        "Decisions that already answer a question. Ask before asking the user.",
    ),
    "recall": Tool(
        recall_briefing,
        _Recall,
        Briefing,
        "reads",
        "A briefing on what is decided and what waits for an answer.",
    ),
    "query_decisions": Tool(
        lambda root, **period: journal(**period),
        _Journal,
        Journal,
        "reads",
        "What was decided in conversations with agents, across projects.",
    ),
    "features_list": Tool(
        list_features,
        _Features,
        FeatureList,
        "reads",
        "Features, with their status, people and key decisions, the last begun first.",
    ),
    "features_show": Tool(
        show_feature,
        _Feature,
        ShownFeature,
        "reads",
        "One feature's story: its changes, conversations and decisions.",
    ),
    "mission_new": Tool(
        new_mission, _NewMission, NewMission, "adds", "Make a mission, which is one feature's folder."
    ),
}
