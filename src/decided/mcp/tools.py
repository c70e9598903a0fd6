"""The tools that the MCP server offers, and the Python function behind each."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from msgspec import Struct

from decided.calls.batch import BatchReply, run_batch
from decided.calls.verbs import VERBS
from decided.capture.journal import journal
from decided.capture.replies import Journal
from decided.diff.replies import Diff
from decided.diff.run import diff_decisions
from decided.features.queries import list_features, show_feature, why
from decided.features.replies import FeatureList, Reasons, ShownFeature
from decided.gate.replies import Report
from decided.gate.verify import verify
from decided.ledger.missions import new_mission
from decided.ledger.repair.run import repair
from decided.ledger.replies import CloseReply, DeclaredDecision, NewMission, OpenReply, RepairReply, Withdrawn
from decided.mcp import arguments
from decided.recall.briefing import recall_briefing
from decided.recall.precedent import precedent
from decided.recall.queries import list_decisions, show_decision
from decided.recall.replies import Briefing, DecisionList, Matches, ShownDecision
from decided.recall.search import search


class Tool(NamedTuple):
    call: Callable[..., Any]
    arguments: type[Struct]
    reply: type[Struct]
    effect: Literal["reads", "adds", "replaces", "reaches out"]
    """The last adds to the inbox, and may call a paid model."""
    description: str


def _writing(verb: str, reply: type[Struct], description: str) -> Tool:
    return Tool(VERBS[verb].call, VERBS[verb].arguments, reply, "adds", description)


TOOLS = {
    "open": _writing(
        "open",
        OpenReply,
        "Give a question its id before asking it. DECISION_ALREADY_CLOSED holds the answer.",
    ),
    "resolve": _writing(
        "resolve",
        CloseReply,
        "Answer an open or deferred question.",
    ),
    "defer": _writing(
        "defer",
        CloseReply,
        "Put a question off. Paste the marker into the spec or plan.",
    ),
    "cancel": _writing(
        "cancel",
        CloseReply,
        "Close an open question that needs no answer.",
    ),
    "record": _writing(
        "record",
        DeclaredDecision,
        "Write down a choice that nobody was asked about.",
    ),
    "supersede": _writing(
        "supersede",
        DeclaredDecision,
        "Replace a resolved or canceled decision with a new answer, or with another decision.",
    ),
    "amend": _writing(
        "amend",
        DeclaredDecision,
        "Change a decision's files, tags, owner or due date, or add a missing rationale.",
    ),
    "reopen": _writing(
        "reopen",
        DeclaredDecision,
        "Replace a decision with an open question, so that it is asked again.",
    ),
    "withdraw": _writing(
        "withdraw",
        Withdrawn,
        "End questions or decisions with nothing in their place.",
    ),
    "batch": Tool(
        run_batch,
        arguments.BatchArguments,
        BatchReply,
        "adds",
        "Several of the calls above in one, such as closing a round of questions and opening the next.",
    ),
    "verify": Tool(
        verify,
        arguments.VerifyArguments,
        Report,
        "reads",
        "Check that the specs, the plans and the ledger agree.",
    ),
    "diff": Tool(
        diff_decisions,
        arguments.DiffArguments,
        Diff,
        "reads",
        "What this branch decided, reversed and left waiting, and the decisions whose files it changes.",
    ),
    "repair": Tool(
        repair,
        arguments.RepairArguments,
        RepairReply,
        "replaces",
        "Finish a merge of the ledger's files, or rebuild damaged ones.",
    ),
    "list": Tool(
        list_decisions, arguments.ListArguments, DecisionList, "reads", "List decisions, newest first."
    ),
    "show": Tool(
        show_decision,
        arguments.ShowArguments,
        ShownDecision,
        "reads",
        "One decision, with its history and its supersessions.",
    ),
    "search": Tool(
        search, arguments.SearchArguments, Matches, "reads", "Find the decisions that hold all of some words."
    ),
    "why": Tool(
        why,
        arguments.WhyArguments,
        Reasons,
        "reads",
        "The decisions in force for files or folders, with leads. Ask before changing them.",
    ),
    "precedent": Tool(
        precedent,
        arguments.PrecedentArguments,
        Matches,
        "reads",
        "The decisions and leads nearest to a question. Read them before asking the user.",
    ),
    "recall": Tool(
        recall_briefing,
        arguments.RecallArguments,
        Briefing,
        "reads",
        "A briefing on what is decided and what waits for an answer.",
    ),
    "query_decisions": Tool(
        lambda root, notify, **period: journal(notify=notify, **period),
        arguments.JournalArguments,
        Journal,
        "reaches out",
        "What was decided in conversations with agents, across projects. It first captures new ones.",
    ),
    "features_list": Tool(
        list_features,
        arguments.FeaturesArguments,
        FeatureList,
        "reads",
        "Features, with their status, people and key decisions. The best match or last begun is first.",
    ),
    "features_show": Tool(
        show_feature,
        arguments.FeatureArguments,
        ShownFeature,
        "reads",
        "One feature's story: its changes, conversations and decisions.",
    ),
    "mission_new": Tool(
        new_mission,
        arguments.NewMissionArguments,
        NewMission,
        "adds",
        "Make a mission, which is one feature's folder.",
    ),
}
