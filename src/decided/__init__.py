"""The decision ledger for people who build software with coding agents.

These names are the public API. The functions are safe across threads and processes, never print and never
exit. One that works on a ledger takes the root first; `None` finds it as the command line does.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from decided.core.version import __version__

if TYPE_CHECKING:
    from decided.capture.inbox import dismiss, inbox, promote
    from decided.capture.journal import journal
    from decided.capture.projects import add_project, list_projects, pause_project, remove_project
    from decided.capture.replies import (
        CaptureReply,
        Costs,
        Inbox,
        Item,
        Journal,
        ProjectList,
        Promoted,
        Registered,
    )
    from decided.capture.run import capture_conversations
    from decided.charter.interview import Prompt, charter_interview
    from decided.charter.replies import CharterReply
    from decided.core.decision import Decision
    from decided.core.errors import DecisionError, ErrorCode
    from decided.core.model import Flow, Status
    from decided.exchange.exporting import export
    from decided.exchange.importing import import_decisions
    from decided.exchange.replies import ExportReply, ImportReply
    from decided.features.build import build_features
    from decided.features.corrections import merge_features, move_to_feature
    from decided.features.queries import list_features, show_feature, why
    from decided.features.replies import (
        BuildReply,
        Feature,
        FeatureList,
        FeatureStatus,
        Reasons,
        ShownFeature,
    )
    from decided.gate.replies import Finding, Report
    from decided.gate.supersession import supersede_decision
    from decided.gate.verify import verify
    from decided.install.init import init
    from decided.install.replies import InitReply
    from decided.ledger.ask import cancel_decision, defer_decision, open_decision, resolve_decision
    from decided.ledger.declare import record_decision
    from decided.ledger.missions import new_mission
    from decided.ledger.repair.run import repair
    from decided.ledger.replies import CloseReply, DeclaredDecision, NewMission, OpenReply, RepairReply
    from decided.llm.calls import costs
    from decided.recall.briefing import recall_briefing
    from decided.recall.commits import check_commit
    from decided.recall.precedent import precedent, with_precedents
    from decided.recall.queries import list_decisions, list_missions, show_decision
    from decided.recall.replies import (
        Briefing,
        CommitCheck,
        DecisionList,
        Matches,
        MissionList,
        Review,
        ShownDecision,
        Stats,
    )
    from decided.recall.review import review, stats
    from decided.recall.search import search
    from decided.system.root import find_root
    from decided.web.server import serve

__all__ = [
    "Briefing",
    "BuildReply",
    "CaptureReply",
    "CharterReply",
    "CloseReply",
    "CommitCheck",
    "Costs",
    "Decision",
    "DecisionError",
    "DecisionList",
    "DeclaredDecision",
    "ErrorCode",
    "ExportReply",
    "Feature",
    "FeatureList",
    "FeatureStatus",
    "Finding",
    "Flow",
    "ImportReply",
    "Inbox",
    "InitReply",
    "Item",
    "Journal",
    "Matches",
    "MissionList",
    "NewMission",
    "OpenReply",
    "ProjectList",
    "Promoted",
    "Prompt",
    "Reasons",
    "Registered",
    "RepairReply",
    "Report",
    "Review",
    "ShownDecision",
    "ShownFeature",
    "Stats",
    "Status",
    "__version__",
    "add_project",
    "build_features",
    "cancel_decision",
    "capture_conversations",
    "charter_interview",
    "check_commit",
    "costs",
    "defer_decision",
    "dismiss",
    "export",
    "find_root",
    "import_decisions",
    "inbox",
    "init",
    "journal",
    "list_decisions",
    "list_features",
    "list_missions",
    "list_projects",
    "merge_features",
    "move_to_feature",
    "new_mission",
    "open_decision",
    "pause_project",
    "precedent",
    "promote",
    "recall_briefing",
    "record_decision",
    "remove_project",
    "repair",
    "resolve_decision",
    "review",
    "search",
    "serve",
    "show_decision",
    "show_feature",
    "stats",
    "supersede_decision",
    "verify",
    "why",
    "with_precedents",
]

# Start-up is most of the cost of a call, so a name's module is loaded when the name is first used.
_HOMES = {
    "install.init": "init",
    "capture.inbox": "dismiss inbox promote",
    "capture.journal": "journal",
    "llm.calls": "costs",
    "capture.projects": "add_project list_projects pause_project remove_project",
    "capture.replies": "CaptureReply Costs Inbox Item Journal ProjectList Promoted Registered",
    "capture.run": "capture_conversations",
    "core.errors": "DecisionError ErrorCode",
    "core.findings": "Finding Report",
    "core.model": "Flow Status",
    "core.replies": "Briefing CharterReply CloseReply Decision DecisionList DeclaredDecision "
    "InitReply Matches MissionList NewMission OpenReply RepairReply ShownDecision",
    "core.reports": "CommitCheck ExportReply ImportReply Review Stats",
    "features.build": "build_features",
    "features.corrections": "merge_features move_to_feature",
    "features.queries": "list_features show_feature why",
    "features.replies": "BuildReply Feature FeatureList FeatureStatus Reasons ShownFeature",
    "gate.supersession": "supersede_decision",
    "gate.verify": "verify",
    "charter.interview": "Prompt charter_interview",
    "ledger.ask": "cancel_decision defer_decision open_decision resolve_decision",
    "ledger.declare": "record_decision",
    "ledger.missions": "new_mission",
    "ledger.repair.run": "repair",
    "system.root": "find_root",
    "recall.briefing": "recall_briefing",
    "recall.commits": "check_commit",
    "exchange.importing": "import_decisions",
    "recall.precedent": "precedent with_precedents",
    "recall.queries": "list_decisions list_missions show_decision",
    "recall.review": "review stats",
    "recall.search": "search",
    "exchange.exporting": "export",
    "web.server": "serve",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"decided.{module}"), name)
        raise AttributeError(f"module 'decided' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return list(__all__)
