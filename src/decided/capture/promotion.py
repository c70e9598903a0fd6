"""`promote`: putting inbox items into their project's ledger."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from msgspec import UNSET
from msgspec.structs import asdict, replace

from decided.capture import projects, store
from decided.capture.inbox import LedgerQuestions, comparable, named_items
from decided.capture.replies import Item, Promoted
from decided.capture.store import fitted, masked
from decided.core import inputs, transitions
from decided.core.arguments import StrPath
from decided.core.caller import Notify, argument, ignore, worded
from decided.core.decision import chosen
from decided.core.details import Details, Evidence
from decided.core.errors import DecisionError, invalid
from decided.core.model import CAPTURED, DEFAULT_ACTOR, Entry, Flow, Outcome, Status
from decided.core.secrets import MASK
from decided.core.text import one_line
from decided.ledger.detail_inputs import given_details, missing_file_warnings
from decided.ledger.draft import Draft, drafting
from decided.ledger.mission import GENERAL
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project, handle_in_environment
from decided.ledger.replies import DeclaredDecision
from decided.support.masking import mask_personal
from decided.support.root import find_root, root_relative
from decided.support.sqlite import Db


@inputs.refusing_secrets
def promote(
    root: StrPath | None,
    mission: str | None,
    item_ids: Iterable[str],
    *,
    link: bool = True,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    actor: str = DEFAULT_ACTOR,
    dry_run: bool = False,
    notify: Notify | None = None,
) -> Promoted:
    """Put inbox items into their project's ledger, with their evidence. Promoting twice is harmless.

    Args:
        root: The checkout to write in. None takes the current checkout if it belongs to the item's project,
            or else that project's folder.
        mission: The only mission to write in, and to look for the same question in.
        item_ids: Inbox items' ids, or 6 or more characters of their starts.
        link: If the ledger already has an item's question, answer that decision and do not make another.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        actor: Who makes this call.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    actor, decisions = inputs.key("actor", actor), []
    notify = notify or ignore
    asked_in = cache(lambda checkout: LedgerQuestions(Project(checkout)))
    with store.opened() as db:
        for item in named_items(db, item_ids):
            project = Project(root or _checkout(db, item))
            public, within = _redacted(item, project), _named_mission(project, mission)
            inputs.refuse_secret(f"The item {item.id}", public)
            known = asked_in(project.root).find(item, by_question=link, within=within)
            given = given_details(project, files, tags, None)
            details, warnings = (
                _details(project, public).plus(given),
                missing_file_warnings(project, [given.files])[0],
            )
            target = (
                known[0]
                if known
                else mission_to_write_in(project, mission, lambda: GENERAL, dry_run=dry_run, notify=notify)
            )
            with drafting(target, dry_run=dry_run) as draft:
                transition = _promoted(draft, public, known[1].decision_id if known else None, actor)
                entry = transition.record.entry
                agrees = _agrees(entry, item, public)
                if known and not transition.repeat:
                    waits = f"which waits in the mission {target.handle}: {one_line(entry.question, 200)}"
                    notify(f"{item.id} answers {entry.decision_id}, {waits}")
                if not agrees:
                    notify(_disagreement(entry, item))
                elif within in (None, target.handle):
                    draft.save(transition, details, actor)
                else:
                    notify(f"{item.id} is already in the mission {target.handle}, so nothing was written.")
            if agrees and not dry_run:
                asked_in(project.root).add(target, entry)
                store.update_item(db, replace(item, state="promoted", decision_id=entry.decision_id))
            decision = draft.ledger.decision(entry.decision_id)
            decisions.append(
                DeclaredDecision(**asdict(decision), idempotent=transition.repeat, warnings=warnings)
            )
    return Promoted(len(decisions), decisions)


def _agrees(entry: Entry, item: Item, redacted: Item) -> bool:
    """Whether the decision was made from this item, or has its answer."""
    answers = comparable(item.answer), comparable(redacted.answer)
    return entry.slot_key == CAPTURED + item.id or comparable(entry.final_answer or "") in answers


def _disagreement(entry: Entry, item: Item) -> str:
    as_new = worded(command_line="with --new", elsewhere="it as a new decision")
    return (
        f"{entry.decision_id} has this question and another outcome, so {item.id} stays in the inbox. "
        f"Supersede that decision, promote {as_new}, or dismiss the item."
    )


def _named_mission(project: Project, handle: str | None) -> str | None:
    """The exact handle of the mission that the caller or the environment names. `general` need not exist."""
    handle = handle_in_environment() if handle is None else handle
    return handle if handle in (None, GENERAL) else project.mission(handle or "").handle


def _promoted(draft: Draft, item: Item, linked_id: str | None, actor: str) -> transitions.Transition:
    at = datetime.fromisoformat(item.ts).astimezone(UTC)
    asked = Entry(
        decision_id=draft.new_id(),
        origin_flow=Flow.PLAN,
        slot_key=CAPTURED + item.id,
        input_key=item.id,
        question=item.question,
        options=tuple(item.options),
        status=Status.OPEN,
        created_at=at,
        opened_by=actor,
    )
    answer = Outcome(
        asked.decision_id,
        Status.RESOLVED,
        at,
        final_answer=item.answer,
        other_answer=bool(item.options) and not chosen(item.answer, item.options),
        rationale=item.rationale,
    )
    return transitions.promote(draft.ledger, asked, answer, linked_id)


def _redacted(item: Item, project: Project) -> Item:
    """The item as it may enter git: with secrets masked again, and e-mail addresses and home paths too."""
    item = masked(item)

    def public(text: str) -> str:
        return fitted(mask_personal(text, str(project.root)))

    return replace(
        item,
        question=public(item.question),
        answer=public(item.answer),
        options=list(map(public, item.options)),
        rationale=item.rationale and public(item.rationale),
        # An item's id may be a hash of the call's id and of texts that were not yet masked. With both ids,
        # a reader could test guesses at the secret.
        call_id=None if MASK in item.question + item.answer else item.call_id,
    )


def _details(project: Project, item: Item) -> Details:
    paths = []
    for path in item.files:
        with suppress(DecisionError):
            paths.append(root_relative(project.root, path))
    quotes = [(citation.quote, citation.speaker) for citation in item.citations] or [(item.answer, None)]
    evidence = tuple(
        Evidence(item.harness, item.conversation_id, item.call_id, item.ts, quote, speaker or UNSET)
        for quote, speaker in quotes
    )
    category = (item.header,) if item.citations and item.header else ()
    return Details(decided_by=item.source, files=tuple(paths), tags=category, evidence=evidence)


def _checkout(db: Db, item: Item) -> Path:
    known, here = projects.registered(db, removed_too=True), find_root()
    owner = projects.owners(known)(str(here))
    if owner and owner.name == item.project:
        return here
    home = next(Path(project.path) for project in known if project.name == item.project)
    if not home.is_dir():
        raise invalid(
            "root", f"The folder of '{item.project}', {home}, is gone. Name another with {argument('root')}."
        )
    return home
