"""`record` and `amend`: writing down a choice that nobody was asked about, and adding to a decision."""

from collections.abc import Iterable
from typing import Annotated, Unpack

from msgspec.structs import astuple, replace

from decided.api.checks import (
    changes_of_reach,
    declared,
    edit_its_document,
    naming_documents,
    usable_rules,
)
from decided.core import authority, ids, inputs, transitions
from decided.core.arguments import (
    Actor,
    Argument,
    By,
    DecisionId,
    DryRun,
    Due,
    Files,
    ItsMission,
    Owner,
    ResolvedBy,
    RuleArguments,
    StrPath,
    Tags,
    with_rule_arguments,
)
from decided.core.caller import Notify, argument, offered
from decided.core.decision import Decision
from decided.core.details import NO_DETAILS, Details
from decided.core.errors import DecisionError, invalid
from decided.core.ledger import Located
from decided.core.model import DEFAULT_ACTOR, RECORDED, Entry, Flow, Outcome, Status
from decided.core.rules import RULE_KINDS, Rule
from decided.core.text import one_line
from decided.ledger.damage import Damage
from decided.ledger.detail_inputs import given_details, who_decided
from decided.ledger.draft import drafting
from decided.ledger.earlier_questions import asked_before
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.missions import mission_to_write_in, with_id
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision
from decided.ledger.store import mission_of, whole_id
from decided.support import git


@with_rule_arguments
@inputs.refusing_secrets
def record_decision(
    root: StrPath | None,
    mission: Annotated[
        str | None,
        Argument(
            "By default, the mission that the environment, the folder or the branch names, or else general.",
            "MISSION",
        ),
    ],
    statement: Annotated[str, Argument("What was chosen.", "STATEMENT")],
    *,
    rationale: Annotated[str, Argument("Why it was chosen.")],
    question: Annotated[str | None, Argument("The question that it answers, if not the statement.")] = None,
    rejected: Annotated[Iterable[str] | None, Argument("Alternatives that were turned down.")] = (),
    key: Annotated[
        str | None, Argument("What identifies the choice, if not the whole statement.", "KEY")
    ] = None,
    leave_open: Annotated[bool, Argument("Leave it open, as a proposal to resolve.", flag="open")] = False,
    origin_flow: Annotated[
        str,
        Argument("The interview: charter, specify or plan.", "FLOW", flag="flow", key="flow", choices=Flow),
    ] = Flow.PLAN,
    resolved_by: ResolvedBy = None,
    actor: Actor = DEFAULT_ACTOR,
    files: Files = (),
    tags: Tags = (),
    by: By = None,
    dry_run: DryRun = False,
    notify: Notify | None = None,
    **rules: Unpack[RuleArguments],
) -> DeclaredDecision:
    """Write down a choice that nobody was asked about."""
    statement, reason = inputs.text("statement", statement), inputs.text("rationale", rationale)
    alternatives = [inputs.text("rejected", text) for text in inputs.items("rejected", rejected)]
    options = inputs.options(dict.fromkeys([statement, *alternatives]).keys())
    input_key = inputs.optional_key("key", key) or inputs.key_for(statement)
    flow, question = inputs.flow(origin_flow), inputs.optional_text("question", question) or statement
    project = Project(root)
    details = given_details(project, files, tags, by).plus(usable_rules(project, rules))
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
        if not (leave_open or transition.repeat):
            its_id = transition.record.entry.decision_id
            authority.refuse_closing(draft.ledger, its_id, details.decided_by, "answer")
        if notify and not set(options) <= set(transition.record.entry.options):
            notify("This choice is already recorded with other alternatives, and those are kept as they are.")
        draft.save(transition, details, actor)
    located = Located(draft.ledger, transition.record.entry.decision_id)
    reply = declared(project, located.decision(), details, repeat=transition.repeat)
    if key or question != statement:
        earlier = asked_before(project, draft, transition.record.entry)
        reply.warnings.extend(_asked_twice(each, reply) for each in earlier)
    return reply


def _asked_twice(old: Decision, new: Decision) -> str:
    said = f"This question is already {old.state} as {old.decision_id} in {old.mission_slug}"
    if authority.is_closed_to_the_caller(old):
        way_out = authority.way_to_reopen(old.decision_id) if old.status.final else "Leave it for its owner"
        answer = f": {one_line(old.final_answer, 200)}" if old.final_answer else ""
        return f"{said}{answer}. That is a person's, so withdraw this one. {way_out}"
    if old.final_answer is None:
        return f"{said}. Resolve that one and withdraw this, or withdraw that."
    link = f"decided supersede {old.decision_id} --with {new.decision_id} --rationale WHY"
    return f"{said}: {one_line(old.final_answer, 200)}. If this replaces it: {offered(link, link)}"


