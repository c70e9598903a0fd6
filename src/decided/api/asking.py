"""The verbs of an interview: open a question, then resolve, defer or cancel it."""

from collections.abc import Iterable
from functools import partial
from typing import Annotated, Unpack

from msgspec import to_builtins
from msgspec.structs import replace

from decided.api.checks import already_matching, naming_documents, usable_rules, warnings_about
from decided.core import authority, ids, inputs, secrets, transitions
from decided.core.arguments import (
    Actor,
    Argument,
    By,
    DecisionId,
    DryRun,
    Due,
    Files,
    ItsMission,
    Leads,
    Owner,
    ResolvedBy,
    RuleArguments,
    StrPath,
    Tags,
    with_rule_arguments,
)
from decided.core.caller import Notify, argument
from decided.core.details import Decider, Details
from decided.core.errors import DecisionError, invalid
from decided.core.limits import DEFAULT_LEADS
from decided.core.markdown import marker_for
from decided.core.model import DEFAULT_ACTOR, DRY_RUN_ID, Entry, Flow, Outcome, Status
from decided.ledger.detail_inputs import given_details, who_decided
from decided.ledger.draft import Draft, drafting
from decided.ledger.earlier_questions import asked_before
from decided.ledger.mission import Mission
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project
from decided.ledger.replies import CloseReply, IdempotencyKey, OpenReply, Recovery
from decided.ledger.store import mission_of, whole_id


@inputs.refusing_secrets
def open_decision(
    root: StrPath | None,
    mission: Annotated[
        str | None,
        Argument(
            "By default, the mission that the environment, the folder or the branch names, "
            "or else the only one.",
            "MISSION",
        ),
    ] = None,
    *,
    question: Annotated[str, Argument("The question's words. They are not part of its key.")],
    key: Annotated[
        str | None,
        Argument(
            "A short name. db stands for the flow plan, the slot key plan.db and the input key db.",
            "KEY",
        ),
    ] = None,
    origin_flow: Annotated[
        str | None,
        Argument("The interview: charter, specify or plan.", "FLOW", flag="flow", key="flow", choices=Flow),
    ] = None,
    input_key: Annotated[str | None, Argument("The name of the value that is asked for.", "KEY")] = None,
    step_id: Annotated[str | None, Argument("The interview's step, if it has steps.", "KEY")] = None,
    slot_key: Annotated[
        str | None, Argument("A stable name for the topic. Required if there is no step id.", "KEY")
    ] = None,
    options: Annotated[Iterable[str] | None, Argument("Possible answers.", flag="option")] = (),
    defer: Annotated[str | None, Argument("Also defer it, for this reason, and give its marker.")] = None,
    due: Due = None,
    owner: Owner = None,
    precedents: Annotated[bool, Argument("Also give the nearest earlier decisions, and leads.")] = False,
    leads: Leads = DEFAULT_LEADS,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    by: By = None,
    dry_run: DryRun = False,
    notify: Notify | None = None,
) -> OpenReply:
    """Give a question its id, before asking it.

    The same key gives the same id. The key is the flow, the step id or slot key, and the input key.
    Raises `DECISION_ALREADY_CLOSED` if the question was closed, with the answer in force in its details.
    """
    if (key := inputs.optional_key("key", key)) is not None:
        origin_flow, input_key = origin_flow or Flow.PLAN, input_key or key
        slot_key = slot_key or (None if step_id else f"{inputs.flow(origin_flow)}.{key}")
    elif origin_flow is None or input_key is None:
        raise invalid("key", f"Give {argument('key')} with a short name for the question, such as db.")
    flow = inputs.flow(origin_flow)
    step_id, slot_key = inputs.step_and_slot(step_id, slot_key)
    input_key, question = inputs.key("input_key", input_key), inputs.text("question", question)
    choices, actor = inputs.options(options), inputs.key("actor", actor)
    reason = None if defer is None else inputs.text("defer", defer)
    project, leads = Project(root), inputs.lead_count(leads)
    details = given_details(project, files, tags, by, due, owner)
    deferred_by = who_decided(project, None, actor, details) if reason else None
    fallback = partial(project.sole_handle, or_general=key is not None)
    target = mission_to_write_in(project, mission, fallback, dry_run=dry_run, notify=notify)
    with drafting(target, dry_run=dry_run) as draft:
        asked = Entry(
            decision_id=draft.new_id(),
            origin_flow=flow,
            step_id=step_id,
            slot_key=slot_key,
            input_key=input_key,
            question=question,
            options=choices,
            status=Status.OPEN,
            created_at=draft.now,
            opened_by=actor,
        )
        deferral = (
            Outcome(asked.decision_id, Status.DEFERRED, draft.now, rationale=reason, resolved_by=deferred_by)
            if reason
            else None
        )
        try:
            transition = transitions.ask(draft.ledger, asked, deferral)
        except DecisionError as error:
            _point_past_duplicate(project, draft, error)
            raise
        lamport = draft.save(transition, details, actor)
    reply = _open_reply(target, asked, transition, lamport, warnings_about(project, details))
    reply = replace(reply, asked_before=asked_before(project, draft, transition.record.entry))
    if precedents:
        from decided.recall.precedent import with_precedents  # Most calls have no use for the cache.

        return with_precedents(root, reply, question, leads=leads, notify=notify)
    return reply


