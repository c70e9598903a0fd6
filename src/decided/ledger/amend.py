"""`amend`: adding to what is known of a decision, without changing its question or its answer."""

from collections.abc import Iterable
from datetime import date

from msgspec.structs import replace

from decided.core import ids, inputs, transitions
from decided.core.caller import argument
from decided.core.details import NO_DETAILS, Details
from decided.core.errors import invalid
from decided.core.links import Located
from decided.core.text import one_line
from decided.ledger.detail_inputs import changes_of_reach, declared, given_details
from decided.ledger.drafting import drafting
from decided.ledger.lookup import mission_of, whole_id
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision
from decided.system.root import StrPath


@inputs.refusing_secrets
def amend_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    files: Iterable[StrPath] | None = (),
    drop_files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    forbid: Iterable[str] | None = (),
    drop_tags: Iterable[str] | None = (),
    drop_forbid: Iterable[str] | None = (),
    owner: str | None = None,
    due: str | date | None = None,
    rationale: str | None = None,
    dry_run: bool = False,
) -> DeclaredDecision:
    """Change a decision's files, tags, patterns, owner or due date, or give it the rationale that it lacks.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        files: Files, folders or globs to add, relative to the root.
        drop_files: Those to remove, as the decision lists them.
        tags: Tags to add.
        forbid: Regular expressions that no line of its files may match. With no files, of any tracked file.
        drop_tags: Tags to remove, in any letter case.
        drop_forbid: Patterns to remove, as the decision lists them.
        owner: Who should answer it.
        due: The day by which an answer is needed.
        rationale: Why it was decided so. Refused if it already has another.
        dry_run: Check everything and write nothing.
    """
    project, part = Project(root), ids.fragment(decision_id)
    added = given_details(project, files, tags, None, due, owner, forbid=forbid)
    if reason := inputs.optional_text("rationale", rationale):
        added = replace(added, added_rationales=(reason,))
    dropped = given_details(project, drop_files, drop_tags, None)
    dropped = replace(dropped, forbid=inputs.one_or_many("drop_forbid", drop_forbid))
    if added == dropped == NO_DETAILS:
        examples = f"{argument('files', '--file')}, {argument('owner')} or {argument('rationale')}"
        raise invalid("decision_id", f"There is nothing to amend. Give for example {examples}.")
    with drafting(mission_of(project, mission, part), dry_run=dry_run) as draft:
        whole = whole_id(draft.ledger, part)
        had = draft.ledger.details(whole)
        amended = transitions.amend(draft.ledger, whole, added, dropped)
        draft.save_details(amended.record, amended.details)
    reply = declared(project, Located(draft.ledger, whole), added, repeat=amended.repeat)
    reply.warnings.extend(_not_there(had, dropped))
    reply.warnings.extend(changes_of_reach(had, amended.details))
    if added.forbid and not reply.in_force:
        reply.warnings.append(f"The decision is {reply.state}, and only an answer in force forbids anything.")
    if added.due and reply.status.final:
        reply.warnings.append(f"The decision is {reply.status}, so its due date has no effect.")
    return reply


def _not_there(had: Details, dropped: Details) -> list[str]:
    return [
        f"The decision does not list '{one_line(pattern)}', so nothing was dropped for it."
        for pattern in (*dropped.minus(had).files, *dropped.minus(had).forbid)
    ]
