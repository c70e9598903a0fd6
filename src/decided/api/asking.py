"""The verbs of an interview: open a question, then resolve, defer or cancel it."""

from collections.abc import Iterable
from datetime import date
from functools import partial

from decided.core import ids, inputs, transitions
from decided.core.caller import Notify, argument
from decided.core.details import Details
from decided.core.errors import invalid
from decided.core.marker import marker_for
from decided.core.model import DEFAULT_ACTOR, DRY_RUN_ID, Entry, Flow, Outcome, Status
from decided.ledger.detail_inputs import already_matching, given_details, warnings_about, who_decided
from decided.ledger.drafting import drafting
from decided.ledger.lookup import mission_of, whole_id
from decided.ledger.mission import Mission
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project
from decided.ledger.replies import CloseReply, IdempotencyKey, OpenReply, Recovery
from decided.system.root import StrPath


@inputs.refusing_secrets
def open_decision(
    root: StrPath | None,
    mission: str | None = None,
    *,
    question: str,
    key: str | None = None,
    origin_flow: str | None = None,
    input_key: str | None = None,
    step_id: str | None = None,
    slot_key: str | None = None,
    options: Iterable[str] | None = (),
    defer: str | None = None,
    due: str | date | None = None,
    owner: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
    notify: Notify | None = None,
) -> OpenReply:
    """Give a question its id, before it is asked. The same key always gives the same id.

    The key is the flow, the step id or slot key, and the input key. Raises `DECISION_ALREADY_CLOSED` if the
    question was closed. Its details have the answer in force, or null if there is none.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The mission to write in. None takes the one that the environment, the folder or the branch
            names, or else the only one.
        question: The question's words. They are not part of its key.
        key: One short name for the question, such as `db`, which stands for whichever parts of its key are
            not given: the flow `plan`, the slot key `plan.db` and the input key `db`.
        origin_flow: The interview: `charter`, `specify` or `plan`.
        input_key: The name of the value that is asked for, such as `db`.
        step_id: The interview's step, if it has numbered or named steps.
        slot_key: A stable name for the topic, such as `plan.storage`. Required if there is no step id.
        options: Possible answers.
        defer: A reason to defer the question at once. The reply then has its marker.
        due: With `defer`, the day by which an answer is needed.
        owner: Who should answer it.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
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
    project = Project(root)
    if due is not None and reason is None:
        raise invalid(
            "due", f"Only a deferred question has a due date. Give {argument('defer')} with a reason."
        )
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
        transition = transitions.ask(draft.ledger, asked, deferral)
        lamport = draft.save(transition, details, actor)
    return _open_reply(target, asked, transition, lamport, warnings_about(project, details))


@inputs.refusing_secrets
def resolve_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    final_answer: str,
    other_answer: bool = False,
    rationale: str | None = None,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    forbid: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
) -> CloseReply:
    """Answer an open or deferred question.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        final_answer: The answer.
        other_answer: Whether the answer is none of the options.
        rationale: Why this answer was chosen.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        forbid: Regular expressions that no line of its files may match. With no files, of any tracked file.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
    project = Project(root)
    return _close(
        project,
        mission,
        decision_id,
        Status.RESOLVED,
        inputs.optional_text("rationale", rationale),
        given_details(project, files, tags, by, forbid=forbid),
        resolved_by=resolved_by,
        actor=actor,
        dry_run=dry_run,
        final_answer=inputs.text("final_answer", final_answer),
        other_answer=bool(other_answer),
    )


@inputs.refusing_secrets
def defer_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    rationale: str,
    due: str | date | None = None,
    owner: str | None = None,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
) -> CloseReply:
    """Put an open question off. The reply's `marker` is the text to paste into the spec or the plan.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        rationale: Why it cannot be answered yet.
        due: The day by which an answer is needed.
        owner: Who should answer it.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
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


@inputs.refusing_secrets
def cancel_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    rationale: str,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
) -> CloseReply:
    """Close an open question that needs no answer.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        rationale: Why it needs none.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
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
        lamport = draft.save(transition, details, actor)
    return CloseReply(
        decision_id=decision_id,
        status=status,
        terminal_outcome=status,
        idempotent=transition.repeat,
        event_lamport=lamport,
        marker=_marker(transition.record.entry),
        warnings=warnings_about(project, details),
        already_matching=already_matching(project, draft.ledger, decision_id, details),
    )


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
