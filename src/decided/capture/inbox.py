"""The inbox: what was captured waits here until a person promotes or dismisses it."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from functools import cache
from pathlib import Path

from msgspec.structs import asdict, replace

from decided.capture import projects, store
from decided.capture.answers import clean
from decided.capture.replies import Inbox, Item, Promoted
from decided.core import ids, inputs, limits, transitions
from decided.core.caller import Notify
from decided.core.details import Details, Evidence
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.ledger import Ledger
from decided.core.model import CAPTURED, DEFAULT_ACTOR, Entry, Flow, Outcome, Status
from decided.core.options import chosen
from decided.core.text import one_line
from decided.ledger.detail_inputs import given_details
from decided.ledger.draft import Draft, drafting
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project, handle_in_environment
from decided.ledger.replies import DeclaredDecision
from decided.ledger.walk import Walk
from decided.llm.redaction import mask
from decided.system.root import StrPath, find_root, root_relative
from decided.system.sqlite import Db, transaction


def inbox(*, project: str | None = None, everything: bool = False) -> Inbox:
    """What waits, newest first. `everything` adds what is promoted, dismissed or obsolete."""
    with store.opened() as db:
        only = projects.filed_under(db, project)
        items = store.items(db, "project = coalesce(?, project)", only)
        roots = {each.name: each.path for each in projects.registered(db)}
    items = [item for item in reversed(items) if everything or (item.state == "new" and not item.obsolete)]
    asked: dict[str, _Asked] = {}
    for name in {item.project for item in items} & roots.keys():
        with suppress(DecisionError):
            asked[name] = _Asked(Project(roots[name]))
    for number, item in enumerate(items):
        if item.decision_id is None and item.project in asked and (found := asked[item.project].find(item)):
            items[number] = replace(item, decision_id=found[1].decision_id, mission=found[0].handle)
    return Inbox(len(items), items)


def waiting_count() -> int:
    with store.opened() as db:
        fields = "json_extract(CAST(json AS TEXT), '$.state', '$.obsolete')"
        return int(
            db.execute(f"SELECT count(*) FROM items WHERE {fields} = ?", ['["new",false]']).fetchone()[0]
        )


def dismiss(item_ids: Iterable[str]) -> Inbox:
    """Take items out of the inbox for good. They stay in the journal, and can still be promoted."""
    with store.opened() as db, transaction(db):
        items = [
            replace(item, state="dismissed") for item in _named(db, item_ids) if item.state != "promoted"
        ]
        for item in items:
            store.update_item(db, item)
    return Inbox(len(items), items)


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
    """Put items into their project's ledger, with their evidence. Promoting twice is harmless.

    An item whose question the ledger has is linked to that decision, and answers it if it still waits, which
    `notify` hears first. With a `mission`, only that mission's questions count, and no other is written to.
    With no `root`, an item goes to the checkout around here if that is its project's, else to its project's.
    """
    actor, decisions = inputs.key("actor", actor), []
    asked_in = cache(lambda checkout: _Asked(Project(checkout)))
    with store.opened() as db:
        for item in _named(db, item_ids):
            project = Project(root or _checkout(db, item))
            public, within = _redacted(item, project), _named_mission(project, mission)
            known = asked_in(project.root).find(item, by_question=link, within=within)
            details = _details(project, public).plus(given_details(project, files, tags, None))
            target = (
                known[0]
                if known
                else mission_to_write_in(project, mission, lambda: GENERAL, dry_run=dry_run, notify=notify)
            )
            with drafting(target, dry_run=dry_run) as draft:
                transition = _promoted(draft, public, known[1].decision_id if known else None, actor)
                entry = transition.record.entry
                agrees = entry.slot_key == CAPTURED + item.id or _plain(entry.final_answer or "") in map(
                    _plain, (item.answer, public.answer)
                )
                if known and notify and not transition.repeat:
                    notify(
                        f"{item.id} answers {entry.decision_id}, which waits in the mission {target.handle}: "
                        f"{one_line(entry.question, 200)}"
                    )
                # An item that went into another mission earlier stays there, as it is.
                if agrees and within in (None, target.handle):
                    draft.save(transition, details, actor)
                elif agrees and notify:
                    notify(f"{item.id} is already in the mission {target.handle}, so nothing was written.")
            if notify and not agrees:
                notify(
                    f"{entry.decision_id} has this question and another outcome, so {item.id} stays in the "
                    "inbox. Supersede that decision, promote with --new, or dismiss the item."
                )
            if agrees and not dry_run:
                asked_in(project.root).add(target, entry)
                store.update_item(db, replace(item, state="promoted", decision_id=entry.decision_id))
            decisions.append(
                DeclaredDecision(
                    **asdict(draft.ledger.decision(entry.decision_id)), idempotent=transition.repeat
                )
            )
    return Promoted(len(decisions), decisions)


def _named_mission(project: Project, handle: str | None) -> str | None:
    """The exact handle of the mission that the caller or the environment names. `general` need not exist."""
    handle = handle_in_environment() if handle is None else handle
    return handle if handle in (None, GENERAL) else project.mission(handle or "").handle


class _Asked:
    """A repository's decisions by their questions' words, and by the items that they came from."""

    def __init__(self, project: Project) -> None:
        self._by_question: dict[str, list[tuple[Mission, Entry]]] = {}
        self._by_slot: dict[str | None, tuple[Mission, Entry]] = {}
        for mission, records in Walk(project.missions(), Ledger.records).complete().items():
            for record in records:
                self.add(mission, record.entry)

    def add(self, mission: Mission, entry: Entry) -> None:
        self._by_slot[entry.slot_key] = mission, entry
        self._by_question.setdefault(_plain(entry.question), []).append((mission, entry))

    def find(
        self, item: Item, *, by_question: bool = True, within: str | None = None
    ) -> tuple[Mission, Entry] | None:
        """Its own decision, else one with its question: with its answer if there is one, else the newest."""
        alike = self._by_question.get(_plain(item.question), []) if by_question else []
        alike = [found for found in alike if within in (None, found[0].handle)]
        best = max(
            alike, key=lambda found: (found[1].final_answer == item.answer, found[1].created_at), default=None
        )
        return self._by_slot.get(CAPTURED + item.id, best)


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
    """The store lacks only secrets. What enters git lacks e-mail addresses and home folders too."""

    def masked(text: str) -> str:
        return clean(mask(text, str(project.root)))

    return replace(
        item,
        question=masked(item.question),
        answer=masked(item.answer),
        options=list(map(masked, item.options)),
        rationale=item.rationale and masked(item.rationale),
    )


def _details(project: Project, item: Item) -> Details:
    paths = []
    for path in item.files:
        with suppress(DecisionError):
            paths.append(root_relative(project.root, path))
    quotes = [citation.quote for citation in item.citations] or [item.answer]
    evidence = tuple(
        Evidence(item.harness, item.conversation_id, item.call_id, item.ts, quote) for quote in quotes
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
        raise invalid("root", f"The folder of '{item.project}', {home}, is gone. Name another with --root.")
    return home


def _named(db: Db, item_ids: Iterable[str]) -> list[Item]:
    found = {}
    for written in inputs.one_or_many("ids", item_ids):
        part = written.strip().lower()
        usable = ids.is_file_safe(part) and len(part) >= limits.SHORTEST_ID_CHARS
        matches = store.items(db, "id GLOB ?", f"{part}*") if usable else []
        if len(matches) != 1:
            what = "several items" if matches else "no item"
            message = f"'{one_line(written, 60)}' names {what}. `decided inbox` shows the ids."
            raise DecisionError(ErrorCode.DECISION_NOT_FOUND, message, {"decision_id": written})
        found[matches[0].id] = matches[0]
    return list(found.values())


def _plain(text: str) -> str:
    return " ".join(text.casefold().split()).removesuffix("(recommended)").rstrip("?. ")
