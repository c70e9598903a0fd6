"""`record`: writing down a choice that nobody was asked about."""

from collections.abc import Iterable

from decided.core import inputs, transitions
from decided.core.caller import Notify
from decided.core.links import Located
from decided.core.model import DEFAULT_ACTOR, RECORDED, Entry, Flow, Outcome, Status
from decided.ledger.detail_inputs import declared, given_details, who_decided
from decided.ledger.drafting import drafting
from decided.ledger.mission import GENERAL
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision
from decided.system.root import StrPath


@inputs.refusing_secrets
def record_decision(
    root: StrPath | None,
    mission: str | None,
    statement: str,
    *,
    rationale: str,
    question: str | None = None,
    rejected: Iterable[str] | None = (),
    key: str | None = None,
    leave_open: bool = False,
    origin_flow: str = Flow.PLAN,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    forbid: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
    notify: Notify | None = None,
) -> DeclaredDecision:
    """Write down a choice that nobody was asked about. Repeating the call changes nothing.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The mission to write in. None takes the one that the environment, the folder or the branch
            names, or else `general`.
        statement: What was chosen.
        rationale: Why it was chosen.
        question: The question that it answers. The default is the statement.
        rejected: Alternatives that were turned down.
        key: What identifies the choice. The default is made from the whole statement.
        leave_open: Store it as a proposal, to be resolved later.
        origin_flow: The flow to file it under.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        forbid: Regular expressions that no line of its files may match. With no files, of any tracked file.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    statement, reason = inputs.text("statement", statement), inputs.text("rationale", rationale)
    alternatives = [inputs.text("rejected", text) for text in inputs.items("rejected", rejected)]
    options = inputs.options(dict.fromkeys([statement, *alternatives]).keys())
    input_key = inputs.optional_key("key", key) or inputs.key_for(statement)
    flow, question = inputs.flow(origin_flow), inputs.optional_text("question", question) or statement
    project = Project(root)
    details = given_details(project, files, tags, by, forbid=forbid)
    resolved_by = who_decided(project, resolved_by, inputs.key("actor", actor), details)
    target = mission_to_write_in(project, mission, lambda: GENERAL, dry_run=dry_run, notify=notify)
    with drafting(target, dry_run=dry_run) as draft:
        entry = Entry(
            decision_id=draft.new_id(),
            origin_flow=flow,
            slot_key=RECORDED + input_key,
            input_key=input_key,
            question=question,
            options=options,
            status=Status.OPEN,
            created_at=draft.now,
            opened_by=actor,
        )
        outcome = Outcome(
            entry.decision_id,
            Status.RESOLVED,
            draft.now,
            statement,
            rationale=reason,
            resolved_by=resolved_by,
        )
        transition = transitions.record(
            draft.ledger, entry, outcome, leave_open=leave_open, own_key=bool(key)
        )
        if notify and not set(options) <= set(transition.record.entry.options):
            notify("This choice is already recorded with other alternatives, and those are kept as they are.")
        draft.save(transition, details, actor)
    located = Located(draft.ledger, transition.record.entry.decision_id)
    return declared(project, located, details, repeat=transition.repeat)