@naming_documents
@with_rule_arguments
@inputs.refusing_secrets
def amend_decision(
    root: StrPath | None,
    mission: ItsMission,
    decision_id: DecisionId,
    *,
    files: Files = (),
    drop_files: Annotated[
        Iterable[StrPath] | None, Argument("Files to remove from it.", "PATH", "drop-file")
    ] = (),
    tags: Tags = (),
    drop_tags: Annotated[
        Iterable[str] | None, Argument("Tags to remove, in any letter case.", "TAG", "drop-tag")
    ] = (),
    drop_rule: Annotated[
        Iterable[str] | None, Argument("Rules of any kind to remove, as it lists them.")
    ] = (),
    drop_forbid: Annotated[Iterable[str] | None, Argument("Forbidden patterns to remove.", "PATTERN")] = (),
    owner: Owner = None,
    due: Due = None,
    rationale: Annotated[str | None, Argument("Why it was decided so, if it has no rationale.")] = None,
    by: By = None,
    dry_run: DryRun = False,
    notify: Notify | None = None,
    **rules: Unpack[RuleArguments],
) -> DeclaredDecision:
    """Change a decision's files, tags, rules, owner or due date, or add a missing rationale.

    An empty owner or due date removes it. One that is only in a document is copied into the ledger under the
    same id. The document stays the truth for its words and its status.
    """
    project, part = Project(root), ids.fragment(decision_id)
    cleared = [
        name for name, it in (("owner", owner), ("due", due)) if isinstance(it, str) and not it.strip()
    ]
    added = given_details(project, files, tags, None, None if "due" in cleared else due, owner).plus(
        usable_rules(project, rules)
    )
    if reason := inputs.optional_text("rationale", rationale):
        added = replace(added, added_rationales=(reason,))
    dropped = given_details(project, drop_files, drop_tags, None)
    unwanted = [
        Rule(kind, text) for text in inputs.one_or_many("drop_rule", drop_rule) for kind in RULE_KINDS
    ]
    dropped = replace(dropped, forbid=inputs.one_or_many("drop_forbid", drop_forbid)).plus(
        Details.holding(unwanted)
    )
    asker = given_details(project, (), (), by).decided_by
    if added == dropped == NO_DETAILS and not cleared:
        examples = f"{argument('files', '--file')}, {argument('owner')} or {argument('rationale')}"
        raise invalid("decision_id", f"There is nothing to amend. Give for example {examples}.")
    holder, whole, written = _place_to_amend(project, mission, part, dry_run=dry_run, notify=notify)
    with drafting(holder, dry_run=dry_run) as draft:
        if written and whole not in draft.ledger:
            if added.added_rationales:
                raise edit_its_document(project, written)
            record, _, had = astuple(transitions.as_imported(draft.ledger, written, DEFAULT_ACTOR))
            amended = transitions.amend(draft.ledger, record, had, added, dropped, cleared)
            amended = replace(amended, repeat=False)
            authority.refuse_weakening(written, had, amended.details, asker)
            draft.save(amended, NO_DETAILS, DEFAULT_ACTOR)
        else:
            whole = whole_id(draft.ledger, whole)
            had = draft.ledger.details(whole)
            amended = transitions.amend(draft.ledger, draft.ledger[whole], had, added, dropped, cleared)
            authority.refuse_weakening(draft.ledger.decision(whole), had, amended.details, asker)
            draft.save_details(amended.record, amended.details)
    shown = draft.ledger.decision(whole)
    if shown.imported:
        shown = _with_its_document(project, shown, written)
    reply = declared(project, shown, added, repeat=amended.repeat)
    reply.warnings.extend(_nothing_to_drop(had, dropped, shown))
    reply.warnings.extend(changes_of_reach(had, amended.details))
    if added.rules and not reply.in_force:
        reply.warnings.append(f"The decision is {reply.state}, and only an answer in force has rules.")
    if added.due and reply.status.final:
        reply.warnings.append(f"The decision is {reply.status}, so its due date has no effect.")
    return reply


def _place_to_amend(
    project: Project, handle: str | None, part: str, *, dry_run: bool, notify: Notify | None
) -> tuple[Mission, str, Decision | None]:
    """Return the mission to write in, the id, and the decision itself if only a document has it."""
    try:
        return mission_of(project, handle, part), part, None
    except DecisionError as error:
        from decided.recall.queries import in_a_document, is_a_submodules

        if (written := in_a_document(project, part, error)) is None:
            raise
    if is_a_submodules(project, written):
        raise edit_its_document(project, written)
    if not written.in_ledger and git.ignored(project.root, [written.path]):
        cause = f"Git ignores {written.path}, and amending its decision would copy it into the shared ledger."
        raise invalid("decision_id", f"{cause} Commit that file, or record the decision in your own words.")
    if written.in_ledger:
        return mission_of(project, None, written.decision_id), written.decision_id, None
    if own := project.mission_containing((project.root / written.path).parent):
        target = with_id(project, own, dry_run=dry_run, notify=notify)
    else:
        target = mission_to_write_in(project, GENERAL, lambda: GENERAL, dry_run=dry_run, notify=notify)
    return target, written.decision_id, written


def _with_its_document(project: Project, stored: Decision, written: Decision | None) -> Decision:
    """An imported decision as queries will show it. In a batch, the index does not have it yet."""
    from decided.catalogue.copies import shown_once
    from decided.recall.in_documents import copies_of
    from decided.recall.index import Index

    alike = (
        [written]
        if written
        else Index.query(project, lambda it: copies_of(it, [stored]), None, left_out=Damage())
    )
    return shown_once([stored, *(each for each in alike if not each.in_ledger)])[0]


def _nothing_to_drop(had: Details, dropped: Details, shown: Decision) -> list[str]:
    found = {rule.text for rule in dropped.rules if rule in had.rules}
    unknown = dict.fromkeys(rule.text for rule in dropped.rules if rule.text not in found)
    written = [each for each in dropped.files if each in shown.files and shown.document]
    return [
        f"'{one_line(each)}' is in the front matter of {shown.document_path}. Edit that file to drop it."
        if each in written
        else f"The decision does not list '{one_line(each)}', so nothing was dropped for it."
        for each in dict.fromkeys((*written, *dropped.minus(had).files, *unknown))
    ]