@naming_documents
@with_rule_arguments
@inputs.refusing_secrets
def resolve_decision(
    root: StrPath | None,
    mission: ItsMission,
    decision_id: DecisionId,
    *,
    final_answer: Annotated[str, Argument("The answer.", alias="answer")],
    other_answer: Annotated[bool, Argument("The answer is none of the options.")] = False,
    rationale: Annotated[str | None, Argument("Why this answer was chosen.")] = None,
    resolved_by: ResolvedBy = None,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    by: By = None,
    dry_run: DryRun = False,
    **rules: Unpack[RuleArguments],
) -> CloseReply:
    """Answer an open or deferred question."""
    project = Project(root)
    return _close(
        project,
        mission,
        decision_id,
        Status.RESOLVED,
        inputs.optional_text("rationale", rationale),
        given_details(project, files, tags, by).plus(usable_rules(project, rules)),
        resolved_by=resolved_by,
        actor=actor,
        dry_run=dry_run,
        final_answer=inputs.text("final_answer", final_answer),
        other_answer=bool(other_answer),
    )


@naming_documents
@inputs.refusing_secrets
def defer_decision(
    root: StrPath | None,
    mission: ItsMission,
    decision_id: DecisionId,
    *,
    rationale: Annotated[str, Argument("Why it cannot be answered yet.")],
    due: Due = None,
    owner: Owner = None,
    resolved_by: ResolvedBy = None,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    by: By = None,
    dry_run: DryRun = False,
) -> CloseReply:
    """Put a question off, and give the marker that stands for it."""
    project = Project(root)
    reason, details = inputs.text("rationale", rationale), given_details(project, files, tags, by, due, owner)
    return _close(
        project,
        mission,
        decision_id,
        Status.DEFERRED,
        reason,
        details,
        resolved_by=resolved_by,
        actor=actor,
        dry_run=dry_run,
    )


@naming_documents
@inputs.refusing_secrets
def cancel_decision(
    root: StrPath | None,
    mission: ItsMission,
    decision_id: DecisionId,
    *,
    rationale: Annotated[str, Argument("Why it needs no answer.")],
    resolved_by: ResolvedBy = None,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    by: By = None,
    dry_run: DryRun = False,
) -> CloseReply:
    """Close an open question that needs no answer."""
    project = Project(root)
    reason, details = inputs.text("rationale", rationale), given_details(project, files, tags, by)
    return _close(
        project,
        mission,
        decision_id,
        Status.CANCELED,
        reason,
        details,
        resolved_by=resolved_by,
        actor=actor,
        dry_run=dry_run,
    )


def _close(
    project: Project,
    handle: str | None,
    written_id: str,
    status: Status,
    rationale: str | None,
    details: Details,
    *,
    resolved_by: str | None,
    actor: str,
    dry_run: bool,
    final_answer: str | None = None,
    other_answer: bool = False,
) -> CloseReply:
    part = ids.fragment(written_id)
    resolved_by = who_decided(project, resolved_by, inputs.key("actor", actor), details)
    with drafting(mission_of(project, handle, part), dry_run=dry_run) as draft:
        decision_id = whole_id(draft.ledger, part)
        outcome = Outcome(decision_id, status, draft.now, final_answer, other_answer, rationale, resolved_by)
        transition = transitions.close(draft.ledger, outcome)
        if status.final and not draft.ledger.cancels_duplicate(outcome):
            verb = "answer" if final_answer else "cancel"
            authority.refuse_closing(draft.ledger, decision_id, details.decided_by, verb)
        if (
            resolved_by
            and not (details.decided_by or transition.repeat)
            and draft.ledger.details(decision_id).decided_by
        ):
            # An agent asked, and a named person answers.
            details = replace(details, decided_by=Decider.HUMAN)
        lamport = draft.save(transition, details, actor)
    return CloseReply(
        decision_id=decision_id,
        status=status,
        terminal_outcome=status,
        idempotent=transition.repeat,
        event_lamport=lamport,
        marker=_marker(transition.record.entry),
        warnings=warnings_about(project, details),
        already_matching=already_matching(project, draft.ledger.decision(decision_id), details),
    )


def _point_past_duplicate(project: Project, draft: Draft, closed: DecisionError) -> None:
    """If a canceled question waits or stands under another key, put that decision into `open`'s error."""
    told = closed.details
    if told.get("status") == Status.CANCELED and not told["current"]:
        for other in asked_before(project, draft, draft.ledger[told["decision_id"]].entry)[:1]:
            hint = f"This question is {other.state} as {other.decision_id} in {other.mission_slug}."
            found = {"current": to_builtins(other), "hint": f"{hint} Go on with that decision."}
            if other.in_force and not other.disputed:
                found |= {"final_answer": other.final_answer, "rationale": other.rationale}
            told |= secrets.mask_within(found)


def _open_reply(
    mission: Mission,
    asked: Entry,
    transition: transitions.Transition,
    lamport: int | None,
    warnings: list[str],
) -> OpenReply:
    entry, mission_id = transition.record.entry, mission.require_id()
    stored = entry.decision_id != DRY_RUN_ID
    keyed = asked if entry.supersedes else entry  # `open` refuses the slot key of a reopened question.
    flow, _, input_key = keyed.key
    key = IdempotencyKey(mission_id, mission.slug, flow, keyed.step_id, keyed.slot_key, input_key)
    return OpenReply(
        contract="decision_open_v2",
        decision_id=entry.decision_id,
        idempotent=transition.repeat,
        mission_id=mission_id,
        artifact_path=str(mission.page(entry.decision_id)) if stored else "",
        event_lamport=lamport,
        recovery=Recovery(key, rerun_safe=stored),
        marker=_marker(entry),
        warnings=warnings,
    )


def _marker(entry: Entry) -> str | None:
    return marker_for(entry.question, entry.decision_id) if entry.status is Status.DEFERRED else None
